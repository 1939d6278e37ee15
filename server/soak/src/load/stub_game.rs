//! A game that only counts ticks, under the name of a real one.

use phalanx_lockstep::{
    Game, GameError, MatchOptions, MatchSetup, Outcome, PlayerId, Refusal, Simulation, StateDump, StateHash, Tick, Turn,
};
use phalanx_protocol::NO_HASH;

/// A game that simulates nothing, and reports the game name and version of this setup.
pub(super) struct StubGame(pub(super) MatchSetup);

/// A simulation that only counts ticks.
pub(super) struct StubSim(Tick);

impl Game for StubGame {
    type Sim = StubSim;

    fn name(&self) -> &str {
        &self.0.game
    }

    fn version(&self) -> u32 {
        self.0.version
    }

    fn setup(&self, _: &MatchOptions) -> Result<MatchSetup, GameError> {
        Ok(self.0.clone())
    }

    fn create(&self, _: &MatchSetup) -> Result<StubSim, GameError> {
        Ok(StubSim(Tick(0)))
    }

    fn restore(&self, _: &MatchSetup, _: &[u8]) -> Result<StubSim, GameError> {
        Err(GameError::invalid("the host sent a snapshot, which a client that does not simulate can't take"))
    }
}

impl Simulation for StubSim {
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
