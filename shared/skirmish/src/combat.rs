//! Combat: units pick targets, strike at the same instant, and the dead are removed.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use phalanx_lockstep::PlayerId;
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_math::{Fx, Vec2};
use phalanx_sim::{
    Activity, Body, Clock, Crowd, Diversion, Motion, Navigation, Owner, Position, Roster, Underway, UnitId, UnitIndex,
    Units,
};

use crate::unit::{Intent, Weapon};
use crate::{Health, Kind, Rules, UnitRules};

/// How often a unit looks around for a better target.
const LOOK_TICKS: u32 = 8;

/// The blows of this step, which land together.
#[derive(Resource, Debug, Default)]
pub(crate) struct Blows(Vec<Blow>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Blow {
    target: UnitId,
    attacker: UnitId,
    player: PlayerId,
    damage: u32,
}

/// What a unit knows of its surroundings.
#[derive(SystemParam)]
pub(crate) struct Field<'w, 's> {
    crowd: Res<'w, Crowd>,
    navigation: Res<'w, Navigation>,
    roster: Res<'w, Roster>,
    index: Res<'w, UnitIndex>,
    places: Query<'w, 's, (&'static Position, &'static Body)>,
}

/// A unit that may fight.
struct Fighter<'a> {
    at: Vec2,
    player: PlayerId,
    rules: &'a UnitRules,
    /// Whether it may leave its place to do so.
    roams: bool,
}

/// An enemy, as a [`Fighter`] sees it.
#[derive(Clone, Copy)]
struct Enemy {
    id: UnitId,
    at: Vec2,
    radius: Fx,
}

impl Fighter<'_> {
    fn is_near(&self, enemy: Enemy, gap: Fx) -> bool {
        self.at.is_within(self.rules.body.radius() + gap + enemy.radius, enemy.at)
    }

    /// How far from its edge it takes on enemies.
    fn alertness(&self) -> Fx {
        if self.roams { self.rules.sight.max(self.rules.range) } else { self.rules.range }
    }
}

impl Field<'_, '_> {
    fn enemy(&self, id: UnitId) -> Option<Enemy> {
        let (position, body) = self.places.get(self.index.entity(id)?).ok()?;
        Some(Enemy { id, at: position.0, radius: body.radius() })
    }

    fn nearest_enemy(&self, fighter: &Fighter) -> Option<UnitId> {
        let (team, mut nearest) = (self.roster.team(fighter.player), None);
        self.crowd.near(fighter.at, fighter.rules.body.radius() + fighter.alertness(), |other| {
            if other.team != team {
                let candidate = ((other.at - fighter.at).length_squared(), other.id);
                nearest = Some(nearest.map_or(candidate, |best: (_, _)| best.min(candidate)));
            }
        });
        nearest.map(|(_, id)| id)
    }

    /// What the fighter does about an enemy: nothing if that is too far, or behind a wall and out of range.
    fn engage(&self, fighter: &Fighter, enemy: Enemy) -> Diversion {
        let body = &fighter.rules.body;
        if fighter.is_near(enemy, fighter.rules.range) {
            return Diversion::Stand;
        }
        if !fighter.is_near(enemy, fighter.alertness()) {
            return Diversion::None;
        }
        let within_range =
            enemy.at - (enemy.at - fighter.at).normalized() * (body.radius() + fighter.rules.range + enemy.radius);
        let is_clear =
            self.navigation.can_walk(body.class(), fighter.at, within_range, body.radius() * Fx::ratio(3, 4));
        if is_clear { Diversion::Approach(enemy.at) } else { Diversion::None }
    }
}

/// Each unit picks a target, closes in, and strikes if it can. It writes only to itself, so the order is free.
pub(crate) fn fight(
    mut units: Query<(&UnitId, &Owner, &Position, &Kind, &mut Weapon, &mut Motion)>,
    (rules, clock): (Res<Rules>, Res<Clock>),
    (field, underway): (Field, Underway),
    mut blows: ResMut<Blows>,
) {
    for (&id, &Owner(player), position, &kind, mut weapon, mut motion) in &mut units {
        let rules = rules.unit(kind);
        let fighter = Fighter { at: position.0, player, rules, roams: motion.activity() != Activity::Holding };
        weapon.reload_ticks = weapon.reload_ticks.saturating_sub(1);
        let target = match motion.tag().map(Intent::of) {
            _ if rules.damage == 0 => None,
            Some(Intent::Move) => None,
            Some(Intent::Attack) => underway.followed(&motion).and_then(|target| field.enemy(target)),
            Some(Intent::AttackMove) | None => {
                let held = weapon.target.and_then(|target| field.enemy(target));
                let is_busy = held.is_some_and(|enemy| fighter.is_near(enemy, rules.range));
                let has_lost = held.is_none() && weapon.target.is_some();
                if has_lost || (!is_busy && clock.is_turn_of(id.0, LOOK_TICKS)) {
                    field.nearest_enemy(&fighter).and_then(|target| field.enemy(target))
                } else {
                    held
                }
            }
        };
        let diversion = target.map_or(Diversion::None, |enemy| field.engage(&fighter, enemy));
        motion.divert(diversion);
        weapon.target = target.filter(|_| diversion != Diversion::None).map(|enemy| enemy.id);
        if let (Some(target), Diversion::Stand, 0) = (weapon.target, diversion, weapon.reload_ticks) {
            blows.0.push(Blow { target, attacker: id, player, damage: rules.damage });
            weapon.reload_ticks = clock.ticks(rules.reload) as u16;
        }
    }
}

/// Deals the damage. The points for a kill go to the player whose blow, in the order of the attackers' ids, was fatal.
pub(crate) fn wound(
    mut blows: ResMut<Blows>,
    mut units: Query<(&Kind, &mut Health)>,
    (rules, index): (Res<Rules>, Res<UnitIndex>),
    mut roster: ResMut<Roster>,
) {
    blows.0.sort_unstable();
    for blow in blows.0.drain(..) {
        let Some((&kind, mut health)) = index.entity(blow.target).and_then(|entity| units.get_mut(entity).ok()) else {
            continue;
        };
        if (1..=blow.damage).contains(&health.0) {
            roster.award(blow.player, rules.unit(kind).points.into());
        }
        health.0 = health.0.saturating_sub(blow.damage);
    }
}

/// Removes the dead and the armies of those who have resigned, and defeats the players who have no units left.
pub(crate) fn bury(units: Query<(&UnitId, &Owner, &Health)>, mut roster: ResMut<Roster>, mut commands: Commands) {
    let mut has_units = [false; MAX_PLAYERS];
    for (&id, &Owner(player), health) in &units {
        if health.0 == 0 || roster.is_defeated(player) {
            commands.queue(move |world: &mut World| world.despawn_unit(id));
        } else {
            has_units[player.index()] = true;
        }
    }
    for player in roster.players().filter(|player| !has_units[player.index()]) {
        roster.defeat(player);
    }
}
