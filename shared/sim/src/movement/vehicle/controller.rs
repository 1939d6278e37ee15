//! The controller that turns a vehicle to face its desired direction.
//!
//! It turns towards that direction, and goes on turning in the same sense when it has to change gear. So a turn in a
//! tight place has as many points as it takes. A *stroke* is the distance driven in one gear.

use bincode::{Decode, Encode};
use phalanx_math::{Angle, Fx, Vec2};
use serde::{Deserialize, Serialize};

use super::{BRAKES, Vehicle};

/// The errors of heading at which the wheel is at full lock, at which it slows down, and at which it has turned enough.
const FULL_LOCK: i32 = Angle::degrees(15).0 as i32;
const SHARP: i32 = Angle::degrees(50).0 as i32;
const ABOUT_RIGHT: i32 = Angle::degrees(25).0 as i32;
/// Beyond this error the desired direction is behind it, and either sense of turning will do.
const BEHIND: i32 = Angle::degrees(150).0 as i32;
/// A wall that is this near ends a stroke, and a stroke that is shorter has got nowhere.
const BUMPER: Fx = Fx::ratio(1, 12);
/// The least that it backs away from whatever stopped it.
const LEAST_STROKE: Fx = Fx::HALF;
const LONGEST_STROKE: Fx = Fx::from_int(64);
/// The distances that it keeps from walls, if there is room for either. It does not slide along one that it grazes.
const WALL_MARGINS: [Fx; 2] = [Fx::ratio(1, 8), Fx::ratio(1, 64)];
/// The degrees by which it turns from its desired direction for the sake of a margin, and in order to go on at all.
const DEVIATIONS: ([i32; 6], [i32; 6]) = ([3, 6, 10, 16, 24, 36], [12, 24, 36, 48, 60, 72]);
/// The time for which it is blocked before it asks the vehicles behind it for room.
const HELD_TICKS: u16 = 3;

/// The direction in which a vehicle drives, and why.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
enum Gear {
    #[default]
    Forward,
    /// Reverses to get its nose round.
    Reverse,
    /// Follows its path tail first.
    Backing,
    /// Reverses for another run at a gap whose edge it has hit.
    Retry,
}

/// A vehicle's steering and gear, and the progress of its current manoeuvre.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
pub(in crate::movement) struct VehicleController {
    /// Steering lock: how hard it turns to the right, from -1 to 1, in either gear.
    pub lock: Fx,
    gear: Gear,
    /// How far it has come in this gear.
    stroke: Fx,
    /// For how long it has been blocked.
    held_ticks: u16,
    /// How many strokes in a row have got nowhere.
    failed_strokes: u8,
}

/// The controller's input for one tick. Speeds are in cells a second.
pub(super) struct DriveInput<'a> {
    /// The desired direction: a unit vector, or zero to stop.
    pub direction: Vec2,
    pub pace: Fx,
    pub top_speed: Fx,
    /// The distance to where it has to stop.
    pub remaining: Fx,
    pub is_marching: bool,
    /// Whether the walls allow this move.
    pub is_free: &'a dyn Fn(Vec2) -> bool,
    /// Whether this move gains, and keeps, this margin to the walls.
    pub has_margin: &'a dyn Fn(Vec2, Fx) -> bool,
    pub rate: u16,
}

impl VehicleController {
    /// Sets the gear and the wheel, and returns the speed that it wants.
    pub(super) fn steer(&mut self, vehicle: &Vehicle, input: &DriveInput) -> Fx {
        let DriveInput { direction, pace, top_speed, remaining, is_free, .. } = *input;
        let chassis = vehicle.chassis;
        let nose = vehicle.heading.direction();
        let error = i32::from(vehicle.heading.turn_to(clear_of_walls(input)));
        // In a formation it lets its slot come to it, rather than turn round for a small slip.
        if direction == Vec2::ZERO
            || pace == Fx::ZERO
            || (input.is_marching && pace < top_speed / 2 && error.abs() > SHARP)
        {
            *self = Self::default();
            return Fx::ZERO;
        }
        let circle = chassis.turning_radius * 2;
        let is_too_near = remaining < circle * Angle(error as u16).sin().abs();
        let is_stopped = |direction: Vec2| !is_free(direction * BUMPER.min(remaining)) || self.held_ticks > input.rate;
        let is_cramped = || ![nose.perpendicular(), -nose.perpendicular()].into_iter().any(|side| is_free(side / 2));
        let touches_wall = || !(input.has_margin)(Vec2::ZERO, BUMPER);
        let gear = match self.gear {
            Gear::Backing if is_stopped(-nose) || error.abs() < BEHIND - SHARP => Gear::Forward,
            Gear::Backing if remaining > circle && !is_cramped() => Gear::Reverse,
            Gear::Backing => Gear::Backing,
            _ if error.abs() > BEHIND
                && (remaining < circle || (self.failed_strokes >= 2 && is_cramped()))
                && !is_stopped(-nose) =>
            {
                Gear::Backing
            }
            Gear::Forward if is_stopped(nose) && error.abs() < ABOUT_RIGHT && touches_wall() => Gear::Retry,
            Gear::Retry if is_stopped(-nose) || self.stroke > chassis.turning_radius.max(Fx::ONE) => Gear::Forward,
            Gear::Forward if is_stopped(nose) || (is_too_near && is_free(-nose * LEAST_STROKE)) => Gear::Reverse,
            Gear::Reverse if is_stopped(-nose) || self.stroke > circle => Gear::Forward,
            Gear::Reverse if self.stroke > LEAST_STROKE && error.abs() < ABOUT_RIGHT && !is_too_near => Gear::Forward,
            gear => gear,
        };
        if gear != self.gear {
            let failed_strokes = if self.stroke < BUMPER * 2 { self.failed_strokes.saturating_add(1) } else { 0 };
            *self = Self { gear, failed_strokes, lock: self.lock, ..Self::default() };
        }

        let error = if gear == Gear::Backing { i32::from((error as i16).wrapping_add(i16::MIN)) } else { error };
        if error.abs() <= BEHIND || self.lock.abs() < Fx::ONE {
            self.lock = Fx::ratio(error.clamp(-FULL_LOCK, FULL_LOCK), FULL_LOCK);
        }
        let (ahead, most) = if gear == Gear::Forward { (nose, top_speed) } else { (-nose, chassis.reverse_speed) };
        let stopping = vehicle.speed.abs().mul_div(vehicle.speed.abs(), chassis.acceleration * 2 * BRAKES);
        let creep = (chassis.acceleration * BRAKES * BUMPER).sqrt();
        let limits = [
            Some(if input.is_marching { pace } else { pace.max(creep) }.min(top_speed)),
            (error.abs() > SHARP).then(|| top_speed * Fx::ratio(2, 3)),
            matches!(gear, Gear::Forward | Gear::Backing)
                .then(|| (remaining.min(Fx::from_int(128)) * chassis.acceleration * BRAKES).sqrt()),
            (!is_free(ahead * (stopping + BUMPER * 3))).then_some(creep),
        ];
        let speed = limits.into_iter().flatten().fold(most, Fx::min);
        if gear == Gear::Forward { speed } else { -speed }
    }

    /// Records how far a tick has brought it, and whether it was blocked.
    pub(super) fn record_progress(&mut self, gained: Fx, is_held: bool, rate: u16) {
        self.stroke = (self.stroke + gained).min(LONGEST_STROKE);
        self.held_ticks = if is_held { self.held_ticks.min(rate) + 1 } else { self.held_ticks.saturating_sub(1) };
    }

    /// Whether it is blocked, or has to reverse to get its nose round.
    pub(super) fn is_manoeuvring(&self) -> bool {
        self.held_ticks >= HELD_TICKS || self.gear != Gear::Forward
    }

    pub(super) fn is_valid(&self) -> bool {
        (-Fx::ONE..=Fx::ONE).contains(&self.lock) && (Fx::ZERO..=LONGEST_STROKE).contains(&self.stroke)
    }
}

/// The direction nearest to the desired one in which it could drive on, with a margin if there is room for one. A walker
/// would slide along the wall instead.
fn clear_of_walls(input: &DriveInput) -> Angle {
    let wanted = Angle::of(input.direction);
    let length = input.remaining.min(Fx::ratio(3, 2));
    let either_way = |degrees: [i32; 6]| {
        std::iter::once(0)
            .chain(degrees.into_iter().flat_map(|it| [it, -it]))
            .map(move |it| wanted + Angle::degrees(it))
    };
    let is_free = |angle: &Angle| (input.is_free)(angle.direction() * length);
    let with_margin =
        |margin| either_way(DEVIATIONS.0).find(|it| (input.has_margin)(it.direction() * length, margin) && is_free(it));
    // Its goal may be right by a wall.
    let roomy = WALL_MARGINS.into_iter().filter(|_| input.remaining > length).find_map(with_margin);
    roomy.or_else(|| either_way(DEVIATIONS.1).find(is_free)).unwrap_or(wanted)
}
