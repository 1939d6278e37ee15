//! What a host measures, for whoever keeps its metrics.

use std::fmt::Debug;
use std::time::Duration;

use phalanx_protocol::DisconnectCode;

/// Takes a host's measurements. It is called from the network's and the workers' threads, and must not wait.
pub trait MetricsSink: Debug + Send + Sync {
    /// Takes one.
    fn record(&self, measurement: Metric);
}

/// One thing that was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// From when a turn was due until it was in the journal and on its way to the players.
    TurnLateness(Duration),
    /// The CPU time of simulating and hashing one tick, with the host's bots.
    TickCost(Duration),
    /// Handing one turn to the system. Syncing comes later, on another thread.
    JournalWrite(Duration),
    /// QUIC's estimate for one player. It is taken every few seconds.
    RoundTrip(Duration),
    /// A player's state differed from the host's.
    Desync,
    /// A player came back.
    Reconnect,
    /// The game refused this many commands of a turn.
    RefusedCommands(usize),
    /// The host closed a connection.
    Disconnect(DisconnectCode),
    /// A handshake was not answered, because of a limit.
    RefusedHandshake,
    /// A match was not opened, because the host is full.
    RefusedMatch,
}

/// For a host whose measurements nobody wants.
#[derive(Debug)]
pub(crate) struct Unmetered;

impl MetricsSink for Unmetered {
    fn record(&self, _: Metric) {}
}
