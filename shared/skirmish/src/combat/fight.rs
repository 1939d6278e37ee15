//! Each armed unit picks a target, closes in, and fires.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use phalanx_lockstep::Tick;
use phalanx_math::Fx;
use phalanx_sim::{
    ActiveOrders, Activity, Clock, Fog, Level, Motion, MoveOverride, Navigation, Owner, Position, Roster, UnitId,
    UnitIndex,
};

use super::targets::{Target, Targets};
use super::{Fray, Shot};
use crate::rules::SharedRules;
use crate::unit::{Intent, Weapon};
use crate::{Kind, KindRules, WeaponRules};

/// How often a unit that is not about to strike reconsiders.
const THINK_TICKS: u32 = 4;
/// How often it looks around for a target, or for a better one.
const LOOK_TICKS: u32 = 2 * THINK_TICKS;
/// The time after which an order to attack ends, if the unit can get no nearer and is out of range.
const BALKED_SECONDS: u16 = 3;

/// What a unit knows of its surroundings.
#[derive(SystemParam)]
pub(super) struct Field<'w, 's> {
    rules: Res<'w, SharedRules>,
    clock: Res<'w, Clock>,
    targets: Res<'w, Targets>,
    fog: Res<'w, Fog>,
    navigation: Res<'w, Navigation>,
    roster: Res<'w, Roster>,
    index: Res<'w, UnitIndex>,
    underway: ActiveOrders<'w>,
    places: Query<'w, 's, (&'static Owner, &'static Position, &'static Kind)>,
}

/// A unit or building that may fight.
struct Fighter<'a> {
    shape: Target,
    kind: &'a KindRules,
    weapon: WeaponRules,
    /// Whether it may leave its place to do so.
    roams: bool,
}

impl Fighter<'_> {
    fn reach(&self) -> Fx {
        self.shape.extent + self.weapon.range
    }

    /// How far from its middle it takes on enemies.
    fn alertness(&self) -> Fx {
        if self.roams { self.reach().max(self.shape.extent + self.kind.sight) } else { self.reach() }
    }
}

impl Field<'_, '_> {
    fn can_aim_at(&self, fighter: &Fighter, enemy: &Target) -> bool {
        (fighter.weapon.hits_air || !enemy.flies)
            && self.targets.in_link(enemy.id) != Some(Level::Away)
            && enemy.is_seen_by(fighter.shape.team, &self.fog)
    }

    fn target(&self, id: UnitId) -> Option<Target> {
        let (owner, position, &kind) = self.places.get(self.index.entity(id)?).ok()?;
        Some(Target::new(id, self.roster.team(owner.0), position.0, self.rules.of(kind)))
    }

    /// The enemy that a unit with no order to attack takes on. Workers start no fight unless they are sent into one.
    fn choose(&self, fighter: &Fighter, weapon: &Weapon, intent: Option<Intent>) -> Option<Target> {
        let Target { id, team, at, .. } = fighter.shape;
        let held = weapon.target.and_then(|id| self.target(id)).filter(|enemy| self.can_aim_at(fighter, enemy));
        let is_busy = held.is_some_and(|enemy| !enemy.is_harmless && enemy.is_within(fighter.reach(), at));
        let has_lost = held.is_none() && weapon.target.is_some();
        let is_meek = fighter.kind.is_worker() && intent.is_none();
        if is_meek || is_busy || !(has_lost || self.clock.is_turn_of(id.0, LOOK_TICKS)) {
            return held;
        }
        let best = self.targets.best_enemy(team, at, fighter.alertness(), |enemy| self.can_aim_at(fighter, enemy));
        // One that it can't get at must not keep it from another that is in range.
        match best {
            Some(enemy) if self.engage(fighter, &enemy) == MoveOverride::None => {
                self.targets.best_enemy(team, at, fighter.reach(), |enemy| self.can_aim_at(fighter, enemy))
            }
            _ => best,
        }
    }

    /// What the fighter does about an enemy: nothing if that is too far, or behind a wall and out of range.
    fn engage(&self, fighter: &Fighter, enemy: &Target) -> MoveOverride {
        let at = fighter.shape.at;
        // Only a shot gets onto a deck, and nobody strikes from inside a link.
        let is_beyond_blows = fighter.weapon.shot_speed.is_none() && self.targets.in_link(enemy.id).is_some();
        if is_beyond_blows || self.targets.in_link(fighter.shape.id).is_some() {
            return MoveOverride::None;
        }
        if enemy.is_within(fighter.reach(), at) {
            return MoveOverride::Stand;
        }
        let Some(body) = fighter.kind.body.filter(|_| enemy.is_within(fighter.alertness(), at)) else {
            return MoveOverride::None;
        };
        let (there, radius) = enemy.disc_from(at);
        let within_range = there - (there - at).normalized() * (fighter.reach() + radius);
        let is_clear = self.navigation.can_walk(body.class(), at, within_range, body.radius() * Fx::ratio(3, 4));
        if is_clear { MoveOverride::Approach(there) } else { MoveOverride::None }
    }
}

type Armed = (&'static UnitId, &'static Owner, &'static Position, &'static Kind, &'static mut Weapon);

/// A unit writes only to itself, and to lists that are sorted later, so the order is free.
pub(super) fn fight(mut units: Query<(Armed, Option<&mut Motion>)>, field: Field, mut fray: ResMut<Fray>) {
    let (clock, fray) = (*field.clock, &mut *fray);
    let now = clock.tick().next();
    units.iter_mut().for_each(|((&id, owner, position, &kind_number, mut weapon), mut motion)| {
        if !(clock.is_turn_of(id.0, THINK_TICKS) || (weapon.is_in_range && weapon.ready <= now)) {
            return;
        }
        let kind = field.rules.of(kind_number);
        let Some(rules) = kind.weapon else { return };
        let shape = Target::new(id, field.roster.team(owner.0), position.0, kind);
        let roams = motion.as_ref().is_some_and(|motion| motion.activity() != Activity::Holding);
        let fighter = Fighter { shape, kind, weapon: rules, roams };
        let intent = motion.as_ref().and_then(|motion| motion.tag()).map(Intent::of);
        let target = match intent {
            Some(Intent::Move | Intent::Work) => None,
            Some(Intent::Attack) => {
                let victim = motion.as_ref().and_then(|motion| field.target(field.underway.followed(motion)?));
                // A building stays where it was seen, but a unit that has slipped into the fog is lost.
                let is_lost = |enemy: &Target| !enemy.is_building() && !field.can_aim_at(&fighter, enemy);
                fray.thwarted.extend(victim.filter(is_lost).map(|_| id));
                victim.filter(|enemy| field.can_aim_at(&fighter, enemy))
            }
            _ => field.choose(&fighter, &weapon, intent),
        };
        let diversion = target.map_or(MoveOverride::None, |enemy| field.engage(&fighter, &enemy));
        let target = target.filter(|_| diversion != MoveOverride::None);
        if let Some(motion) = motion.as_mut().filter(|_| target.is_some() || weapon.target.is_some()) {
            motion.divert(diversion);
        }
        let mut next =
            Weapon { target: target.map(|enemy| enemy.id), is_in_range: diversion == MoveOverride::Stand, ..*weapon };
        let is_balked =
            intent == Some(Intent::Attack) && target.is_none() && motion.is_some_and(|it| it.is_attending());
        next.balked_ticks = if is_balked { next.balked_ticks.saturating_add(THINK_TICKS as u16) } else { 0 };
        if next.balked_ticks > BALKED_SECONDS * clock.rate() {
            fray.thwarted.push(id);
        }
        if let Some(enemy) = target.filter(|_| next.is_in_range && next.ready <= now) {
            let (from, (to, _)) = (shape.at, enemy.disc_from(shape.at));
            let lands = Tick(now.0 + rules.shot_speed.map_or(0, |speed| clock.ticks(from.distance(to) / speed)));
            let (owner, kind, target) = (owner.0, kind_number, enemy.id);
            fray.fired.push(Shot { attacker: id, owner, kind, target, from, to, fired: now, lands });
            next.ready = Tick(now.0 + clock.ticks(rules.reload));
        }
        // An unchanged component is not hashed again.
        weapon.set_if_neq(next);
    });
}
