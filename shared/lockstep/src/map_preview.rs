//! A small picture of a map, for a lobby.

use bincode::{Decode, Encode};
use serde::Serialize;

/// A map at a low resolution. Points are columns and rows of the preview.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct MapPreview {
    /// The map's name.
    pub name: String,
    /// The terrain, with one character for each square, as in a map's outline.
    pub rows: Vec<String>,
    /// Each seat's start.
    pub starts: Vec<[u8; 2]>,
    /// The deposits of resources.
    pub deposits: Vec<[u8; 2]>,
}

impl MapPreview {
    /// The most squares along a side.
    pub const MAX_SIDE: u32 = 128;
}
