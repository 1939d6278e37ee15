//! What the parties to a match say about it.

use std::ops::RangeInclusive;

use phalanx_client::Summary;
use phalanx_host::MatchSummary;
use phalanx_lockstep::{PlayerId, StateHash, Tick};
use tokio::time::Instant;

/// What each party to a match says about it.
#[derive(Clone, Debug)]
pub(crate) struct Testimony {
    pub(crate) host: MatchSummary,
    pub(crate) ended_at: Instant,
    /// By seat, and then any spectator's.
    pub(crate) diaries: Vec<Diary>,
    /// When each client's last trouble was over.
    pub(crate) calm_since: Vec<Instant>,
    /// Whom the host found desynced, and where.
    pub(crate) desyncs: Vec<(PlayerId, Tick)>,
    /// The ticks that a power cut undid.
    pub(crate) undone: Vec<RangeInclusive<Tick>>,
}

/// What one client did and saw.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diary {
    /// The commands that it gave, in each of its lives.
    pub(crate) lives: Vec<Vec<Order>>,
    /// The states that it reached without having been corrupted.
    pub(crate) sightings: Vec<(Tick, StateHash)>,
    /// The ticks that it was made to get wrong.
    pub(crate) corruptions: Vec<Tick>,
    pub(crate) is_corrupt: bool,
    pub(crate) refusals: u64,
    pub(crate) summary: Option<Summary>,
}

/// A command, as its bot gave it.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub(crate) tick: Tick,
    pub(crate) at: Instant,
    pub(crate) command: Vec<u8>,
}
