//! Replay transfer from the host to a client: the request, the host's frames, and the deadline that both sides keep.

use std::time::Duration;

use bincode::{Decode, Encode};
use bytes::Bytes;
use phalanx_lockstep::codec;
use web_time::Instant;

use crate::frame::framed;
use crate::limits::{MAX_HELLO_BYTES, REPLAY_TRANSFER_TIMEOUT, SLOWEST_REPLAY_BYTES_A_SECOND};
use crate::message::{HostFrame, NO_HELLO};
use crate::{MatchId, PROTOCOL_VERSION, SeatToken, SpectatorKey};

/// A request for the replay of a match that is over, which a client sends in place of a hello.
///
/// It has the secret with which the client played or watched. The answer is a series of [`ReplayFrame`]s.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct ReplayRequest {
    /// The match.
    pub match_id: MatchId,
    /// The token of one of its seats.
    pub token: Option<SeatToken>,
    /// Its spectator key.
    pub spectator_key: Option<SpectatorKey>,
}

impl ReplayRequest {
    /// The bytes for the stream.
    pub fn to_bytes(&self) -> Bytes {
        framed(&(NO_HELLO, PROTOCOL_VERSION, self))
    }

    /// The request in a connection's first frame, if that is one.
    pub fn from_frame(frame: &[u8]) -> Option<Self> {
        match codec::decode::<(u16, u16, Self), MAX_HELLO_BYTES>(frame) {
            Ok((NO_HELLO, PROTOCOL_VERSION, request)) => Some(request),
            _ => None,
        }
    }
}

/// A frame of a replay transfer, which the driver writes for [`SendReplay`](crate::HostAction::SendReplay).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReplayFrame {
    /// The replay's size, which comes first. No piece follows a size over [the
    /// limit](crate::limits::MAX_SENT_REPLAY_BYTES).
    Size(u64),
    /// The file's next bytes.
    Piece(Vec<u8>),
    /// There is no replay, or the rest of it can't be read.
    Unavailable,
    /// The match was aborted, and no admin has released its replay.
    Withheld,
}

impl ReplayFrame {
    /// The bytes for the stream.
    pub fn into_bytes(self) -> Bytes {
        framed(&match self {
            Self::Size(size_bytes) => HostFrame::ReplaySize(size_bytes),
            Self::Piece(piece) => HostFrame::ReplayPiece(piece),
            Self::Unavailable => HostFrame::NoReplay,
            Self::Withheld => HostFrame::ReplayWithheld,
        })
    }
}

/// Deadline that enforces a minimum transfer rate.
///
/// Transferred bytes extend it, but only up to a cap, so that a fast start does not allow a long stall.
#[derive(Clone, Copy, Debug)]
pub struct TransferDeadline(Instant);

impl TransferDeadline {
    /// Creates the deadline of a transfer that starts now.
    pub fn new(now: Instant) -> Self {
        Self(now + REPLAY_TRANSFER_TIMEOUT)
    }

    /// Extends the deadline for `bytes` more bytes transferred.
    pub fn extend(&mut self, bytes: usize, now: Instant) {
        let earned = Duration::from_secs(bytes as u64) / SLOWEST_REPLAY_BYTES_A_SECOND;
        self.0 = (self.0 + earned).min(now + REPLAY_TRANSFER_TIMEOUT);
    }

    /// The time at which the transfer is given up, unless more bytes get through first.
    pub fn at(self) -> Instant {
        self.0
    }
}
