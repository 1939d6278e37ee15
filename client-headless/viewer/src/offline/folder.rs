//! The place where offline matches' replays and saves are kept.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fmt, fs};

use phalanx_client::{MAX_SAVE_BYTES, write_save_file};

/// A folder of replays and saves, on a disk or in a browser's storage.
pub trait MatchFolder: fmt::Debug {
    /// Each file's time of change in milliseconds since 1970, and its name.
    fn list(&self) -> Vec<(u64, String)>;

    /// The path by which a user knows a file.
    fn path(&self, name: &str) -> PathBuf;

    /// Reads a file.
    fn read(&self, name: &str) -> io::Result<Vec<u8>>;

    /// Writes a file from its parts, whole or not at all.
    fn write(&self, name: &str, parts: [&[u8]; 2]) -> io::Result<()>;
}

impl MatchFolder for PathBuf {
    fn list(&self) -> Vec<(u64, String)> {
        let describe = |entry: fs::DirEntry| {
            let modified = fs::metadata(entry.path()).ok().filter(fs::Metadata::is_file)?.modified().ok()?;
            let unix_ms = modified.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64);
            Some((unix_ms, entry.file_name().into_string().ok()?))
        };
        fs::read_dir(self).into_iter().flatten().flatten().filter_map(describe).collect()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.join(name)
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (fs::File::open(self.join(name))?, Vec::new());
        if file.metadata()?.len() > MAX_SAVE_BYTES {
            return Err(io::Error::other(format!("it is over {MAX_SAVE_BYTES} bytes")));
        }
        file.read_to_end(&mut bytes).map(|_| bytes)
    }

    fn write(&self, name: &str, parts: [&[u8]; 2]) -> io::Result<()> {
        fs::create_dir_all(self)?;
        write_save_file(&Path::join(self, name), parts)
    }
}
