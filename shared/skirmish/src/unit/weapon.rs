//! The state of a fighter.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_math::Vec2;
use phalanx_sim::{UnitId, Units};
use serde::Serialize;

use crate::Stance;

/// The combat state of an armed unit or building.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Weapon {
    /// The enemy that it is fighting or closing in on.
    pub target: Option<UnitId>,
    /// Whether the target was in range at the last update.
    pub is_in_range: bool,
    /// Whether the target is anything but a building that can't strike back.
    pub has_threat: bool,
    /// The tick at which it can attack again.
    pub ready: Tick,
    /// The time for which it has been blocked: as near as it can get to an ordered target, but out of range.
    pub blocked_ticks: u16,
    /// The time for which other units have kept it from closing in.
    pub stalled_ticks: u8,
    pub stance: Stance,
    /// The corners of its path to the target that are still ahead, with the next one last. Empty if it goes straight.
    pub path: Vec<Vec2>,
    /// The tick from which it may search for a path again.
    pub next_search: Tick,
    pub post: Option<Post>,
    pub alert: Option<Alert>,
}

/// The place that a unit has left for a fight, and that its leash is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Post {
    pub at: Vec2,
    /// The tick at which it broke off the fight, once it has.
    pub broke_off: Option<Tick>,
}

/// A unit's memory of a hit on itself or on a neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Alert {
    /// Where to look for the attacker.
    pub at: Vec2,
    /// Whether the attacker was seen there. Otherwise only the direction is right.
    pub is_exact: bool,
    pub until: Tick,
    /// Whether the unit itself was hit, so that it moves away if it finds no path there.
    pub is_victim: bool,
}

impl Weapon {
    /// Drops the target, and all memory of the fight.
    pub(crate) fn disengage(&mut self) {
        *self = Self { ready: self.ready, stance: self.stance, ..Self::default() };
    }

    /// Has a unit [disengage](Self::disengage), if it is armed.
    pub(crate) fn disengage_unit(world: &mut World, unit: UnitId) {
        if let Some(mut weapon) = world.unit_mut(unit).and_then(EntityWorldMut::into_mut::<Self>) {
            weapon.disengage();
        }
    }
}
