//! A replay to show, from a file or from memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use phalanx_recording::{Header, Overview, ReadError, Rejected};

use crate::ViewerError;

pub(crate) trait Source: BufRead + Seek {}

impl<S: BufRead + Seek> Source for S {}

/// A replay that has been read through once. It may be cut short.
#[derive(Debug)]
pub struct Recording {
    pub(crate) overview: Overview,
    place: Place,
}

#[derive(Debug)]
enum Place {
    File(PathBuf),
    Memory(Bytes),
}

impl Place {
    fn open(&self) -> Result<Box<dyn Source>, Rejected> {
        Ok(match self {
            Self::File(path) => Box::new(BufReader::new(File::open(path).map_err(ReadError::Io)?)),
            Self::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }
}

impl Recording {
    /// Indexes a file.
    pub fn open(path: &Path) -> Result<Self, ViewerError> {
        Self::at(Place::File(path.to_owned()))
    }

    pub(crate) fn of_bytes(bytes: Bytes) -> Result<Self, ViewerError> {
        Self::at(Place::Memory(bytes))
    }

    fn at(place: Place) -> Result<Self, ViewerError> {
        Ok(Self { overview: Overview::read(place.open()?).map_err(Rejected::from)?, place })
    }

    /// What was played, which says what game can show it.
    pub fn header(&self) -> &Header {
        self.overview.index.header()
    }

    /// The key that has signed it, if one has.
    pub fn signer(&self) -> Option<[u8; 32]> {
        self.overview.index.signed_to().and(self.header().signer())
    }

    pub(crate) fn source(&self) -> Result<Box<dyn Source>, Rejected> {
        self.place.open()
    }
}
