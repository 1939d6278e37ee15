//! The viewer's errors.

use std::io;

use phalanx_client::{ClientError, MAX_SAVE_BYTES};
use phalanx_recording::Rejected;

/// Why a match can't be shown, or no longer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ViewerError {
    /// The port is taken, or the system has none.
    #[error("cannot listen on 127.0.0.1:{port}: {cause}")]
    Listen {
        /// The port that was asked for.
        port: u16,
        /// The operating system's error.
        cause: io::Error,
    },
    /// The system gave no random bytes for the token.
    #[error("cannot get random bytes: {0}")]
    Random(String),
    /// The game has no narrator.
    #[error("{0} gives no views, so there is nothing to draw")]
    NoViews(String),
    /// The replay can't be opened.
    #[error(transparent)]
    Replay(#[from] Rejected),
    /// The replay has this many bytes, which are too many to keep in memory.
    #[error("the replay has {0} bytes, and the viewer opens at most {MAX_SAVE_BYTES}")]
    TooLarge(u64),
    /// The match could not be joined, or was lost.
    #[error(transparent)]
    Client(#[from] ClientError),
}
