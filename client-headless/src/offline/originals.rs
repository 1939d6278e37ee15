//! Copies of a save from before its upgrades, which are kept until the match has been decided.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use phalanx_recording::atomic_file::{FileAccess, write_atomically};
use phalanx_recording::{Header, Index};
use tracing::warn;

/// The tracker of the copies that belong to one match.
#[derive(Debug, Default)]
pub(super) struct Originals {
    /// The match's header, if it has been upgraded.
    header: Option<Header>,
    copies: Vec<PathBuf>,
}

impl Originals {
    /// The tracker of a match that was loaded from `path`, and has had these earlier versions.
    pub(super) fn find(path: &Path, header: Header, versions: &[u32]) -> Self {
        let copies = versions.iter().map(|&version| copy_path(path, version));
        let copies = copies.filter(|copy| last_version(copy, &header).is_some()).collect();
        Self { header: Some(header).filter(|_| !versions.is_empty()), copies }
    }

    /// Copies the file that is about to be replaced, if it is this match in a version before `current`.
    pub(super) fn keep(&mut self, path: &Path, current: u32) -> io::Result<()> {
        let version = self.header.as_ref().and_then(|header| last_version(path, header));
        let Some(version) = version.filter(|&version| version < current) else { return Ok(()) };
        let copy = copy_path(path, version);
        write_atomically(&copy, FileAccess::Default, |file| {
            io::copy(&mut File::open(path)?, file)?;
            file.sync_all()
        })?;
        self.copies.push(copy);
        Ok(())
    }

    pub(super) fn remove_copies(&mut self) {
        for copy in self.copies.drain(..) {
            if let Err(error) = fs::remove_file(&copy) {
                warn!("cannot remove {copy:?}: {error}");
            }
        }
    }
}

/// `quick.save` has the copy `quick.save.version-1`.
fn copy_path(path: &Path, version: u32) -> PathBuf {
    path.with_added_extension(format!("version-{version}"))
}

/// The version that a file ends in, if it is of the match with this header.
fn last_version(path: &Path, header: &Header) -> Option<u32> {
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let index = Index::build(BufReader::new(file)).ok().filter(|index| index.header() == header)?;
    Some(index.upgrades().last().map_or(header.setup.version, |upgrade| upgrade.version))
}
