//! Constraints on the steps of a few units, beside the walls: a vehicle's heading, and the railings of a deck.

use std::collections::BTreeMap;

use bevy_ecs::prelude::Resource;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{LinkEdge, OffMeshLink};

use crate::UnitId;
use crate::movement::short_vec::ShortVec;

/// This tick's constraints, by unit. They are written anew before units move.
#[derive(Resource, Debug, Default)]
pub(in crate::movement) struct Constraints(pub BTreeMap<UnitId, Constraint>);

impl Constraints {
    pub(in crate::movement) fn get(&self, unit: UnitId) -> Option<&Constraint> {
        self.0.get(&unit)
    }
}

/// The constraints on one unit's step.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::movement) struct Constraint {
    pub drive: Option<HeadingConstraint>,
    pub deck: Option<LinkDeck>,
}

/// Constraint that lets a vehicle move only along its heading.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct HeadingConstraint {
    pub heading: ShortVec,
    /// The step that its speed makes.
    pub step: ShortVec,
}

/// The walkable strip of a bridge or a gate, in the direction in which a unit walks it.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct LinkDeck {
    start: Vec2,
    /// The unit vector from its start to its end.
    axis: Vec2,
    pub length: Fx,
    pub half_width: Fx,
}

impl LinkDeck {
    pub(in crate::movement) fn of(link: &OffMeshLink, hop: LinkEdge) -> Self {
        let [start, end] = link.ends(hop);
        let (axis, length) = (end - start).direction_and_length();
        Self { start, axis, length, half_width: link.width / 2 }
    }

    /// Converts a point to the deck's frame: how far along it is, and how far to the right of the centre line.
    pub(in crate::movement) fn locate(&self, point: Vec2) -> Vec2 {
        (point - self.start).rotated_to(Vec2::new(self.axis.x, -self.axis.y))
    }

    /// The inverse of [`Self::locate`].
    pub(in crate::movement) fn point_at(&self, along: Fx, lateral: Fx) -> Vec2 {
        self.start + Vec2::new(along, lateral).rotated_to(self.axis)
    }

    /// The direction of each side and of the near end, with how far a disc can go that way.
    pub(in crate::movement) fn railings(&self, at: Vec2, radius: Fx) -> [(Vec2, Fx); 3] {
        let Vec2 { x: along, y: lateral } = self.locate(at);
        let right = self.axis.perpendicular();
        let play = (self.half_width - radius).max(Fx::ZERO);
        [(right, play - lateral), (-right, play + lateral), (-self.axis, along + self.half_width + Fx::ONE)]
    }
}
