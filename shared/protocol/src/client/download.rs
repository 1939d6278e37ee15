//! Receiving the match's replay, after the host's goodbye.

use phalanx_lockstep::codec;
use web_time::Instant;

use super::ClientSession;
use crate::limits::{MAX_HOST_FRAME_BYTES, MAX_SENT_REPLAY_BYTES};
use crate::message::HostFrame;
use crate::{ProtocolViolation, TransferDeadline};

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
    /// The match was aborted and may be resumed, so the host sends its replay only once an admin has released it.
    #[error("the match may be resumed, so the host keeps its replay until an admin releases it")]
    Withheld,
    /// It has this many bytes, which is over [`MAX_SENT_REPLAY_BYTES`].
    #[error(
        "the replay has {0} bytes, which is over the limit of {limit} MiB for sending it; the host still has the file",
        limit = MAX_SENT_REPLAY_BYTES >> 20
    )]
    TooLarge(u64),
    /// The connection ended during the transfer.
    #[error("the connection to the host ended after {received_bytes} of the replay's {size_bytes} bytes")]
    Cut {
        /// The number of bytes that had arrived.
        received_bytes: u64,
        /// The replay's size.
        size_bytes: u64,
    },
    /// It missed its [deadline](TransferDeadline).
    #[error("the replay was arriving too slowly, or not at all")]
    TooSlow,
}

/// The state of a replay download.
#[derive(Debug)]
pub(super) enum DownloadState {
    Unwanted,
    Wanted,
    Running { size_bytes: Option<u64>, bytes: Vec<u8>, deadline: TransferDeadline },
    Finished(Result<Vec<u8>, TransferError>),
}

impl DownloadState {
    pub(super) fn begin(&mut self, now: Instant) {
        if matches!(self, Self::Wanted) {
            *self = Self::Running { size_bytes: None, bytes: Vec::new(), deadline: TransferDeadline::new(now) };
        }
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        if let Self::Running { deadline, .. } = self { Some(deadline.at()) } else { None }
    }

    /// Handles a frame of a transfer. Any other frame is a violation.
    pub(super) fn receive(&mut self, now: Instant, frame: HostFrame) -> Result<(), ProtocolViolation> {
        let is_running = self.deadline().is_some();
        match frame {
            HostFrame::ReplaySize(size_bytes) => self.receive_size(size_bytes)?,
            HostFrame::ReplayPiece(piece) => self.receive_piece(now, &piece)?,
            HostFrame::NoReplay if is_running => *self = Self::Finished(Err(TransferError::Unavailable)),
            HostFrame::ReplayWithheld if is_running => *self = Self::Finished(Err(TransferError::Withheld)),
            _ => return Err(ProtocolViolation::new("a frame out of its order")),
        }
        Ok(())
    }

    fn finish(self, now: Instant) -> Result<Vec<u8>, TransferError> {
        match self {
            Self::Finished(result) => result,
            Self::Running { deadline, .. } if now >= deadline.at() => Err(TransferError::TooSlow),
            Self::Unwanted | Self::Wanted | Self::Running { size_bytes: None, .. } => Err(TransferError::NotSent),
            Self::Running { size_bytes: Some(size_bytes), bytes, .. } => {
                Err(TransferError::Cut { received_bytes: bytes.len() as u64, size_bytes })
            }
        }
    }

    fn receive_size(&mut self, size: u64) -> Result<(), ProtocolViolation> {
        match self {
            Self::Running { size_bytes: None, .. } if size > MAX_SENT_REPLAY_BYTES => {
                *self = Self::Finished(Err(TransferError::TooLarge(size)));
            }
            Self::Running { size_bytes: size_bytes @ None, .. } if size > 0 => *size_bytes = Some(size),
            _ => return Err(ProtocolViolation::new("a replay's size that is zero or out of its order")),
        }
        Ok(())
    }

    /// Appends a piece. Memory grows with what arrives, not with the size that was claimed.
    fn receive_piece(&mut self, now: Instant, piece: &[u8]) -> Result<(), ProtocolViolation> {
        let Self::Running { size_bytes: Some(size_bytes), bytes, deadline } = self else {
            return Err(ProtocolViolation::new("a piece of a replay out of its order"));
        };
        if (bytes.len() + piece.len()) as u64 > *size_bytes {
            return Err(ProtocolViolation::new("a replay is longer than its size"));
        }
        bytes.extend_from_slice(piece);
        deadline.extend(piece.len(), now);
        if bytes.len() as u64 == *size_bytes {
            *self = Self::Finished(Ok(std::mem::take(bytes)));
        }
        Ok(())
    }
}

impl ClientSession {
    /// Asks for the match's replay once it has ended.
    #[must_use]
    pub fn fetching_replay(self, fetches: bool) -> Self {
        Self { download: if fetches { DownloadState::Wanted } else { DownloadState::Unwanted }, ..self }
    }

    /// Whether the replay is downloading and not overdue. If so, keep the connection although the session [is
    /// done](Self::is_done).
    pub fn awaits_replay(&self, now: Instant) -> bool {
        self.download.deadline().is_some_and(|deadline| now < deadline)
    }

    /// Ends the transfer, and returns the unverified replay or the error.
    ///
    /// Returns `None` if no replay was asked for, and after the first call.
    pub fn take_replay(&mut self, now: Instant) -> Option<Result<Vec<u8>, TransferError>> {
        match std::mem::replace(&mut self.download, DownloadState::Unwanted) {
            DownloadState::Unwanted => None,
            download => Some(download.finish(now)),
        }
    }
}

/// The receiver of the answer to a [`ReplayRequest`](crate::ReplayRequest).
#[derive(Debug)]
pub struct ReplayDownload(DownloadState);

impl ReplayDownload {
    /// Starts the download, for a request that has just been sent.
    pub fn new(now: Instant) -> Self {
        let mut download = DownloadState::Wanted;
        download.begin(now);
        Self(download)
    }

    /// Handles a whole frame from the stream.
    pub fn handle_frame(&mut self, now: Instant, frame: &[u8]) -> Result<(), ProtocolViolation> {
        self.0.receive(now, codec::decode_large::<_, MAX_HOST_FRAME_BYTES>(frame)?)
    }

    /// The deadline for the next frame. `None` once the transfer is over.
    pub fn deadline(&self) -> Option<Instant> {
        self.0.deadline()
    }

    /// Ends the transfer, and returns the unverified replay.
    pub fn finish(self, now: Instant) -> Result<Vec<u8>, TransferError> {
        self.0.finish(now)
    }
}
