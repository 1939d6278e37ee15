//! A unit's movement state machine: its task, what overrides that, and whether it sleeps.

use bincode::{Decode, Encode};
use serde::Serialize;

/// The period at which a unit that is awake *thinks*: chooses its desired direction and speed.
pub(super) const THINK_TICKS: u32 = 5;

/// The time that a unit inside a wall waits for others to make room, before it passes through them.
pub(super) const GHOST_TICKS: u16 = 16;

/// The behaviour that a unit's current order asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) enum Task {
    /// Stands, and makes room for friends.
    Rest,
    /// Stands, and makes room for nobody.
    Hold,
    /// Walks back to the place that it was pushed from.
    Return,
    /// Moves to an area: follows its route, to stand anywhere around the goal.
    MoveToArea,
    /// Moves to a point: follows its route, to stand exactly on `target`.
    MoveToPoint,
    /// Keeps its slot in a formation.
    March,
    /// Keeps close to another unit.
    Follow,
    /// Waits by the unit that it follows, until that one leaves `target`.
    WaitByTarget,
}

impl Task {
    #[inline]
    pub(super) fn is_travel(self) -> bool {
        matches!(self, Self::MoveToArea | Self::MoveToPoint | Self::March | Self::Follow | Self::WaitByTarget)
    }
}

/// A temporary behaviour that suspends a unit's [`Task`]. The game sets `Approach` and `Stand`, and the engine the
/// rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) enum TaskOverride {
    /// It carries out its task.
    None,
    /// It walks straight at `override_target`.
    Approach,
    /// It stays put, and can't be pushed.
    Stand,
    /// It is inside a wall, and on its way out.
    Escape,
    /// It walks over a bridge, or through a gate.
    Cross,
    /// It is inside any other link.
    Away,
}

impl TaskOverride {
    #[inline]
    pub(super) fn is_in_link(self) -> bool {
        matches!(self, Self::Cross | Self::Away)
    }

    /// Whether orders and the game's overrides can't interrupt it.
    pub(super) fn is_uninterruptible(self) -> bool {
        self == Self::Escape || self.is_in_link()
    }
}

/// Whether a unit sleeps, and when it next thinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) enum WakeState {
    /// Costs almost nothing until something touches it.
    Asleep,
    /// Thinks every [`THINK_TICKS`].
    Awake,
    /// Thinks in the next tick.
    Urgent,
}
