//! A player's lasting identity.

use std::fmt;
use std::str::FromStr;

use bincode::{Decode, Encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::text::from_hex;

/// A player's id across matches and hosts. It prints as 64 lower-case hex digits.
///
/// It is the player's Ed25519 public key, or for the holder of a join ticket a hash of the account's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub struct PlayerKey(pub [u8; 32]);

/// The error of text that is not a [`PlayerKey`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a player's key must be 64 hex digits")]
pub struct InvalidPlayerKey;

impl fmt::Display for PlayerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl FromStr for PlayerKey {
    type Err = InvalidPlayerKey;

    fn from_str(text: &str) -> Result<Self, InvalidPlayerKey> {
        from_hex(text).map(Self).ok_or(InvalidPlayerKey)
    }
}

impl Serialize for PlayerKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for PlayerKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
