//! The answer to a hit: the victim and its neighbours go for the attacker, and a victim that can't moves away.

use bevy_ecs::prelude::*;
use phalanx_lockstep::Tick;
use phalanx_math::{Angle, Fx, Vec2};
use phalanx_nav::Cell;
use phalanx_sim::{Activity, Body, Motion, Navigation, Orders, Owner, Position, Travel, UnitId, Units};

use super::CombatScratch;
use super::fighter::{CombatContext, FightMode, Fighter};
use super::shots::Shot;
use super::targets::{Target, bucket_of};
use crate::unit::{Alert, Intent, Weapon, Worker};

/// The directions that a unit tries to move away in, in eighths of a turn from straight away.
const FLEE_TURNS: [i32; 5] = [0, 1, -1, 2, -2];
/// A unit that is further than this from its post goes back there, instead of moving away.
const NEAR_POST: Fx = Fx::from_int(3);

/// What a victim's team knows of an attacker.
#[derive(Clone, Copy)]
struct KnownAttacker {
    /// Its position if it is in sight. Otherwise a point in the direction that the shot came from.
    at: Vec2,
    seen: Option<Target>,
}

impl KnownAttacker {
    /// The alert of a victim's neighbour.
    fn alert(self, until: Tick) -> Alert {
        Alert { at: self.at, is_exact: self.seen.is_some(), until, is_victim: false }
    }
}

/// System that alerts the victims of this tick's hits and their neighbours, and finds those who have to move away.
pub(super) fn raise_alarms(
    mut units: Query<(&Motion, Option<&mut Weapon>, Option<&Worker>)>,
    context: CombatContext,
    mut scratch: ResMut<CombatScratch>,
) {
    let CombatScratch { hits, fleeing, .. } = &mut *scratch;
    let combat = &context.rules.combat;
    let until = Tick(context.clock.tick().0 + context.clock.ticks(combat.memory_seconds));
    let mut alarms = Vec::new();
    for (id, shot) in hits.drain(..) {
        let Some((victim, entity)) = context.target(id).zip(context.index.entity(id)) else { continue };
        let Some(attacker) = attacker_of(&context, &victim, &shot) else { continue };
        alarms.push((victim, attacker));
        let Ok((motion, weapon, worker)) = units.get_mut(entity) else { continue };
        if weapon.as_ref().is_some_and(|weapon| weapon.has_threat) {
            continue;
        }
        let fighter = weapon.as_ref().and_then(|weapon| context.fighter(entity, id, weapon, Some(motion)));
        let is_away =
            weapon.as_ref().and_then(|it| it.post).is_some_and(|post| !post.at.is_within(NEAR_POST, victim.at));
        let is_idle = motion.activity() == Activity::Idle && worker.is_none_or(|worker| worker.jobs.is_empty());
        match weapon.filter(|_| fighter.is_some_and(|fighter| can_answer(&context, &fighter, attacker))) {
            Some(mut weapon) => weapon.alert = Some(Alert { is_victim: true, ..attacker.alert(until) }),
            None if is_idle && !is_away => fleeing.push((id, attacker.at)),
            None => {}
        }
    }

    // One call for help from each few cells is enough, however many were hit there.
    let place = |(victim, _): &(Target, KnownAttacker)| (victim.team, bucket_of(victim.at));
    alarms.sort_by_key(place);
    alarms.dedup_by_key(|alarm| place(alarm));
    for (victim, attacker) in alarms {
        context.targets.free_friends_near(victim.team, victim.at, combat.help_radius + victim.extent, |friend| {
            let Some(entity) = context.index.entity(friend.id) else { return };
            let Ok((motion, Some(mut weapon), None)) = units.get_mut(entity) else { return };
            let fighter = context.fighter(entity, friend.id, &weapon, Some(motion));
            if weapon.alert.is_none() && fighter.is_some_and(|fighter| can_answer(&context, &fighter, attacker)) {
                weapon.alert = Some(attacker.alert(until));
            }
        });
    }
}

/// `None` if the team sees that the attacker is no longer where it fired, as when it has died.
fn attacker_of(context: &CombatContext, victim: &Target, shot: &Shot) -> Option<KnownAttacker> {
    let seen = context.target(shot.attacker).filter(|attacker| attacker.is_seen_by(victim.team, &context.fog));
    let guess = || {
        let at = victim.at + (shot.from - victim.at).normalized() * context.rules.combat.leash;
        (!context.fog.sees(victim.team, Cell::of(shot.from))).then(|| context.navigation.clamp(at))
    };
    Some(KnownAttacker { at: seen.map(|attacker| attacker.at).or_else(guess)?, seen })
}

/// Whether a fighter's orders, stance, weapon and leash let it go for an attacker.
fn can_answer(context: &CombatContext, fighter: &Fighter, attacker: KnownAttacker) -> bool {
    let (FightMode::Guard | FightMode::Advance { .. }, Some((post, leash))) = (fighter.mode, fighter.leash) else {
        return false;
    };
    match attacker.seen {
        Some(enemy) => context.can_aim_at(fighter, &enemy) && enemy.is_within(leash + fighter.reach(), post),
        None => leash >= context.rules.combat.leash,
    }
}

/// Sends a unit away from an attacker, in the most direct way that walls allow.
pub(super) fn flee(world: &mut World, distance: Fx, unit: UnitId, attacker: Vec2) {
    let (Some(&Position(at)), Some(&Owner(owner)), Some(body)) =
        (world.unit(unit), world.unit(unit), world.unit::<Body>(unit))
    else {
        return;
    };
    let known_map = world.resource::<Navigation>().known_to(owner);
    let away = if at == attacker { Vec2::X } else { (at - attacker).normalized() };
    let ends =
        [distance, distance / 2].map(|length| FLEE_TURNS.map(|it| at + away.rotated(Angle::turns(it, 8)) * length));
    let is_free =
        |&end: &Vec2| Cell::of(end) != Cell::of(at) && known_map.can_walk(body.class(), at, end, body.radius() / 2);
    if let Some(end) = ends.into_iter().flatten().find(is_free) {
        Weapon::disengage_unit(world, unit);
        world.travel(&[unit], Travel::to(end).with_tag(Intent::Move as u8));
    }
}
