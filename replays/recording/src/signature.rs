//! A host's signature, at the end of each snapshot and of the end record.
//!
//! It covers its own record and, through the chain, all that came before.

use std::sync::Arc;

use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use crate::frame::{Kind, ReplayPosition};

/// The key also signs TLS 1.3 handshakes, which start with spaces, and a certificate, which starts with 0x30.
const CONTEXT: &[u8] = b"Phalanx replay signature 1\0";
const SIGNATURE_BYTES: usize = 64;

/// A host's private key, with which a [`Writer`](crate::Writer) signs. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Signer(Arc<Ed25519KeyPair>);

impl Signer {
    /// `None` unless the bytes are an Ed25519 key in PKCS#8 DER.
    pub fn from_pkcs8(key: &[u8]) -> Option<Self> {
        Ed25519KeyPair::from_pkcs8_maybe_unchecked(key).ok().map(Arc::new).map(Self)
    }

    /// What the [header](crate::Header::host_key) of a replay that it signs has to name.
    pub fn public_key(&self) -> [u8; 32] {
        self.0.public_key().as_ref().try_into().expect("an Ed25519 public key has 32 bytes")
    }

    /// Completes the body of the record that follows a place.
    pub(crate) fn sign(&self, at: &ReplayPosition, kind: Kind, body: &mut Vec<u8>) {
        let signature = self.0.sign(&message(at, kind, body));
        body.extend_from_slice(signature.as_ref());
    }
}

/// The body of the record that follows a place, without its signature. `None` if that is not the host's.
pub(crate) fn checked<'a>(at: &ReplayPosition, kind: Kind, body: &'a [u8]) -> Option<&'a [u8]> {
    let (payload, signature) = body.split_last_chunk::<SIGNATURE_BYTES>()?;
    let key = UnparsedPublicKey::new(&ED25519, at.signer?);
    key.verify(&message(at, kind, payload), signature).is_ok().then_some(payload)
}

fn message(at: &ReplayPosition, kind: Kind, payload: &[u8]) -> Vec<u8> {
    [CONTEXT, at.next_link().update(&[kind.0]).update(payload).finalize().as_bytes()].concat()
}
