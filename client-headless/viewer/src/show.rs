//! What the stage needs of a replay and of a live match alike.

use std::collections::VecDeque;
use std::time::Duration;

use phalanx_lockstep::{Game, MatchSetup, PlayerId, StateHash};
use serde_json::Value;

use crate::ViewerError;
use crate::message::Action;
use crate::scouting::Scouting;

/// The longest that a show simulates before the tabs get their turn.
pub(crate) const SLICE: Duration = Duration::from_millis(15);
/// How often a show in which nothing moves is looked at.
pub(crate) const IDLE: Duration = Duration::from_millis(100);

pub(crate) trait Show<G: Game> {
    /// Simulates what is due, and says how long nothing more will be.
    fn advance(&mut self) -> Result<Duration, ViewerError>;

    /// Does what a tab asks, or says why not in words for a person.
    fn act(&mut self, action: Action) -> Result<(), String>;

    /// The state to draw, once there is one.
    fn moment(&self) -> Option<Moment<'_, G::Sim>>;

    /// All that the page shows around the match. It has the `mode`.
    fn status(&self) -> Value;

    fn log(&self) -> &Log;

    /// The charts and marks of a whole match, with a number that rises as they grow.
    fn survey(&self, _known: u32) -> Option<(u32, String)> {
        None
    }

    /// The program is about to end.
    fn finish(&mut self) {}
}

pub(crate) struct Moment<'a, S> {
    pub sim: &'a S,
    pub setup: &'a MatchSetup,
    pub hash: StateHash,
    /// Rises with every jump, after which what a tab has heard and seen no longer holds.
    pub jumps: u32,
    /// The seat of a player, whose tabs get nothing but what it sees.
    pub player: Option<PlayerId>,
    pub scouting: Option<&'a Scouting<S>>,
}

/// The latest lines of chat and news, so that a tab that comes back can read them.
#[derive(Default)]
pub(crate) struct Log {
    entries: VecDeque<Value>,
    count: u64,
}

impl Log {
    const MAX_ENTRIES: usize = 200;

    pub(crate) fn add(&mut self, entry: Value) {
        if self.entries.len() == Self::MAX_ENTRIES {
            self.entries.pop_front();
        }
        self.entries.push_back(entry);
        self.count += 1;
    }

    /// What a reader has not read. The cursor is moved past it.
    pub(crate) fn unread(&self, cursor: &mut u64) -> Vec<&Value> {
        let unread = self.count.saturating_sub(std::mem::replace(cursor, self.count));
        self.entries.iter().skip(self.entries.len().saturating_sub(unread as usize)).collect()
    }
}
