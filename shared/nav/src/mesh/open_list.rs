//! The open list and the budget that both mesh searches use.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A key has an item's slot below its length. No shortest path is as long as the 2²⁴ cells of the largest map.
const SLOT_BITS: u32 = 30;
const LONGEST: u64 = u64::MAX >> SLOT_BITS;

/// A priority queue of items by length, the shortest first.
pub(super) struct OpenList<T> {
    keys: BinaryHeap<Reverse<u64>>,
    slots: Vec<T>,
    free: Vec<u32>,
}

impl<T: Copy> OpenList<T> {
    pub(super) fn new() -> Self {
        Self { keys: BinaryHeap::with_capacity(256), slots: Vec::with_capacity(256), free: Vec::with_capacity(256) }
    }

    #[inline]
    pub(super) fn push(&mut self, length: u64, item: T) {
        let slot = self.free.pop().map_or(self.slots.len(), |slot| slot as usize);
        match self.slots.get_mut(slot) {
            Some(old) => *old = item,
            None => self.slots.push(item),
        }
        self.keys.push(Reverse(length.min(LONGEST) << SLOT_BITS | slot as u64));
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<(u64, T)> {
        let Reverse(key) = self.keys.pop()?;
        let slot = (key % (1 << SLOT_BITS)) as u32;
        self.free.push(slot);
        Some((key >> SLOT_BITS, self.slots[slot as usize]))
    }
}

/// The steps that are left.
pub(super) struct StepBudget(pub(super) u32);

impl StepBudget {
    /// Takes the steps, or is `None` if there are too few.
    #[inline]
    pub(super) fn spend(&mut self, steps: u32) -> Option<()> {
        self.0 = self.0.checked_sub(steps)?;
        Some(())
    }
}
