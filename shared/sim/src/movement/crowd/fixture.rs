//! What limits the steps of a few units, beside the walls: a vehicle's heading, and the railings of a deck.

use std::collections::BTreeMap;

use bevy_ecs::prelude::Resource;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{LinkEdge, OffMeshLink};

use crate::UnitId;
use crate::movement::step::Step;

/// Those of this tick. They are written anew before every walk.
#[derive(Resource, Debug, Default)]
pub(in crate::movement) struct Fixtures(pub BTreeMap<UnitId, Fixture>);

impl Fixtures {
    pub(in crate::movement) fn get(&self, unit: UnitId) -> Option<&Fixture> {
        self.0.get(&unit)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::movement) struct Fixture {
    pub drive: Option<Drive>,
    pub deck: Option<Deck>,
}

/// A vehicle moves along its heading, or not at all.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct Drive {
    pub heading: Step,
    /// The step that its speed makes.
    pub step: Step,
}

/// A bridge or a gate, in the direction in which a unit walks it.
#[derive(Clone, Copy, Debug)]
pub(in crate::movement) struct Deck {
    start: Vec2,
    /// One long.
    axis: Vec2,
    pub length: Fx,
    pub half_width: Fx,
}

impl Deck {
    pub(in crate::movement) fn of(link: &OffMeshLink, hop: LinkEdge) -> Self {
        let [start, end] = link.ends(hop);
        let (axis, length) = (end - start).direction_and_length();
        Self { start, axis, length, half_width: link.width / 2 }
    }

    /// How far along it a point is, and how far to the right of its middle.
    pub(in crate::movement) fn locate(&self, point: Vec2) -> Vec2 {
        (point - self.start).turned_to(Vec2::new(self.axis.x, -self.axis.y))
    }

    /// The inverse of [`Self::locate`].
    pub(in crate::movement) fn place(&self, along: Fx, aside: Fx) -> Vec2 {
        self.start + Vec2::new(along, aside).turned_to(self.axis)
    }

    /// The direction of each side and of the near end, with how far a disc can go that way.
    pub(in crate::movement) fn railings(&self, at: Vec2, radius: Fx) -> [(Vec2, Fx); 3] {
        let (Vec2 { x: along, y: aside }, right) = (self.locate(at), self.axis.perpendicular());
        let play = (self.half_width - radius).max(Fx::ZERO);
        [(right, play - aside), (-right, play + aside), (-self.axis, along + self.half_width + Fx::ONE)]
    }
}
