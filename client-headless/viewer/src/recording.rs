//! A replay to show, from a file or from memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use phalanx_recording::{Header, ReadError, Rejected, ReplayOverview};

use crate::ViewerError;

/// A seekable reader of a replay's bytes.
pub(crate) trait ReplayReader: BufRead + Seek {}

impl<S: BufRead + Seek> ReplayReader for S {}

/// An indexed replay. It may be truncated.
#[derive(Debug)]
pub struct IndexedReplay {
    pub(crate) overview: ReplayOverview,
    location: ReplayLocation,
}

/// Where a replay's bytes are stored.
#[derive(Debug)]
enum ReplayLocation {
    File(PathBuf),
    Memory(Bytes),
}

impl ReplayLocation {
    fn open(&self) -> Result<Box<dyn ReplayReader>, Rejected> {
        Ok(match self {
            Self::File(path) => Box::new(BufReader::new(File::open(path).map_err(ReadError::Io)?)),
            Self::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }
}

impl IndexedReplay {
    /// Indexes a file.
    pub fn open(path: &Path) -> Result<Self, ViewerError> {
        Self::index(ReplayLocation::File(path.to_owned()))
    }

    pub(crate) fn of_bytes(bytes: Bytes) -> Result<Self, ViewerError> {
        Self::index(ReplayLocation::Memory(bytes))
    }

    fn index(location: ReplayLocation) -> Result<Self, ViewerError> {
        Ok(Self { overview: ReplayOverview::read(location.open()?).map_err(Rejected::from)?, location })
    }

    /// The replay's header, which names the game that can show it.
    pub fn header(&self) -> &Header {
        self.overview.index.header()
    }

    /// The key that has signed it, if one has.
    pub fn signer(&self) -> Option<[u8; 32]> {
        self.overview.index.signed_to().and(self.header().signer())
    }

    pub(crate) fn reader(&self) -> Result<Box<dyn ReplayReader>, Rejected> {
        self.location.open()
    }
}
