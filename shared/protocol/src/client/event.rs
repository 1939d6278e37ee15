//! The events and errors that a client's session returns to its driver.

use phalanx_lockstep::limits::MAX_COMMAND_BYTES;
use phalanx_lockstep::{Compressed, MatchEnd, Note, PlayerId, Tick, Turn};

use phalanx_match::QueueError;

use crate::{CommandTally, ShortHash, Status};

/// An event for a client's game loop. Events must be handled in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClientEvent {
    /// Create the match from this setup, and then call [`loaded`](crate::ClientSession::loaded).
    Setup(Compressed),
    /// Replace the state with this one. Turns go on from its tick, which may be an earlier one.
    Snapshot {
        /// The tick of the state.
        tick: Tick,
        /// The state, or `None` for the one that the setup creates.
        state: Option<Compressed>,
        /// The results of our commands before that tick.
        skipped: CommandTally,
    },
    /// The host gave us this seat, or let us watch, for the first time or after a lost connection.
    Seated(Option<PlayerId>),
    /// The match is running.
    Started,
    /// Simulate this turn, and then call [`report_hash`](crate::ClientSession::report_hash).
    ///
    /// If the hash before the turn does not match the [`ShortHash`], keep that state: the host will ask for it.
    Turn(Turn, ShortHash),
    /// Our state differed from the host's. A snapshot will follow.
    Desync {
        /// The first tick that differed.
        tick: Tick,
        /// Whether to call [`send_desync_dump`](crate::ClientSession::send_desync_dump) with our state at that tick.
        wants_dump: bool,
    },
    /// A session event, such as a join, a pause or a chat message.
    Note(Note),
    /// The seats or the clock have changed.
    Status(Status),
    /// A request was not granted, for this reason.
    Denied(String),
    /// No turn follows. Call [`finish`](crate::ClientSession::finish).
    Ended(MatchEnd),
    /// The connection was lost, or has gone silent.
    Disconnected,
    /// The connection that had gone silent works again.
    Recovered,
}

/// Why a command or a request could not be submitted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SubmitError {
    /// The match has not started, or is over.
    #[error("the match is not running")]
    NotRunning,
    /// The command is over [`MAX_COMMAND_BYTES`].
    #[error("a command of {0} bytes is over the limit of {MAX_COMMAND_BYTES}")]
    TooLarge(usize),
    /// The queue is full, until earlier commands get into a turn.
    #[error("too many commands are waiting for a turn")]
    Backlog,
    /// The client has no seat.
    #[error("a spectator can only watch")]
    Spectator,
    /// There is no connection, and requests such as pauses and chat are not queued for a later one.
    #[error("there is no connection to the host")]
    Disconnected,
}

impl From<QueueError> for SubmitError {
    fn from(error: QueueError) -> Self {
        match error {
            QueueError::TooLarge(bytes) => Self::TooLarge(bytes),
            QueueError::Full => Self::Backlog,
        }
    }
}
