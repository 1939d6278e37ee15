//! A game that only counts ticks, under the name of a real one.

use phalanx_lockstep::{
    Game, GameError, MatchOptions, MatchSetup, Outcome, PlayerId, Refusal, Simulation, StateDump, StateHash, Tick, Turn,
};
use phalanx_protocol::NO_HASH;

/// It answers to the game and the version of this setup.
pub(super) struct Blind(pub(super) MatchSetup);

pub(super) struct Counter(Tick);

impl Game for Blind {
    type Sim = Counter;

    fn name(&self) -> &str {
        &self.0.game
    }

    fn version(&self) -> u32 {
        self.0.version
    }

    fn setup(&self, _: &MatchOptions) -> Result<MatchSetup, GameError> {
        Ok(self.0.clone())
    }

    fn create(&self, _: &MatchSetup) -> Result<Counter, GameError> {
        Ok(Counter(Tick(0)))
    }

    fn restore(&self, _: &MatchSetup, _: &[u8]) -> Result<Counter, GameError> {
        Err(GameError::invalid("the host sent a snapshot, which a client that does not simulate can't take"))
    }
}

impl Simulation for Counter {
    fn tick(&self) -> Tick {
        self.0
    }

    fn step(&mut self, _: &Turn) -> Vec<Refusal> {
        self.0 = self.0.next();
        Vec::new()
    }

    fn hash(&self) -> StateHash {
        NO_HASH
    }

    fn snapshot(&self) -> Vec<u8> {
        Vec::new()
    }

    fn dump(&self) -> StateDump {
        StateDump { tick: self.0, ..StateDump::default() }
    }

    fn is_defeated(&self, _: PlayerId) -> bool {
        false
    }

    fn outcome(&self) -> Option<Outcome> {
        None
    }
}
