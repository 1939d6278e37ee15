//! The state of a building: its construction, and what it has on order.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_math::Vec2;
use serde::Serialize;

use crate::Kind;

/// A building that is not finished.
#[derive(Component, Clone, Copy, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct Site {
    pub work_ticks: u32,
}

impl Site {
    /// The health that this much work has given a building: a tenth at first, and all of it at the end.
    pub(crate) fn health(self, full: u32, needed_ticks: u32) -> u32 {
        let first = full.div_ceil(10);
        first
            + (u64::from(full - first) * u64::from(self.work_ticks.min(needed_ticks)) / u64::from(needed_ticks)) as u32
    }
}

/// A building that trains units.
#[derive(Component, Clone, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct Factory {
    /// The kinds to train, all of which are paid for.
    pub queue: VecDeque<Kind>,
    /// The time spent on the first. It stays 0 while there is no supply for it.
    pub ticks: u32,
    pub rally: Option<Vec2>,
}

impl Factory {
    pub(crate) fn in_training(&self) -> Option<Kind> {
        self.queue.front().copied().filter(|_| self.ticks > 0)
    }
}
