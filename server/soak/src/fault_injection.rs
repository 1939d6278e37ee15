//! Fault injection: a wrapper around any game that can corrupt one peer's simulation.

use std::sync::{Arc, Mutex, PoisonError};

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{
    Action, Bot, BuildFingerprint, Game, GameError, Input, Interpreter, MapPreview, MatchOptions, MatchSetup, Outcome,
    PlayerId, Refusal, SeatOption,
};
use phalanx_lockstep::{Simulation, StateDump, StateHash, StepProbe, Tick, Turn};
use serde_json::{Map, Value};

/// A fault to inject into one simulation step.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Corruption {
    /// The next turn's inputs are left out.
    SkipInputs,
    /// This player resigns, which nobody else sees.
    Resign(PlayerId),
}

/// A game whose simulations can be corrupted on demand. Each peer has its own.
pub(crate) struct FaultyGame<G> {
    game: Arc<G>,
    /// Whether the game's behaviour depends on state that its snapshots leave out, as an injected bug.
    has_unsaved_state: bool,
    /// The corruption to inject at the next step that it applies to.
    pending: Arc<Mutex<Option<Corruption>>>,
}

/// A simulation of a [`FaultyGame`].
pub(crate) struct FaultySim<S> {
    pub(crate) sim: S,
    pending: Arc<Mutex<Option<Corruption>>>,
    /// The steps since it was created or restored. `None` unless the unsaved-state bug is injected.
    unsaved_steps: Option<u32>,
    /// The first tick at which a corruption was injected.
    pub(crate) corrupted_at: Option<Tick>,
}

impl<G: Game> FaultyGame<G> {
    pub(crate) fn new(game: &Arc<G>, has_unsaved_state: bool) -> Arc<Self> {
        Arc::new(Self { game: Arc::clone(game), has_unsaved_state, pending: Arc::default() })
    }

    /// Returns a wrapper of the same game for another peer, with no corruption pending.
    pub(crate) fn for_other_peer(&self) -> Arc<Self> {
        Self::new(&self.game, self.has_unsaved_state)
    }

    /// A command as the game's JSON, or as its length if the game can't read it.
    pub(crate) fn describe(&self, command: &[u8]) -> String {
        let json = self.game.narrator().and_then(|narrator| narrator.command(command));
        json.map_or_else(|| format!("of {} bytes", command.len()), |json| sanitize(&json.to_string(), 300))
    }

    /// The wrapped game.
    pub(crate) fn inner(&self) -> &G {
        &self.game
    }

    /// Makes the next step of this peer's simulation go wrong.
    pub(crate) fn corrupt(&self, corruption: Corruption) {
        *self.pending.lock().unwrap_or_else(PoisonError::into_inner) = Some(corruption);
    }

    fn wrap(&self, sim: G::Sim) -> FaultySim<G::Sim> {
        FaultySim {
            sim,
            pending: Arc::clone(&self.pending),
            unsaved_steps: self.has_unsaved_state.then_some(0),
            corrupted_at: None,
        }
    }
}

impl<G: Game> Game for FaultyGame<G> {
    type Sim = FaultySim<G::Sim>;

    fn name(&self) -> &str {
        self.game.name()
    }

    fn version(&self) -> u32 {
        self.game.version()
    }

    fn fingerprint(&self) -> Option<BuildFingerprint> {
        self.game.fingerprint()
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

    fn seat_options(&self) -> &[SeatOption] {
        self.game.seat_options()
    }

    fn map_preview(&self, setup: &MatchSetup) -> Option<MapPreview> {
        self.game.map_preview(setup)
    }

    fn strategies(&self) -> &[&str] {
        self.game.strategies()
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<Self::Sim>>> {
        Some(Box::new(BotAdapter(self.game.bot(strategy, player, seed)?)))
    }

    fn interpreter(&self, player: PlayerId) -> Option<Box<dyn Interpreter<Self::Sim>>> {
        Some(Box::new(InterpreterAdapter(self.game.interpreter(player)?)))
    }
}

/// Adapts an interpreter of the wrapped game to [`FaultySim`].
struct InterpreterAdapter<S>(Box<dyn Interpreter<S>>);

impl<S> Interpreter<FaultySim<S>> for InterpreterAdapter<S> {
    fn briefing(&self, sim: &FaultySim<S>) -> Map<String, Value> {
        self.0.briefing(&sim.sim)
    }

    fn observe(&mut self, sim: &FaultySim<S>) -> Map<String, Value> {
        self.0.observe(&sim.sim)
    }

    fn command(&self, order: &Value) -> Result<Vec<u8>, String> {
        self.0.command(order)
    }
}

/// Adapts a bot of the wrapped game to [`FaultySim`].
struct BotAdapter<S>(Box<dyn Bot<S>>);

impl<S> Bot<FaultySim<S>> for BotAdapter<S> {
    fn think(&mut self, sim: &FaultySim<S>) -> Vec<Vec<u8>> {
        self.0.think(&sim.sim)
    }
}

impl<S: Simulation> Simulation for FaultySim<S> {
    fn tick(&self) -> Tick {
        self.sim.tick()
    }

    fn step(&mut self, turn: &Turn) -> Vec<Refusal> {
        self.unsaved_steps = self.unsaved_steps.map(|steps| steps + 1);
        let applies = |corruption: &mut _| !matches!(corruption, Corruption::SkipInputs) || !turn.inputs.is_empty();
        let corruption = self.pending.lock().unwrap_or_else(PoisonError::into_inner).take_if(applies);
        self.corrupted_at = self.corrupted_at.or(corruption.map(|_| turn.tick.next()));
        match corruption {
            Some(Corruption::Resign(player)) => {
                let inputs = turn.inputs.iter().cloned().chain([Input { player, action: Action::Resign }]).collect();
                self.sim.step(&Turn { tick: turn.tick, inputs })
            }
            None if self.unsaved_steps.is_none_or(|steps| steps % 7 < 4) => self.sim.step(turn),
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

    fn validate(&self) -> Result<(), String> {
        self.sim.validate()
    }

    fn check_invariants(&self) -> Result<(), String> {
        self.sim.check_invariants()
    }

    fn set_probe(&mut self, probe: StepProbe) {
        self.sim.set_probe(probe);
    }
}
