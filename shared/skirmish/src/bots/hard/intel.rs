//! The hard bot's memory of the enemy's army.

use std::collections::BTreeMap;

use phalanx_lockstep::Tick;
use phalanx_sim::{Happening, News, UnitId};
use serde::{Deserialize, Serialize};

use crate::bots::defence::{strength, strength_of};
use crate::bots::perception::Perception;
use crate::{Event, KindRules};

/// The time after which a unit that has not been seen again is forgotten. It may have died in the fog.
const MEMORY_SECONDS: u32 = 150;

/// The enemy soldiers that have been seen and are not known to be dead, each with its kind's name and when it was last seen.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct KnownEnemyArmy(BTreeMap<UnitId, (String, Tick)>);

impl KnownEnemyArmy {
    pub(super) fn update(&mut self, perception: &Perception, news: &News<Event>) {
        let clock = perception.lens.clock();
        for event in &news.events {
            if let Happening::Game(Event::Death { unit, .. }) = &event.what {
                self.0.remove(unit);
            }
        }
        self.0.retain(|_, (_, seen)| clock.tick().0.saturating_sub(seen.0) < MEMORY_SECONDS * u32::from(clock.rate()));
        for enemy in &perception.enemies {
            let kind = perception.kind(enemy);
            if !kind.is_building() && !kind.is_worker() && kind.weapon.is_some() {
                self.0.insert(enemy.id, (kind.name.clone(), clock.tick()));
            }
        }
    }

    /// Each kind of soldier that the enemy has, and how many.
    pub(super) fn army<'a>(&self, perception: &Perception<'a>) -> Vec<(&'a KindRules, u64)> {
        let count = |kind: &KindRules| self.0.values().filter(|(name, _)| *name == kind.name).count() as u64;
        perception.rules.kinds.iter().map(|kind| (kind, count(kind))).filter(|&(_, count)| count > 0).collect()
    }

    /// The strength of the enemy's soldiers and towers.
    pub(super) fn strength(&self, perception: &Perception) -> u64 {
        let is_enemy = |owner| !perception.lens.is_privy_to(owner);
        let towers = strength_of(perception, perception.landmarks.iter().filter(|it| it.owner.is_some_and(is_enemy)));
        let army = self.army(perception).into_iter();
        army.fold(towers, |sum, (kind, count)| sum.saturating_add(count.saturating_mul(strength(kind, kind.health))))
    }
}
