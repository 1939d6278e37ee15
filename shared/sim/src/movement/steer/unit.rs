//! One unit while it steers, and the ways in which it can set off.

use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};

use crate::movement::step::{Step, cells, units};
use crate::movement::task::{Alertness, THINK_TICKS};
use crate::{Body, Motion, UnitId};

pub(super) struct Unit<'a> {
    pub id: UnitId,
    pub team: TeamId,
    pub at: Vec2,
    pub body: &'a Body,
    pub motion: &'a mut Motion,
    /// Its walk in a tick, in the units of a step.
    pub stride: i32,
    /// Whether it is near enough to a wall to be in a narrow passage.
    pub is_walled: bool,
}

impl Unit<'_> {
    /// Walks at a point that lies on the way. Returns the distance.
    pub(super) fn head_for(&mut self, point: Vec2) -> Fx {
        let (way, distance) = (point - self.at).direction_and_length();
        (self.motion.way, self.motion.pace) = (Step::of(way), self.stride as i16);
        if distance < cells(self.stride * THINK_TICKS as i32) {
            self.motion.alertness = Alertness::Urgent;
        }
        distance
    }

    /// Walks at a point, to stop on it.
    pub(super) fn walk_to(&mut self, point: Vec2) {
        self.motion.remaining = self.head_for(point);
        self.motion.pace = units(self.motion.remaining).min(self.stride) as i16;
    }

    pub(super) fn is_getting_on(&self) -> bool {
        self.motion.velocity.along(self.motion.way) > self.stride / 8
    }

    /// A way that is too long to measure shows no progress, so the unit's speed has to.
    pub(super) fn trust_speed_if_endless(&mut self, remaining: Fx) {
        if remaining == Fx::MAX && self.is_getting_on() {
            self.motion.waited_ticks = 0;
        }
    }

    pub(super) fn stand(&mut self) {
        (self.motion.way, self.motion.pace, self.motion.swerve) = (Step::ZERO, 0, 0);
    }
}
