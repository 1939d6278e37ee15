//! Telling a torn write, which a power cut leaves at a journal's end, from other damage.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use phalanx_recording::{ReadError, Reader};
use tracing::warn;

/// Damage this close to a journal's end is taken for a write that a power cut tore.
const TORN_BYTES: u64 = 64 << 10;

/// Whether a header that can't be read may be one that was never synced.
///
/// A replay prefix is written with the header, in one large piece.
pub(crate) fn is_unstarted(path: &Path, error: &ReadError, has_prefix: bool) -> bool {
    match error {
        ReadError::CutShort { .. } | ReadError::NotAReplay => has_prefix || is_torn(path, 0).is_ok_and(|torn| torn),
        ReadError::Damaged { .. } => has_prefix,
        _ => false,
    }
}

/// Whether the file from this offset on looks like a torn write.
pub(crate) fn is_torn(path: &Path, offset_bytes: u64) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let left_bytes = file.metadata()?.len().saturating_sub(offset_bytes);
    if left_bytes > TORN_BYTES {
        // A file system may have grown the file by more than it then wrote.
        let mut last = [1; 64];
        file.seek(SeekFrom::End(-64))?;
        file.read_exact(&mut last)?;
        let is_cut = offset_bytes == 0
            && matches!(Reader::new(BufReader::new(File::open(path)?)), Err(ReadError::CutShort { .. }));
        if last != [0; 64] && !is_cut {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Copies a torn end to a file of its own, and logs that. Returns false if it can't, as on a full disk.
pub(crate) fn back_up_torn_end(path: &Path, offset_bytes: u64) -> bool {
    if fs::metadata(path).is_ok_and(|file| file.len() <= offset_bytes) {
        return true;
    }
    let copy = path.with_extension(format!("torn-{offset_bytes}"));
    let copied = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(offset_bytes))?;
        io::copy(&mut file, &mut File::create(&copy)?)
    });
    match &copied {
        Ok(_) => warn!("{} has a torn end, which is dropped; a copy of that is {}", path.display(), copy.display()),
        Err(error) => warn!("{} has a torn end, and no copy of that can be kept: {error}", path.display()),
    }
    copied.is_ok()
}
