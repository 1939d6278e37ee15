//! A replay to show, held in memory.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use bytes::Bytes;
use phalanx_client::MAX_SAVE_BYTES;
use phalanx_lockstep::{Game, Tick};
use phalanx_recording::{Header, Playback, ReadError, Rejected, ReplayOverview};

use crate::ViewerError;

/// A playback of an [`IndexedReplay`].
pub(crate) type MemoryPlayback<S> = Playback<S, Cursor<Bytes>>;

/// An indexed replay. It may be truncated.
#[derive(Debug)]
pub struct IndexedReplay {
    pub(crate) overview: ReplayOverview,
    bytes: Bytes,
}

impl IndexedReplay {
    /// Reads and indexes a file. What happens to the file afterwards makes no difference.
    pub fn open(path: &Path) -> Result<Self, ViewerError> {
        let unreadable = |error| Rejected::from(ReadError::Io(error));
        let size_bytes = fs::metadata(path).map_err(unreadable)?.len();
        if size_bytes > MAX_SAVE_BYTES {
            return Err(ViewerError::TooLarge(size_bytes));
        }
        Self::of_bytes(fs::read(path).map_err(unreadable)?.into())
    }

    pub(crate) fn of_bytes(bytes: Bytes) -> Result<Self, ViewerError> {
        Ok(Self { overview: ReplayOverview::read(&bytes[..]).map_err(Rejected::from)?, bytes })
    }

    /// The replay's header, which names the game that can show it.
    pub fn header(&self) -> &Header {
        self.overview.index.header()
    }

    /// The key that has signed it, if one has.
    pub fn signer(&self) -> Option<[u8; 32]> {
        self.overview.index.signed_to().and(self.header().signer())
    }

    pub(crate) fn seek<G: Game>(&self, game: &G, tick: Tick) -> Result<MemoryPlayback<G::Sim>, Rejected> {
        self.overview.index.seek(game, Cursor::new(self.bytes.clone()), tick)
    }
}
