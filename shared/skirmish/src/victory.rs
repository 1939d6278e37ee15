//! Puts players out of the match.

use bevy_ecs::prelude::*;
use phalanx_sim::{Owner, Roster, Units};

use crate::economy::Census;
use crate::rules::SharedRules;
use crate::{Defeat, unit};

/// Defeats those who have lost what the rules ask, and removes all that they and those who resigned still have.
pub(crate) fn judge(world: &mut World) {
    let rules = SharedRules::from(world);
    for player in world.resource::<Roster>().players() {
        let has = world.resource::<Census>().of(player);
        let has_lost = has.buildings == 0 && (has.units == 0 || rules.defeat == Defeat::NoBuildings);
        if has_lost {
            world.resource_mut::<Roster>().defeat(player);
        }
        if world.resource::<Roster>().is_defeated(player) && has.units + has.buildings + has.sites > 0 {
            for (id, entity) in world.units() {
                if world.get(entity) == Some(&Owner(player)) {
                    unit::remove(world, &rules, id);
                }
            }
        }
    }
}
