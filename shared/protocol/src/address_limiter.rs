//! Rate limiting by source address.

use std::collections::BTreeMap;
use web_time::Instant;

use crate::limits::MAX_TRACKED_ADDRESSES;
use crate::{AddressKey, DisconnectCode, DisconnectReason, Password, RateLimit, SecretDigest, TokenBucket};

/// Rate limiter with one token bucket for each address, in a table of bounded size.
#[derive(Debug)]
pub struct PerAddressLimiter {
    rate: RateLimit,
    buckets: BTreeMap<AddressKey, TokenBucket>,
}

impl PerAddressLimiter {
    /// Creates a limiter that knows no address yet.
    pub fn new(rate: RateLimit) -> Self {
        Self { rate, buckets: BTreeMap::new() }
    }

    /// Whether the address has a token left, and the table has room for its bucket.
    pub fn allows(&mut self, address_key: AddressKey, now: Instant) -> bool {
        if self.buckets.len() >= MAX_TRACKED_ADDRESSES {
            self.buckets.retain(|_, bucket| !bucket.is_full(now));
        }
        match self.buckets.get(&address_key).copied() {
            Some(mut bucket) => bucket.take(1, now),
            None => self.buckets.len() < MAX_TRACKED_ADDRESSES,
        }
    }

    /// Takes a token. Check with [`allows`](Self::allows) first.
    pub fn charge(&mut self, address_key: AddressKey, now: Instant) {
        self.buckets.entry(address_key).or_insert(TokenBucket::new(self.rate, now)).take(1, now);
    }

    /// Checks a password, and charges the address for a wrong one. `guarded` names what the password is for.
    pub(crate) fn check_password(
        &mut self,
        (expected, given): (Option<SecretDigest>, Option<Password>),
        guarded: &str,
        address_key: AddressKey,
        now: Instant,
    ) -> Result<(), DisconnectReason> {
        let Some(expected) = expected else { return Ok(()) };
        let refuse = |kind, reason: &str| Err(DisconnectReason::new(kind, reason));
        let Some(given) = given else {
            return refuse(DisconnectCode::Password, &format!("{guarded} needs a password"));
        };
        // The right password is refused too, or the answer would still tell a guesser which one it is.
        if !self.allows(address_key, now) {
            return refuse(DisconnectCode::OverLimit, "too many wrong passwords: try again in a minute");
        }
        if given.digest() == expected {
            return Ok(());
        }
        self.charge(address_key, now);
        refuse(DisconnectCode::Password, "the password is wrong")
    }
}
