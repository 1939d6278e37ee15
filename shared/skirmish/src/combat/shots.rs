//! Shots in flight, and the damage that they do when they land.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, Tick};
use phalanx_math::{Fx, Vec2};
use phalanx_sim::{
    Clock, CollisionLayer, Events, Fog, Footprint, Lens, Missile, Position, Roster, SeatOptionChoices, Teams, UnitId,
    UnitIndex,
};
use serde::Serialize;

use super::CombatScratch;
use super::targets::TargetGrid;
use crate::rules::SharedRules;
use crate::{Event, Health, Kind, Rules, handicap};

/// The shots in flight, by the tick that they were fired at and then by attacker.
#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct Shots(pub Vec<Shot>);

/// One attack, melee or ranged. Without splash it follows its target, and misses only if that has gone into a link.
/// With splash it lands on `to`.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(crate) struct Shot {
    pub attacker: UnitId,
    pub owner: PlayerId,
    /// The attacker's kind. The attacker may be dead when the shot lands.
    pub kind: Kind,
    pub target: UnitId,
    pub from: Vec2,
    pub to: Vec2,
    pub fired: Tick,
    pub lands: Tick,
}

impl Shot {
    /// Returns the shot as a projectile to draw at the current tick. For an observer who does not see its target, it
    /// flies to where that stood when it was fired.
    pub(crate) fn missile(&self, world: &World, lens: &Lens<'_>, rules: &Rules) -> Missile {
        let splash = rules.of(self.kind).weapon.map_or(Fx::ZERO, |weapon| weapon.splash);
        let target = world.resource::<UnitIndex>().entity(self.target).map(|entity| world.entity(entity));
        let followed = target.filter(|&it| splash == Fx::ZERO && !it.contains::<Footprint>() && lens.sees_unit(it));
        let to = followed.and_then(|it| it.get::<Position>()).map_or(self.to, |position| position.0);
        let flown = world.resource::<Clock>().tick().0 - self.fired.0;
        let whole = self.lands.0 - self.fired.0;
        let after = |ticks: u32| self.from + (to - self.from) * Fx::ratio(ticks as i32, whole as i32);
        Missile::new(self.owner, after(flown.saturating_sub(1)), after(flown)).with_splash(splash)
    }
}

/// System that announces this step's new shots and puts them in flight.
pub(super) fn launch(
    (mut scratch, mut shots, mut events): (ResMut<CombatScratch>, ResMut<Shots>, ResMut<Events<Event>>),
    (fog, roster): (Res<Fog>, Res<Roster>),
) {
    scratch.fired.sort_unstable_by_key(|shot| shot.attacker);
    for &Shot { attacker, owner, target, from, lands, .. } in &scratch.fired {
        let audience = Teams::of(roster.team(owner)) | fog.watchers(from, None);
        events.emit(audience, Event::Shot { attacker, owner, target, from, lands });
    }
    shots.0.append(&mut scratch.fired);
}

/// System that applies the damage of the shots that are due. All shots of a tick land before anybody is removed. The
/// points for a kill go to the owner of the fatal shot.
pub(super) fn land(
    (mut scratch, mut shots, mut events): (ResMut<CombatScratch>, ResMut<Shots>, ResMut<Events<Event>>),
    (rules, clock, index): (Res<SharedRules>, Res<Clock>, Res<UnitIndex>),
    (targets, fog, seats): (Res<TargetGrid>, Res<Fog>, Res<SeatOptionChoices>),
    mut units: Query<(&Kind, &mut Health)>,
    mut roster: ResMut<Roster>,
) {
    let now = clock.tick().next();
    let mut victims = Vec::new();
    for shot in shots.0.extract_if(.., |shot| shot.lands <= now) {
        let Some(weapon) = rules.of(shot.kind).weapon else { continue };
        victims.clear();
        if weapon.splash > Fx::ZERO {
            targets.enemies_near(roster.team(shot.owner), shot.to, weapon.splash, |enemy| {
                if weapon.hits_air || !enemy.flies {
                    victims.push(enemy.id);
                }
            });
            victims.sort_unstable();
            victims.dedup();
            events.emit(fog.watchers(shot.to, None), Event::Impact { at: shot.to, splash: weapon.splash });
        } else if targets.in_link(shot.target) != Some(CollisionLayer::Away) {
            victims.push(shot.target);
        }
        for &victim in &victims {
            let Some((&kind, mut health)) = index.entity(victim).and_then(|entity| units.get_mut(entity).ok()) else {
                continue;
            };
            let damage = handicap::reduce(weapon.damage.saturating_sub(rules.of(kind).armour), &seats, shot.owner);
            if (1..=damage).contains(&health.0) {
                roster.award(shot.owner, rules.of(kind).points.into());
                scratch.dead.push(victim);
            }
            health.0 = health.0.saturating_sub(damage);
            scratch.hits.push((victim, shot));
        }
    }
}
