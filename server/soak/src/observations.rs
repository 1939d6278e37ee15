//! The observations that the host and the clients make during a match, for the audit.

use std::ops::RangeInclusive;

use phalanx_client::Summary;
use phalanx_host::MatchSummary;
use phalanx_lockstep::{PlayerId, StateHash, Tick};
use tokio::time::Instant;

use crate::Coverage;

/// Everything that the host and the clients reported about one match.
#[derive(Clone, Debug)]
pub(crate) struct Observations {
    pub(crate) host: MatchSummary,
    pub(crate) ended_at: Instant,
    /// The players' logs in seat order, followed by any spectator's.
    pub(crate) client_logs: Vec<ClientLog>,
    /// When each client's last disruption ended.
    pub(crate) stable_since: Vec<Instant>,
    /// Each desync that the host detected, as a player and a tick.
    pub(crate) desyncs: Vec<(PlayerId, Tick)>,
    /// The ticks that a power cut undid.
    pub(crate) undone: Vec<RangeInclusive<Tick>>,
    /// The counts of the faults, restores and repairs.
    pub(crate) coverage: Coverage,
}

/// The record of what one client did and saw.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClientLog {
    /// The commands that it issued, by incarnation. Each restart of the client begins a new incarnation.
    pub(crate) incarnations: Vec<Vec<IssuedCommand>>,
    /// The tick and hash of each state that it reached while not corrupted.
    pub(crate) hashes: Vec<(Tick, StateHash)>,
    /// The ticks at which a corruption was injected.
    pub(crate) corruptions: Vec<Tick>,
    /// Whether its latest state is corrupted.
    pub(crate) is_corrupt: bool,
    /// How many refusals of its commands it received.
    pub(crate) refusals: u64,
    pub(crate) summary: Option<Summary>,
}

/// A command that a bot issued, and when.
#[derive(Clone, Debug)]
pub(crate) struct IssuedCommand {
    pub(crate) tick: Tick,
    pub(crate) at: Instant,
    pub(crate) command: Vec<u8>,
}
