//! A version 0 of the test game, in which every order counts twice. The tests of engines keep a build of it.

use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{
    Game, GameError, MatchOptions, MatchSetup, Outcome, PlayerId, Refusal, Simulation, StateDump, StateHash, Tick, Turn,
};

phalanx_module::export!(Doubling);

struct Doubling;

struct DoublingSim(TallySim);

fn as_current(setup: &MatchSetup) -> MatchSetup {
    MatchSetup { version: Tally::default().version(), ..setup.clone() }
}

impl Game for Doubling {
    type Sim = DoublingSim;

    fn name(&self) -> &str {
        "tally"
    }

    fn version(&self) -> u32 {
        0
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        Ok(MatchSetup { version: self.version(), ..Tally::default().setup(options)? })
    }

    fn create(&self, setup: &MatchSetup) -> Result<DoublingSim, GameError> {
        Tally::default().create(&as_current(setup)).map(DoublingSim)
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<DoublingSim, GameError> {
        Tally::default().restore(&as_current(setup), snapshot).map(DoublingSim)
    }
}

impl Simulation for DoublingSim {
    fn tick(&self) -> Tick {
        self.0.tick()
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        let twice = Turn { tick: turn.tick, inputs: [&turn.inputs[..], &turn.inputs[..]].concat() };
        self.0.step(&twice).into_iter().filter(|refusal| refusal.input < turn.inputs.len()).collect()
    }

    fn hash(&self) -> StateHash {
        self.0.hash()
    }

    fn snapshot(&self) -> Vec<u8> {
        self.0.snapshot()
    }

    fn dump(&self) -> StateDump {
        self.0.dump()
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.0.is_defeated(player)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.0.outcome()
    }
}
