//! The forms in which Tiled stores a layer's tiles.

use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::{GzDecoder, ZlibDecoder};

use crate::error::excerpt;

/// The bytes of a tile's number.
const TILE_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Form {
    /// Numbers with commas between. The XML form is turned into this as it is read.
    #[default]
    Numbers,
    Plain,
    Gzip,
    Zlib,
    Zstandard,
}

impl Form {
    pub(super) fn named(encoding: Option<String>, compression: Option<String>) -> Result<Self, String> {
        match (encoding.as_deref().unwrap_or("csv"), compression.as_deref().unwrap_or("")) {
            ("csv", "") => Ok(Self::Numbers),
            ("base64", "") => Ok(Self::Plain),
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

    /// The same tiles in uncompressed Base64, if there are as many as there should be.
    pub(super) fn to_base64(self, content: &str, tiles: usize) -> Result<String, String> {
        let packed = || {
            STANDARD
                .decode(String::from_iter(content.split_whitespace()))
                .map_err(|error| format!("the layer's Base64 is damaged: {error}"))
        };
        let bytes = match self {
            Self::Numbers => numbers(content)?,
            Self::Plain => packed()?,
            Self::Gzip => unpack(Ok(GzDecoder::new(&packed()?[..])), tiles)?,
            Self::Zlib => unpack(Ok(ZlibDecoder::new(&packed()?[..])), tiles)?,
            #[cfg(not(target_family = "wasm"))]
            Self::Zstandard => unpack(zstd::Decoder::new(&packed()?[..]), tiles)?,
            #[cfg(target_family = "wasm")]
            Self::Zstandard => return Err("a WebAssembly build can't unpack Zstandard".to_owned()),
        };
        match bytes.len() {
            length if length == tiles * TILE_BYTES => Ok(STANDARD.encode(bytes)),
            length if length < tiles * TILE_BYTES => {
                Err(format!("the layer has {} tiles, and its size is {tiles}", length / TILE_BYTES))
            }
            _ => Err(format!("the layer has more tiles than its size of {tiles}")),
        }
    }
}

fn numbers(content: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    for number in content.split(|c: char| c == ',' || c.is_whitespace()).filter(|number| !number.is_empty()) {
        let tile: u32 =
            number.parse().map_err(|_| format!("the layer has {} where a tile's number belongs", excerpt(number)))?;
        bytes.extend(tile.to_le_bytes());
    }
    Ok(bytes)
}

/// Unpacks at most one byte more than the tiles need.
fn unpack(decoder: io::Result<impl Read>, tiles: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = decoder.and_then(|decoder| decoder.take((tiles * TILE_BYTES + 1) as u64).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| format!("the layer can't be unpacked: {error}"))
}
