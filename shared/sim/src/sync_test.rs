//! Finds a game's determinism bugs by playing beside a twin that is restored at every tick.

use phalanx_lockstep::{
    Divergence, Game, GameError, MatchHistory, MatchSetup, Simulation, Tick, Turn, TwinCheck, TwinError, codec,
};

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
    #[error("{0}")]
    Diverged(Box<Divergence>),
    /// The twin's state is the original's, but it did not get there by the same events in the same order.
    #[error("at tick {0} a restored twin has other events than the original, or has them in another order")]
    OtherEvents(Tick),
}

impl From<TwinError> for SyncError {
    fn from(error: TwinError) -> Self {
        match error {
            TwinError::Restore(_, error) => Self::Game(error),
            TwinError::Diverged(divergence) => Self::Diverged(divergence),
        }
    }
}

/// Plays a match to its end, taking each turn from `next_turn`, and returns it.
///
/// At every tick a twin is restored from a snapshot and steps the same turn. State that is not saved, and results
/// that depend on the order of a query or on a warm cache, make the two differ. The error names the system.
pub fn sync_test<L: Logic, G: Game<Sim = Sim<L>>>(
    game: &G,
    setup: &MatchSetup,
    mut next_turn: impl FnMut(&Sim<L>) -> Turn,
) -> Result<Sim<L>, SyncError> {
    let mut original = game.create(setup)?;
    let mut check = TwinCheck::new(game, MatchHistory::new(setup.clone()));
    while original.outcome().is_none() {
        check.restore(&original)?;
        let turn = next_turn(&original);
        original.try_step(&turn)?;
        check.step(turn, &original)?;
        if check.twin().is_some_and(|twin| latest_events(twin) != latest_events(&original)) {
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
