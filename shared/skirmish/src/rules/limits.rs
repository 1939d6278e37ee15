//! The limits of the rules, which keep every sum and product of the simulation in range.

use std::ops::RangeInclusive;

use phalanx_math::Fx;

use super::{CombatRules, EconomyRules, KindRules, Rules, WeaponRules};

pub(super) const MAX_KINDS: usize = 256;
pub(super) const NAME_BYTES: RangeInclusive<usize> = 1..=64;
/// The number of units and buildings that one player starts with. For all players together, that leaves room under the
/// engine's limit for deposits and buildings.
pub(super) const START: RangeInclusive<u64> = 1..=60_000;
pub(super) const MAX_START_BUILDINGS: u64 = 64;
pub(super) const SECONDS: RangeInclusive<u32> = 1..=7 * 24 * 3600;
pub(super) const POSITIVE: RangeInclusive<u32> = 1..=1_000_000_000;
pub(super) const AMOUNT: RangeInclusive<u32> = 0..=1_000_000_000;
pub(super) const SUPPLY: RangeInclusive<u32> = 0..=1_000_000;
pub(super) const QUEUE: RangeInclusive<u32> = 1..=64;
pub(super) const SIZE: RangeInclusive<u8> = 1..=16;
pub(super) const DEPOSITS: RangeInclusive<u8> = 0..=16;
pub(super) const RANGE: RangeInclusive<Fx> = Fx::ZERO..=Fx::from_int(64);
pub(super) const SPLASH: RangeInclusive<Fx> = Fx::ZERO..=Fx::from_int(16);
pub(super) const RELOAD: RangeInclusive<Fx> = Fx::ZERO..=Fx::from_int(500);
pub(super) const WORK: RangeInclusive<Fx> = Fx::ZERO..=Fx::from_int(3600);
pub(super) const SHOT_SPEED: RangeInclusive<Fx> = Fx::ONE..=Fx::from_int(1000);

impl Rules {
    /// Whether untrusted rules keep to the limits that a file is held to.
    pub(crate) fn is_valid(&self) -> bool {
        SECONDS.contains(&self.seconds)
            && self.kinds.len().max(self.formations.len()) <= MAX_KINDS
            && usize::from(self.ground.0) < self.classes.len()
            && START.contains(&self.starting_count(|_| true))
            && self.starting_count(KindRules::is_building) <= MAX_START_BUILDINGS
            && self.economy.is_valid()
            && self.combat.is_valid()
            && self.kinds.iter().all(|kind| kind.is_valid(self))
            && self.formations.iter().all(|(_, formation)| formation.check().is_ok())
    }

    /// Counts the units and buildings of the `wanted` kinds that each player starts with.
    pub(super) fn starting_count(&self, wanted: impl Fn(&KindRules) -> bool) -> u64 {
        self.kinds.iter().filter(|kind| wanted(kind)).map(|kind| u64::from(kind.at_start)).sum()
    }
}

impl EconomyRules {
    fn is_valid(&self) -> bool {
        AMOUNT.contains(&self.gold)
            && SUPPLY.contains(&self.supply_limit)
            && QUEUE.contains(&self.queue)
            && POSITIVE.contains(&self.deposit_gold)
            && SIZE.contains(&self.deposit_size)
            && [self.home_deposits, self.far_deposits].iter().all(|count| DEPOSITS.contains(count))
    }
}

impl CombatRules {
    fn is_valid(&self) -> bool {
        let distances = [self.leash, self.defensive_leash, self.help_radius, self.flee_distance];
        let penalties = [self.tower_penalty, self.civilian_penalty, self.overkill_penalty, self.melee_penalty];
        distances.iter().chain(&penalties).all(|it| RANGE.contains(it)) && WORK.contains(&self.memory_seconds)
    }
}

impl KindRules {
    fn is_valid(&self, rules: &Rules) -> bool {
        let is_building = |name: &String| rules.kind(name).map(|kind| rules.of(kind).is_building());
        let has_form = self.body.map_or(SIZE.contains(&self.size), |body| {
            self.size == 0 && body.check().is_ok() && usize::from(body.class().0) < rules.classes.len()
        });
        has_form
            && self.vehicle.is_none_or(|chassis| chassis.check().is_ok() && !self.is_building())
            && NAME_BYTES.contains(&self.name.len())
            && POSITIVE.contains(&self.health)
            && [self.armour, self.cost, self.carries].iter().all(|amount| AMOUNT.contains(amount))
            && [self.supply, self.supplies].iter().all(|supply| SUPPLY.contains(supply))
            && [self.seconds, self.gather_seconds].iter().all(|time| WORK.contains(time))
            && RANGE.contains(&self.sight)
            && self.weapon.is_none_or(WeaponRules::is_valid)
            && self.needs.len().max(self.makes.len()) <= MAX_KINDS
            && self.needs.iter().all(|name| is_building(name) == Some(true))
            && self.makes.iter().all(|name| is_building(name) == Some(!self.is_building()))
    }
}

impl WeaponRules {
    fn is_valid(self) -> bool {
        POSITIVE.contains(&self.damage)
            && RANGE.contains(&self.range)
            && RELOAD.contains(&self.reload)
            && SPLASH.contains(&self.splash)
            && self.shot_speed.is_none_or(|speed| SHOT_SPEED.contains(&speed))
    }
}
