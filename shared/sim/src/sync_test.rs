//! Finds a game's determinism bugs by playing beside a twin that is restored at every tick.

use phalanx_lockstep::{Difference, Game, GameError, MatchSetup, Simulation, Tick, Turn, codec};

use crate::{Event, EventCursor, Happening, Logic, Observer, Sim, StateError};

/// A failure that [`sync_test`] found.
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
    #[non_exhaustive]
    Diverged {
        /// The first tick at which they do.
        tick: Tick,
        /// The first value that differs, if their dumps show one.
        difference: Option<Box<Difference>>,
    },
    /// The twin's state is the original's, but it did not get there by the same events in the same order.
    #[error("at tick {0} a restored twin has other events than the original, or has them in another order")]
    OtherEvents(Tick),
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
        original.try_step(&turn)?;
        twin.try_step(&turn)?;
        compare(&original, &twin)?;
        if latest_events(&original) != latest_events(&twin) {
            return Err(SyncError::OtherEvents(original.tick()));
        }
    }
    Ok(original)
}

fn latest_events<L: Logic>(sim: &Sim<L>) -> Vec<Vec<u8>> {
    let news = sim.events(&mut EventCursor::after(Tick(sim.tick().0 - 1)), Observer::All);
    let encode = |event: Event<L::Event>| match event.what {
        Happening::Game(event) => codec::encode(&event),
        Happening::Refused { reason, .. } => reason.into_bytes(),
    };
    news.events.into_iter().map(encode).collect()
}

fn compare(original: &impl Simulation, twin: &impl Simulation) -> Result<(), SyncError> {
    if original.hash() == twin.hash() && original.snapshot() == twin.snapshot() {
        return Ok(());
    }
    let difference = original.dump().first_difference(&twin.dump()).map(Box::new);
    Err(SyncError::Diverged { tick: original.tick(), difference })
}
