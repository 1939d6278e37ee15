//! Seat tokens, spectator keys, join tickets and passwords. None of these types prints its value.

use std::fmt;
use std::str::FromStr;

use bincode::{Decode, Encode};
use phalanx_lockstep::text::from_hex;
use serde::{Deserialize, Deserializer};

use crate::ParseError;
use crate::limits::MAX_TICKET_BYTES;

/// The secret that holds a seat. The host issues it or a client picks it at random, and whoever shows it gets the seat.
#[derive(Clone, Copy, PartialEq, Eq, Encode, Decode)]
pub struct SeatToken(pub [u8; 16]);

impl SeatToken {
    /// The digest that a host stores in place of the token.
    #[doc(hidden)]
    pub fn digest(&self) -> SecretDigest {
        SecretDigest(blake3::derive_key("phalanx seat token 1", &self.0))
    }

    /// The token as 32 hex digits, to be stored or handed to its player.
    pub fn reveal(&self) -> String {
        format!("{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for SeatToken {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        from_hex(text).map(Self).ok_or(ParseError::Token)
    }
}

/// The secret in a spectator URL. Players don't get it, since a spectator sees the match without fog.
#[derive(Clone, Copy, PartialEq, Eq, Encode, Decode)]
pub struct SpectatorKey(pub [u8; 16]);

impl SpectatorKey {
    /// The digest that a host compares in place of the key.
    #[doc(hidden)]
    pub fn digest(&self) -> SecretDigest {
        SecretDigest(blake3::derive_key("phalanx spectator key 1", &self.0))
    }

    /// The key as 32 hex digits.
    pub fn reveal(&self) -> String {
        format!("{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for SpectatorKey {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        from_hex(text).map(Self).ok_or(ParseError::SpectatorKey)
    }
}

/// A JWT in which a studio's backend vouches for one of its accounts. The host checks it.
#[derive(Clone, PartialEq, Eq, Encode, Decode)]
pub struct JoinTicket(String);

impl JoinTicket {
    /// The JWT's text.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl FromStr for JoinTicket {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let is_valid = text.len() <= MAX_TICKET_BYTES && text.bytes().all(|byte| byte.is_ascii_graphic());
        if is_valid { Ok(Self(text.to_owned())) } else { Err(ParseError::Ticket) }
    }
}

/// A match's password. Only a hash of the text is kept and sent, so it can have any length.
#[derive(Clone, Copy, PartialEq, Eq, Encode, Decode)]
pub struct Password([u8; 32]);

impl Password {
    /// The password with exactly this text.
    pub fn new(text: &str) -> Self {
        Self(blake3::derive_key("phalanx password 1", text.as_bytes()))
    }

    /// The digest that a host stores in place of the password.
    #[doc(hidden)]
    pub fn digest(&self) -> SecretDigest {
        SecretDigest(blake3::derive_key("phalanx stored password 1", &self.0))
    }
}

/// A password is read from its text, without the white space around it.
impl<'de> Deserialize<'de> for Password {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::new(text.trim()))
    }
}

/// A one-way digest of a token or a password. Two are compared in constant time.
#[derive(Clone, Copy, Eq, Encode, Decode)]
pub struct SecretDigest([u8; 32]);

impl SecretDigest {
    /// From the digest of a match's spectator key, a key that gets only its replay.
    pub fn replay_key(&self) -> SpectatorKey {
        let derived = blake3::derive_key("phalanx replay key 1", &self.0);
        SpectatorKey(std::array::from_fn(|at| derived[at]))
    }
}

impl PartialEq for SecretDigest {
    fn eq(&self, other: &Self) -> bool {
        blake3::Hash::from(self.0) == other.0
    }
}

macro_rules! debug_as_secret {
    ($($name:ident),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(concat!(stringify!($name), "(secret)"))
            }
        }
    )*};
}

debug_as_secret!(SeatToken, SpectatorKey, Password, SecretDigest, JoinTicket);
