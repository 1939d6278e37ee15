//! The interface that a replay and a live match both offer to the main loop.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use phalanx_lockstep::{Game, MatchSetup, PlayerId, StateHash};
use serde_json::Value;
use tokio::sync::watch;

use crate::ViewerError;
use crate::ghosts::Ghosts;
use crate::live::PendingOrders;
use crate::message::UserAction;

/// The longest that a source simulates before the tabs are served.
pub(crate) const TIME_SLICE: Duration = Duration::from_millis(15);
/// How often an idle source is polled.
pub(crate) const IDLE_INTERVAL: Duration = Duration::from_millis(100);

/// The replay of a match that has ended, which the page offers for download.
pub(crate) type Download = watch::Sender<Option<Bytes>>;

/// A source of simulation states to draw: a live match or a replay.
pub(crate) trait Source<G: Game> {
    /// Simulates what is due, and returns how long the caller may sleep.
    fn advance(&mut self) -> Result<Duration, ViewerError>;

    /// Carries out a tab's action. The error is a message for the user.
    fn act(&mut self, action: UserAction) -> Result<(), String>;

    /// The state to draw, once there is one.
    fn current(&self) -> Option<CurrentState<'_, G::Sim>>;

    /// The `status` message's body: all that the page shows around the match, including the `mode`.
    fn status(&self) -> Value;

    /// The chat and the session's events, if the source is live.
    fn log(&self) -> Option<&EventLog> {
        None
    }

    /// The source's [`VersionedMessage`], if it has one that is [unread](VersionedMessage::unread).
    fn versioned_message(&self, _known: &mut u32) -> Option<String> {
        None
    }

    /// The number of times that the source has changed to another match.
    fn match_changes(&self) -> u32 {
        0
    }

    /// Called when the first tab opens, and when the last one closes.
    fn set_watched(&mut self, _is_watched: bool) {}

    /// Called before the program exits.
    fn finish(&mut self) {}
}

/// A large message that seldom changes, such as a replay's analysis. Each revision is sent to a tab once.
#[derive(Default)]
pub(crate) struct VersionedMessage {
    revision: u32,
    text: String,
}

impl VersionedMessage {
    pub(crate) fn replace(&mut self, text: String) {
        *self = Self { revision: self.revision + 1, text };
    }

    /// Returns the text unless its revision is `known`, and updates that.
    pub(crate) fn unread(&self, known: &mut u32) -> Option<String> {
        (std::mem::replace(known, self.revision) != self.revision).then(|| self.text.clone())
    }
}

/// The current simulation state of a source, with what is needed to draw it.
pub(crate) struct CurrentState<'a, S> {
    pub sim: &'a S,
    pub setup: &'a MatchSetup,
    /// The simulation's version. In a replay it is a later one than the setup's after an upgrade.
    pub version: u32,
    pub hash: StateHash,
    /// The number of seeks that reopened the playback. Each invalidates the events and the fog memory that a tab has.
    pub seeks: u32,
    /// The local player's seat, if there is one. Its tabs get only what that player can see.
    pub player: Option<PlayerId>,
    pub ghosts: &'a Ghosts,
    pub pending: Option<&'a PendingOrders>,
}

/// A ring buffer of the latest chat lines and session events, so that a reloaded tab can read them.
#[derive(Default)]
pub(crate) struct EventLog {
    entries: VecDeque<Value>,
    /// The number of entries ever added.
    count: u64,
}

impl EventLog {
    const MAX_ENTRIES: usize = 200;

    pub(crate) fn add(&mut self, entry: Value) {
        if self.entries.len() == Self::MAX_ENTRIES {
            self.entries.pop_front();
        }
        self.entries.push_back(entry);
        self.count += 1;
    }

    /// Returns the entries after `cursor`, and moves it to the end.
    pub(crate) fn unread(&self, cursor: &mut u64) -> Vec<&Value> {
        let unread = self.count.saturating_sub(std::mem::replace(cursor, self.count));
        self.entries.iter().skip(self.entries.len().saturating_sub(unread as usize)).collect()
    }
}
