//! Any game, with a way to make one peer's simulation go wrong.

use std::sync::{Arc, Mutex, PoisonError};

use phalanx_lockstep::{Action, Bot, Game, GameError, Input, MatchOptions, MatchSetup, Outcome, PlayerId, Refusal};
use phalanx_lockstep::{Simulation, StateDump, StateHash, Tick, Turn};

/// How a step goes wrong.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Corruption {
    /// The next turn's inputs are left out.
    SkipInputs,
    /// This player resigns, which nobody else sees.
    Resign(PlayerId),
}

pub(crate) struct Troubled<G> {
    game: Arc<G>,
    /// The planted bug of a game whose behaviour depends on something that its snapshots leave out.
    has_unsaved_state: bool,
    armed: Arc<Mutex<Option<Corruption>>>,
}

pub(crate) struct TroubledSim<S> {
    sim: S,
    armed: Arc<Mutex<Option<Corruption>>>,
    /// Steps since it was created or restored, if they matter.
    unsaved: Option<u32>,
    /// The first tick that it was made to get wrong.
    pub(crate) corrupted_at: Option<Tick>,
}

impl<G: Game> Troubled<G> {
    pub(crate) fn new(game: &Arc<G>, has_unsaved_state: bool) -> Arc<Self> {
        Arc::new(Self { game: Arc::clone(game), has_unsaved_state, armed: Arc::default() })
    }

    /// The same game for another peer.
    pub(crate) fn twin(&self) -> Arc<Self> {
        Self::new(&self.game, self.has_unsaved_state)
    }

    /// Makes the next step of this peer's simulation go wrong.
    pub(crate) fn corrupt(&self, corruption: Corruption) {
        *self.armed.lock().unwrap_or_else(PoisonError::into_inner) = Some(corruption);
    }

    fn wrap(&self, sim: G::Sim) -> TroubledSim<G::Sim> {
        TroubledSim {
            sim,
            armed: Arc::clone(&self.armed),
            unsaved: self.has_unsaved_state.then_some(0),
            corrupted_at: None,
        }
    }
}

impl<G: Game> Game for Troubled<G> {
    type Sim = TroubledSim<G::Sim>;

    fn name(&self) -> &str {
        self.game.name()
    }

    fn version(&self) -> u32 {
        self.game.version()
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        self.game.setup(options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<Self::Sim, GameError> {
        self.game.create(setup).map(|sim| self.wrap(sim))
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<Self::Sim, GameError> {
        self.game.restore(setup, snapshot).map(|sim| self.wrap(sim))
    }

    fn strategies(&self) -> &[&str] {
        self.game.strategies()
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<Self::Sim>>> {
        Some(Box::new(Unwrapping(self.game.bot(strategy, player, seed)?)))
    }
}

struct Unwrapping<S>(Box<dyn Bot<S>>);

impl<S> Bot<TroubledSim<S>> for Unwrapping<S> {
    fn think(&mut self, sim: &TroubledSim<S>) -> Vec<Vec<u8>> {
        self.0.think(&sim.sim)
    }
}

impl<S: Simulation> Simulation for TroubledSim<S> {
    fn tick(&self) -> Tick {
        self.sim.tick()
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        self.unsaved = self.unsaved.map(|steps| steps + 1);
        let strikes = |corruption: &mut _| !matches!(corruption, Corruption::SkipInputs) || !turn.inputs.is_empty();
        let corruption = self.armed.lock().unwrap_or_else(PoisonError::into_inner).take_if(strikes);
        self.corrupted_at = self.corrupted_at.or(corruption.map(|_| turn.tick.next()));
        match corruption {
            Some(Corruption::Resign(player)) => {
                let inputs = turn.inputs.iter().cloned().chain([Input { player, action: Action::Resign }]).collect();
                self.sim.step(&Turn { tick: turn.tick, inputs })
            }
            None if self.unsaved.is_none_or(|steps| steps % 7 < 4) => self.sim.step(turn),
            _ => self.sim.step(&Turn::empty(turn.tick)),
        }
    }

    fn hash(&self) -> StateHash {
        self.sim.hash()
    }

    fn snapshot(&self) -> Vec<u8> {
        self.sim.snapshot()
    }

    fn dump(&self) -> StateDump {
        self.sim.dump()
    }

    fn is_defeated(&self, player: PlayerId) -> bool {
        self.sim.is_defeated(player)
    }

    fn outcome(&self) -> Option<Outcome> {
        self.sim.outcome()
    }

    fn check_invariants(&self) -> Result<(), String> {
        self.sim.check_invariants()
    }
}
