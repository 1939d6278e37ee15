//! A module's views, events and commands.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering};

use phalanx_lockstep::Narrator;
use phalanx_lockstep::scene::{Scene, Viewpoint};
use phalanx_module::interface::Query;
use serde_json::{Map, Value, json};

use crate::instance::Instance;
use crate::module::view;
use crate::{Module, ModuleSim};

pub(crate) struct ModuleNarrator {
    module: Module,
    /// The number under which a match remembers what this has heard and seen.
    reader: u32,
    /// Reads commands, which come without a match.
    spare: RefCell<Option<Instance>>,
}

impl ModuleNarrator {
    pub(crate) fn new(module: Module) -> Self {
        static READERS: AtomicU32 = AtomicU32::new(0);
        Self { module, reader: READERS.fetch_add(1, Ordering::Relaxed), spare: RefCell::new(None) }
    }
}

impl Narrator<ModuleSim> for ModuleNarrator {
    fn map(&self, sim: &ModuleSim) -> Value {
        sim.view(&Query::Map)
    }

    fn view(&self, sim: &ModuleSim) -> Map<String, Value> {
        sim.view(&Query::View)
    }

    fn events(&mut self, sim: &ModuleSim) -> Vec<Value> {
        sim.view(&Query::Events(self.reader))
    }

    fn scene(&mut self, sim: &ModuleSim, viewpoint: &Viewpoint) -> Scene {
        sim.view(&Query::Scene(self.reader, json!(viewpoint).to_string()))
    }

    fn legend(&self, sim: &ModuleSim) -> Value {
        sim.view(&Query::Legend)
    }

    fn command(&self, bytes: &[u8]) -> Option<Value> {
        view(self.spare.borrow_mut().get_or_insert_with(|| self.module.instance()), &Query::Command(bytes.to_vec()))
    }
}
