//! Receiving the match's replay, after the host's goodbye.

use std::time::Instant;

use super::ClientSession;
use crate::limits::MAX_SENT_REPLAY_BYTES;
use crate::{TransferDeadline, Violation};

/// Why a replay did not arrive whole.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TransferError {
    /// The client stopped, or lost the host, before the transfer began.
    #[error("the connection to the host ended before the replay was sent")]
    NotSent,
    /// The host has none, or can't read it.
    #[error("the host has no replay to send")]
    Unavailable,
    /// It has this many bytes, which is over [`MAX_SENT_REPLAY_BYTES`].
    #[error(
        "the replay has {0} bytes, which is over the limit of {limit} MiB for sending it; the host still has the file",
        limit = MAX_SENT_REPLAY_BYTES >> 20
    )]
    TooLarge(u64),
    /// The connection ended on the way.
    #[error("the connection to the host ended after {received_bytes} of the replay's {size_bytes} bytes")]
    Cut {
        /// How much had arrived.
        received_bytes: u64,
        /// How much there is.
        size_bytes: u64,
    },
    /// It missed its [deadline](TransferDeadline).
    #[error("the replay was arriving too slowly, or not at all")]
    TooSlow,
}

#[derive(Debug)]
pub(super) enum Download {
    Unwanted,
    Wanted,
    Running { size_bytes: Option<u64>, bytes: Vec<u8>, deadline: TransferDeadline },
    Over(Result<Vec<u8>, TransferError>),
}

impl Download {
    pub(super) fn begin(&mut self, now: Instant) {
        if matches!(self, Self::Wanted) {
            *self = Self::Running { size_bytes: None, bytes: Vec::new(), deadline: TransferDeadline::new(now) };
        }
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        if let Self::Running { deadline, .. } = self { Some(deadline.at()) } else { None }
    }

    pub(super) fn receive_size(&mut self, size: u64) -> Result<(), Violation> {
        match self {
            Self::Running { size_bytes: None, .. } if size > MAX_SENT_REPLAY_BYTES => {
                *self = Self::Over(Err(TransferError::TooLarge(size)));
            }
            Self::Running { size_bytes: size_bytes @ None, .. } if size > 0 => *size_bytes = Some(size),
            _ => return Err(Violation::new("a replay's size that is zero or out of its order")),
        }
        Ok(())
    }

    /// Memory grows with what arrives, not with the size that was claimed.
    pub(super) fn receive_piece(&mut self, now: Instant, piece: &[u8]) -> Result<(), Violation> {
        let Self::Running { size_bytes: Some(size_bytes), bytes, deadline } = self else {
            return Err(Violation::new("a piece of a replay out of its order"));
        };
        if (bytes.len() + piece.len()) as u64 > *size_bytes {
            return Err(Violation::new("a replay is longer than its size"));
        }
        bytes.extend_from_slice(piece);
        deadline.extend(piece.len(), now);
        if bytes.len() as u64 == *size_bytes {
            *self = Self::Over(Ok(std::mem::take(bytes)));
        }
        Ok(())
    }
}

impl ClientSession {
    /// Asks for the match's replay once it has ended.
    #[must_use]
    pub fn fetching_replay(self, fetches: bool) -> Self {
        Self { download: if fetches { Download::Wanted } else { Download::Unwanted }, ..self }
    }

    /// Whether the replay is on its way and in time, so that the connection should stay although it [is done](Self::is_done).
    pub fn awaits_replay(&self, now: Instant) -> bool {
        self.download.deadline().is_some_and(|deadline| now < deadline)
    }

    /// Ends the transfer, and gives what came of it, unchecked. `None` if no replay was asked for, and after the first call.
    pub fn take_replay(&mut self, now: Instant) -> Option<Result<Vec<u8>, TransferError>> {
        Some(match std::mem::replace(&mut self.download, Download::Unwanted) {
            Download::Unwanted => return None,
            Download::Over(result) => result,
            Download::Running { deadline, .. } if now >= deadline.at() => Err(TransferError::TooSlow),
            Download::Wanted | Download::Running { size_bytes: None, .. } => Err(TransferError::NotSent),
            Download::Running { size_bytes: Some(size_bytes), bytes, .. } => {
                Err(TransferError::Cut { received_bytes: bytes.len() as u64, size_bytes })
            }
        })
    }
}
