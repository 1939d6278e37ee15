//! What a skirmish unit has, beside what the engine gives it.

use bevy_ecs::prelude::Component;
use bincode::{Decode, Encode};
use phalanx_sim::UnitId;
use serde::Serialize;

/// A unit's kind: a place in [`Rules::units`](crate::Rules::units).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize)]
pub struct Kind(pub u8);

/// How much more damage a unit can take.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Health(pub u32);

#[derive(Component, Clone, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct Weapon {
    /// The enemy that it has picked for itself.
    pub target: Option<UnitId>,
    /// The time until it can strike again.
    pub reload_ticks: u16,
}

/// What a travelling unit does about enemies. It is the tag of its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    /// Ignores them.
    Move,
    /// Fights those that it sees, and then goes on.
    AttackMove,
    /// Fights the unit that it follows, and no other.
    Attack,
}

impl Intent {
    pub(crate) fn of(tag: u8) -> Self {
        [Self::AttackMove, Self::Attack].into_iter().find(|&intent| intent as u8 == tag).unwrap_or(Self::Move)
    }
}
