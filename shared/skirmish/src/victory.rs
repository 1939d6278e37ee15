//! The defeat condition.

use bevy_ecs::prelude::*;
use phalanx_sim::{Owner, Roster, Units};

use crate::economy::UnitTotals;
use crate::rules::SharedRules;
use crate::{DefeatCondition, unit};

/// System that defeats the players who meet the rules' defeat condition, and removes the units and buildings of all who
/// are defeated or have resigned.
pub(crate) fn defeat_players(world: &mut World) {
    let rules = SharedRules::from(world);
    for player in world.resource::<Roster>().players() {
        let owned = world.resource::<UnitTotals>().of(player);
        let has_lost = owned.buildings == 0 && (owned.units == 0 || rules.defeat == DefeatCondition::NoBuildings);
        if has_lost {
            world.resource_mut::<Roster>().defeat(player);
        }
        if world.resource::<Roster>().is_defeated(player) && owned.units + owned.buildings + owned.sites > 0 {
            for (id, entity) in world.units() {
                if world.get(entity) == Some(&Owner(player)) {
                    unit::remove(world, &rules, id);
                }
            }
        }
    }
}
