//! A unit as its neighbours see it for one tick.

use phalanx_lockstep::TeamId;
use phalanx_math::Vec2;
use phalanx_nav::Class;

use crate::movement::group_id::GroupId;
use crate::movement::short_vec::{CELL, ShortVec, fixed_mul};
use crate::{CollisionLayer, UnitId};

/// The share of a disc's radius that is its hard core. No step brings two cores together.
pub(super) const CORE: i32 = CELL * 76 / 100;

/// The factor by which a pushed unit's step can exceed its stride.
pub(in crate::movement) const PUSH_SPEEDUP: i32 = CELL * 115 / 100;

/// A unit as the crowd solver sees it. Lengths are in subcells.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct Disc {
    pub at: Vec2,
    /// The step that it would take if it were alone.
    pub step: ShortVec,
    /// The direction that it wants to go in, before any swerve, or zero.
    pub direction: ShortVec,
    pub group: GroupId,
    /// Whole cells to its goal. Between friends who oppose each other, the lower has the right of way.
    pub remaining: u16,
    pub radius: i32,
    /// The longest step that it may take.
    pub stride: i32,
    pub role: CrowdRole,
    pub team: TeamId,
    pub mass: u8,
    pub level: CollisionLayer,
    /// Whether it rests on an exact spot that it was sent to.
    pub posted: bool,
    /// Whether it overlaps somebody, and has not given up hope of more room.
    pub pressed: bool,
    /// Above zero if it is held up by an opposing crowd: the nearer the front, the higher.
    pub opposed: u8,
    /// Whether it runs avoidance in this tick.
    pub avoids: bool,
    /// Whether a wall may be within a step.
    pub near_wall: bool,
}

/// The seldom-read data of a disc, kept apart from the packed form.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct DiscDetail {
    pub id: UnitId,
    pub class: Class,
    pub swerve: i8,
    /// Whether it has a [`Constraint`](super::Constraint).
    pub is_constrained: bool,
}

impl DiscDetail {
    pub(super) const NONE: Self = Self { id: UnitId(0), class: Class(0), swerve: 0, is_constrained: false };
}

/// A disc's role in collisions, in order of right of way: the earlier yields to the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::movement) enum CrowdRole {
    /// Stands still for this tick, and can be woken for the next.
    Asleep,
    Resting,
    /// On its way, but gives way for now.
    Yielding,
    Returning,
    Walking,
    /// On its way out of a wall.
    Escaping,
    /// Can't be pushed.
    Planted,
    /// Has been held inside a wall for too long, and passes through everybody to get out.
    Ghost,
}

impl CrowdRole {
    pub(super) const ALL: [Self; 8] = [
        Self::Asleep,
        Self::Resting,
        Self::Yielding,
        Self::Returning,
        Self::Walking,
        Self::Escaping,
        Self::Planted,
        Self::Ghost,
    ];
}

/// A disc's reach. Two discs can't touch in this tick if they are further apart than their two reaches.
#[inline]
pub(super) fn reach_of(radius: i32, stride: i32) -> i32 {
    radius.max(fixed_mul(radius, CORE).wrapping_add(stride))
}

/// The stride below which a walker with this `stride` overtakes another, instead of following it.
#[inline]
pub(super) fn overtake_stride(stride: i32) -> i32 {
    stride.wrapping_sub(stride >> 2)
}
