//! The state of a fighter.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_sim::UnitId;
use serde::Serialize;

/// What an armed unit or building is about.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Weapon {
    /// The enemy that it is fighting or closing in on.
    pub target: Option<UnitId>,
    /// Whether that was in range when it last looked.
    pub is_in_range: bool,
    /// When it can strike again.
    pub ready: Tick,
    /// For how long it has stood as near as it can get to a target that it was sent for, and not reached it.
    pub balked_ticks: u16,
}
