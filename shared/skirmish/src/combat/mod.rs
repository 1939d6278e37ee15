//! Combat: units pick targets and fire, shots fly and land, and the dead are removed.

mod fight;
mod shots;
mod targets;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_sim::{Blueprint, Orders, Phase, UnitId};
use serde::Serialize;

pub(crate) use self::shots::{Shot, Shots};
use crate::rules::SharedRules;
use crate::unit;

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

/// What the systems of one step hand on to each other. It is empty between steps.
#[derive(Resource, Debug, Default)]
struct Fray {
    fired: Vec<Shot>,
    /// Those whose order to attack can't be carried out any more.
    thwarted: Vec<UnitId>,
    dead: Vec<UnitId>,
}

pub(crate) fn build(blueprint: &mut Blueprint) {
    blueprint
        .component::<Weapon>("weapon")
        .resource("shots", Shots::default())
        .derived(Fray::default())
        .derived(targets::Targets::default())
        .systems(Phase::Resolve, (targets::index, fight::fight, shots::launch, shots::land, clear_up));
}

fn clear_up(world: &mut World) {
    let mut fray = world.resource_mut::<Fray>();
    let (mut thwarted, mut dead) = (std::mem::take(&mut fray.thwarted), std::mem::take(&mut fray.dead));
    if !thwarted.is_empty() {
        thwarted.sort_unstable();
        thwarted.dedup();
        world.skip(&thwarted);
    }
    dead.sort_unstable();
    let rules = SharedRules::from(world);
    dead.into_iter().for_each(|id| unit::remove(world, &rules, id));
}
