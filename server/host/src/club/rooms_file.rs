//! The file `rooms`: a club's rooms, for the next host on the data folder.

use std::fs;
use std::io::ErrorKind;

use phalanx_lockstep::codec;
use phalanx_protocol::club::SavedRooms;
use tracing::warn;

use crate::HostError;
use crate::storage::folder::DataFolder;

const FORMAT_VERSION: u16 = 1;
const MAX_MEMORY_BYTES: usize = 256 << 20;
const CHECKSUM_BYTES: usize = 32;

/// Reads the rooms. A file that can't be read is set aside, since no match depends on it.
pub(super) fn read(folder: &DataFolder) -> Option<SavedRooms> {
    let path = folder.rooms();
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        bytes => bytes.unwrap_or_default(),
    };
    let intact = bytes.split_last_chunk::<CHECKSUM_BYTES>().filter(|(body, checksum)| blake3::hash(body) == **checksum);
    match intact.map(|(body, _)| codec::decode_large::<(u16, SavedRooms), MAX_MEMORY_BYTES>(body)) {
        Some(Ok((FORMAT_VERSION, rooms))) => Some(rooms),
        _ => {
            let aside = path.with_extension("unreadable");
            warn!(
                "the club starts without rooms, since {} is damaged or of a later release; it is kept as {}",
                path.display(),
                aside.display()
            );
            let _ = fs::rename(&path, aside);
            None
        }
    }
}

pub(super) fn write(folder: &DataFolder, rooms: &SavedRooms) -> Result<(), HostError> {
    let mut bytes = codec::encode(&(FORMAT_VERSION, rooms));
    bytes.extend(*blake3::hash(&bytes).as_bytes());
    folder.write_restorable(&folder.rooms(), bytes)
}
