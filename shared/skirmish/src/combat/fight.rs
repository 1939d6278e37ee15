//! Each armed unit picks a target, closes in, and fires.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use phalanx_lockstep::Tick;
use phalanx_math::Fx;
use phalanx_sim::{
    ActiveOrders, Activity, Clock, CollisionLayer, Fog, Motion, MoveOverride, Navigation, Owner, Position, Roster,
    UnitId, UnitIndex,
};

use super::targets::{Target, TargetGrid};
use super::{CombatScratch, Shot};
use crate::rules::SharedRules;
use crate::unit::{Intent, Weapon};
use crate::{Kind, KindRules, WeaponRules};

/// The interval at which a unit that is not about to fire updates its target.
const THINK_TICKS: u32 = 4;
/// The interval at which a unit searches for a target, or for a better one.
const SEARCH_TICKS: u32 = 2 * THINK_TICKS;
/// The time after which an order to attack ends, if the unit can get no nearer and is out of range.
const BLOCKED_SECONDS: u16 = 3;

/// The read-only world state that target selection needs.
#[derive(SystemParam)]
pub(super) struct CombatContext<'w, 's> {
    rules: Res<'w, SharedRules>,
    clock: Res<'w, Clock>,
    targets: Res<'w, TargetGrid>,
    fog: Res<'w, Fog>,
    navigation: Res<'w, Navigation>,
    roster: Res<'w, Roster>,
    index: Res<'w, UnitIndex>,
    active_orders: ActiveOrders<'w>,
    units: Query<'w, 's, (&'static Owner, &'static Position, &'static Kind)>,
}

/// A unit or building that may fight.
struct Fighter<'a> {
    shape: Target,
    kind: &'a KindRules,
    weapon: WeaponRules,
    /// Whether it may leave its position to chase an enemy.
    can_chase: bool,
}

impl Fighter<'_> {
    /// The weapon's range, measured from the fighter's centre.
    fn reach(&self) -> Fx {
        self.shape.extent + self.weapon.range
    }

    /// The distance from the fighter's centre within which it acquires targets.
    fn acquisition_range(&self) -> Fx {
        if self.can_chase { self.reach().max(self.shape.extent + self.kind.sight) } else { self.reach() }
    }
}

impl CombatContext<'_, '_> {
    fn can_aim_at(&self, fighter: &Fighter, enemy: &Target) -> bool {
        (fighter.weapon.hits_air || !enemy.flies)
            && self.targets.in_link(enemy.id) != Some(CollisionLayer::Away)
            && enemy.is_seen_by(fighter.shape.team, &self.fog)
    }

    fn target(&self, id: UnitId) -> Option<Target> {
        let (owner, position, &kind) = self.units.get(self.index.entity(id)?).ok()?;
        Some(Target::new(id, self.roster.team(owner.0), position.0, self.rules.of(kind)))
    }

    /// Picks the target of a unit that has no attack order. Workers start no fight unless they are sent into one.
    fn choose_target(&self, fighter: &Fighter, weapon: &Weapon, intent: Option<Intent>) -> Option<Target> {
        let Target { id, team, at, .. } = fighter.shape;
        let current = weapon.target.and_then(|id| self.target(id)).filter(|enemy| self.can_aim_at(fighter, enemy));
        let is_busy = current.is_some_and(|enemy| !enemy.is_harmless && enemy.is_within(fighter.reach(), at));
        let has_lost = current.is_none() && weapon.target.is_some();
        let is_passive = fighter.kind.is_worker() && intent.is_none();
        if is_passive || is_busy || !(has_lost || self.clock.is_turn_of(id.0, SEARCH_TICKS)) {
            return current;
        }
        let best =
            self.targets.best_enemy(team, at, fighter.acquisition_range(), |enemy| self.can_aim_at(fighter, enemy));
        // An unreachable enemy must not keep the unit from another that is in range.
        match best {
            Some(enemy) if self.engage(fighter, &enemy) == MoveOverride::None => {
                self.targets.best_enemy(team, at, fighter.reach(), |enemy| self.can_aim_at(fighter, enemy))
            }
            _ => best,
        }
    }

    /// Decides whether the fighter stands and fires, approaches, or leaves the enemy alone because it is too far, or
    /// behind a wall and out of range.
    fn engage(&self, fighter: &Fighter, enemy: &Target) -> MoveOverride {
        let at = fighter.shape.at;
        // Only a projectile reaches a unit on a bridge, and nobody attacks from inside a link.
        let is_out_of_melee = fighter.weapon.shot_speed.is_none() && self.targets.in_link(enemy.id).is_some();
        if is_out_of_melee || self.targets.in_link(fighter.shape.id).is_some() {
            return MoveOverride::None;
        }
        if enemy.is_within(fighter.reach(), at) {
            return MoveOverride::Stand;
        }
        let Some(body) = fighter.kind.body.filter(|_| enemy.is_within(fighter.acquisition_range(), at)) else {
            return MoveOverride::None;
        };
        let (there, radius) = enemy.disc_from(at);
        let within_range = there - (there - at).normalized() * (fighter.reach() + radius);
        let is_clear = self.navigation.can_walk(body.class(), at, within_range, body.radius() * Fx::ratio(3, 4));
        if is_clear { MoveOverride::Approach(there) } else { MoveOverride::None }
    }
}

type ArmedQuery = (&'static UnitId, &'static Owner, &'static Position, &'static Kind, &'static mut Weapon);

/// System that picks targets and fires. A unit writes only to itself, and to lists that are sorted later, so the order
/// of iteration does not matter.
pub(super) fn fight(
    mut units: Query<(ArmedQuery, Option<&mut Motion>)>,
    context: CombatContext,
    mut scratch: ResMut<CombatScratch>,
) {
    let clock = *context.clock;
    let scratch = &mut *scratch;
    let now = clock.tick().next();
    units.iter_mut().for_each(|((&id, owner, position, &kind_number, mut weapon), mut motion)| {
        if !(clock.is_turn_of(id.0, THINK_TICKS) || (weapon.is_in_range && weapon.ready <= now)) {
            return;
        }
        let kind = context.rules.of(kind_number);
        let Some(rules) = kind.weapon else { return };
        let shape = Target::new(id, context.roster.team(owner.0), position.0, kind);
        let can_chase = motion.as_ref().is_some_and(|motion| motion.activity() != Activity::Holding);
        let fighter = Fighter { shape, kind, weapon: rules, can_chase };
        let intent = motion.as_ref().and_then(|motion| motion.tag()).map(Intent::of);
        let target = match intent {
            Some(Intent::Move | Intent::Work) => None,
            Some(Intent::Attack) => {
                let victim = motion.as_ref().and_then(|motion| context.target(context.active_orders.followed(motion)?));
                // A building stays where it was seen, but a unit that has slipped into the fog is lost.
                let is_lost = |enemy: &Target| !enemy.is_building() && !context.can_aim_at(&fighter, enemy);
                if victim.as_ref().is_some_and(is_lost) {
                    scratch.cancelled_attacks.push(id);
                }
                victim.filter(|enemy| context.can_aim_at(&fighter, enemy))
            }
            _ => context.choose_target(&fighter, &weapon, intent),
        };
        let move_override = target.map_or(MoveOverride::None, |enemy| context.engage(&fighter, &enemy));
        let target = target.filter(|_| move_override != MoveOverride::None);
        if let Some(motion) = motion.as_mut().filter(|_| target.is_some() || weapon.target.is_some()) {
            motion.divert(move_override);
        }
        let mut next = Weapon {
            target: target.map(|enemy| enemy.id),
            is_in_range: move_override == MoveOverride::Stand,
            ..*weapon
        };
        let is_blocked =
            intent == Some(Intent::Attack) && target.is_none() && motion.is_some_and(|it| it.is_waiting_by_target());
        next.blocked_ticks = if is_blocked { next.blocked_ticks.saturating_add(THINK_TICKS as u16) } else { 0 };
        if next.blocked_ticks > BLOCKED_SECONDS * clock.rate() {
            scratch.cancelled_attacks.push(id);
        }
        if let Some(enemy) = target.filter(|_| next.is_in_range && next.ready <= now) {
            let from = shape.at;
            let (to, _) = enemy.disc_from(from);
            let lands = Tick(now.0 + rules.shot_speed.map_or(0, |speed| clock.ticks(from.distance(to) / speed)));
            scratch.fired.push(Shot {
                attacker: id,
                owner: owner.0,
                kind: kind_number,
                target: enemy.id,
                from,
                to,
                fired: now,
                lands,
            });
            next.ready = Tick(now.0 + clock.ticks(rules.reload));
        }
        // An unchanged component is not hashed again.
        weapon.set_if_neq(next);
    });
}
