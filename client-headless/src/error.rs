//! Client errors.

use phalanx_lockstep::codec::DecodeError;
use phalanx_lockstep::{GameError, Panicked};
use phalanx_protocol::{DisconnectReason, Fingerprint, ProtocolViolation};

/// An error that stops a client.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// No connection could be made in time.
    #[error("cannot reach a host at {address}: {cause}")]
    #[non_exhaustive]
    Unreachable {
        /// `HOST:PORT`.
        address: String,
        /// The last failure.
        cause: String,
    },
    /// The host that answered is not the one in the URL.
    #[error("refusing the host: its fingerprint is {found}, and the URL's fingerprint is {expected}")]
    #[non_exhaustive]
    FingerprintMismatch {
        /// The fingerprint in the URL.
        expected: Fingerprint,
        /// The host's fingerprint, or why it has none.
        found: String,
    },
    /// The host closed the connection, for a reason that reconnecting does not change.
    #[error("the host turned us away: {0}")]
    Disconnected(#[from] DisconnectReason),
    /// The host broke the protocol.
    #[error("the host made a {0}")]
    Violation(#[from] ProtocolViolation),
    /// A setup or a snapshot can't be unpacked.
    #[error("cannot read what the host sent: {0}")]
    Unreadable(#[from] DecodeError),
    /// The game does not accept the host's setup or snapshot.
    #[error("cannot play the host's match: {0}")]
    Game(#[from] GameError),
    /// Our simulation panicked.
    #[error(transparent)]
    Panicked(#[from] Panicked),
    /// A replay that was [fetched](crate::fetch_replay) did not arrive, or is not the match's.
    #[error(transparent)]
    Replay(#[from] crate::ReplayError),
    /// The client was polled after an error.
    #[error("the client has stopped")]
    Stopped,
    /// The system refused a socket, a thread or the like.
    #[error("cannot {0}: {1}")]
    System(&'static str, String),
}

impl ClientError {
    /// Returns a function for `map_err` that wraps an error in [`System`](Self::System).
    pub(crate) fn system<E: ToString>(action: &'static str) -> impl FnOnce(E) -> Self {
        move |cause| Self::System(action, cause.to_string())
    }
}
