//! The state of a fighter.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_sim::UnitId;
use serde::Serialize;

/// The combat state of an armed unit or building.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Weapon {
    /// The enemy that it is fighting or closing in on.
    pub target: Option<UnitId>,
    /// Whether the target was in range at the last update.
    pub is_in_range: bool,
    /// The tick at which it can attack again.
    pub ready: Tick,
    /// The time for which it has been blocked: as near as it can get to an ordered target, but out of range.
    pub blocked_ticks: u16,
}
