//! Combat: units pick targets and fire, shots fly and land, and the dead are removed.

mod fight;
mod shots;
mod targets;

use bevy_ecs::prelude::*;
use phalanx_sim::{Blueprint, Orders, Phase, UnitId};

pub(crate) use self::shots::{Shot, Shots};
use crate::rules::SharedRules;
use crate::unit::{self, Weapon};

/// Scratch lists that the combat systems of one step pass to each other. They are empty between steps.
#[derive(Resource, Debug, Default)]
struct CombatScratch {
    fired: Vec<Shot>,
    /// The units whose attack order can't be carried out any more.
    cancelled_attacks: Vec<UnitId>,
    dead: Vec<UnitId>,
}

pub(crate) fn build(blueprint: &mut Blueprint) {
    blueprint
        .component::<Weapon>("weapon")
        .resource("shots", Shots::default())
        .derived(CombatScratch::default())
        .derived(targets::TargetGrid::default())
        .systems(Phase::Resolve, (targets::index, fight::fight, shots::launch, shots::land, finish_combat));
}

/// System that ends the cancelled attack orders and removes the dead.
fn finish_combat(world: &mut World) {
    let mut scratch = world.resource_mut::<CombatScratch>();
    let mut cancelled_attacks = std::mem::take(&mut scratch.cancelled_attacks);
    let mut dead = std::mem::take(&mut scratch.dead);
    if !cancelled_attacks.is_empty() {
        cancelled_attacks.sort_unstable();
        cancelled_attacks.dedup();
        world.skip(&cancelled_attacks);
    }
    dead.sort_unstable();
    let rules = SharedRules::from(world);
    for id in dead {
        unit::remove(world, &rules, id);
    }
}
