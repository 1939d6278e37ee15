//! A player's private key, and the proof of identity that a client gives at each join.

use std::fmt;
use std::str::FromStr;

use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerKey;
use phalanx_lockstep::text::from_hex;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use crate::{DisconnectReason, JoinTicket, ParseError};

/// The domain separation prefix of what a player signs.
const CONTEXT: &[u8] = b"Phalanx identity proof 1\0";
/// The first word of an identity as text.
const TEXT_PREFIX: &str = "phalanx-identity-1";

/// A player's private Ed25519 key. It does not print its value.
#[derive(Clone, PartialEq, Eq)]
pub struct PlayerIdentity([u8; 32]);

impl PlayerIdentity {
    /// The identity with this seed, which has to be random and kept secret.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(seed)
    }

    /// The public key, by which hosts know the player.
    pub fn key(&self) -> PlayerKey {
        PlayerKey(self.key_pair().public_key().as_ref().try_into().expect("an Ed25519 public key has 32 bytes"))
    }

    /// The private key as one line of text, to be stored. [`FromStr`] reads it.
    pub fn reveal(&self) -> String {
        format!("{TEXT_PREFIX} {}", blake3::Hash::from(self.0).to_hex())
    }

    /// Signs a connection's binding.
    #[doc(hidden)]
    pub fn prove(&self, binding: &ChannelBinding) -> IdentityProof {
        let signature = self.key_pair().sign(&binding.message());
        let signature = signature.as_ref().try_into().expect("an Ed25519 signature has 64 bytes");
        IdentityProof::Signature(KeySignature { key: self.key(), signature })
    }

    fn key_pair(&self) -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&self.0).expect("any 32 bytes are a seed")
    }
}

impl FromStr for PlayerIdentity {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let digits = text.trim().strip_prefix(TEXT_PREFIX).ok_or(ParseError::Identity)?;
        from_hex(digits.trim()).map(Self).ok_or(ParseError::Identity)
    }
}

impl fmt::Debug for PlayerIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PlayerIdentity({})", self.key())
    }
}

/// A value that only the two ends of one connection share. A signature of it is of no use on any other connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChannelBinding(pub [u8; 32]);

impl ChannelBinding {
    /// The label under which it is exported from the TLS session, as in RFC 9266.
    pub const TLS_LABEL: &[u8] = b"EXPORTER-Channel-Binding";

    fn message(&self) -> Vec<u8> {
        [CONTEXT, &self.0].concat()
    }
}

/// A client's evidence of who its player is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub enum IdentityProof {
    /// None: the player is a guest.
    #[default]
    Guest,
    /// A signature with the player's own key.
    Signature(KeySignature),
    /// A ticket from a studio's backend.
    Ticket(JoinTicket),
}

/// A public key, and its signature of a [`ChannelBinding`].
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct KeySignature {
    key: PlayerKey,
    signature: [u8; 64],
}

impl KeySignature {
    /// Returns the key, if the signature was made with it for this very connection.
    pub fn verify(&self, binding: &ChannelBinding) -> Option<PlayerKey> {
        let key = UnparsedPublicKey::new(&ED25519, self.key.0);
        key.verify(&binding.message(), &self.signature).is_ok().then_some(self.key)
    }
}

/// What a host's driver has established about a client, from its [`IdentityProof`]. The default is a guest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PeerIdentity {
    /// The key that the client has proven.
    pub key: Option<PlayerKey>,
    /// Whether an admin has muted it.
    pub is_muted: bool,
    /// Why it can't join under the name that it gave, as when that is another's or its ticket has expired.
    ///
    /// A seat whose player is known already is open to its token all the same, so that a match outlasts a ticket.
    pub refusal: Option<DisconnectReason>,
}
