//! Checking the join tickets that a studio's backend signs.

use std::fmt;
use std::time::SystemTime;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{AlgorithmParameters, EllipticCurve, JwkSet};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use phalanx_lockstep::PlayerKey;
use phalanx_protocol::{Fingerprint, JoinTicket};
use ring::digest::{SHA256, digest};
use serde::Deserialize;

/// The latest that a ticket may expire, counted from when it is shown.
const MAX_LIFETIME_S: u64 = 3600;
/// How far the backend's clock may differ from the host's.
const CLOCK_LEEWAY_S: u64 = 5;
/// The shortest shared secret, in base64 digits: 256 bits, as RFC 7518 asks for HS256.
const MIN_SECRET_DIGITS: usize = 43;
const MAX_KEYS: usize = 16;

/// The keys with which a studio's backend signs join tickets.
#[derive(Clone)]
pub struct TicketKeys(Vec<(Algorithm, DecodingKey)>);

/// Why text is not a set of [`TicketKeys`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TicketKeysError {
    /// It is not a JWK set. The cause is not quoted, since the text may hold a secret.
    #[error("it is not a JWK set such as {{\"keys\": [{{\"kty\": …}}]}}; see line {0}")]
    NotJwks(usize),
    /// It has no key, or too many.
    #[error("it must have 1 to {MAX_KEYS} keys")]
    KeyCount,
    /// The key with this index is of no use.
    #[error("key {0} is not an Ed25519, P-256 or RSA public key, nor a secret of at least 256 bits")]
    UnusableKey(usize),
}

/// The claims that a ticket has to have, beside its audience.
#[derive(Deserialize)]
struct Claims {
    sub: String,
    name: String,
    exp: u64,
    /// The library checks it, but skips one that is not a number.
    #[serde(rename = "nbf")]
    _not_before: Option<u64>,
}

impl TicketKeys {
    /// Reads a JWK set. Each key is for one algorithm: EdDSA, ES256, RS256 or HS256.
    pub fn from_jwks(json: &str) -> Result<Self, TicketKeysError> {
        let JwkSet { keys } = serde_json::from_str(json).map_err(|error| TicketKeysError::NotJwks(error.line()))?;
        if !(1..=MAX_KEYS).contains(&keys.len()) {
            return Err(TicketKeysError::KeyCount);
        }
        let mut usable = Vec::new();
        for (index, key) in keys.iter().enumerate() {
            let algorithm = match &key.algorithm {
                AlgorithmParameters::OctetKeyPair(pair) if pair.curve == EllipticCurve::Ed25519 => {
                    Some(Algorithm::EdDSA)
                }
                AlgorithmParameters::EllipticCurve(point) if point.curve == EllipticCurve::P256 => {
                    Some(Algorithm::ES256)
                }
                AlgorithmParameters::RSA(_) => Some(Algorithm::RS256),
                AlgorithmParameters::OctetKey(secret) if secret.value.len() >= MIN_SECRET_DIGITS => {
                    Some(Algorithm::HS256)
                }
                _ => None,
            };
            usable.push(algorithm.zip(DecodingKey::from_jwk(key).ok()).ok_or(TicketKeysError::UnusableKey(index))?);
        }
        Ok(Self(usable))
    }

    /// The key by which hosts know the account with this id: the SHA-256 of `phalanx account:` and the id.
    pub fn key_of_account(id: &str) -> PlayerKey {
        let hash = digest(&SHA256, format!("phalanx account:{id}").as_bytes());
        PlayerKey(hash.as_ref().try_into().expect("a SHA-256 hash has 32 bytes"))
    }

    /// Checks a ticket for this host, and returns its account's key and name, or what is wrong with it.
    pub(crate) fn verify(&self, ticket: &JoinTicket, host: Fingerprint) -> Result<(PlayerKey, String), &'static str> {
        for (algorithm, key) in &self.0 {
            let mut validation = Validation::new(*algorithm);
            validation.set_audience(&[host]);
            validation.set_required_spec_claims(&["exp", "aud"]);
            validation.validate_nbf = true;
            validation.leeway = CLOCK_LEEWAY_S;
            let now_s = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
            return match jsonwebtoken::decode::<Claims>(ticket.reveal(), key, &validation).map(|token| token.claims) {
                Ok(claims) if claims.exp > now_s + MAX_LIFETIME_S + CLOCK_LEEWAY_S => {
                    Err("the ticket lasts for over an hour")
                }
                Ok(claims) if claims.sub.is_empty() => Err("the ticket names no account"),
                Ok(claims) => Ok((Self::key_of_account(&claims.sub), claims.name)),
                Err(error) => match error.kind() {
                    ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm => continue,
                    ErrorKind::ExpiredSignature => Err("the ticket has expired"),
                    ErrorKind::ImmatureSignature => Err("the ticket is not valid yet"),
                    ErrorKind::InvalidAudience => Err("the ticket is for another host"),
                    _ => Err("the ticket is not a JWT with the claims sub, name, aud and exp"),
                },
            };
        }
        Err("the ticket is not signed with any key that this host trusts")
    }
}

impl fmt::Debug for TicketKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(algorithm, _)| algorithm)).finish()
    }
}
