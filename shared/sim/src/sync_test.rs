//! Finds a game's determinism bugs by playing beside a twin that is restored at every tick.

use phalanx_lockstep::{Difference, Game, GameError, MatchSetup, Simulation, Tick, Turn};

use crate::{Logic, Sim, StateError};

/// What [`sync_test`] found.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SyncError {
    /// The match could not be created, or its own snapshot not restored.
    #[error(transparent)]
    Game(#[from] GameError),
    /// Something in the world is not registered.
    #[error(transparent)]
    State(#[from] StateError),
    /// The twin and the original differ.
    #[error("at tick {tick} a restored twin differs from the original: {}", describe(difference.as_deref()))]
    Diverged {
        /// The first tick at which they do.
        tick: Tick,
        /// The first value that differs, if their dumps show one.
        difference: Option<Box<Difference>>,
    },
}

fn describe(difference: Option<&Difference>) -> String {
    difference.map_or_else(|| "their dumps agree, but not their hashes or bytes".to_owned(), ToString::to_string)
}

/// Plays a match to its end, taking each turn from `next_turn`, and returns it.
///
/// At every tick a twin is restored from a snapshot and steps the same turn. State that is not saved, and results
/// that depend on the order of a query or on a warm cache, make the two differ.
pub fn sync_test<L: Logic, G: Game<Sim = Sim<L>>>(
    game: &G,
    setup: &MatchSetup,
    mut next_turn: impl FnMut(&Sim<L>) -> Turn,
) -> Result<Sim<L>, SyncError> {
    let mut original = game.create(setup)?;
    while original.outcome().is_none() {
        let mut twin = game.restore(setup, &original.snapshot())?;
        compare(&original, &twin)?;
        let turn = next_turn(&original);
        original.step(&turn);
        twin.step(&turn);
        original.check_registered()?;
        compare(&original, &twin)?;
    }
    Ok(original)
}

fn compare(original: &impl Simulation, twin: &impl Simulation) -> Result<(), SyncError> {
    if original.hash() == twin.hash() && original.snapshot() == twin.snapshot() {
        return Ok(());
    }
    let difference = original.dump().first_difference(&twin.dump()).map(Box::new);
    Err(SyncError::Diverged { tick: original.tick(), difference })
}
