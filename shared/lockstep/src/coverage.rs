//! Counting what happens in a match, so that a soak test can say what it has covered.

use crate::{Refusal, Turn};

/// An observer of one match that counts its commands, events and probes under names such as `event.death`.
pub trait CoverageObserver<S> {
    /// Every name that it may count.
    fn names(&self) -> Vec<String>;

    /// Calls `count` with the name of each thing that happened in one step. `sim` is the state after it.
    fn observe(&mut self, turn: &Turn, refusals: &[Refusal], sim: &S, count: &mut dyn FnMut(&str));
}
