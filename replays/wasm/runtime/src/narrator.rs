//! A module's views, events and commands.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering};

use phalanx_lockstep::Narrator;
use phalanx_module::interface::SimQuery;
use phalanx_scene::{Scene, Viewpoint};
use serde_json::{Map, Value, json};

use crate::instance::Instance;
use crate::{ModuleLimits, ModuleSim};

/// A [`Narrator`] that forwards each query to the module.
pub(crate) struct ModuleNarrator {
    code: wasmi::Module,
    limits: ModuleLimits,
    /// The id under which a match's instance keeps this narrator's event cursor and fog memory.
    reader: u32,
    /// An instance for decoding commands, which come without a match. It is started on first use.
    command_decoder: RefCell<Option<Instance>>,
}

impl ModuleNarrator {
    pub(crate) fn new(code: wasmi::Module, limits: ModuleLimits) -> Self {
        static READERS: AtomicU32 = AtomicU32::new(0);
        Self { code, limits, reader: READERS.fetch_add(1, Ordering::Relaxed), command_decoder: RefCell::new(None) }
    }
}

impl Narrator<ModuleSim> for ModuleNarrator {
    fn map(&self, sim: &ModuleSim) -> Value {
        sim.view(&SimQuery::Map)
    }

    fn view(&self, sim: &ModuleSim) -> Map<String, Value> {
        sim.view(&SimQuery::View)
    }

    fn events(&mut self, sim: &ModuleSim) -> Vec<Value> {
        sim.view(&SimQuery::Events(self.reader))
    }

    fn scene(&mut self, sim: &ModuleSim, viewpoint: &Viewpoint) -> Scene {
        sim.view(&SimQuery::Scene(self.reader, json!(viewpoint).to_string()))
    }

    fn legend(&self, sim: &ModuleSim) -> Value {
        sim.view(&SimQuery::Legend)
    }

    fn command(&self, bytes: &[u8]) -> Option<Value> {
        let start = || Instance::start(&self.code, self.limits);
        self.command_decoder.borrow_mut().get_or_insert_with(start).view(&SimQuery::Command(bytes.to_vec()))
    }
}
