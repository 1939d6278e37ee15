//! Text files, as people really save them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use phalanx_lockstep::text::printable;

/// Twice the largest map in UTF-16, and room for a scenario that lists the places of a million units.
pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;

/// Why a file could not be read as text. The message names the file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", printable(.file))]
pub struct TextError {
    file: String,
    cause: String,
}

/// Reads a text file of at most `limit_bytes`, in UTF-8 or UTF-16, with or without a byte order mark.
///
/// In the result every line ends in `\n` alone.
pub fn read_text(path: &Path, limit_bytes: u64) -> Result<String, TextError> {
    let file = path.display().to_string();
    let mut bytes = Vec::new();
    let cause = match File::open(path).and_then(|file| file.take(limit_bytes.saturating_add(1)).read_to_end(&mut bytes))
    {
        Ok(length) if length as u64 <= limit_bytes => return decode_text(&file, &bytes),
        Ok(_) => format!("the file is over the limit of {limit_bytes} bytes"),
        Err(error) if error.kind() == io::ErrorKind::NotFound => "there is no such file".to_owned(),
        Err(error) => format!("the file can't be read: {error}"),
    };
    Err(TextError { file, cause })
}

/// `file` names the bytes in an error.
fn decode_text(file: &str, bytes: &[u8]) -> Result<String, TextError> {
    let decoded = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        _ => str::from_utf8(bytes)
            .map(str::to_owned)
            .map_err(|error| String::from_utf8_lossy(&bytes[..error.valid_up_to()]).into_owned()),
    };
    let clean = |text: String| {
        text.trim_start_matches('\u{feff}').replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
    };
    decoded.map(clean).map_err(|good| {
        let line = clean(good).matches('\n').count() + 1;
        TextError {
            file: file.to_owned(),
            cause: format!("line {line} is not UTF-8 or UTF-16 text; save the file as UTF-8"),
        }
    })
}

/// The text, or as an error, the part of it before the first fault.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        let Ok(character) = character else { return Err(text) };
        text.push(character);
    }
    if odd.is_empty() { Ok(text) } else { Err(text) }
}
