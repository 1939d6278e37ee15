//! A host's signature, at the end of each snapshot, each upgrade and the end record.
//!
//! It covers its own record and, through the chain, all that came before.

use std::sync::Arc;

use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use crate::frame::{RecordKind, ReplayPosition};

/// The domain separation prefix. The key also signs TLS 1.3 handshakes, which start with spaces, and a certificate,
/// which starts with 0x30.
const CONTEXT: &[u8] = b"Phalanx replay signature 1\0";
const SIGNATURE_BYTES: usize = 64;

/// A host's private key, with which a [`Writer`](crate::Writer) signs. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Signer(Arc<Ed25519KeyPair>);

impl Signer {
    /// Parses an Ed25519 key in PKCS#8 DER. Returns `None` for anything else.
    pub fn from_pkcs8(key: &[u8]) -> Option<Self> {
        Ed25519KeyPair::from_pkcs8_maybe_unchecked(key).ok().map(Arc::new).map(Self)
    }

    /// The public key, which the [header](crate::Header::host_key) of a replay that it signs has to name.
    pub fn public_key(&self) -> [u8; 32] {
        self.0.public_key().as_ref().try_into().expect("an Ed25519 public key has 32 bytes")
    }

    /// Appends the signature to the body of the record at `position`.
    pub(crate) fn sign(&self, position: &ReplayPosition, kind: RecordKind, body: &mut Vec<u8>) {
        let signature = self.0.sign(&message(position, kind, body));
        body.extend_from_slice(signature.as_ref());
    }
}

/// Verifies the body of the record at `position`, and returns it without its signature.
/// `None` if that is not the host's.
pub(crate) fn verify_and_strip<'a>(position: &ReplayPosition, kind: RecordKind, body: &'a [u8]) -> Option<&'a [u8]> {
    let (payload, signature) = body.split_last_chunk::<SIGNATURE_BYTES>()?;
    let key = UnparsedPublicKey::new(&ED25519, position.signer?);
    key.verify(&message(position, kind, payload), signature).is_ok().then_some(payload)
}

fn message(position: &ReplayPosition, kind: RecordKind, payload: &[u8]) -> Vec<u8> {
    [CONTEXT, position.chain_hasher().update(&[kind.0]).update(payload).finalize().as_bytes()].concat()
}
