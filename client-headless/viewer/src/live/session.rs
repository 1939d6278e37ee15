//! The session of a live match, and the observer that stores its replay.

use std::cell::RefCell;

use phalanx_client::{Client, ClientConfig, Event, Offline, ReplayError, Session};
use phalanx_lockstep::Game;

/// The observer of a live match. It receives the match's events and stores its replay.
pub trait MatchObserver {
    /// Called with every event of the session.
    fn on_event(&mut self, event: &Event);

    /// Called with an offline match's replay so far, whenever that may have grown and before the page shows it.
    fn on_replay_grown(&mut self, replay: &[u8]);

    /// Stores the finished replay. Returns its file, if it has one that a user can find, or why it could not be stored.
    fn store_replay(&mut self, replay: &[u8]) -> Result<Option<String>, String>;

    /// Called if the replay could not be fetched from the host.
    fn replay_unavailable(&mut self, reason: &ReplayError);

    /// Called before another match takes the place of the last. Its replay goes to a new file. For a match on a host,
    /// the observer may add a seat token to the client's settings.
    fn on_new_match(&mut self, joined_with: Option<&mut ClientConfig>);
}

/// The observer that all live sources of one run share.
pub(crate) type SharedObserver<'a> = &'a RefCell<dyn MatchObserver + 'a>;

/// The client session of a live match, online or offline.
pub(crate) enum LiveSession<G: Game> {
    Online(Box<Client<G>>),
    Offline(Box<Offline<G>>),
}

impl<G: Game> LiveSession<G> {
    pub(super) fn as_dyn(&self) -> &dyn Session<G> {
        match self {
            Self::Online(client) => &**client,
            Self::Offline(offline) => &**offline,
        }
    }

    pub(super) fn as_dyn_mut(&mut self) -> &mut dyn Session<G> {
        match self {
            Self::Online(client) => &mut **client,
            Self::Offline(offline) => &mut **offline,
        }
    }
}
