//! Reading text files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use phalanx_lockstep::text::{decode, printable};

/// The size limit of a map file: twice the largest map in UTF-16.
pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;

/// Why a file could not be read as text. The message names the file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", printable(.file))]
pub struct TextError {
    file: String,
    cause: String,
}

/// Reads a text file of at most `limit_bytes`, in UTF-8, or in UTF-16 with a byte order mark.
///
/// In the result every line ends in `\n` alone.
pub fn read_text(path: &Path, limit_bytes: u64) -> Result<String, TextError> {
    let error = |cause: String| TextError { file: path.display().to_string(), cause };
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(limit_bytes.saturating_add(1)).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= limit_bytes => {}
        Ok(_) => return Err(error(format!("the file is over the limit of {limit_bytes} bytes"))),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Err(error("there is no such file".to_owned())),
        Err(cause) => return Err(error(format!("the file can't be read: {cause}"))),
    }
    let text = decode(&bytes).map_err(|cause| error(cause.to_string()))?;
    Ok(text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"))
}
