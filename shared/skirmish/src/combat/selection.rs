//! Target selection: the order in which a fighter prefers its enemies.
//!
//! Threats come before harmless buildings. Otherwise the best has the least cost: the walk to it, with penalties for
//! being less dangerous and for having enough attackers already.

use phalanx_math::Fx;
use phalanx_sim::UnitId;

use super::fighter::{CombatContext, FightMode, Fighter, TargetReachability};
use super::targets::{IncomingAttacks, Target, TargetClass};

/// The penalty for a harmless building, while the fighter is to break another. All penalties are in cells of walking.
const BREACH_PENALTY: Fx = Fx::from_int(12);
/// The bonus of the present target, so that a fighter does not waver.
const LOYALTY: Fx = Fx::ONE;
/// Within range, this many cells count as one of walking.
const IN_RANGE_DIVISOR: i32 = 8;
/// In a melee, a search of this radius finds the best target.
const NARROW_SEARCH: Fx = Fx::from_int(2);

/// A target's place in a fighter's order of preference. The least is the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TargetPriority {
    pub tier: u8,
    cost: Fx,
    id: UnitId,
}

impl TargetClass {
    /// Any target of a lower tier comes before all of a higher.
    pub(super) fn tier(self) -> u8 {
        match self {
            Self::Soldier | Self::Tower | Self::Civilian => 0,
            Self::Alert => 1,
            Self::Harmless => 2,
        }
    }
}

impl CombatContext<'_, '_> {
    pub(super) fn preference(&self, fighter: &Fighter, enemy: &Target) -> TargetPriority {
        let (there, radius) = enemy.disc_from(fighter.shape.at);
        let distance = (fighter.shape.at.distance(there) - radius).max(Fx::ZERO);
        let walk = (distance - fighter.reach()).max(Fx::ZERO) + distance / IN_RANGE_DIVISOR;
        let bonus = if fighter.current == Some(enemy.id) { LOYALTY } else { Fx::ZERO };
        TargetPriority { tier: enemy.class.tier(), cost: walk + self.penalty(fighter, enemy) - bonus, id: enemy.id }
    }

    /// What a target costs beyond the walk to it.
    pub(super) fn penalty(&self, fighter: &Fighter, enemy: &Target) -> Fx {
        let combat = &self.rules.combat;
        let by_class = match (enemy.class, fighter.mode) {
            (TargetClass::Tower, _) => combat.tower_penalty,
            (TargetClass::Civilian, _) => combat.civilian_penalty,
            (TargetClass::Harmless, FightMode::Advance { breach: Some(it) }) if it != enemy.id => BREACH_PENALTY,
            _ => Fx::ZERO,
        };
        let others = self.claims_of_others(fighter, enemy);
        // A building has room for many.
        let crowding =
            if fighter.weapon.shot_speed.is_none() && !enemy.is_building() { others.melee_attackers } else { 0 };
        let overkill = if others.suffice_for(enemy) { combat.overkill_penalty } else { Fx::ZERO };
        by_class + combat.melee_penalty * crowding.min(64) as i32 + overkill
    }

    /// Whether a fighter has no reason to look for a better target than its present one.
    pub(super) fn is_well_engaged(&self, fighter: &Fighter, enemy: &Target) -> bool {
        enemy.class == TargetClass::Soldier
            && enemy.is_within(fighter.reach(), fighter.shape.at)
            && (fighter.weapon.shot_speed.is_none() || !self.claims_of_others(fighter, enemy).suffice_for(enemy))
    }

    fn claims_of_others(&self, fighter: &Fighter, enemy: &Target) -> IncomingAttacks {
        let all = self.targets.claims_on(fighter.shape.team, enemy.id);
        if fighter.current == Some(enemy.id) { all.without(IncomingAttacks::of(&fighter.weapon)) } else { all }
    }

    /// The best of the `current` target and the enemies within `range`, as if no wall stood between.
    pub(super) fn best_enemy(&self, fighter: &Fighter, range: Fx, current: Option<Target>) -> Option<Target> {
        let Target { team, at, .. } = fighter.shape;
        let mut best = current.map(|enemy| (self.preference(fighter, &enemy), enemy));
        // The distance beyond which no enemy can be better.
        let horizon = |best: &Option<(TargetPriority, Target)>| match best {
            Some((TargetPriority { tier: 0, cost, .. }, _)) => {
                let cost = (*cost).min(range * 2);
                let by_walk = (cost + fighter.reach()) * IN_RANGE_DIVISOR / (IN_RANGE_DIVISOR + 1);
                (by_walk.min(cost * IN_RANGE_DIVISOR) + Fx::ratio(1, 16)).clamp(Fx::ZERO, range)
            }
            _ => range,
        };
        let mut limit = horizon(&best);
        for radius in [NARROW_SEARCH, Fx::MAX] {
            let radius = radius.min(limit);
            self.targets.enemies_around(team, at, radius, |enemy| {
                if enemy.is_within(limit, at) && self.may_engage(fighter, enemy) {
                    let preference = self.preference(fighter, enemy);
                    if best.is_none_or(|(least, _)| preference < least) {
                        best = Some((preference, *enemy));
                        limit = horizon(&best);
                    }
                }
            });
            if limit <= radius {
                break;
            }
        }
        best.map(|(_, enemy)| enemy)
    }

    /// All that a fighter may go for, the best first.
    pub(super) fn candidates(&self, fighter: &Fighter) -> Vec<Target> {
        let mut all = Vec::new();
        let mut add = |enemy: &Target| {
            if self.may_engage(fighter, enemy) {
                all.push((self.preference(fighter, enemy), *enemy));
            }
        };
        self.targets.enemies_near(fighter.shape.team, fighter.shape.at, fighter.acquisition_range(), &mut add);
        if let Some(current) = fighter.current.and_then(|id| self.target(id)) {
            add(&current);
        }
        let is_elsewhere = |place: &Target| self.access(fighter, place) != TargetReachability::InRange;
        all.extend(fighter.alert_target().filter(is_elsewhere).map(|place| (self.preference(fighter, &place), place)));
        all.sort_unstable_by_key(|&(preference, _)| preference);
        all.dedup_by_key(|&mut (preference, _)| preference);
        all.into_iter().map(|(_, enemy)| enemy).collect()
    }
}
