//! Vehicles: units that gather speed, move only along their heading, and turn only while they move.

mod controller;
mod queue;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_math::{Angle, Fx, Vec2};
use serde::{Deserialize, Serialize};

use self::controller::{DriveInput, VehicleController};
use self::queue::QueueAction;
pub(super) use self::queue::{VehicleQueues, queue_vehicles};
use super::crowd::{Constraints, HeadingConstraint, turn};
use super::short_vec::{ShortVec, from_subcells};
use super::task::{Task, TaskOverride};
use super::{Body, Motion, Navigation};
use crate::state::split_state;
use crate::{Clock, Position, UnitId};

/// Brakes are this many times as strong as the engine.
const BRAKES: i32 = 2;
/// 65,536 over 2π.
const ANGLE_A_RADIAN: i64 = 10_430;

/// The driving limits of a kind of vehicle. Its top speed is its [`Body`]'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Chassis {
    /// In cells a second, a second: from 0.5 to 100. It brakes twice as hard.
    pub acceleration: Fx,
    /// The radius of the tightest circle that it can drive, in cells: from 0.25 to 16.
    pub turning_radius: Fx,
    /// In cells a second: from 0.1 to 20, and in effect no more than its top speed.
    pub reverse_speed: Fx,
}

/// A value of a [`Chassis`] is outside its limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a vehicle's {what} of {found} is outside the limits of {least} to {most}")]
pub struct ChassisError {
    what: &'static str,
    found: Fx,
    least: Fx,
    most: Fx,
}

impl Chassis {
    /// A chassis with these values. [`Vehicle::new`] checks them.
    pub const fn new(acceleration: Fx, turning_radius: Fx, reverse_speed: Fx) -> Self {
        Self { acceleration, turning_radius, reverse_speed }
    }

    /// Checks its values against their limits.
    pub fn check(&self) -> Result<(), ChassisError> {
        let limits = [
            ("acceleration", self.acceleration, Fx::HALF, Fx::from_int(100)),
            ("turning radius", self.turning_radius, Fx::ratio(1, 4), Fx::from_int(16)),
            ("reverse speed", self.reverse_speed, Body::MIN_SPEED, Body::MAX_SPEED),
        ];
        let wrong = limits.into_iter().find(|&(_, found, least, most)| !(least..=most).contains(&found));
        wrong.map_or(Ok(()), |(what, found, least, most)| Err(ChassisError { what, found, least, most }))
    }
}

split_state! {
    /// Component that makes a moving unit drive like a car, with a heading and a speed.
    #[derive(Component, Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
    pub struct Vehicle {
        facts: VehicleFacts {
            chassis: Chassis,
            heading: Angle,
            /// In cells a second, and below zero in reverse.
            speed: Fx,
        }
        solver: VehicleSolver {
            /// The state of its steering and gears.
            controller: VehicleController = VehicleController::default(),
        }
    }
}

impl Vehicle {
    /// A standing vehicle that faces `heading`. Fails if the chassis is outside its limits.
    pub fn new(chassis: Chassis, heading: Angle) -> Result<Self, ChassisError> {
        chassis.check().map(|()| Self { chassis, heading, speed: Fx::ZERO, controller: VehicleController::default() })
    }

    /// Its driving limits.
    pub fn chassis(&self) -> Chassis {
        self.chassis
    }

    /// The direction that it faces.
    pub fn heading(&self) -> Angle {
        self.heading
    }

    /// Its speed in cells a second, below zero in reverse.
    pub fn speed(&self) -> Fx {
        self.speed
    }

    /// Whether its values are within their limits. For a vehicle that was decoded rather than built.
    pub fn is_valid(&self) -> bool {
        self.chassis.check().is_ok()
            && (-Body::MAX_SPEED..=Body::MAX_SPEED).contains(&self.speed)
            && self.controller.is_valid()
    }

    /// Changes its speed towards the one that is wanted, by as much as a tick allows.
    fn accelerate(&mut self, wanted: Fx, rate: i32) {
        let is_braking = (wanted - self.speed).to_bits().signum() * self.speed.to_bits().signum() < 0;
        let most = self.chassis.acceleration / rate;
        let most = if is_braking { (most * BRAKES).min(self.speed.abs()) } else { most };
        self.speed += (wanted - self.speed).clamp(-most, most);
    }
}

type VehicleComponents = (&'static UnitId, &'static Position, &'static Body, &'static mut Motion, &'static mut Vehicle);

/// Sets each vehicle's steering and speed for its desired direction, and adds its heading constraint. Each writes only
/// to itself, so the order does not matter.
pub(super) fn steer_vehicles(
    mut vehicles: Query<VehicleComponents>,
    mut constraints: ResMut<Constraints>,
    (navigation, queues): (Res<Navigation>, Res<VehicleQueues>),
    clock: Res<Clock>,
) {
    let rate = i32::from(clock.rate());
    for (&id, &Position(at), body, mut motion, mut vehicle) in &mut vehicles {
        if !motion.wheeled {
            motion.wheeled = true;
        }
        // Out of a wall it is towed, as it could not turn there.
        if motion.is_asleep() || matches!(motion.task_override, TaskOverride::Escape | TaskOverride::Away) {
            let stopped = Vehicle { speed: Fx::ZERO, controller: VehicleController::default(), ..*vehicle };
            vehicle.set_if_neq(stopped);
            continue;
        }
        let constraint = constraints.0.entry(id).or_default();
        // Walls let a disc sink in a little, and it must still see a way out.
        let deck = constraint.deck;
        let radius = body.radius() - Fx::ratio(1, 64);
        let is_free = |direction: Vec2| match deck {
            Some(deck) => {
                deck.railings(at, radius).iter().all(|&(side, gap)| direction.dot(side).to_fx() <= gap.max(Fx::ZERO))
            }
            None => navigation.can_walk(body.class(), at, at + direction, radius),
        };
        let has_margin = |step: Vec2, margin: Fx| {
            deck.is_some() || navigation.can_walk(body.class(), at + step / 2, at + step, body.radius() + margin)
        };
        let input = DriveInput {
            direction: motion.direction.turned(turn(motion.swerve)).to_vec(),
            pace: from_subcells(motion.desired_speed.into()) * rate,
            top_speed: from_subcells(body.stride(*clock)) * rate,
            remaining: if motion.passing && motion.task_override == TaskOverride::None {
                Fx::MAX
            } else {
                motion.remaining
            },
            is_marching: motion.task == Task::March && motion.task_override == TaskOverride::None,
            is_free: &is_free,
            has_margin: &has_margin,
            rate: clock.rate(),
        };
        let mut controller = vehicle.controller;
        let wanted = match queues.action_of(id) {
            QueueAction::Drive => controller.steer(&vehicle, &input),
            action => {
                controller = VehicleController::default();
                // Waiting for its turn is no reason to give up.
                motion.yield_ticks = motion.yield_ticks.max(1);
                vehicle.chassis.reverse_speed.min(input.top_speed) * action.gear()
            }
        };
        vehicle.controller = controller;
        vehicle.accelerate(wanted, rate);
        let heading = vehicle.heading.direction();
        constraint.drive = Some(HeadingConstraint {
            heading: ShortVec::of(heading),
            step: ShortVec::of(heading * (vehicle.speed / rate)),
        });
    }
}

/// Turns each vehicle by as much as the step that it got allows, and slows it down if it hit something.
pub(super) fn turn_vehicles(
    mut vehicles: Query<(&UnitId, &Motion, &mut Vehicle)>,
    constraints: Res<Constraints>,
    clock: Res<Clock>,
) {
    for (&id, motion, mut vehicle) in &mut vehicles {
        let Some(drive) = constraints.get(id).and_then(|constraint| constraint.drive) else { continue };
        let wanted = from_subcells(drive.step.along(drive.heading));
        let made = from_subcells(motion.velocity.along(drive.heading));
        let arc = i64::from((made.abs() * vehicle.controller.lock).to_bits()) * ANGLE_A_RADIAN;
        let turn = arc / i64::from(vehicle.chassis.turning_radius.to_bits());
        vehicle.heading = vehicle.heading + Angle(turn as u16);
        // What it runs into takes speed away, and a push gives it none.
        let gained = if wanted < Fx::ZERO { -made } else { made }.clamp(Fx::ZERO, wanted.abs());
        let is_held = gained < wanted.abs() / 2;
        if gained < wanted.abs() * Fx::ratio(15, 16) {
            vehicle.speed = vehicle.speed.mul_div(gained, wanted.abs());
        }
        vehicle.controller.record_progress(gained, is_held, clock.rate());
    }
}
