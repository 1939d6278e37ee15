//! One unit while it steers, and the basic steering behaviours.

use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};

use crate::movement::short_vec::{ShortVec, from_subcells, to_subcells};
use crate::movement::task::{THINK_TICKS, WakeState};
use crate::{Body, Motion, UnitId};

/// The unit that is being steered.
pub(super) struct SteeringUnit<'a> {
    pub id: UnitId,
    pub team: TeamId,
    pub at: Vec2,
    pub body: &'a Body,
    pub motion: &'a mut Motion,
    /// How far it walks in a tick, in subcells.
    pub stride: i32,
    /// Whether it is near enough to a wall to be in a narrow passage.
    pub is_near_wall: bool,
}

impl SteeringUnit<'_> {
    /// Walks at full speed towards a point that it will pass. Returns the distance.
    pub(super) fn head_for(&mut self, point: Vec2) -> Fx {
        let (direction, distance) = (point - self.at).direction_and_length();
        self.motion.direction = ShortVec::of(direction);
        self.motion.desired_speed = self.stride as i16;
        if distance < from_subcells(self.stride * THINK_TICKS as i32) {
            self.motion.wake_state = WakeState::Urgent;
        }
        distance
    }

    /// Walks at a point, to stop on it.
    pub(super) fn walk_to(&mut self, point: Vec2) {
        self.motion.remaining = self.head_for(point);
        self.motion.desired_speed = to_subcells(self.motion.remaining).min(self.stride) as i16;
    }

    /// Whether it moved in its desired direction in the last tick.
    pub(super) fn is_advancing(&self) -> bool {
        self.motion.velocity.along(self.motion.direction) > self.stride / 8
    }

    /// Counts forward speed as progress when the `remaining` distance is too long to measure.
    pub(super) fn trust_speed_if_endless(&mut self, remaining: Fx) {
        if remaining == Fx::MAX && self.is_advancing() {
            self.motion.waited_ticks = 0;
        }
    }

    pub(super) fn stand(&mut self) {
        self.motion.direction = ShortVec::ZERO;
        self.motion.desired_speed = 0;
        self.motion.swerve = 0;
    }
}
