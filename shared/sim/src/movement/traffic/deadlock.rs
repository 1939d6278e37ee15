//! Deadlocks: friends that wait on each other in a cycle, and the one that gives way.

use std::cmp::Reverse;

use phalanx_math::{Fx, Vec2};

use crate::movement::Crowd;
use crate::movement::batch_output::DelayedUnit;
use crate::movement::movers::MoverQuery;
use crate::{Clock, ComputePool, UnitId};

/// The number of delayed units in one job.
const JOB_UNITS: usize = 64;

/// A unit that has got no closer for this long is waiting on whoever is in front of it.
const WAITING_SECONDS: u16 = 2;
const LONGEST_CYCLE: usize = 8;
/// The time for which the loser backs off, and lets anybody push it.
const YIELD_SECONDS: Fx = Fx::ratio(3, 2);

/// In each cycle, has the unit with the furthest to go give way. Each of the `delayed` checks only whether it is that
/// unit.
pub(super) fn break_deadlocks(
    delayed: &[DelayedUnit],
    crowd: &Crowd,
    movers: &mut MoverQuery,
    clock: Clock,
    pool: &ComputePool,
) {
    let yielders = pool.map(delayed.chunks(JOB_UNITS), |delayed| {
        let waiting = delayed.iter().filter(|unit| unit.waited_ticks > WAITING_SECONDS * clock.rate());
        Vec::from_iter(waiting.map(|unit| unit.id).filter(|&unit| must_yield(unit, crowd, movers, clock)))
    });
    for unit in yielders.into_iter().flatten() {
        let speed = movers.get(unit).map_or(0, |(_, body, _)| body.stride(clock) / 2) as i16;
        movers.change(unit, |motion| {
            motion.yield_ticks = clock.ticks(YIELD_SECONDS).min(u8::MAX.into()) as u8;
            motion.direction = motion.direction.right().right();
            motion.desired_speed = speed;
            motion.swerve = 0;
        });
    }
}

/// Whether a unit is in a cycle of waiting friends, and has the furthest to go of them.
fn must_yield(unit: UnitId, crowd: &Crowd, movers: &MoverQuery, clock: Clock) -> bool {
    let mut next = unit;
    let mut own = None;
    for _ in 0..LONGEST_CYCLE {
        let Some((at, body, motion)) = movers.get(next) else { return false };
        let rank = (motion.remaining, next);
        if motion.stalled_ticks() <= WAITING_SECONDS * clock.rate()
            || motion.yield_ticks > 0
            || rank > *own.get_or_insert(rank)
        {
            return false;
        }
        match friend_ahead((crowd, movers), next, at, (body.radius(), motion.level(body)), motion.heading()) {
            Some(friend) if friend == unit => return true,
            Some(friend) => next = friend,
            None => return false,
        }
    }
    false
}

/// The unit that touches this one most squarely from the front, if that is a friend. Two can also be wedged side by
/// side. If it is pressed against a unit that will not move, what it waits on is a friend that comes the other way.
fn friend_ahead(
    (crowd, movers): (&Crowd, &MoverQuery),
    unit: UnitId,
    at: Vec2,
    (radius, level): (Fx, crate::CollisionLayer),
    direction: Vec2,
) -> Option<UnitId> {
    let mut own_team = None;
    let mut ahead = Vec::new();
    crowd.near(at, radius * Fx::ratio(9, 8), |other| {
        if other.id == unit {
            own_team = Some(other.team);
        } else if other.level == level {
            let squareness = (other.at - at).normalized().dot(direction).to_fx();
            if squareness > -Fx::ratio(1, 8) {
                ahead.push((squareness, other));
            }
        }
    });
    let team = own_team?;
    ahead.sort_unstable_by_key(|(squareness, other)| Reverse((*squareness, other.id)));
    let is_oncoming =
        |id| movers.get(id).is_some_and(|(.., motion)| motion.heading().dot(direction).to_fx() < -Fx::HALF);
    let mut ahead = ahead.into_iter().map(|(_, other)| other);
    let first = ahead.next()?;
    let blocker = if first.is_obstacle_to(team) { ahead.find(|other| is_oncoming(other.id))? } else { first };
    (blocker.team == team).then_some(blocker.id)
}
