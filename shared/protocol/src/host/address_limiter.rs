//! How often each address may do something.

use std::collections::BTreeMap;
use web_time::Instant;

use super::AddressKey;
use crate::limits::MAX_RATIONED_ADDRESSES;
use crate::{Rate, TokenBucket};

#[derive(Debug)]
pub(super) struct PerAddressLimiter {
    rate: Rate,
    drawn_on: BTreeMap<AddressKey, TokenBucket>,
}

impl PerAddressLimiter {
    pub(super) fn new(rate: Rate) -> Self {
        Self { rate, drawn_on: BTreeMap::new() }
    }

    /// Whether the address has a turn left, and there is room to remember that it took it.
    pub(super) fn allows(&mut self, origin: AddressKey, now: Instant) -> bool {
        if self.drawn_on.len() >= MAX_RATIONED_ADDRESSES {
            self.drawn_on.retain(|_, bucket| !bucket.is_full(now));
        }
        match self.drawn_on.get(&origin).copied() {
            Some(mut bucket) => bucket.take(1, now),
            None => self.drawn_on.len() < MAX_RATIONED_ADDRESSES,
        }
    }

    /// Takes a turn that was [allowed](Self::allows).
    pub(super) fn charge(&mut self, origin: AddressKey, now: Instant) {
        self.drawn_on.entry(origin).or_insert(TokenBucket::new(self.rate, now)).take(1, now);
    }
}
