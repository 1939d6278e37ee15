//! The host's metrics, and the sink that receives them.

use std::fmt::Debug;
use std::time::Duration;

use phalanx_protocol::DisconnectCode;

/// A receiver of a host's metrics. It is called from the network's and the workers' threads, and must not block.
pub trait MetricsSink: Debug + Send + Sync {
    /// Records one measurement.
    fn record(&self, metric: Metric);
}

/// One measurement or counted event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The time from when a turn was due until it was in the journal and on its way to the players.
    TurnLateness(Duration),
    /// The CPU time of simulating and hashing one tick, with the host's bots.
    TickCost(Duration),
    /// The time taken to write one turn to the journal. Syncing comes later, on another thread.
    JournalWrite(Duration),
    /// QUIC's estimate of one player's round-trip time. It is sampled every few seconds.
    RoundTrip(Duration),
    /// A player's state differed from the host's.
    Desync,
    /// A player reconnected.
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

/// The default sink, which discards all metrics.
#[derive(Debug)]
pub(crate) struct NoopMetricsSink;

impl MetricsSink for NoopMetricsSink {
    fn record(&self, _: Metric) {}
}
