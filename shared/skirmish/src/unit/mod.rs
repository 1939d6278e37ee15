//! What a skirmish unit or building has, and how it comes and goes.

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
pub(crate) use self::weapon::Weapon;
pub(crate) use self::worker::{Job, Worker};
use crate::treasury::Treasury;
use crate::{Event, Kind, Rules};

/// How much more damage a unit or building can take.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Health(pub u32);

/// What a travelling unit does about enemies. It is the tag of its order.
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
}

impl Intent {
    pub(crate) fn of(tag: u8) -> Self {
        [Self::AttackMove, Self::Attack, Self::Work]
            .into_iter()
            .find(|&intent| intent as u8 == tag)
            .unwrap_or(Self::Move)
    }
}

pub(crate) fn spawn_unit(world: &mut World, rules: &Rules, player: PlayerId, kind: Kind, at: Vec2) -> UnitId {
    let id = world.spawn_unit((Owner(player), Position(at), kind, Health(rules.of(kind).health)));
    equip(world, rules, id);
    // It faces the middle of the map, so that mirrored starts are alike.
    let heading = Angle::of(Footprint(world.resource::<Navigation>().bounds()).centre() - at);
    let vehicle = rules.of(kind).vehicle.and_then(|chassis| Vehicle::new(chassis, heading).ok());
    if let Some((vehicle, mut unit)) = vehicle.zip(world.unit_mut(id)) {
        unit.insert(vehicle);
    }
    id
}

/// Blocks the cells, and puts a building on them that is still to be [equipped](equip).
pub(crate) fn spawn_building(world: &mut World, owner: PlayerId, kind: Kind, cells: Footprint, health: u32) -> UnitId {
    world.resource_mut::<Navigation>().block(cells.0);
    world.spawn_unit((Owner(owner), Position(cells.centre()), cells, kind, Health(health)))
}

/// Gives a new unit or a completed building all that its kind can do.
pub(crate) fn equip(world: &mut World, rules: &Rules, id: UnitId) {
    let Some(mut unit) = world.unit_mut(id) else { return };
    let Some(kind) = unit.get::<Kind>().map(|&kind| rules.of(kind)) else { return };
    unit.remove::<Site>().insert(Sight(kind.sight + kind.extent()));
    if let Some(body) = kind.body {
        unit.insert((body, Motion::default()));
    }
    if kind.weapon.is_some() {
        unit.insert(Weapon::default());
    }
    if kind.is_worker() {
        unit.insert(Worker::default());
    }
    if kind.is_building() && !kind.makes.is_empty() {
        unit.insert(Factory::default());
    }
}

/// Tells that a unit or building is ready.
pub(crate) fn announce(world: &mut World, rules: &Rules, unit: UnitId) {
    chronicle(world, rules, unit, |owner, kind, at| Event::Finished { unit, owner, kind, at });
}

/// Takes a unit or building out of the match, with whatever it carries or has on order.
pub(crate) fn remove(world: &mut World, rules: &Rules, unit: UnitId) {
    chronicle(world, rules, unit, |owner, kind, at| Event::Death { unit, owner, kind, at });
    if let Some(&Footprint(cells)) = world.unit(unit) {
        world.resource_mut::<Navigation>().unblock(cells);
    }
    if let Some((&Owner(owner), load)) = world.unit(unit).zip(world.unit::<Worker>(unit).map(|worker| worker.load)) {
        world.resource_mut::<Treasury>().write_off(owner, load);
    }
    world.despawn_unit(unit);
}

fn chronicle(world: &mut World, rules: &Rules, id: UnitId, event: impl FnOnce(PlayerId, String, Vec2) -> Event) {
    let (Some(&Owner(owner)), Some(&kind), Some(&Position(at))) = (world.unit(id), world.unit(id), world.unit(id))
    else {
        return;
    };
    let team = Teams::of(world.resource::<Roster>().team(owner));
    let audience = team | world.resource::<Fog>().watchers(at, world.unit(id).copied());
    world.resource_mut::<Events<Event>>().record(audience, event(owner, rules.of(kind).name.clone(), at));
}
