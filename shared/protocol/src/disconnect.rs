//! Disconnect reasons and protocol violations.

use phalanx_lockstep::codec::DecodeError;
use phalanx_lockstep::text::sanitize;

use crate::limits::MAX_CHAT_CHARS;

/// The error of a peer that broke the protocol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("protocol violation: {0}")]
pub struct ProtocolViolation(pub(crate) String);

impl ProtocolViolation {
    pub(crate) fn new(what: impl Into<String>) -> Self {
        Self(what.into())
    }
}

impl From<DecodeError> for ProtocolViolation {
    fn from(error: DecodeError) -> Self {
        Self(error.to_string())
    }
}

/// The reason with which a host closes a connection. It travels as QUIC's application close.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
#[non_exhaustive]
pub struct DisconnectReason {
    /// The machine-readable code.
    pub kind: DisconnectCode,
    /// The human-readable message.
    pub reason: String,
}

/// The kinds of [`DisconnectReason`]. The numbers are the close codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DisconnectCode {
    /// The host is going away, and may be back. QUIC's code for a connection that was simply dropped.
    Interrupted = 0,
    /// The match is over.
    MatchOver = 1,
    /// The peer broke the protocol.
    Violation = 2,
    /// The protocol, the game, the simulation's version or its build differs.
    Incompatible = 3,
    /// The host has no match of that name.
    NoSuchMatch = 4,
    /// The seat that was asked for is taken, or there is no room to watch.
    Full = 5,
    /// Another connection showed the same seat token.
    Replaced = 6,
    /// The client is too far behind for turns alone. It gets a snapshot when it joins again.
    FellBehind = 7,
    /// The match's password is missing or wrong.
    Password = 8,
    /// The client, or its address, has done more than a limit allows.
    OverLimit = 9,
    /// The host, the client's address or its seat has had too many connections for now.
    Busy = 10,
    /// The player has been kicked, or its key or its address is banned.
    Kicked = 11,
    /// The client wants to watch, and does not have the match's spectator key.
    SpectatorKey = 12,
    /// The host has the match in its data folder, but could not resume it.
    Suspended = 13,
    /// The proof of the player's key is false, or the ticket is missing, false or expired.
    Identity = 14,
    /// The name belongs to another key, or the client has to give one.
    Name = 15,
    /// A code that only a newer release knows.
    Other = 255,
}

impl DisconnectCode {
    /// Every kind.
    pub const ALL: [Self; 17] = [
        Self::Interrupted,
        Self::MatchOver,
        Self::Violation,
        Self::Incompatible,
        Self::NoSuchMatch,
        Self::Full,
        Self::Replaced,
        Self::FellBehind,
        Self::Password,
        Self::OverLimit,
        Self::Busy,
        Self::Kicked,
        Self::SpectatorKey,
        Self::Suspended,
        Self::Identity,
        Self::Name,
        Self::Other,
    ];
}

impl DisconnectReason {
    /// Creates a reason from a code and a message.
    pub fn new(kind: DisconnectCode, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into() }
    }

    /// Decodes the code and the reason phrase of a QUIC close.
    #[doc(hidden)]
    pub fn from_close(code: u64, reason: &[u8]) -> Self {
        let kind = DisconnectCode::ALL.into_iter().find(|&kind| kind as u64 == code).unwrap_or(DisconnectCode::Other);
        Self::new(kind, sanitize(&String::from_utf8_lossy(reason), MAX_CHAT_CHARS))
    }

    /// The reason for disconnecting a player whom an admin has kicked or banned.
    #[doc(hidden)]
    pub fn kicked(reason: &str) -> Self {
        let reason = sanitize(reason, MAX_CHAT_CHARS);
        let colon = if reason.is_empty() { "" } else { ": " };
        Self::new(DisconnectCode::Kicked, format!("an admin has sent you away{colon}{reason}"))
    }

    /// The QUIC close code.
    #[doc(hidden)]
    pub fn code(&self) -> u32 {
        self.kind as u32
    }

    /// Whether the match is over or gone.
    pub fn is_too_late(&self) -> bool {
        matches!(self.kind, DisconnectCode::MatchOver | DisconnectCode::NoSuchMatch)
    }

    /// Whether the client should connect again.
    pub fn is_temporary(&self) -> bool {
        matches!(
            self.kind,
            DisconnectCode::Interrupted | DisconnectCode::FellBehind | DisconnectCode::Busy | DisconnectCode::Suspended
        )
    }
}

impl From<ProtocolViolation> for DisconnectReason {
    fn from(violation: ProtocolViolation) -> Self {
        Self::new(DisconnectCode::Violation, violation.to_string())
    }
}
