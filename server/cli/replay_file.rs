//! The file in which `play`, `watch` and `replay fetch` keep a replay.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use phalanx_recording::EXTENSION;

const MAX_SAME_NAME: u32 = 100_000;
/// How often a growing file is synced, and looked for in case it has been deleted.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// A new file to which a growing replay is appended. A name that is taken gets a numeric suffix.
#[derive(Debug)]
pub(crate) struct ReplayFile {
    folder: PathBuf,
    name: String,
    open: Option<OpenFile>,
}

#[derive(Debug)]
struct OpenFile {
    path: PathBuf,
    file: File,
    written_bytes: usize,
    synced_at: Instant,
}

impl ReplayFile {
    /// Prepares to write `name` in `folder`. Nothing is created until the first write.
    pub(crate) fn new(folder: &Path, name: &str) -> Self {
        Self { folder: folder.to_owned(), name: name.to_owned(), open: None }
    }

    /// Appends the part of `replay` that is not yet written, without waiting for the disk. After an error, call it
    /// again later.
    pub(crate) fn extend(&mut self, replay: &[u8]) -> io::Result<&Path> {
        let is_due = self.open.as_ref().is_some_and(|open| open.synced_at.elapsed() >= SYNC_INTERVAL);
        let open = self.write(replay, is_due)?;
        if is_due {
            open.synced_at = Instant::now();
            let file = open.file.try_clone()?;
            // The last sync reports a failing disk.
            thread::Builder::new().name("phalanx-sync".to_owned()).spawn(move || _ = file.sync_data())?;
        }
        Ok(&open.path)
    }

    /// Writes the rest of the replay, and returns once all of it is on the disk.
    pub(crate) fn finish(&mut self, replay: &[u8]) -> io::Result<&Path> {
        let open = self.write(replay, true)?;
        open.file.sync_all()?;
        Ok(&open.path)
    }

    fn write(&mut self, replay: &[u8], checks_path: bool) -> io::Result<&mut OpenFile> {
        let open = match self.open.take() {
            Some(open) if !checks_path || open.path.exists() => open,
            _ => self.create()?,
        };
        let open = self.open.insert(open);
        if open.written_bytes < replay.len() {
            // An earlier write may have failed halfway.
            open.file.seek(SeekFrom::Start(open.written_bytes as u64))?;
            open.file.write_all(&replay[open.written_bytes..])?;
            open.written_bytes = replay.len();
        }
        Ok(open)
    }

    fn create(&self) -> io::Result<OpenFile> {
        fs::create_dir_all(&self.folder)?;
        for number in 1..=MAX_SAME_NAME {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            let path = self.folder.join(format!("{}{suffix}.{EXTENSION}", self.name));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                file => return Ok(OpenFile { path, file: file?, written_bytes: 0, synced_at: Instant::now() }),
            }
        }
        Err(ErrorKind::AlreadyExists.into())
    }
}
