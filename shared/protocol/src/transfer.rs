//! A replay's way from the host to a client: the host's frames, and how long both sides wait.

use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::frame::framed;
use crate::limits::{REPLAY_PATIENCE, SLOWEST_REPLAY_BYTES_A_SECOND};
use crate::message::HostFrame;

/// What a driver writes for [`SendReplay`](crate::HostAction::SendReplay).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReplayFrame {
    /// Comes first. No piece follows a size that is over [the limit](crate::limits::MAX_SENT_REPLAY_BYTES).
    Size(u64),
    /// The file's next bytes.
    Piece(Vec<u8>),
    /// There is no replay, or the rest of it can't be read.
    Unavailable,
}

impl ReplayFrame {
    /// The bytes for the stream.
    pub fn into_bytes(self) -> Bytes {
        framed(&match self {
            Self::Size(size_bytes) => HostFrame::ReplaySize(size_bytes),
            Self::Piece(piece) => HostFrame::ReplayPiece(piece),
            Self::Unavailable => HostFrame::NoReplay,
        })
    }
}

/// When a transfer is given up. Bytes earn time, but only so much can be saved up, so a quick start buys no long stall.
#[derive(Clone, Copy, Debug)]
pub struct TransferDeadline(Instant);

impl TransferDeadline {
    /// That of a transfer which starts now.
    pub fn new(now: Instant) -> Self {
        Self(now + REPLAY_PATIENCE)
    }

    /// This many more bytes have got through.
    pub fn extend(&mut self, bytes: usize, now: Instant) {
        let earned = Duration::from_secs(bytes as u64) / SLOWEST_REPLAY_BYTES_A_SECOND;
        self.0 = (self.0 + earned).min(now + REPLAY_PATIENCE);
    }

    /// The time, unless more bytes get through first.
    pub fn at(self) -> Instant {
        self.0
    }
}
