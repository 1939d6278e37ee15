//! A unit's fixed movement properties: radius, speed, mass and class.

use bevy_ecs::prelude::Component;
use bincode::{Decode, Encode};
use phalanx_math::Fx;
use phalanx_nav::{Class, Navigator, Size};
use serde::{Deserialize, Serialize};

use super::short_vec::{CELL, to_subcells};
use crate::Clock;

/// A unit's size, speed and movement class. A unit with a body, a [`Motion`](super::Motion), a
/// [`Position`](crate::Position) and an [`Owner`](crate::Owner) takes part in movement.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
pub struct Body {
    radius: Fx,
    speed: Fx,
    mass: u8,
    rank: u8,
    class: Class,
    airborne: bool,
    pathing: Pathing,
}

/// A unit's pathfinding method. docs/navigation.md says which to choose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pathing {
    /// By the route that its group shares.
    #[default]
    Shared,
    /// By a shortest path of its own on the navigation mesh, wherever all of that costs the same.
    Exact,
    /// By what its team has seen, if the game [asks for that](crate::Blueprint::scouting).
    Scout,
}

/// A value of a [`Body`] that is outside its limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BodyError {
    /// The radius is outside its limits.
    #[error("a radius of {0} is outside the limits of {min} to {max} cells", min = Body::MIN_RADIUS, max = Body::MAX_RADIUS)]
    Radius(Fx),
    /// The speed is outside its limits.
    #[error("a speed of {0} is outside the limits of {min} to {max} cells a second", min = Body::MIN_SPEED, max = Body::MAX_SPEED)]
    Speed(Fx),
}

/// A radius that is within the limits. Reading one from a file fails otherwise, at the right line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Fx")]
pub struct Radius(Fx);

/// A speed in cells a second that is within the limits. Reading one from a file fails otherwise, at the right line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Fx")]
pub struct Speed(Fx);

impl Radius {
    /// The radius, if it is within the limits.
    pub const fn new(radius: Fx) -> Option<Self> {
        if is_between(Body::MIN_RADIUS, radius, Body::MAX_RADIUS) { Some(Self(radius)) } else { None }
    }
}

impl Speed {
    /// The speed, if it is within the limits.
    pub const fn new(speed: Fx) -> Option<Self> {
        if is_between(Body::MIN_SPEED, speed, Body::MAX_SPEED) { Some(Self(speed)) } else { None }
    }
}

const fn is_between(least: Fx, value: Fx, most: Fx) -> bool {
    least.to_bits() <= value.to_bits() && value.to_bits() <= most.to_bits()
}

impl TryFrom<Fx> for Radius {
    type Error = BodyError;

    fn try_from(radius: Fx) -> Result<Self, BodyError> {
        Self::new(radius).ok_or(BodyError::Radius(radius))
    }
}

impl TryFrom<Fx> for Speed {
    type Error = BodyError;

    fn try_from(speed: Fx) -> Result<Self, BodyError> {
        Self::new(speed).ok_or(BodyError::Speed(speed))
    }
}

impl Body {
    /// The smallest radius.
    pub const MIN_RADIUS: Fx = Fx::from_bits(6554);
    /// The largest radius. It fits a gap of three cells.
    pub const MAX_RADIUS: Fx = Fx::ratio(3, 2);
    /// The lowest speed.
    pub const MIN_SPEED: Fx = Fx::from_bits(6554);
    /// The highest speed. Whatever the tick rate, no unit walks more than one cell a tick.
    pub const MAX_SPEED: Fx = Fx::from_int(20);

    /// A body on the ground, of the first movement class, with a mass in proportion to its area.
    pub fn new(Radius(radius): Radius, Speed(speed): Speed) -> Self {
        let mass = (radius * radius * 64).ceil() as u8;
        Self { radius, speed, mass, rank: 0, class: Class(0), airborne: false, pathing: Pathing::Shared }
    }

    /// Sets the mass, at least 1. Of two friends in each other's way, the lighter gives more ground.
    #[must_use]
    pub fn with_mass(self, mass: u8) -> Self {
        Self { mass: mass.max(1), ..self }
    }

    /// Sets the formation rank: lower ranks stand in front.
    #[must_use]
    pub fn with_rank(self, rank: u8) -> Self {
        Self { rank, ..self }
    }

    /// Sets the movement class, which decides what terrain costs. An airborne body meets only other airborne ones.
    #[must_use]
    pub fn with_class(self, class: Class, airborne: bool) -> Self {
        Self { class, airborne, ..self }
    }

    /// Sets the pathfinding method.
    #[must_use]
    pub fn with_pathing(self, pathing: Pathing) -> Self {
        Self { pathing, ..self }
    }

    /// The pathfinding method.
    pub fn pathing(&self) -> Pathing {
        self.pathing
    }

    /// The radius in cells.
    pub fn radius(&self) -> Fx {
        self.radius
    }

    /// The speed in cells a second.
    pub fn speed(&self) -> Fx {
        self.speed
    }

    /// The mass.
    pub fn mass(&self) -> u8 {
        self.mass
    }

    /// The formation rank.
    pub fn rank(&self) -> u8 {
        self.rank
    }

    /// The movement class.
    pub fn class(&self) -> Class {
        self.class
    }

    /// Whether it passes over bodies on the ground.
    pub fn is_airborne(&self) -> bool {
        self.airborne
    }

    /// The narrowest gap that it fits.
    pub fn size(&self) -> Size {
        Size::of_radius(self.radius).unwrap_or(Size::Large)
    }

    /// Builds the navigation data for this body now, so that its first order does not hold up a tick.
    pub fn prepare(&self, navigator: &Navigator) {
        navigator.prepare(self.class, self.size());
        if self.pathing == Pathing::Exact {
            navigator.mesh(self.class, self.size());
        }
    }

    /// Checks a body that was decoded rather than built.
    pub fn check(&self) -> Result<(), BodyError> {
        Radius::try_from(self.radius)?;
        Speed::try_from(self.speed)?;
        Ok(())
    }

    /// How far it walks in a tick, in subcells.
    #[inline]
    pub(super) fn stride(&self, clock: Clock) -> i32 {
        (to_subcells(self.speed) / i32::from(clock.rate)).min(CELL)
    }
}
