//! Integration: each unit takes its step, and finds out whether it has arrived, is stuck, or can sleep.

use phalanx_math::{Fx, Vec2};

use super::batch_output::{BatchOutput, DelayedUnit, MoveResult};
use super::crowd::{AWAKE_PRESSURE, SolverReport};
use super::group::{Group, GroupLookup, GroupStats, Groups};
use super::motion::MAX_RETURNS;
use super::navigation::saturating_sum;
use super::short_vec::{CELL, ShortVec, from_subcells};
use super::task::{THINK_TICKS, Task, TaskOverride, WakeState};
use super::traffic::report_tick;
use super::{Body, Motion};
use crate::{Clock, UnitId};

/// The arrival distance of a unit that goes to an exact spot.
const ARRIVAL_DISTANCE: Fx = Fx::ratio(1, 32);
/// The arrival distance of a vehicle, which can't step sideways.
const VEHICLE_ARRIVAL_DISTANCE: Fx = Fx::HALF;
/// A resting unit stands still if its step is shorter than the first, and only creeps if it is shorter than the second.
const STILL: (i32, i32) = (CELL / 512, CELL / 200);
/// The time that a unit stands still before it sleeps or walks back to its post.
const CALM_TICKS: u16 = 4;
/// The time without progress after which a unit that is almost there stays where it is.
const BLOCKED_SECONDS: u16 = 3;
/// A unit gives up after the first time without progress, if its whole group has made none for the second.
pub(super) const STUCK_SECONDS: (u16, u16) = (20, 45);
/// A slow unit gets the time to walk this far before it gives up, as it has to make up for being driven back.
const STUCK_CELLS: Fx = Fx::from_int(20);

/// The inputs and the output with which one batch of units applies the solver's results.
pub(super) struct IntegrateContext<'a> {
    groups: GroupLookup<'a>,
    clock: Clock,
    tick_of_second: u32,
    output: &'a mut BatchOutput,
}

impl<'a> IntegrateContext<'a> {
    pub(super) fn new(groups: &'a Groups, clock: Clock, output: &'a mut BatchOutput) -> Self {
        Self {
            groups: GroupLookup::new(groups),
            clock,
            tick_of_second: clock.tick().0 % u32::from(clock.rate()),
            output,
        }
    }

    /// Applies the solver's result to a unit that is awake, or wakes a sleeper that the solver flagged.
    #[inline]
    pub(super) fn integrate(
        &mut self,
        id: UnitId,
        at: &mut Vec2,
        body: &Body,
        motion: &mut Motion,
        result: (ShortVec, SolverReport),
    ) {
        let (step, report) = result;
        if motion.is_asleep() {
            return motion.wake();
        }
        *at += step.to_vec();
        motion.velocity = step;
        motion.pressure = report.pressure();
        // Giving way is bounded, and no reason to give up.
        motion.waited_ticks = motion.waited_ticks.saturating_add((motion.yield_ticks == 0).into());
        // The unit that yields in a deadlock does so for as long as the other drives it back.
        let is_driven = u32::from(motion.yield_ticks) > THINK_TICKS
            && report.has(SolverReport::JOSTLED)
            && !step.is_shorter_than(body.stride(self.clock) / 4);
        motion.yield_ticks = motion.yield_ticks.saturating_sub((!is_driven).into());
        if self.clock.is_turn_of(id.0, THINK_TICKS) {
            (motion.swerve, motion.opposed) = report.avoidance();
        }
        if report.has(SolverReport::BURIED) != (motion.task_override == TaskOverride::Escape) {
            motion.task_override =
                if report.has(SolverReport::BURIED) { TaskOverride::Escape } else { TaskOverride::None };
            motion.velocity = ShortVec::ZERO;
            motion.reset_steering();
        }

        let diverted = motion.task_override != TaskOverride::None;
        match (motion.task_override, motion.task) {
            (TaskOverride::None, Task::Rest | Task::Hold) => self.rest(*at, motion, report),
            (TaskOverride::None, Task::Return) => self.walk_back(*at, body, motion, report),
            (TaskOverride::None, Task::WaitByTarget) => motion.waited_ticks = 0,
            (TaskOverride::None, _) => self.travel(id, *at, body, motion, report),
            _ => {}
        }
        if motion.task.is_travel() {
            let marchers = u32::from(motion.task == Task::March);
            self.output.add_stats(
                motion.group,
                GroupStats { travellers: 1, marchers, diverted, nearest: motion.remaining, ..GroupStats::NONE },
            );
        }
    }

    /// Updates a standing unit, which may start back to its post or fall asleep.
    #[inline]
    fn rest(&self, at: Vec2, motion: &mut Motion, report: SolverReport) {
        motion.restless_ticks = motion.restless_ticks.saturating_add(1);
        if report.has(SolverReport::JOSTLED) {
            motion.returns = if motion.returns > 0 { MAX_RETURNS } else { 0 };
            motion.restless_ticks = 0;
        }
        if !motion.velocity.is_shorter_than(STILL.1) {
            motion.waited_ticks = 0;
        }
        let is_jammed = motion.is_jammed(self.clock);
        if motion.waited_ticks < CALM_TICKS && !is_jammed {
            return;
        }
        if motion.returns > 0 && !motion.is_on_post(at) {
            let returns = motion.returns - 1;
            motion.begin(Task::Return);
            motion.returns = returns;
        } else if (report.pressure() < AWAKE_PRESSURE && motion.velocity.is_shorter_than(STILL.0)) || is_jammed {
            motion.wake_state = WakeState::Asleep;
            motion.velocity = ShortVec::ZERO;
        }
    }

    /// Updates a unit that returns to its post, and stops it when it is there or can't get there.
    fn walk_back(&self, at: Vec2, body: &Body, motion: &mut Motion, report: SolverReport) {
        let returns = if report.has(SolverReport::JOSTLED) { MAX_RETURNS } else { motion.returns };
        let returns = if is_spot_taken(at, body, motion, report) { 0 } else { returns };
        if returns == 0 || at.is_within(ARRIVAL_DISTANCE, motion.target) || motion.waited_ticks > self.clock.rate() {
            motion.begin(Task::Rest);
            motion.velocity = ShortVec::ZERO;
        }
        motion.returns = returns;
    }

    /// Updates a traveller, and reports if it is delayed, has arrived or is stuck.
    #[inline]
    fn travel(&mut self, id: UnitId, at: Vec2, body: &Body, motion: &mut Motion, report: SolverReport) {
        let rate = self.clock.rate();
        if report_tick(at, rate) == self.tick_of_second && is_delayed(motion, rate) {
            let Motion { group, subgroup, direction, waited_ticks, .. } = *motion;
            self.output.delayed.push(DelayedUnit { group, subgroup, id, at, direction, body: *body, waited_ticks });
        }
        let is_on_its_way = motion.remaining > Fx::ONE * 2 && motion.waited_ticks <= rate && !motion.passing;
        if is_on_its_way
            && motion.task != Task::Follow
            && !report.has(SolverReport::MEETS_ARRIVED | SolverReport::MEETS_POSTED)
            && motion.remaining < Fx::MAX
        {
            return;
        }
        let Some(group) = self.groups.find(motion.group) else { return };
        if has_arrived(at, body, motion, report, group, rate) {
            if motion.task == Task::Follow && !group.is_target_seen {
                self.output.end_order(id, MoveResult::Void);
            } else if motion.task == Task::Follow {
                motion.task = Task::WaitByTarget;
                motion.reset_steering();
            } else {
                motion.returns = if motion.task == Task::MoveToPoint
                    && !motion.wheeled
                    && !is_spot_taken(at, body, motion, report)
                {
                    MAX_RETURNS
                } else {
                    0
                };
                self.output.end_order(id, MoveResult::Arrived);
            }
        } else if motion.waited_ticks > BLOCKED_SECONDS * rate
            && (group.is_hopeless
                || (group.stalled_ticks > STUCK_SECONDS.1 * rate
                    && motion.waited_ticks > patience_seconds(body) * rate))
        {
            self.output.end_order(id, MoveResult::Stuck);
        }
    }
}

/// The time without progress after which a unit may give up.
pub(super) fn patience_seconds(body: &Body) -> u16 {
    STUCK_SECONDS.0.max((STUCK_CELLS / body.speed()).floor() as u16)
}

fn is_delayed(motion: &Motion, rate: u16) -> bool {
    let is_slow =
        motion.velocity.along(motion.direction) < i32::from(motion.desired_speed) / 2 || motion.waited_ticks > rate;
    is_slow
        && motion.desired_speed > 0
        && motion.yield_ticks == 0
        && motion.remaining > Fx::ONE * 2
        && motion.remaining < Fx::MAX
}

/// Whether another unit was sent to the same spot, and got there first. The two would push each other off it in turn.
#[inline]
fn is_spot_taken(at: Vec2, body: &Body, motion: &Motion, report: SolverReport) -> bool {
    report.has(SolverReport::MEETS_POSTED) && at.is_within(body.radius() * Fx::ratio(9, 4), motion.target)
}

#[inline]
fn has_arrived(at: Vec2, body: &Body, motion: &Motion, report: SolverReport, group: &Group, rate: u16) -> bool {
    let is_blocked = motion.waited_ticks > BLOCKED_SECONDS * rate;
    let near_enough = body.radius().max(from_subcells(motion.desired_speed.into()));
    let within = |radius: Fx| motion.remaining <= radius;
    // The longer it gets nowhere behind those who have arrived, the further out it settles for. That fills any
    // shape: a half circle against a wall, or a corridor.
    let joins_the_others = |ring: Fx| {
        let patience = i64::from(ring.to_bits()) * i64::from(motion.waited_ticks) / i64::from(rate);
        i64::from(motion.remaining.to_bits()) <= i64::from(ring.to_bits()) + patience
    };
    // Parked vehicles make no way for one that comes late for its slot. It settles for a cell further out each second.
    let parks_behind =
        || within(saturating_sum(group.spread, group.spread).max(Fx::from_int((motion.waited_ticks / rate).into())));
    match motion.task {
        Task::March => false,
        _ if motion.wheeled && motion.task != Task::Follow && within(VEHICLE_ARRIVAL_DISTANCE) => true,
        // A formation that has reached a waypoint goes on as one.
        Task::MoveToPoint if motion.passing && !group.solitary => true,
        Task::MoveToArea | Task::MoveToPoint if motion.passing => within(group.spread.max(near_enough)),
        Task::MoveToPoint => {
            at.is_within(ARRIVAL_DISTANCE, motion.target)
                || is_spot_taken(at, body, motion, report)
                || (is_blocked && within(body.radius() * 2 + Fx::ONE * 2))
                || (motion.wheeled && is_blocked && report.has(SolverReport::MEETS_ARRIVED) && parks_behind())
        }
        Task::Follow => {
            within(if group.solitary { Fx::ZERO } else { group.spread / 2 })
                || (report.has(SolverReport::MEETS_ARRIVED) && joins_the_others(group.spread / 2))
                || (is_blocked && within(group.spread + Fx::ONE * 2))
        }
        _ => {
            let is_inside =
                || group.arrival_slots.as_ref().is_some_and(|arrival| at.is_within(arrival.radius, arrival.centre));
            let ring = if group.arrival_slots.is_some() { body.radius() * 2 } else { group.spread };
            within(near_enough / 2)
                || (report.has(SolverReport::MEETS_ARRIVED)
                    && (joins_the_others(ring) || (motion.waited_ticks > rate && is_inside())))
                || (is_blocked && (within(ring + Fx::ONE * 2) || is_inside()))
        }
    }
}
