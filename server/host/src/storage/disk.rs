//! The interface to the disk, and helpers for durable writes.

use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use phalanx_recording::atomic_file::{FileAccess, write_atomically};

/// The disk operations on which a journal's durability rests. A simulated disk can fill up, or lose what was not synced.
pub trait Disk: Debug + Send + Sync {
    /// Writes some of the bytes at the cursor of the file at this path, and returns how many.
    fn append(&self, _path: &Path, mut file: &File, bytes: &[u8]) -> io::Result<usize> {
        file.write(bytes)
    }

    /// Returns once what was written to the file or folder at this path will outlast a power cut.
    fn sync(&self, _path: &Path, file: &File) -> io::Result<()> {
        file.sync_all()
    }
}

/// The system's disk.
#[derive(Clone, Copy, Debug)]
pub struct SystemDisk;

impl Disk for SystemDisk {}

/// The system's disk without syncing, for files that need not outlast a power cut.
#[derive(Clone, Copy, Debug)]
pub struct UnsyncedDisk;

impl Disk for UnsyncedDisk {
    fn sync(&self, _: &Path, _: &File) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a file that only its owner can read, all of it or nothing.
pub(crate) fn write_secret(disk: &dyn Disk, path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_atomically(path, FileAccess::Owner, |file| {
        file.write_all(bytes)?;
        disk.sync(path, file)
    })?;
    sync_parent_folder(disk, path)
}

/// Syncs a new file's folder, so that its name outlasts a power cut. Only Unix needs that, or can open a folder for it.
pub(crate) fn sync_parent_folder(disk: &dyn Disk, path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) if cfg!(unix) => disk.sync(folder, &File::open(folder)?),
        _ => Ok(()),
    }
}

/// Whether the path still leads to this open file.
#[cfg(unix)]
pub(crate) fn is_file_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    match (file.metadata().map(identity), fs::metadata(path).map(identity)) {
        (Ok(ours), Ok(theirs)) => ours == theirs,
        // Any other failure says nothing about the file.
        (_, Err(error)) => !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory),
        (Err(_), Ok(_)) => true,
    }
}

/// Whether the path still leads to a file. Here, files have no identity to compare.
#[cfg(not(unix))]
pub(crate) fn is_file_at(_: &File, path: &Path) -> bool {
    path.try_exists().unwrap_or(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug)]
    struct FullDisk;

    impl Disk for FullDisk {
        fn sync(&self, _: &Path, _: &File) -> io::Result<()> {
            Err(io::ErrorKind::StorageFull.into())
        }
    }

    #[test]
    fn a_secret_that_cannot_be_written_leaves_the_old_one_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("secret");
        write_secret(&UnsyncedDisk, &path, b"old").unwrap();
        write_secret(&FullDisk, &path, b"new").unwrap_err();
        assert_eq!((fs::read(path).unwrap(), folder.path().read_dir().unwrap().count()), (b"old".to_vec(), 1));
    }
}
