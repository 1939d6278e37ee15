//! Combat: units pick targets and fire, shots fly and land, and the dead are removed.

mod fight;
mod shots;
mod targets;

use bevy_ecs::prelude::*;
use phalanx_sim::{Blueprint, Orders, Phase, UnitId};

pub(crate) use self::shots::{Shot, Shots};
use crate::rules::SharedRules;
use crate::unit::{self, Weapon};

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
