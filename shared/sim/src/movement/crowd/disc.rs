//! A unit as its neighbours see it for one tick.

use phalanx_lockstep::TeamId;
use phalanx_math::Vec2;
use phalanx_nav::Class;

use crate::UnitId;
use crate::movement::group::GroupId;
use crate::movement::step::{CELL, Step, times};

/// No step brings two centres closer than this share of their two radii.
pub(super) const CORE: i32 = CELL * 76 / 100;

/// How much longer than its stride a pushed unit's step can be.
pub(in crate::movement) const HASTE: i32 = CELL * 115 / 100;

/// The highest [`Report::pressure`], and the least that is too much to fall asleep under.
pub(in crate::movement) const MAX_PRESSURE: u8 = 3;
pub(in crate::movement) const SQUEEZED: u8 = 2;

/// Everything about a unit that the crowd's passes read. Lengths are in the units of a [`Step`].
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct Disc {
    pub at: Vec2,
    /// The step that it would take if it were alone.
    pub step: Step,
    /// The direction that it wants to go in, before any swerve, or zero.
    pub way: Step,
    pub id: UnitId,
    pub group: GroupId,
    /// Whole cells to its goal. Between friends who oppose each other, the lower has the right of way.
    pub remaining: u16,
    pub radius: u16,
    /// The longest step that it may take.
    pub stride: u16,
    /// Two discs can't touch in this tick if they are further apart than their two reaches.
    pub reach: u16,
    pub stance: Stance,
    pub team: TeamId,
    pub mass: u8,
    pub class: Class,
    pub airborne: bool,
    /// Whether it stands on an exact spot that it was sent to.
    pub posted: bool,
    /// Above zero if it is held up by an opposing crowd: the nearer the front, the higher.
    pub opposed: u8,
    /// Its swerve, if it is its turn to look ahead.
    pub looks: Option<i8>,
}

/// How readily a unit gives way to a friend. The earlier yields to the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::movement) enum Stance {
    /// Stands still for this tick, and can be woken for the next.
    Asleep,
    Resting,
    Returning,
    Walking,
    /// On its way out of a wall.
    Escaping,
    /// Can't be pushed.
    Planted,
    /// Has been held inside a wall for too long, and passes through everybody to get out.
    Ghost,
}

impl Disc {
    pub(super) const NONE: Self = Self {
        at: Vec2::ZERO,
        step: Step::ZERO,
        way: Step::ZERO,
        id: UnitId(0),
        group: GroupId::NONE,
        remaining: 0,
        radius: 0,
        stride: 0,
        reach: 0,
        stance: Stance::Ghost,
        team: TeamId(0),
        mass: 0,
        class: Class(0),
        airborne: false,
        posted: false,
        opposed: 0,
        looks: None,
    };

    #[inline]
    pub(in crate::movement) fn reach_of(radius: i32, stride: i32) -> u16 {
        radius.max(times(radius, CORE) + stride) as u16
    }
}

/// What became of a unit in the crowd's passes, apart from its step.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::movement) struct Report {
    pub swerve: i8,
    pub opposed: u8,
    /// It touches a unit that has arrived under the same order.
    pub meets_arrived: bool,
    /// It walks straight into a unit that stands on its own post.
    pub meets_posted: bool,
    /// How deeply it overlaps somebody, from 0 to [`MAX_PRESSURE`].
    pub pressure: u8,
    /// A traveller wants past it.
    pub jostled: bool,
    /// It is inside a wall.
    pub buried: bool,
    /// It is asleep, and somebody needs it awake.
    pub woken: bool,
}
