//! How often each address may do something.

use std::collections::BTreeMap;
use std::time::Instant;

use super::Origin;
use crate::limits::MAX_RATIONED_ADDRESSES;
use crate::{Allowance, Rate};

#[derive(Debug)]
pub(super) struct Rations {
    rate: Rate,
    drawn_on: BTreeMap<Origin, Allowance>,
}

impl Rations {
    pub(super) fn new(rate: Rate) -> Self {
        Self { rate, drawn_on: BTreeMap::new() }
    }

    /// Whether the address has a turn left, and there is room to remember that it took it.
    pub(super) fn allows(&mut self, origin: Origin, now: Instant) -> bool {
        if self.drawn_on.len() >= MAX_RATIONED_ADDRESSES {
            self.drawn_on.retain(|_, allowance| !allowance.is_full(now));
        }
        match self.drawn_on.get(&origin).copied() {
            Some(mut allowance) => allowance.take(1, now),
            None => self.drawn_on.len() < MAX_RATIONED_ADDRESSES,
        }
    }

    /// Takes a turn that was [allowed](Self::allows).
    pub(super) fn charge(&mut self, origin: Origin, now: Instant) {
        self.drawn_on.entry(origin).or_insert(Allowance::new(self.rate, now)).take(1, now);
    }
}
