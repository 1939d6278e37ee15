//! Steering: each unit chooses its desired velocity, as if it were alone.
//!
//! A unit thinks every few ticks, and keeps its desired velocity in between.

mod escape;
mod lane;
mod route;
mod think;
mod unit;

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;

use self::unit::SteeringUnit;
use super::batch_output::BatchOutput;
use super::crowd::{Constraints, CrowdRole, Disc, PUSH_SPEEDUP, PackedDisc, is_near_wall, turn};
use super::group::{GroupLookup, GroupStats};
use super::navigation::Planner;
use super::short_vec::{CELL, ShortVec, fixed_mul, to_subcells};
use super::task::{GHOST_TICKS, THINK_TICKS, Task, TaskOverride, WakeState};
use super::traffic::{Bypasses, NARROW_CLEARANCE, SignalIndex, Signals};
use super::unit_paths::UnitPaths;
use super::{Body, Motion, Navigation};
use crate::{Clock, Owner, Roster, UnitId};

/// The inputs and the output with which one batch of units steers.
pub(super) struct SteerContext<'a> {
    /// The actual map, which only walls that a unit touches are read from.
    pub navigation: &'a Navigation,
    /// The map and the routes of the unit that is thinking.
    pub navigator: &'a Planner,
    pub paths: &'a UnitPaths,
    pub bypasses: &'a Bypasses,
    pub constraints: &'a Constraints,
    pub roster: &'a Roster,
    pub signal_index: &'a SignalIndex,
    pub signals: &'a Signals,
    pub groups: GroupLookup<'a>,
    pub clock: Clock,
    pub output: &'a mut BatchOutput,
    /// Cache of the last unit's speed and stride. Most share them with the one before, which saves a division.
    pub last_stride: (Fx, i32),
}

impl SteerContext<'_> {
    /// Lets a unit think if it is due to, and describes it for the crowd.
    #[inline]
    pub(super) fn steer(&mut self, id: UnitId, owner: Owner, at: Vec2, body: &Body, motion: &mut Motion) -> PackedDisc {
        let team = self.roster.team(owner.0);
        let radius = to_subcells(body.radius());
        let standing = |motion: &Motion, role: CrowdRole| Disc {
            at,
            step: ShortVec::ZERO,
            direction: ShortVec::ZERO,
            opposed: 0,
            group: motion.group,
            remaining: u16::MAX,
            radius,
            stride: 0,
            role,
            team,
            mass: body.mass(),
            level: motion.level(body),
            posted: role <= CrowdRole::Resting
                && motion.task == Task::Rest
                && motion.returns > 0
                && motion.is_on_post(at),
            pressed: false,
            avoids: false,
            near_wall: false,
        };
        if motion.is_asleep() {
            let role = if motion.task == Task::Hold { CrowdRole::Planted } else { CrowdRole::Asleep };
            return PackedDisc::new(id, standing(motion, role));
        }
        if self.last_stride.0 != body.speed() {
            self.last_stride = (body.speed(), body.stride(self.clock));
        }
        let is_due = self.clock.is_turn_of(id.0, THINK_TICKS);
        let mut stride = self.last_stride.1;
        let clearance = self.navigation.clearance(body.class(), Cell::of(at));
        if is_due || motion.wake_state == WakeState::Urgent {
            motion.wake_state = WakeState::Awake;
            let before = motion.remaining;
            let mut unit =
                SteeringUnit { id, team, at, body, motion, stride, is_near_wall: clearance <= NARROW_CLEARANCE };
            self.navigator = self.navigation.planner(owner.0);
            self.think(&mut unit);
            if unit.motion.task_override == TaskOverride::None {
                let loss = unit.motion.track_progress(before).to_bits().into();
                // Those who have arrived, and only walk back to their posts, must not count as the group's progress.
                if unit.motion.task.is_travel() {
                    self.output.add_stats(unit.motion.group, GroupStats { loss, ..GroupStats::NONE });
                }
            }
            stride = unit.stride;
        }
        let role = role_of(motion);
        let direction =
            if motion.swerve == 0 { motion.direction } else { motion.direction.turned(turn(motion.swerve)) };
        let desired = direction.scaled(motion.desired_speed.into());
        let (step, stride) = match role {
            CrowdRole::Planted => (ShortVec::ZERO, stride),
            CrowdRole::Escaping | CrowdRole::Ghost => (desired, stride.max(motion.desired_speed.into())),
            // A heap keeps spreading, or its middle would take minutes to get room.
            CrowdRole::Resting if motion.pressure > 0 => {
                (motion.velocity.scaled(CELL * 15 / 16), fixed_mul(stride, PUSH_SPEEDUP))
            }
            // Easing into a new velocity smooths the walk, and carries last tick's give and take into this one.
            _ if motion.wake_state == WakeState::Awake => (
                motion.velocity.towards(desired, if role == CrowdRole::Resting { 0 } else { motion.pressure }),
                fixed_mul(stride, PUSH_SPEEDUP),
            ),
            _ => (desired, fixed_mul(stride, PUSH_SPEEDUP)),
        };
        let usual = (step, role, is_near_wall(clearance, radius, stride));
        let (step, crowd_role, near_wall) =
            if motion.is_constrained() { self.constrain(id, motion.task_override, usual) } else { usual };
        let disc = Disc {
            step,
            role: crowd_role,
            direction: motion.direction,
            opposed: motion.opposed,
            remaining: motion.remaining.ceil() as u16,
            stride,
            mass: if role == CrowdRole::Yielding { 1 } else { body.mass() },
            pressed: motion.pressure > 0 && !motion.is_jammed(self.clock),
            avoids: is_due && role == CrowdRole::Walking && !(near_wall && is_closing_in(motion)),
            near_wall,
            ..standing(motion, role)
        };
        PackedDisc::new(id, disc)
    }

    /// Returns the step and the role of a vehicle or of a unit in a link, and whether anything may limit that step.
    ///
    /// It does not take the whole disc, which every unit would then have to build in memory.
    #[cold]
    fn constrain(
        &self,
        id: UnitId,
        task_override: TaskOverride,
        (step, role, near_wall): (ShortVec, CrowdRole, bool),
    ) -> (ShortVec, CrowdRole, bool) {
        let constraint = self.constraints.get(id).copied().unwrap_or_default();
        match constraint.drive {
            _ if task_override == TaskOverride::Away => (ShortVec::ZERO, CrowdRole::Ghost, false),
            // It can't stand firm until it has stopped.
            Some(drive) if role == CrowdRole::Planted && drive.step != ShortVec::ZERO => {
                (drive.step, CrowdRole::Walking, true)
            }
            Some(drive) => (drive.step, role, true),
            None => (step, role, near_wall || constraint.deck.is_some()),
        }
    }
}

#[inline]
fn role_of(motion: &Motion) -> CrowdRole {
    match (motion.task_override, motion.task) {
        (TaskOverride::Escape, _) if motion.waited_ticks >= GHOST_TICKS => CrowdRole::Ghost,
        (TaskOverride::Escape, _) => CrowdRole::Escaping,
        (TaskOverride::Stand, _) | (TaskOverride::None, Task::Hold) => CrowdRole::Planted,
        (TaskOverride::None, Task::Rest | Task::WaitByTarget) => CrowdRole::Resting,
        (TaskOverride::None, Task::Return) => CrowdRole::Returning,
        (TaskOverride::None, _) if motion.yield_ticks > 0 => CrowdRole::Yielding,
        _ => CrowdRole::Walking,
    }
}

/// Whether a unit has almost reached the point that it approaches. In a doorway it has no room to swerve, and the unit
/// before it is most likely the one that it came for.
#[inline]
fn is_closing_in(motion: &Motion) -> bool {
    motion.task_override == TaskOverride::Approach && motion.remaining < Fx::ratio(3, 2)
}
