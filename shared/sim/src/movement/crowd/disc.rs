//! A unit as its neighbours see it for one tick.

use phalanx_lockstep::TeamId;
use phalanx_math::Vec2;
use phalanx_nav::Class;

use crate::movement::group_id::GroupId;
use crate::movement::step::{CELL, Step, times};
use crate::{Level, UnitId};

/// No step brings two centres closer than this share of their two radii.
pub(super) const CORE: i32 = CELL * 76 / 100;

/// How much longer than its stride a pushed unit's step can be.
pub(in crate::movement) const HASTE: i32 = CELL * 115 / 100;

/// What the crowd's passes read of a unit. Lengths are in the units of a [`Step`].
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct Disc {
    pub at: Vec2,
    /// The step that it would take if it were alone.
    pub step: Step,
    /// The direction that it wants to go in, before any swerve, or zero.
    pub way: Step,
    pub group: GroupId,
    /// Whole cells to its goal. Between friends who oppose each other, the lower has the right of way.
    pub remaining: u16,
    pub radius: i32,
    /// The longest step that it may take.
    pub stride: i32,
    pub stance: Stance,
    pub team: TeamId,
    pub mass: u8,
    pub level: Level,
    /// Whether it rests on an exact spot that it was sent to.
    pub posted: bool,
    /// Whether it overlaps somebody, and has not given up hope of more room.
    pub pressed: bool,
    /// Above zero if it is held up by an opposing crowd: the nearer the front, the higher.
    pub opposed: u8,
    /// Whether it is its turn to look ahead.
    pub looks: bool,
    /// Whether a wall may be within a step.
    pub walled: bool,
}

/// The rest of a unit, which is seldom read.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct Detail {
    pub id: UnitId,
    pub class: Class,
    pub swerve: i8,
    /// Whether it has a [`Fixture`](super::Fixture).
    pub is_fixed: bool,
}

impl Detail {
    pub(super) const NONE: Self = Self { id: UnitId(0), class: Class(0), swerve: 0, is_fixed: false };
}

/// How readily a unit gives way to a friend. The earlier yields to the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::movement) enum Stance {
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

/// Two discs can't touch in this tick if they are further apart than their two reaches.
#[inline]
pub(super) fn reach_of(radius: i32, stride: i32) -> i32 {
    radius.max(times(radius, CORE).wrapping_add(stride))
}

/// A walker overtakes those whose strides are shorter than this.
#[inline]
pub(super) fn slow_for(stride: i32) -> i32 {
    stride.wrapping_sub(stride >> 2)
}
