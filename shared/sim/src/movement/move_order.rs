//! The move order.

use bincode::{Decode, Encode};
use phalanx_math::Vec2;
use serde::Serialize;

use super::Formation;
use crate::UnitId;

/// Move order: sends units to a point, or after another unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct Travel {
    /// The destination.
    pub to: Destination,
    /// The formation to march in. Without one, units go at their own speeds and gather around the goal. Followers take
    /// none.
    pub formation: Option<Formation>,
    /// The direction that the formation faces at the end. Without one, it faces the way it went.
    pub facing: Option<Vec2>,
    /// Whether it waits for the units' earlier orders, instead of replacing them.
    pub queued: bool,
    /// Whether the units go back and forth for ever, between where they were and all their patrol points.
    pub patrol: bool,
    /// A number for the game's own use, such as whether to fight on the way. See [`Motion::tag`](super::Motion::tag).
    pub tag: u8,
}

/// The target of a [`Travel`] order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub enum Destination {
    /// A point. If it can't be reached, the nearest that can.
    Point(Vec2),
    /// Wherever another unit goes, for as long as it lives. If the fog hides it, the place where it was last seen.
    Unit(UnitId),
}

impl Travel {
    /// A plain order to go to a point.
    pub fn to(point: Vec2) -> Self {
        Self { to: Destination::Point(point), formation: None, facing: None, queued: false, patrol: false, tag: 0 }
    }

    /// An order to keep close to a unit.
    pub fn after(unit: UnitId) -> Self {
        Self { to: Destination::Unit(unit), ..Self::to(Vec2::ZERO) }
    }

    /// Sets or clears the formation.
    #[must_use]
    pub fn with_formation(self, formation: Option<Formation>) -> Self {
        Self { formation, ..self }
    }

    /// Sets or clears the direction that the formation faces at the end.
    #[must_use]
    pub fn with_facing(self, facing: Option<Vec2>) -> Self {
        Self { facing, ..self }
    }

    /// Sets whether it waits for the units' earlier orders, instead of replacing them.
    #[must_use]
    pub fn with_queued(self, queued: bool) -> Self {
        Self { queued, ..self }
    }

    /// Sets whether it is a patrol.
    #[must_use]
    pub fn with_patrol(self, patrol: bool) -> Self {
        Self { patrol, ..self }
    }

    /// Sets the number for the game's own use.
    #[must_use]
    pub fn with_tag(self, tag: u8) -> Self {
        Self { tag, ..self }
    }
}
