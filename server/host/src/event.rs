//! Following a match from outside.

use std::path::PathBuf;

use phalanx_lockstep::{MatchEnd, PlayerId};
use phalanx_protocol::{JoinUrl, SeatEvent};
use tokio::sync::mpsc;

use crate::HostError;

/// A view of one match on a host. The match goes on if this is dropped.
#[derive(Debug)]
pub struct HostedMatch {
    pub(crate) url: JoinUrl,
    pub(crate) events: mpsc::UnboundedReceiver<MatchEvent>,
}

impl HostedMatch {
    /// What players join with.
    pub fn url(&self) -> &JoinUrl {
        &self.url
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
    /// Something happened to this player.
    Seat(PlayerId, SeatEvent),
    /// The clock has started, or gone on after a restart.
    Started,
    /// The last turn has been simulated, and the replay is complete.
    Ended(MatchSummary),
    /// The journal could not be written, so the match was stopped. What was written stays.
    Failed(HostError),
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
