//! Finding determinism bugs with a twin: a second simulation that is restored from a snapshot and steps the same turns.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;

use crate::{Difference, Game, GameError, MatchSetup, Simulation, StateDump, StateHash, StateReader, Tick, Turn};

/// A match as its start and its turns, from which it can be simulated again.
#[derive(Clone, Debug)]
pub struct MatchHistory {
    /// The setup.
    pub setup: MatchSetup,
    /// The state before the first turn, unless that is tick 0.
    pub snapshot: Option<Vec<u8>>,
    /// The turns, in order.
    pub turns: Vec<Turn>,
}

impl MatchHistory {
    /// A history that starts at tick 0, and has no turns yet.
    pub fn new(setup: MatchSetup) -> Self {
        Self { setup, snapshot: None, turns: Vec::new() }
    }

    /// Builds the simulation that the first turn is applied to.
    pub fn start<G: Game>(&self, game: &G) -> Result<G::Sim, GameError> {
        self.snapshot.as_ref().map_or_else(|| game.create(&self.setup), |state| game.restore(&self.setup, state))
    }
}

/// The first place where a twin differs from its original. In each difference the original's value comes first.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The first tick whose state differs.
    pub tick: Tick,
    /// The tick of the snapshot that the twin came from.
    pub restored_at: Tick,
    /// The first system after which the hashes differ. `None` if they did right after the restore, if the simulation takes no
    /// [probe](Simulation::set_probe), or if the difference did not come back when the tick was run again.
    pub system: Option<String>,
    /// The first value that this system left different.
    pub difference: Option<Difference>,
    /// A value that differed before that system ran, although the hashes agreed. So it is neither hashed nor saved.
    pub unsaved: Option<Difference>,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, restored_at, system, difference, unsaved } = self;
        if let Some(system) = system {
            write!(f, "the system `{system}` is not deterministic: ")?;
        }
        write!(f, "at tick {tick} a twin that was restored at tick {restored_at} differs from the original: ")?;
        match difference {
            Some(difference) => write!(f, "{difference}")?,
            None => f.write_str("their dumps agree, but not their hashes or bytes")?,
        }
        unsaved.iter().try_for_each(|unsaved| write!(f, "; before that, snapshots had lost a value: {unsaved}"))
    }
}

/// Why a [`TwinCheck`] failed.
#[derive(Debug, thiserror::Error)]
pub enum TwinError {
    /// The game refused its own snapshot.
    #[error("the snapshot of tick {0} can't be restored: {1}")]
    Restore(Tick, GameError),
    /// The twin and the original differ.
    #[error("{0}")]
    Diverged(Box<Divergence>),
}

/// A checker that follows a match with a twin. State that is not saved, and results that depend on the order of a query
/// or on a warm cache, make the two differ.
pub struct TwinCheck<'a, G: Game> {
    game: &'a G,
    history: MatchHistory,
    /// The twin, and the tick that it was restored at.
    twin: Option<(G::Sim, Tick)>,
}

impl<'a, G: Game> TwinCheck<'a, G> {
    /// A checker without a twin, for an original that has stepped this history.
    pub fn new(game: &'a G, history: MatchHistory) -> Self {
        Self { game, history, twin: None }
    }

    /// The twin.
    pub fn twin(&self) -> Option<&G::Sim> {
        self.twin.as_ref().map(|(twin, _)| twin)
    }

    /// Replaces the twin with one from a snapshot of the original.
    pub fn restore(&mut self, original: &G::Sim) -> Result<(), TwinError> {
        let tick = original.tick();
        let snapshot = original.snapshot();
        let twin =
            self.game.restore(&self.history.setup, &snapshot).map_err(|error| TwinError::Restore(tick, error))?;
        if twin.hash() != original.hash() || twin.snapshot() != snapshot {
            return Err(TwinError::Diverged(Box::new(compare(original, &twin, tick))));
        }
        self.twin = Some((twin, tick));
        Ok(())
    }

    /// Steps the twin by the turn that the original has just stepped. If they differ, it plays the match again to find the
    /// system.
    pub fn step(&mut self, turn: Turn, original: &G::Sim) -> Result<(), TwinError> {
        if let Some((twin, _)) = &mut self.twin {
            twin.step(&turn);
        }
        self.history.turns.push(turn);
        match &self.twin {
            Some((twin, restored_at)) if twin.hash() != original.hash() => {
                let divergence = compare(original, twin, *restored_at);
                Err(TwinError::Diverged(Box::new(self.with_system(divergence))))
            }
            _ => Ok(()),
        }
    }

    fn with_system(&self, divergence: Divergence) -> Divergence {
        // A dump after every system would be too large, so the first run only finds the system.
        let locate = || {
            let [original, twin] = self.probe_last_turn(divergence.restored_at, 0..0)?;
            let index = original.iter().zip(&twin).position(|(ours, theirs)| ours.hash != theirs.hash)?;
            let [original, twin] = self.probe_last_turn(divergence.restored_at, index.saturating_sub(1)..index + 1)?;
            let differences_at = |index: usize| {
                let (ours, theirs) = original.get(index)?.dump.as_ref().zip(twin.get(index)?.dump.as_ref())?;
                Some(Vec::from_iter(ours.differences(theirs)))
            };
            let before = index.checked_sub(1).and_then(differences_at).unwrap_or_default();
            let is_new = |now: &Difference| before.iter().all(|then| place_of(then) != place_of(now));
            let difference = differences_at(index)?.into_iter().find(is_new);
            Some((original[index].system.clone(), difference, before.into_iter().next()))
        };
        match locate() {
            Some((system, difference, unsaved)) => Divergence {
                system: Some(system),
                difference: difference.or(divergence.difference),
                unsaved,
                ..divergence
            },
            None => divergence,
        }
    }

    /// Plays the history again with a twin, and returns the states of both after each system of the last turn.
    fn probe_last_turn(&self, restored_at: Tick, dumped: Range<usize>) -> Option<[Vec<ProbedState>; 2]> {
        let (last, earlier) = self.history.turns.split_last()?;
        let (before_twin, with_twin) = earlier.split_at(earlier.partition_point(|turn| turn.tick < restored_at));
        let mut original = ProbedSim::new(self.history.start(self.game).ok()?, dumped.clone());
        original.step_all(before_twin);
        let twin = ProbedSim::new(self.game.restore(&self.history.setup, &original.sim.snapshot()).ok()?, dumped);
        Some([original, twin].map(|mut sim| {
            sim.step_all(with_twin);
            sim.probe(last)
        }))
    }
}

fn compare(original: &impl Simulation, twin: &impl Simulation, restored_at: Tick) -> Divergence {
    let difference = original.dump().first_difference(&twin.dump());
    Divergence { tick: original.tick(), restored_at, system: None, difference, unsaved: None }
}

fn place_of(difference: &Difference) -> (Option<u32>, &str, &str) {
    (difference.unit, &difference.component, &difference.field)
}

/// The state after one system.
struct ProbedState {
    system: String,
    hash: StateHash,
    dump: Option<StateDump>,
}

/// A simulation whose probe records one step.
struct ProbedSim<S> {
    sim: S,
    /// `None` until that step.
    states: Arc<Mutex<Option<Vec<ProbedState>>>>,
}

impl<S: Simulation> ProbedSim<S> {
    /// `dumped` are the positions of the systems after which the state is dumped too.
    fn new(mut sim: S, dumped: Range<usize>) -> Self {
        let states = Arc::new(Mutex::new(None::<Vec<ProbedState>>));
        let recorded = Arc::clone(&states);
        sim.set_probe(Arc::new(move |system: &str, state: &dyn StateReader| {
            if let Some(states) = &mut *recorded.lock().unwrap_or_else(PoisonError::into_inner) {
                let dump = dumped.contains(&states.len()).then(|| state.dump());
                states.push(ProbedState { system: system.to_owned(), hash: state.hash(), dump });
            }
        }));
        Self { sim, states }
    }

    fn step_all(&mut self, turns: &[Turn]) {
        for turn in turns {
            self.sim.step(turn);
        }
    }

    fn probe(mut self, turn: &Turn) -> Vec<ProbedState> {
        *self.states.lock().unwrap_or_else(PoisonError::into_inner) = Some(Vec::new());
        self.sim.step(turn);
        self.states.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_default()
    }
}
