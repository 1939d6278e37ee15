//! A module's views, events and commands.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering};

use phalanx_lockstep::Narrator;
use phalanx_module::interface::Query;
use serde_json::{Map, Value};

use crate::instance::Instance;
use crate::module::view;
use crate::{Module, ModuleSim};

pub(crate) struct ModuleNarrator {
    module: Module,
    /// The number under which a match remembers how far this has read its events.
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
        sim.view(&Query::Scene)
    }

    fn events(&mut self, sim: &ModuleSim) -> Vec<Value> {
        sim.view(&Query::Events(self.reader))
    }

    fn command(&self, bytes: &[u8]) -> Option<Value> {
        view(self.spare.borrow_mut().get_or_insert_with(|| self.module.instance()), &Query::Command(bytes.to_vec()))
    }
}
