//! Which matches were opened through the API, so that the next host keeps their lobbies and lists the public ones.

use std::path::{Path, PathBuf};
use std::{fs, io};

use phalanx_host::MatchId;

const PUBLIC: &str = "public\n";

/// A file for each such match, in `managed/` of a data folder.
#[derive(Clone, Debug)]
pub struct Register(PathBuf);

impl Register {
    /// That of a data folder. Nothing is read or made yet.
    pub fn of(data: &Path) -> Self {
        Self(data.join("managed"))
    }

    /// Whether the match is public, if the API opened it.
    pub fn find(&self, id: &MatchId) -> Option<bool> {
        fs::read_to_string(self.0.join(id.to_string())).ok().map(|text| text == PUBLIC)
    }

    /// Forgets a match that has closed. An entry that stays does no harm.
    pub fn remove(&self, id: &MatchId) {
        let _ = fs::remove_file(self.0.join(id.to_string()));
    }

    pub(crate) fn add(&self, id: &MatchId, is_public: bool) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        fs::write(self.0.join(id.to_string()), if is_public { PUBLIC } else { "private\n" })
    }
}
