//! A journal's file, with recovery from failed syncs and from deletion.
//!
//! After a failed sync a system may forget what it had to write, and report success the next time. So whatever has not
//! been synced is kept here, and is then written again, in place.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use tracing::warn;

use crate::HostError;
use crate::storage::disk::{is_file_at, sync_parent_folder};
use crate::storage::folder::DataFolder;

/// An earlier host's last sync may have failed, so the next one writes this much of the file's end again.
const REWRITE_ON_RESUME_BYTES: u64 = 4 << 20;

/// A journal's open file, locked against other hosts. One thread at a time writes it, and another may sync it meanwhile.
pub(crate) struct JournalFile {
    /// It is only replaced by a copy of itself, with both of the mutexes held.
    file: RwLock<File>,
    /// After the file, so that the folder's lock is released last.
    folder: Arc<DataFolder>,
    path: PathBuf,
    /// Whether its end is on the disk, so that it is the user's to move or delete.
    is_complete: AtomicBool,
    tail: Mutex<UnsyncedTail>,
    /// Of two syncs at once, only one would be told of a failure.
    syncing: Mutex<()>,
}

/// The bytes that have been written since the last sync that succeeded.
#[derive(Default)]
struct UnsyncedTail {
    offset_bytes: u64,
    bytes: Vec<u8>,
    /// Whether a sync of these bytes may have failed. No later sync counts until they have been written again.
    in_doubt: bool,
}

impl JournalFile {
    pub(crate) fn create(folder: &Arc<DataFolder>, path: &Path) -> Result<Arc<Self>, HostError> {
        folder.restore_folders()?;
        let file = open_locked(File::options().create_new(true), path).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => HostError::ReplayExists(path.to_owned()),
            _ => HostError::file("write", path)(error),
        })?;
        Ok(Self::new(folder, path, file, UnsyncedTail::default()))
    }

    /// Opens an earlier host's file. It fails with [`ErrorKind::WouldBlock`] if that host is still writing it.
    pub(crate) fn claim(path: &Path) -> io::Result<File> {
        open_locked(&mut File::options(), path)
    }

    /// Continues a [claimed](Self::claim) file, and truncates it to this length.
    pub(crate) fn reopen(
        folder: &Arc<DataFolder>,
        path: &Path,
        mut file: File,
        length_bytes: u64,
    ) -> Result<Arc<Self>, HostError> {
        let offset_bytes = length_bytes.saturating_sub(REWRITE_ON_RESUME_BYTES);
        let mut bytes = Vec::new();
        let mut read_tail = || {
            file.set_len(length_bytes)?;
            file.seek(SeekFrom::Start(offset_bytes))?;
            file.read_to_end(&mut bytes)
        };
        read_tail().map_err(HostError::file("reopen", path))?;
        Ok(Self::new(folder, path, file, UnsyncedTail { offset_bytes, bytes, in_doubt: true }))
    }

    /// Writes the whole journal out again if its file has been deleted, moved or replaced.
    pub(crate) fn restore(&self) -> Result<(), HostError> {
        let is_in_place = || self.is_complete.load(Ordering::Relaxed) || is_file_at(&self.file(), &self.path);
        if is_in_place() {
            return Ok(());
        }
        let _syncing = lock(&self.syncing);
        let _tail = lock(&self.tail);
        if is_in_place() {
            return Ok(());
        }
        self.folder.restore_folders()?;
        let temporary = self.path.with_extension("new");
        let copied = self.copy_into_place(&temporary);
        if copied.is_err() {
            let _ = fs::remove_file(&temporary);
        }
        // Copying has moved the cursor.
        (&*self.file()).seek(SeekFrom::End(0)).and(copied).map_err(HostError::file("write", &self.path))?;
        warn!("{} was deleted or replaced while its match ran, and has been written again", self.path.display());
        Ok(())
    }

    /// Makes sure that the file is in its place, for the last time. Call it once the end has been synced.
    pub(crate) fn complete(&self) -> Result<(), HostError> {
        self.restore()?;
        self.is_complete.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn copy_into_place(&self, temporary: &Path) -> io::Result<()> {
        let mut file = self.file.write().unwrap_or_else(PoisonError::into_inner);
        let mut copy = open_locked(File::options().create(true).truncate(true), temporary)?;
        file.rewind()?;
        io::copy(&mut *file, &mut copy)?;
        self.folder.disk.sync(temporary, &copy)?;
        if self.path.exists() {
            // Whatever has been put there is somebody's file too.
            let names = (1..).map(|number| self.path.with_extension(format!("replaced-{number}")));
            fs::rename(&self.path, names.into_iter().find(|name| !name.exists()).expect("some number is free"))?;
        }
        fs::rename(temporary, &self.path)?;
        *file = copy;
        sync_parent_folder(&*self.folder.disk, &self.path)
    }

    /// Moves the bytes to the file's end. After an error, those that are left are the ones to try again with.
    pub(crate) fn append(&self, unwritten: &mut Vec<u8>) -> Result<(), HostError> {
        self.rewrite_unsynced()?;
        let mut tail = lock(&self.tail);
        let mut rest = unwritten.as_slice();
        let result = self.write(&mut rest);
        let written = unwritten.len() - rest.len();
        tail.bytes.extend(unwritten.drain(..written));
        result
    }

    /// Returns once all that was appended will outlast a power cut. After an error, call [`Self::rewrite_unsynced`].
    pub(crate) fn sync(&self) -> Result<(), HostError> {
        let _syncing = lock(&self.syncing);
        let synced_bytes = {
            let tail = lock(&self.tail);
            if tail.in_doubt {
                return Err(HostError::file("sync", &self.path)(io::Error::other("an earlier sync has failed")));
            }
            tail.bytes.len()
        };
        let result = self.folder.disk.sync(&self.path, &self.file());
        let mut tail = lock(&self.tail);
        tail.in_doubt = result.is_err();
        result.map_err(HostError::file("sync", &self.path))?;
        tail.drop_synced(synced_bytes);
        Ok(())
    }

    /// Writes and syncs again what is in doubt, if anything is.
    pub(crate) fn rewrite_unsynced(&self) -> Result<(), HostError> {
        if !self.is_in_doubt() {
            return Ok(());
        }
        let _syncing = lock(&self.syncing);
        let mut tail = lock(&self.tail);
        (&*self.file()).seek(SeekFrom::Start(tail.offset_bytes)).map_err(HostError::file("write", &self.path))?;
        self.write(&mut tail.bytes.as_slice())?;
        self.folder.disk.sync(&self.path, &self.file()).map_err(HostError::file("sync", &self.path))?;
        let synced_bytes = tail.bytes.len();
        tail.drop_synced(synced_bytes);
        tail.in_doubt = false;
        Ok(())
    }

    pub(crate) fn is_in_doubt(&self) -> bool {
        lock(&self.tail).in_doubt
    }

    fn new(folder: &Arc<DataFolder>, path: &Path, file: File, tail: UnsyncedTail) -> Arc<Self> {
        let journal = Arc::new(Self {
            file: RwLock::new(file),
            folder: Arc::clone(folder),
            path: path.to_owned(),
            is_complete: AtomicBool::new(false),
            tail: Mutex::new(tail),
            syncing: Mutex::default(),
        });
        folder.mark_journal_restorable(&journal);
        journal
    }

    fn file(&self) -> RwLockReadGuard<'_, File> {
        self.file.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes the bytes at the cursor, and leaves in `rest` those that could not be written.
    fn write(&self, rest: &mut &[u8]) -> Result<(), HostError> {
        while !rest.is_empty() {
            match self.folder.disk.append(&self.path, &self.file(), rest) {
                Ok(0) => return Err(HostError::file("write", &self.path)(ErrorKind::WriteZero.into())),
                Ok(written) => *rest = &rest[written..],
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(HostError::file("write", &self.path)(error)),
            }
        }
        Ok(())
    }
}

impl UnsyncedTail {
    fn drop_synced(&mut self, synced_bytes: usize) {
        self.bytes.drain(..synced_bytes);
        self.bytes.shrink_to(4096);
        self.offset_bytes += synced_bytes as u64;
    }
}

/// Opens a file for reading and writing, and keeps other writers out for as long as it is open.
fn open_locked(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    // A lock on Windows would keep readers out too. These are FILE_SHARE_READ and FILE_SHARE_DELETE.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(options, 0x1 | 0x4);
    let file = options.read(true).write(true).open(path)?;
    if cfg!(unix) {
        file.try_lock()?;
    }
    Ok(file)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::sync::mpsc;
    use std::thread;

    use super::*;
    use crate::{Disk, UnsyncedDisk};

    /// A disk that logs every write, and whose syncs wait for the test to supply their results.
    #[derive(Debug)]
    struct ScriptedDisk {
        writes: Mutex<Vec<String>>,
        began: mpsc::Sender<()>,
        results: Mutex<mpsc::Receiver<io::Result<()>>>,
    }

    impl Disk for ScriptedDisk {
        fn append(&self, _: &Path, mut file: &File, bytes: &[u8]) -> io::Result<usize> {
            lock(&self.writes).push(format!("{} at {}", bytes.escape_ascii(), file.stream_position()?));
            file.write(bytes)
        }

        fn sync(&self, _: &Path, _: &File) -> io::Result<()> {
            self.began.send(()).unwrap();
            lock(&self.results).recv().unwrap()
        }
    }

    #[test]
    #[cfg(unix)]
    fn an_open_journal_is_locked_and_comes_back_whole_until_it_is_complete() {
        let folder = tempfile::tempdir().unwrap();
        let data = Arc::new(DataFolder::open(folder.path(), Arc::new(UnsyncedDisk)).unwrap());
        let path = data.replay(&"m".parse().unwrap());
        let file = JournalFile::create(&data, &path).unwrap();
        file.append(&mut b"a".to_vec()).unwrap();
        assert_eq!(JournalFile::claim(&path).unwrap_err().kind(), ErrorKind::WouldBlock);

        fs::remove_dir_all(data.replays()).unwrap();
        data.restore().unwrap();
        file.append(&mut b"b".to_vec()).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"ab");
        assert_eq!(JournalFile::claim(&path).unwrap_err().kind(), ErrorKind::WouldBlock);

        fs::remove_file(&path).unwrap();
        fs::write(&path, "another").unwrap();
        file.complete().unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"ab");
        assert_eq!(fs::read(path.with_extension("replaced-1")).unwrap(), b"another");

        fs::remove_file(&path).unwrap();
        data.restore().unwrap();
        assert!(!path.exists());
    }

    #[test]
    fn what_is_appended_during_a_sync_waits_for_none_and_is_written_again_if_the_next_fails() {
        let folder = tempfile::tempdir().unwrap();
        let ((began, has_begun), (answer, results)) = (mpsc::channel(), mpsc::channel());
        let disk = Arc::new(ScriptedDisk { writes: Mutex::default(), began, results: Mutex::new(results) });
        let path = folder.path().join("journal");
        let data = Arc::new(DataFolder::open(folder.path(), disk.clone()).unwrap());
        let file = JournalFile::create(&data, &path).unwrap();
        file.append(&mut b"a".to_vec()).unwrap();
        for (meanwhile, result) in [(b"b", Ok(())), (b"c", Err(io::Error::other("worn out")))] {
            thread::scope(|scope| {
                let (syncing, succeeds) = (scope.spawn(|| file.sync()), result.is_ok());
                has_begun.recv().unwrap();
                file.append(&mut meanwhile.to_vec()).unwrap();
                answer.send(result).unwrap();
                assert_eq!(syncing.join().unwrap().is_ok(), succeeds);
            });
        }
        answer.send(Ok(())).unwrap();
        assert!(file.sync().is_err(), "the system's next success would be a false one");
        file.append(&mut b"d".to_vec()).unwrap();
        assert_eq!(*lock(&disk.writes), ["a at 0", "b at 1", "c at 2", "bc at 1", "d at 3"]);
        assert_eq!((std::fs::read(path).unwrap(), file.is_in_doubt()), (b"abcd".to_vec(), false));
    }
}
