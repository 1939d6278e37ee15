//! The components of units and buildings, and their spawning and removal.

mod building;
mod weapon;
mod worker;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_math::{Angle, Vec2};
use phalanx_sim::{
    Events, Fog, Footprint, Motion, Navigation, Owner, Position, Roster, Sight, Teams, UnitId, Units, Vehicle,
};
use serde::Serialize;

pub(crate) use self::building::{Factory, Site};
pub(crate) use self::weapon::{Alert, Post, Weapon};
pub(crate) use self::worker::{Job, Worker};
use crate::treasury::Treasury;
use crate::{Event, Kind, Rules};

/// The remaining hit points of a unit or building.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Health(pub u32);

/// The purpose of a unit's move, which says what it does about enemies. It is stored as the tag of its move order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    /// Ignores them.
    Move,
    /// Fights those that it sees, and then goes on.
    AttackMove,
    /// Fights the unit that it follows, and no other.
    Attack,
    /// Ignores them, on its way to a job.
    Work,
    /// Fights those near its post, on its way back there.
    Return,
    /// As on an attack-move, but of the buildings that can't strike back it goes for the one that it follows.
    Breach,
}

impl Intent {
    pub(crate) fn of(tag: u8) -> Self {
        [Self::AttackMove, Self::Attack, Self::Work, Self::Return, Self::Breach]
            .into_iter()
            .find(|&intent| intent as u8 == tag)
            .unwrap_or(Self::Move)
    }
}

pub(crate) fn spawn_unit(world: &mut World, rules: &Rules, player: PlayerId, kind: Kind, at: Vec2) -> UnitId {
    let id = world.spawn_owned(player, (Position(at), kind, Health(rules.of(kind).health)));
    add_components(world, rules, id);
    // It faces the middle of the map, so that mirrored starts are alike.
    let heading = Angle::of(Footprint(world.resource::<Navigation>().bounds()).centre() - at);
    let vehicle = rules.of(kind).vehicle.and_then(|chassis| Vehicle::new(chassis, heading).ok());
    if let Some((vehicle, mut unit)) = vehicle.zip(world.unit_mut(id)) {
        unit.insert(vehicle);
    }
    id
}

/// Blocks the cells, and puts a building on them that is still to be [equipped](add_components).
pub(crate) fn spawn_building(world: &mut World, owner: PlayerId, kind: Kind, cells: Footprint, health: u32) -> UnitId {
    world.resource_mut::<Navigation>().block(cells.0);
    world.spawn_owned(owner, (Position(cells.centre()), cells, kind, Health(health)))
}

/// Adds the components that its kind calls for to a new unit or a completed building.
pub(crate) fn add_components(world: &mut World, rules: &Rules, id: UnitId) {
    let Some(mut unit) = world.unit_mut(id) else { return };
    let Some(kind) = unit.get::<Kind>().map(|&kind| rules.of(kind)) else { return };
    unit.remove::<Site>().insert(Sight(kind.sight + kind.extent()));
    if let Some(body) = kind.body {
        unit.insert((body, Motion::default()));
    }
    if kind.weapon.is_some() {
        unit.insert(Weapon { stance: rules.combat.stance, ..Weapon::default() });
    }
    if kind.is_worker() {
        unit.insert(Worker::default());
    }
    if kind.is_building() && !kind.makes.is_empty() {
        unit.insert(Factory::default());
    }
}

/// Emits [`Event::Finished`] for a unit or building.
pub(crate) fn emit_finished(world: &mut World, rules: &Rules, unit: UnitId) {
    emit_unit_event(world, rules, unit, |owner, kind, at| Event::Finished { unit, owner, kind, at });
}

/// Takes a unit or building out of the match, with whatever it carries or has on order.
pub(crate) fn remove(world: &mut World, rules: &Rules, unit: UnitId) {
    emit_unit_event(world, rules, unit, |owner, kind, at| Event::Death { unit, owner, kind, at });
    if let Some((&Footprint(cells), &Owner(owner))) = world.unit(unit).zip(world.unit(unit)) {
        let team = Teams::of(world.resource::<Roster>().team(owner));
        let mut navigation = world.resource_mut::<Navigation>();
        navigation.unblock(cells);
        // A site sees nothing, and its team is told of its loss all the same.
        navigation.reveal(cells, team);
    }
    if let Some((&Owner(owner), load)) = world.unit(unit).zip(world.unit::<Worker>(unit).map(|worker| worker.load)) {
        world.resource_mut::<Treasury>().record_lost(owner, load);
    }
    world.despawn_unit(unit);
}

/// Emits a lasting event about a unit, to its team and to the teams that see it.
fn emit_unit_event(world: &mut World, rules: &Rules, id: UnitId, event: impl FnOnce(PlayerId, String, Vec2) -> Event) {
    let (Some(&Owner(owner)), Some(&kind), Some(&Position(at))) = (world.unit(id), world.unit(id), world.unit(id))
    else {
        return;
    };
    let team = Teams::of(world.resource::<Roster>().team(owner));
    let audience = team | world.resource::<Fog>().watchers(at, world.unit(id).copied());
    world.resource_mut::<Events<Event>>().record(audience, event(owner, rules.of(kind).name.clone(), at));
}
