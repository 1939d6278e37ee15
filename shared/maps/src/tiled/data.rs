//! The encodings of a tile layer's data.

use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::{GzDecoder, ZlibDecoder};

use crate::error::excerpt;

/// The size of a global tile id.
const GID_BYTES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) enum Encoding {
    /// Numbers with commas between. The parsers also turn XML elements and JSON arrays into this.
    Csv,
    Base64,
    Gzip,
    Zlib,
    Zstandard,
}

impl Encoding {
    pub(super) fn named(encoding: Option<&str>, compression: Option<&str>) -> Result<Self, String> {
        match (encoding.unwrap_or_default(), compression.unwrap_or_default()) {
            ("" | "csv", "") => Ok(Self::Csv),
            ("base64", "") => Ok(Self::Base64),
            ("base64", "gzip") => Ok(Self::Gzip),
            ("base64", "zlib") => Ok(Self::Zlib),
            ("base64", "zstd") => Ok(Self::Zstandard),
            (encoding, compression) => Err(format!(
                "Tiled has no encoding {} with the compression {}",
                excerpt(encoding),
                excerpt(compression)
            )),
        }
    }

    /// Decodes exactly `tiles` global tile ids.
    pub(super) fn decode(self, content: &str, tiles: usize) -> Result<Vec<u32>, String> {
        let packed = || {
            STANDARD
                .decode(String::from_iter(content.split_whitespace()))
                .map_err(|error| format!("the layer's Base64 is damaged: {error}"))
        };
        let gids = match self {
            Self::Csv => read_numbers(content, tiles)?,
            Self::Base64 => read_binary(Ok(&packed()?[..]), tiles)?,
            Self::Gzip => read_binary(Ok(GzDecoder::new(&packed()?[..])), tiles)?,
            Self::Zlib => read_binary(Ok(ZlibDecoder::new(&packed()?[..])), tiles)?,
            #[cfg(not(target_family = "wasm"))]
            Self::Zstandard => read_binary(zstd::Decoder::new(&packed()?[..]), tiles)?,
            #[cfg(target_family = "wasm")]
            Self::Zstandard => return Err("a WebAssembly build can't unpack Zstandard".to_owned()),
        };
        match gids.len() {
            count if count == tiles => Ok(gids),
            count if count < tiles => Err(format!("the layer has {count} tiles, and its size is {tiles}")),
            _ => Err(format!("the layer has more tiles than its size of {tiles}")),
        }
    }
}

/// Reads at most one tile too many.
fn read_numbers(content: &str, tiles: usize) -> Result<Vec<u32>, String> {
    let numbers = content.split(|c: char| c == ',' || c.is_whitespace()).filter(|number| !number.is_empty());
    let wrong = |number| format!("the layer has {} where a tile's number belongs", excerpt(number));
    numbers.take(tiles + 1).map(|number| number.parse().map_err(|_| wrong(number))).collect()
}

/// Reads at most one tile too many.
fn read_binary(source: io::Result<impl Read>, tiles: usize) -> Result<Vec<u32>, String> {
    let mut bytes = Vec::new();
    let read = source.and_then(|source| source.take(((tiles + 1) * GID_BYTES) as u64).read_to_end(&mut bytes));
    read.map_err(|error| format!("the layer can't be unpacked: {error}"))?;
    match bytes.as_chunks() {
        (gids, []) => Ok(gids.iter().copied().map(u32::from_le_bytes).collect()),
        _ => Err("the layer's data ends in the middle of a tile".to_owned()),
    }
}
