//! What a unit is about, what may hold it up, and how often it thinks.

use bincode::{Decode, Encode};
use serde::Serialize;

/// How often a unit that is awake picks its way.
pub(super) const THINK_TICKS: u32 = 5;

/// The time that a buried unit waits for others to make room, before it passes through them.
pub(super) const GHOST_TICKS: u16 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) enum Task {
    /// Stands, and makes room for friends.
    Rest,
    /// Stands, and makes room for nobody.
    Hold,
    /// Walks back to the place that it was pushed from.
    Return,
    /// Follows its route, to stand anywhere around the goal.
    Gather,
    /// Follows its route, to stand exactly on `place`.
    Reach,
    /// Keeps its slot in a formation.
    March,
    /// Keeps close to another unit.
    Follow,
    /// Stands by the unit that it follows, until that one leaves `place`.
    Attend,
}

impl Task {
    #[inline]
    pub(super) fn is_travel(self) -> bool {
        matches!(self, Self::Gather | Self::Reach | Self::March | Self::Follow | Self::Attend)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) enum Aside {
    None,
    Approach,
    Stand,
    /// It is inside a wall, and on its way out.
    Escape,
    /// It walks over a bridge, or through a gate.
    Cross,
    /// It is inside any other link.
    Away,
}

impl Aside {
    #[inline]
    pub(super) fn is_in_link(self) -> bool {
        matches!(self, Self::Cross | Self::Away)
    }

    /// Whether orders and diversions have to wait for it.
    pub(super) fn is_binding(self) -> bool {
        self == Self::Escape || self.is_in_link()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) enum Alertness {
    /// Costs almost nothing until something touches it.
    Asleep,
    /// Picks its way every few ticks.
    Awake,
    /// Picks its way in the next tick.
    Urgent,
}
