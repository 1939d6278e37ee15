//! Telling apart two builds of a game that claim the same simulation version.

use std::fmt;

use bincode::{Decode, Encode};
use serde::{Serialize, Serializer};

use crate::{Game, GameError};

/// A hash of how a build simulates. It prints as 16 lower-case hex digits.
///
/// Builds with different fingerprints may play the same match differently, whatever their versions say. Equal
/// fingerprints prove less, since they come from a sample of the game's behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct BuildFingerprint(pub u64);

impl BuildFingerprint {
    /// Checks the fingerprint that a file has recorded against the game's. If either has none, there is nothing to check.
    pub fn check<G: Game + ?Sized>(recorded: Option<Self>, game: &G) -> Result<(), GameError> {
        Self::compare(game.version(), recorded, recorded.and_then(|_| game.fingerprint()))
    }

    /// Like [`check`](Self::check), with this program's fingerprint for a version at hand.
    pub fn compare(version: u32, recorded: Option<Self>, ours: Option<Self>) -> Result<(), GameError> {
        match recorded.zip(ours) {
            Some((found, expected)) if found != expected => Err(GameError::OtherBuild { version, found, expected }),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for BuildFingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for BuildFingerprint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
