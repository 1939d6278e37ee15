//! The record of the matches opened through the API, so that a restarted host keeps their lobbies and lists the public
//! ones.

use std::fs;
use std::path::{Path, PathBuf};

use phalanx_host::{DataStore, HostError, MatchId};

const PUBLIC: &str = "public\n";

/// The matches that were opened through the API, stored as one file each in `managed/` of a data folder.
#[derive(Clone, Debug)]
pub struct ManagedMatches(PathBuf);

impl ManagedMatches {
    /// Returns the managed matches of a data folder, without touching the disk.
    pub fn new(data: &Path) -> Self {
        Self(data.join("managed"))
    }

    /// Returns whether the match is public, or `None` if the API did not open it.
    pub fn find(&self, id: &MatchId) -> Option<bool> {
        fs::read_to_string(self.0.join(id.to_string())).ok().map(|text| text == PUBLIC)
    }

    /// Has a resumed match's entry written again if it is deleted, like that of a new match.
    pub fn keep(&self, store: &DataStore, id: &MatchId) {
        store.keep_file(&self.0.join(id.to_string()));
    }

    /// Forgets a match that has closed. An entry that stays does no harm.
    pub fn remove(&self, store: &DataStore, id: &MatchId) {
        let _ = store.remove_file(&self.0.join(id.to_string()));
    }

    pub(crate) fn add(&self, store: &DataStore, id: &MatchId, is_public: bool) -> Result<(), HostError> {
        store.store_file(&self.0.join(id.to_string()), if is_public { PUBLIC } else { "private\n" }.as_bytes())
    }
}
