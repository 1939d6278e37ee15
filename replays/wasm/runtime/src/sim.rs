//! A match that runs in a module.

use std::cell::RefCell;
use std::fmt;

use phalanx_lockstep::{Outcome, PlayerId, Refusal, Simulation, StateDump, StateHash, Tick, Turn, codec};
use phalanx_module::interface::{Call, SimQuery, SimStatus};
use serde::de::DeserializeOwned;

use crate::instance::{Instance, decode, malformed, or_raise};

/// A match in a [`Module`](crate::Module), with a memory of its own.
pub struct ModuleSim {
    instance: RefCell<Instance>,
    status: SimStatus,
}

impl ModuleSim {
    pub(crate) fn new(instance: Instance, status: SimStatus) -> Self {
        Self { instance: RefCell::new(instance), status }
    }

    pub(crate) fn view<T: DeserializeOwned>(&self, query: &SimQuery) -> T {
        self.instance.borrow_mut().view(query)
    }
}

impl fmt::Debug for ModuleSim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ModuleSim").field(&self.status).finish()
    }
}

impl Simulation for ModuleSim {
    fn tick(&self) -> Tick {
        self.status.tick
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        let answer = or_raise(self.instance.get_mut().answer(Call::Step, &codec::encode(turn)));
        let (status, refusals): (SimStatus, Vec<Refusal>) = or_raise(decode(Call::Step, answer));
        // Callers count on both, to end their loops and to find the input.
        if status.tick != turn.tick.next() || refusals.iter().any(|refusal| refusal.input >= turn.inputs.len()) {
            malformed(Call::Step, "it is for another turn").raise();
        }
        self.status = status;
        refusals
    }

    fn hash(&self) -> StateHash {
        let bytes = self.instance.borrow_mut().answer(Call::Hash, &[]).and_then(|answer| decode(Call::Hash, answer));
        StateHash(u64::from_le_bytes(or_raise(bytes)))
    }

    fn snapshot(&self) -> Vec<u8> {
        or_raise(self.instance.borrow_mut().answer(Call::Save, &[])).to_vec()
    }

    fn dump(&self) -> StateDump {
        self.view(&SimQuery::State)
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.status.defeated.contains(&player)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.status.outcome.clone()
    }
}
