//! Friends that wait on each other in a cycle, and the one that gives way.

use phalanx_math::{Fx, Vec2};

use crate::movement::Crowd;
use crate::movement::movers::Movers;
use crate::movement::outcome::Held;
use crate::{Clock, UnitId};

/// A unit that has got no closer for this long is waiting on whoever is in front of it.
const WAITING_SECONDS: u16 = 2;
const LONGEST_CYCLE: usize = 8;
/// The time for which the loser backs off, and lets anybody push it.
const YIELD_SECONDS: Fx = Fx::ratio(3, 2);

/// In each cycle, has the unit with the furthest to go give way. Each of the `held` finds out for itself whether that
/// is its lot.
pub(super) fn settle(held: &[Held], crowd: &Crowd, movers: &mut Movers, clock: Clock) {
    let waiting = held.iter().filter(|unit| unit.waited_ticks > WAITING_SECONDS * clock.rate());
    let losers: Vec<UnitId> = waiting.map(|unit| unit.id).filter(|&unit| loses(unit, crowd, movers, clock)).collect();
    for unit in losers {
        let speed = movers.get(unit).map_or(0, |(_, body, _)| body.stride(clock) / 2) as i16;
        movers.change(unit, |motion| {
            motion.yield_ticks = clock.ticks(YIELD_SECONDS).min(u8::MAX.into()) as u8;
            (motion.way, motion.pace, motion.swerve) = (motion.way.right().right(), speed, 0);
        });
    }
}

fn loses(unit: UnitId, crowd: &Crowd, movers: &Movers, clock: Clock) -> bool {
    let (mut next, mut own) = (unit, None);
    for _ in 0..LONGEST_CYCLE {
        let Some((at, body, motion)) = movers.get(next) else { return false };
        let rank = (motion.remaining, next);
        if motion.stalled_ticks() <= WAITING_SECONDS * clock.rate()
            || motion.yield_ticks > 0
            || rank > *own.get_or_insert(rank)
        {
            return false;
        }
        match friend_ahead(crowd, next, at, (body.radius(), motion.level(body)), motion.way.to_vec()) {
            Some(friend) if friend == unit => return true,
            Some(friend) => next = friend,
            None => return false,
        }
    }
    false
}

/// Whoever touches a unit most squarely from the front, if that is a friend. Two can also be wedged side by side.
fn friend_ahead(
    crowd: &Crowd,
    unit: UnitId,
    at: Vec2,
    (radius, level): (Fx, crate::Level),
    way: Vec2,
) -> Option<UnitId> {
    let (mut own_team, mut best) = (None, None);
    crowd.near(at, radius * Fx::ratio(9, 8), |other| {
        if other.id == unit {
            own_team = Some(other.team);
        } else if other.level == level {
            let squareness = (other.at - at).normalized().dot(way).to_fx();
            best = best.max((squareness > -Fx::ratio(1, 8)).then_some((squareness, other.id, other.team)));
        }
    });
    best.filter(|&(_, _, team)| Some(team) == own_team).map(|(_, friend, _)| friend)
}
