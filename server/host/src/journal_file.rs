//! A journal's file, and what of it is not sure to be on the disk.
//!
//! After a failed sync a system may forget what it had to write, and report success the next time. So whatever has not
//! been synced is kept here, and is then written again, in place.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Disk, HostError};

/// An earlier host's last sync may have failed, so the next one writes this much of the file's end again.
const INHERITED_BYTES: u64 = 4 << 20;

/// One thread at a time writes it, and another may sync it meanwhile.
pub(crate) struct JournalFile {
    disk: Arc<dyn Disk>,
    path: PathBuf,
    file: File,
    tail: Mutex<Tail>,
    /// Of two syncs at once, only one would be told of a failure.
    syncing: Mutex<()>,
}

/// What has been written since the last sync that succeeded.
#[derive(Default)]
struct Tail {
    offset_bytes: u64,
    bytes: Vec<u8>,
    /// No sync counts until it has been written again.
    in_doubt: bool,
}

impl JournalFile {
    pub(crate) fn create(disk: &Arc<dyn Disk>, path: &Path) -> Result<Arc<Self>, HostError> {
        let file = File::create_new(path).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => HostError::ReplayExists(path.to_owned()),
            _ => HostError::file("write", path)(error),
        })?;
        Ok(Self::new(disk, path, file, Tail::default()))
    }

    /// Opens an earlier host's file, and cuts it to this length.
    pub(crate) fn reopen(disk: &Arc<dyn Disk>, path: &Path, length_bytes: u64) -> Result<Arc<Self>, HostError> {
        let open = || {
            let offset_bytes = length_bytes.saturating_sub(INHERITED_BYTES);
            let (mut file, mut bytes) = (File::options().read(true).write(true).open(path)?, Vec::new());
            file.set_len(length_bytes)?;
            file.seek(SeekFrom::Start(offset_bytes))?;
            file.read_to_end(&mut bytes)?;
            Ok(Self::new(disk, path, file, Tail { offset_bytes, bytes, in_doubt: true }))
        };
        open().map_err(HostError::file("reopen", path))
    }

    /// Moves the bytes to the file's end. After an error, those that are left are the ones to try again with.
    pub(crate) fn append(&self, unwritten: &mut Vec<u8>) -> Result<(), HostError> {
        self.mend()?;
        let (mut tail, mut rest) = (lock(&self.tail), unwritten.as_slice());
        let result = self.write(&mut rest);
        let written = unwritten.len() - rest.len();
        tail.bytes.extend(unwritten.drain(..written));
        result
    }

    /// Returns once all that was appended will outlast a power cut. After an error, it has to be [mended](Self::mend).
    pub(crate) fn sync(&self) -> Result<(), HostError> {
        let _alone = lock(&self.syncing);
        let covered = Some(lock(&self.tail)).filter(|tail| !tail.in_doubt).map(|tail| tail.bytes.len());
        let Some(covered) = covered else {
            return Err(HostError::file("sync", &self.path)(io::Error::other("an earlier sync has failed")));
        };
        let result = self.disk.sync(&self.path, &self.file);
        let mut tail = lock(&self.tail);
        tail.in_doubt = result.is_err();
        result.map(|()| tail.forget(covered)).map_err(HostError::file("sync", &self.path))
    }

    /// Writes and syncs again what is in doubt, if anything is.
    pub(crate) fn mend(&self) -> Result<(), HostError> {
        if !self.is_in_doubt() {
            return Ok(());
        }
        let (_alone, mut tail) = (lock(&self.syncing), lock(&self.tail));
        (&self.file).seek(SeekFrom::Start(tail.offset_bytes)).map_err(HostError::file("write", &self.path))?;
        self.write(&mut tail.bytes.as_slice())?;
        self.disk.sync(&self.path, &self.file).map_err(HostError::file("sync", &self.path))?;
        let covered = tail.bytes.len();
        tail.forget(covered);
        tail.in_doubt = false;
        Ok(())
    }

    pub(crate) fn is_in_doubt(&self) -> bool {
        lock(&self.tail).in_doubt
    }

    fn new(disk: &Arc<dyn Disk>, path: &Path, file: File, tail: Tail) -> Arc<Self> {
        let (disk, path) = (Arc::clone(disk), path.to_owned());
        Arc::new(Self { disk, path, file, tail: Mutex::new(tail), syncing: Mutex::default() })
    }

    /// Leaves in `rest` what could not be written.
    fn write(&self, rest: &mut &[u8]) -> Result<(), HostError> {
        while !rest.is_empty() {
            match self.disk.append(&self.path, &self.file, rest) {
                Ok(0) => return Err(HostError::file("write", &self.path)(ErrorKind::WriteZero.into())),
                Ok(written) => *rest = &rest[written..],
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(HostError::file("write", &self.path)(error)),
            }
        }
        Ok(())
    }
}

impl Tail {
    fn forget(&mut self, synced_bytes: usize) {
        self.bytes.drain(..synced_bytes);
        self.bytes.shrink_to(4096);
        self.offset_bytes += synced_bytes as u64;
    }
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

    /// It notes every write, and each sync waits to be told its result.
    #[derive(Debug)]
    struct Scripted {
        writes: Mutex<Vec<String>>,
        began: mpsc::Sender<()>,
        results: Mutex<mpsc::Receiver<io::Result<()>>>,
    }

    impl Disk for Scripted {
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
    fn what_is_appended_during_a_sync_waits_for_none_and_is_written_again_if_the_next_fails() {
        let folder = tempfile::tempdir().unwrap();
        let ((began, has_begun), (answer, results)) = (mpsc::channel(), mpsc::channel());
        let disk = Arc::new(Scripted { writes: Mutex::default(), began, results: Mutex::new(results) });
        let path = folder.path().join("journal");
        let file = JournalFile::create(&(disk.clone() as _), &path).unwrap();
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
