//! Following a match from outside.

use std::path::PathBuf;

use phalanx_lockstep::{MatchEnd, Note, PlayerId, Tick};
use phalanx_protocol::JoinUrl;
use tokio::sync::mpsc;

use crate::HostError;

/// A view of one match on a host. The match goes on if this is dropped.
#[derive(Debug)]
pub struct HostedMatch {
    pub(crate) url: JoinUrl,
    pub(crate) was_over: bool,
    pub(crate) events: mpsc::UnboundedReceiver<MatchEvent>,
}

impl HostedMatch {
    /// What players join with.
    pub fn url(&self) -> &JoinUrl {
        &self.url
    }

    /// Whether an earlier host had ended it. It is then served only for clients that have not heard.
    pub fn was_over(&self) -> bool {
        self.was_over
    }

    /// The next thing that happens. `None` once the match is over and waits for no client any more.
    pub async fn next_event(&mut self) -> Option<MatchEvent> {
        self.events.recv().await
    }
}

/// What happens in a hosted match.
#[derive(Debug)]
#[non_exhaustive]
pub enum MatchEvent {
    /// Something happened around the match.
    Note(Note),
    /// A desync has been looked into.
    DesyncReport(DesyncReport),
    /// The clock has started, or gone on after a restart.
    Started,
    /// The last turn has been simulated, and the replay is complete.
    Ended(MatchSummary),
    /// The match can have no journal, so it was stopped. A disk that is full only pauses it.
    Failed(HostError),
}

/// What the host found out about a desync.
#[derive(Debug)]
pub struct DesyncReport {
    /// Whose state differed.
    pub player: PlayerId,
    /// Where it first did.
    pub tick: Tick,
    /// The first unit, component and field that differ, or why there is none to name.
    pub finding: String,
    /// The whole report, as JSON.
    pub file: Result<PathBuf, HostError>,
}

/// A match that has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatchSummary {
    /// Where and how.
    pub end: MatchEnd,
    /// Its replay.
    pub replay: PathBuf,
    /// How many commands the simulation applied.
    pub commands: u64,
}
