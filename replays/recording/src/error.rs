//! Errors in reading a replay.

use std::io;

use phalanx_lockstep::Tick;

use crate::FORMAT_VERSION;

/// Why a replay could not be read to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The system failed to read it.
    #[error("cannot read it: {0}")]
    Io(io::Error),
    /// It does not start as a replay does.
    #[error("it is not a Phalanx replay")]
    NotAReplay,
    /// It is intact, but in another version of the format.
    #[error("it has replay format {0}, and this program reads up to format {FORMAT_VERSION}")]
    OtherFormat(u16),
    /// It is intact, but needs a kind of record that came after this program.
    #[error("the record at byte {offset_bytes} is of kind {kind}, which needs a newer program")]
    #[non_exhaustive]
    UnknownKind {
        /// Where the record starts.
        offset_bytes: u64,
        /// Its first byte.
        kind: u8,
    },
    /// It stops before its end record, as the journal of an unfinished match does.
    #[error("it is cut short, and whole only up to byte {offset_bytes}")]
    #[non_exhaustive]
    CutShort {
        /// Where the last whole record ends.
        offset_bytes: u64,
    },
    /// Its bytes are not the ones that were written.
    #[error("it is damaged at byte {offset_bytes}: {cause}")]
    Damaged {
        /// Where the bad record starts.
        offset_bytes: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// It names a hosted match and has no signature. A host signs every replay, so the signatures were removed.
    #[error("it is forged: it names a hosted match, and has no signature")]
    Unsigned,
    /// Its hash chain is intact, but a signature is not from the host in its header. So it was changed on purpose.
    #[error(
        "it is forged: the signature of tick {tick}, in the record at byte {offset_bytes}, is not its host's, and {}{}",
        signed_to.map_or("none of it is signed".to_owned(), |tick| format!("the last that is has tick {tick}")),
        differs_at.map_or(String::new(), |tick| format!("; it parts from the simulation at tick {tick}"))
    )]
    #[non_exhaustive]
    Forged {
        /// Where the record with that signature starts.
        offset_bytes: u64,
        /// The tick of that record.
        tick: Tick,
        /// The tick of the last good signature. The change comes after it.
        signed_to: Option<Tick>,
        /// The tick at which a [`Playback`](crate::Playback) noticed the change, if it did before the signature.
        differs_at: Option<Tick>,
    },
}

impl ReadError {
    /// Whether the replay was changed on purpose.
    pub fn is_forgery(&self) -> bool {
        matches!(self, Self::Forged { .. } | Self::Unsigned)
    }
}
