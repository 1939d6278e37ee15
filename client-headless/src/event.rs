//! The events that a client reports to its game loop.

use phalanx_lockstep::{MatchEnd, Note, PlayerId, StateHash, Tick};
use phalanx_protocol::CommandId;

/// An event returned by [`Client::poll`](crate::Client::poll) or [`Offline::poll`](crate::Offline::poll).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The host gave us this seat, and the simulation is ready. Until the match starts, a reconnect may change it.
    Joined(PlayerId),
    /// The host lets us watch, and the simulation is ready. A spectator gets this in place of `Joined` and `Started`.
    Watching,
    /// The match is running, with us in this seat. Commands can be submitted from now on.
    Started(PlayerId),
    /// The simulation has taken a step, and is at this tick.
    Stepped(Tick),
    /// The simulation was restored at this tick: from the host's state if we were far behind or desynced, or from a
    /// save.
    Restored(Tick),
    /// The game refused one of our commands.
    #[non_exhaustive]
    Refused {
        /// The id that [`Client::submit`](crate::Client::submit) returned for it.
        command: CommandId,
        /// The game's reason.
        reason: String,
    },
    /// Our state first differed from the host's at this tick. The host's is authoritative, and will be restored here.
    Desynced(Tick),
    /// A session event that does not affect the simulation, such as a pause or a chat message.
    Note(Note),
    /// The [status](crate::Client::status) has changed.
    Status,
    /// The host did not grant a [request](crate::Client::request), for this reason.
    Denied(String),
    /// The connection was lost or has been silent for 3 s, and the client is reconnecting. Commands are kept.
    Disconnected,
    /// The connection is back.
    Reconnected,
    /// The match is over. No event follows.
    Ended(Summary),
}

/// The result and statistics of a finished match, as one client saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Our seat. `None` for a spectator.
    pub player: Option<PlayerId>,
    /// The result that the host reported.
    pub end: MatchEnd,
    /// The tick that our own simulation reached.
    pub ticks: Tick,
    /// The hash of our own simulation.
    pub hash: StateHash,
    /// How many of our commands were applied.
    pub commands: u64,
    /// How many of our commands were refused. Those still in flight at the end are in neither count.
    pub refused: u64,
    /// How often our state diverged from the host's.
    pub desyncs: u32,
    /// How often the client reconnected.
    pub reconnects: u32,
}
