//! The data folder.
//!
//! ```text
//! lock                 held while a host uses the folder
//! identity.key         the host's private key
//! certificate.der      the certificate made from it
//! replays/MATCH.phx    each match's journal, which is its replay
//! running/MATCH        empty; there while the match is unfinished
//! ```

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use phalanx_protocol::MatchId;
use phalanx_recording::EXTENSION;

use crate::HostError;

/// A data folder that no other host is using.
#[derive(Debug)]
pub(crate) struct DataFolder {
    root: PathBuf,
    /// The system releases it however the process ends.
    _lock: File,
}

impl DataFolder {
    pub(crate) fn open(root: &Path) -> Result<Self, HostError> {
        for folder in [root.to_owned(), root.join("replays"), root.join("running")] {
            fs::create_dir_all(&folder).map_err(HostError::file("create the folder", &folder))?;
        }
        let path = root.join("lock");
        let lock = File::create(&path).map_err(HostError::file("write", &path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => HostError::FolderInUse(root.to_owned()),
            TryLockError::Error(cause) => HostError::file("lock", &path)(cause),
        })?;
        Ok(Self { root: root.to_owned(), _lock: lock })
    }

    pub(crate) fn key(&self) -> PathBuf {
        self.root.join("identity.key")
    }

    pub(crate) fn certificate(&self) -> PathBuf {
        self.root.join("certificate.der")
    }

    pub(crate) fn replay(&self, id: &MatchId) -> PathBuf {
        self.root.join("replays").join(format!("{id}.{EXTENSION}"))
    }

    pub(crate) fn marker(&self, id: &MatchId) -> PathBuf {
        self.root.join("running").join(id.to_string())
    }

    /// The matches that were started and not ended, by name.
    pub(crate) fn unfinished(&self) -> Result<Vec<MatchId>, HostError> {
        let folder = self.root.join("running");
        let entries = fs::read_dir(&folder).map_err(HostError::file("list", &folder))?;
        let mut ids: Vec<MatchId> =
            entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();
        ids.sort();
        Ok(ids)
    }
}
