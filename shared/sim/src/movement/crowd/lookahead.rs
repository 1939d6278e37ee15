//! Avoidance that looks ahead: sampled velocity obstacles.
//!
//! A walker lists the neighbours that don't move with it, and tries directions further and further from its own
//! until avoiding them is not worth the detour. Everybody prefers the right, so opposing streams sort into lanes.

use phalanx_math::{Area, Fx};
use phalanx_nav::Navigator;

use super::{Crowd, Disc, Stance};
use crate::movement::step::{CELL, Step, cells, times, units};

/// The furthest that a walker turns aside, in sixteenths of a turn.
pub(in crate::movement) const MAX_SWERVE: i8 = 6;

/// How far beyond its own edge a walker looks.
const SIGHT: i32 = CELL * 5 / 2;

/// What a sixteenth of a turn costs. Running into somebody costs up to that one's weight.
const TURN_COST: i32 = 100;
const LEFT_COST: i32 = 30;
/// What changing sides costs, for each sixteenth already turned. It carries a walker along a whole row of guards.
const WAVER_COST: i32 = 120;
const IMMOVABLE: i32 = 1500;
const ONCOMING: i32 = 500;
const RESTING: i32 = 300;

/// Two dense crowds can't pass through each other, so where they meet both turn this far to the right. Those at the
/// front pass the word back through up to `FRONT` ranks.
const SIDESTEP: i8 = 3;
const FRONT: u8 = 24;
/// A walker this many cells from its goal pushes on instead.
const ALMOST_THERE: u16 = 4;

/// Lengths here are this many bits coarser than a step's, so that the fourth powers in a hit test fit in 64 bits.
const COARSE: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Threat {
    offset: (i64, i64),
    velocity: Step,
    radii_squared: i64,
    weight: i32,
}

/// The direction that the x axis has after a swerve.
#[inline]
pub(in crate::movement) fn turn(swerve: i8) -> Step {
    const COSINES: [i32; 9] = [CELL, 15137, 11585, 6270, 0, -6270, -11585, -15137, -CELL];
    let cosine = |sixteenths: i8| COSINES[usize::from(sixteenths.unsigned_abs())];
    Step::new(cosine(swerve), cosine(4 - swerve.abs()) * i32::from(swerve.signum()))
}

/// The swerve that a walker should take, given the one that it has, and how [opposed](Disc::opposed) it is.
pub(super) fn choose(
    crowd: &Crowd,
    navigator: &Navigator,
    me: &Disc,
    swerve: i8,
    threats: &mut Vec<Threat>,
) -> (i8, u8) {
    let way = me.way;
    let front = find_threats(crowd, me, way, threats);
    let is_slow = me.step.along(way) < i32::from(me.stride) / 2;
    let opposed = if is_slow && me.remaining > ALMOST_THERE { front } else { 0 };
    let is_free = |direction: Step| {
        let probe = me.at + direction.scaled(CELL / 2).to_vec();
        navigator.can_walk(me.class, me.at, probe, cells(i32::from(me.radius) * 3 / 4))
    };
    if opposed > 0 && is_free(way.turned(turn(SIDESTEP))) {
        return (SIDESTEP, opposed);
    }
    if threats.is_empty() {
        return (0, opposed);
    }
    let pace = i32::from(me.stride) * 7 / 8;
    let mut best = (danger(threats, way.scaled(pace)), 0);
    for size in 1..=MAX_SWERVE {
        for candidate in [size, -size] {
            let wavering = if candidate * swerve < 0 { WAVER_COST * i32::from(swerve.abs()) } else { 0 };
            let detour = TURN_COST * i32::from(size) + if candidate < 0 { LEFT_COST } else { 0 } + wavering;
            if detour >= best.0 {
                continue;
            }
            let direction = way.turned(turn(candidate));
            let cost = detour + danger(threats, direction.scaled(pace));
            if cost < best.0 && is_free(direction) {
                best = (cost, candidate);
            }
        }
    }
    (best.1, opposed)
}

/// Lists the neighbours that are worth avoiding, and returns what those ahead say of an opposing crowd.
fn find_threats(crowd: &Crowd, me: &Disc, way: Step, threats: &mut Vec<Threat>) -> u8 {
    let mut front = 0;
    threats.clear();
    let radius = i32::from(me.radius);
    // What lies beyond the goal is not in the way.
    let sight = SIGHT.min(i32::from(me.remaining) * CELL + CELL / 4);
    let middle = me.at + way.to_vec() * cells(sight / 2);
    let range = cells(sight / 2 + radius);
    crowd.grid.runs_near(me.airborne, middle, range, |run| {
        for other in &crowd.discs[run] {
            let weight = weight(me, way, other);
            if (weight == 0 && other.opposed == 0) || !middle.is_within(range + cells(other.radius.into()), other.at) {
                continue;
            }
            let (offset, radii) = (other.at - me.at, radius + i32::from(other.radius));
            let gap = (units(offset.length()) - radii).clamp(0, SIGHT);
            if other.stance == Stance::Walking && other.team == me.team && offset.dot(way.to_vec()) > Area::ZERO {
                let along = other.way.along(way);
                if along > CELL / 2 {
                    front = front.max(other.opposed.saturating_sub(1));
                } else if along < -CELL / 2 && gap < radius {
                    front = FRONT;
                }
            }
            if weight == 0 {
                continue;
            }
            let coarse = |length: Fx| i64::from(units(length) >> COARSE);
            threats.push(Threat {
                offset: (coarse(offset.x), coarse(offset.y)),
                velocity: other.step,
                radii_squared: i64::from(radii >> COARSE).pow(2),
                weight: weight - weight * gap / (SIGHT * 4 / 3),
            });
        }
    });
    front
}

/// How much it is worth to avoid a neighbour.
#[inline]
fn weight(me: &Disc, way: Step, other: &Disc) -> i32 {
    match other.stance {
        // Those who go our way are followed, unless they are much slower by nature.
        Stance::Walking if other.way.along(way) > CELL / 2 => {
            if i32::from(other.stride) < times(me.stride.into(), CELL * 3 / 4) { RESTING } else { 0 }
        }
        _ if other.id == me.id => 0,
        Stance::Ghost | Stance::Escaping => 0,
        Stance::Planted => IMMOVABLE,
        Stance::Walking if other.team == me.team => ONCOMING,
        _ if other.team != me.team => IMMOVABLE,
        _ => RESTING,
    }
}

/// The worst collision that a velocity leads to: its weight, less for a glancing one.
fn danger(threats: &[Threat], velocity: Step) -> i32 {
    let of = |threat: &Threat| {
        let ((x, y), (other_x, other_y)) = (velocity.wide(), threat.velocity.wide());
        let (x, y, (to_x, to_y)) = (i64::from(x - other_x), i64::from(y - other_y), threat.offset);
        let (miss, clear) = ((to_x * y - to_y * x).pow(2), threat.radii_squared * (x * x + y * y));
        if to_x * x + to_y * y <= 0 || miss >= clear {
            return 0;
        }
        threat.weight - (i64::from(threat.weight) * (miss >> 8) / ((clear >> 8) + 1)) as i32 * 2 / 3
    };
    threats.iter().map(of).max().unwrap_or(0)
}
