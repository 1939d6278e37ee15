//! Combat: units pick targets and fire, shots fly and land, and the dead are removed.
//!
//! The systems run in this order, after units have moved:
//!
//! 1. [`targets::index`] rebuilds the spatial index.
//! 2. [`fight::fight`] has each armed unit pick a target, close in and fire.
//! 3. [`approach::plan_approaches`] searches paths for those whom walls or other units keep from their targets.
//! 4. [`shots::launch`] and [`shots::land`] do the damage.
//! 5. [`alarm::raise_alarms`] alerts those who were hit, and their neighbours.
//! 6. [`finish_combat`] gives the orders that came of all this, and removes the dead.
//! 7. [`breach::order_breaches`] sends attack-moves that buildings bar at the wall.

mod alarm;
mod approach;
mod breach;
mod fight;
mod fighter;
mod seen_buildings;
mod selection;
mod shots;
mod targets;

use bevy_ecs::prelude::*;
use phalanx_lockstep::TeamId;
use phalanx_math::Vec2;
use phalanx_sim::{Blueprint, Orders, Phase, Travel, UnitId};

pub(crate) use self::seen_buildings::SeenBuildings;
pub(crate) use self::shots::{Shot, Shots};
use crate::rules::SharedRules;
use crate::unit::{self, Intent, Weapon};

/// Scratch lists that the combat systems of one step pass to each other. They are empty between steps.
#[derive(Resource, Debug, Default)]
struct CombatScratch {
    fired: Vec<Shot>,
    /// The units that need a path to an enemy, each with its team.
    path_requests: Vec<(TeamId, UnitId)>,
    /// Each unit or building that was hit, and the shot.
    hits: Vec<(UnitId, Shot)>,
    /// The units whose attack order can't be carried out any more.
    cancelled_attacks: Vec<UnitId>,
    /// The units that need a route back to their posts.
    returning: Vec<(UnitId, Vec2)>,
    /// The units that move away from an attacker, each with its position.
    fleeing: Vec<(UnitId, Vec2)>,
    dead: Vec<UnitId>,
}

impl CombatScratch {
    /// Adds the lists that one of several jobs has filled.
    fn append(&mut self, other: Self) {
        let Self { fired, path_requests, hits, cancelled_attacks, returning, fleeing, dead } = other;
        self.fired.extend(fired);
        self.path_requests.extend(path_requests);
        self.hits.extend(hits);
        self.cancelled_attacks.extend(cancelled_attacks);
        self.returning.extend(returning);
        self.fleeing.extend(fleeing);
        self.dead.extend(dead);
    }
}

pub(crate) fn build(blueprint: &mut Blueprint) {
    blueprint
        .component::<Weapon>("weapon")
        .resource("shots", Shots::default())
        .stored::<SeenBuildings>("seen_buildings", SeenBuildings::default())
        .derived(CombatScratch::default())
        .derived(targets::TargetGrid::default())
        .systems(Phase::Resolve, (targets::index, fight::fight, approach::plan_approaches))
        .systems(Phase::Resolve, (shots::launch, shots::land, alarm::raise_alarms))
        .systems(Phase::Resolve, (finish_combat, breach::order_breaches));
}

/// System that ends the cancelled attack orders, sends units to their posts or away from attackers, and removes the dead.
fn finish_combat(world: &mut World) {
    let mut scratch = world.resource_mut::<CombatScratch>();
    let mut cancelled_attacks = std::mem::take(&mut scratch.cancelled_attacks);
    let mut returning = std::mem::take(&mut scratch.returning);
    let mut fleeing = std::mem::take(&mut scratch.fleeing);
    let mut dead = std::mem::take(&mut scratch.dead);
    if !cancelled_attacks.is_empty() {
        cancelled_attacks.sort_unstable();
        world.skip(&cancelled_attacks);
    }
    let rules = SharedRules::from(world);
    dead.sort_unstable();
    for id in dead {
        unit::remove(world, &rules, id);
    }
    returning.sort_unstable();
    for (id, post) in returning {
        world.travel(&[id], Travel::to(post).with_tag(Intent::Return as u8));
    }
    fleeing.sort_unstable();
    fleeing.dedup_by_key(|&mut (id, _)| id);
    for (id, attacker) in fleeing {
        alarm::flee(world, rules.combat.flee_distance, id, attacker);
    }
}
