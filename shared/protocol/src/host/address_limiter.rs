//! Rate limiting by source address.

use std::collections::BTreeMap;
use web_time::Instant;

use super::AddressKey;
use crate::limits::MAX_TRACKED_ADDRESSES;
use crate::{RateLimit, TokenBucket};

/// Rate limiter with one token bucket for each address, in a table of bounded size.
#[derive(Debug)]
pub(super) struct PerAddressLimiter {
    rate: RateLimit,
    buckets: BTreeMap<AddressKey, TokenBucket>,
}

impl PerAddressLimiter {
    pub(super) fn new(rate: RateLimit) -> Self {
        Self { rate, buckets: BTreeMap::new() }
    }

    /// Whether the address has a token left, and the table has room for its bucket.
    pub(super) fn allows(&mut self, address_key: AddressKey, now: Instant) -> bool {
        if self.buckets.len() >= MAX_TRACKED_ADDRESSES {
            self.buckets.retain(|_, bucket| !bucket.is_full(now));
        }
        match self.buckets.get(&address_key).copied() {
            Some(mut bucket) => bucket.take(1, now),
            None => self.buckets.len() < MAX_TRACKED_ADDRESSES,
        }
    }

    /// Takes a token. Check with [`allows`](Self::allows) first.
    pub(super) fn charge(&mut self, address_key: AddressKey, now: Instant) {
        self.buckets.entry(address_key).or_insert(TokenBucket::new(self.rate, now)).take(1, now);
    }
}
