//! The invariants of every state: those without which a system would panic, and those that only tests check.

use std::fmt::Display;

use bevy_ecs::prelude::*;
use phalanx_lockstep::PlayerId;
use phalanx_sim::{Body, Clock, Footprint, MAX_QUEUED, Motion, Navigation, Owner, Position, Roster, Units};

use crate::combat::{SeenBuildings, Shot, Shots};
use crate::economy::Deposit;
use crate::treasury::{Account, Treasury};
use crate::unit::{Factory, Intent, Job, Weapon, Worker};
use crate::{Health, Kind, Rules};

/// More gold than a match can hold, and little enough that sums don't overflow.
const MAX_GOLD: u64 = 1 << 56;
/// Longer than the slowest shot takes for the longest range.
const MAX_FLIGHT_TICKS: u32 = 1 << 15;

/// Checks that a world is safe to run. It may come from an untrusted snapshot.
pub(crate) fn validate(world: &World, rules: &Rules) -> Result<(), String> {
    let accounts = &world.resource::<Treasury>().0;
    let players = world.resource::<Roster>().players().count();
    in_range("treasury", accounts.len() == players)?;
    for (seat, Account { gold, gathered, spent, dropped, .. }) in accounts.iter().enumerate() {
        for (field, &sum) in [("gold", gold), ("gathered", gathered), ("spent", spent), ("dropped", dropped)] {
            in_range(format_args!("treasury[{seat}].{field}"), sum < MAX_GOLD)?;
        }
    }
    in_range("seen_buildings", world.resource::<SeenBuildings>().is_valid(rules, world.resource()))?;
    for shot in &world.resource::<Shots>().0 {
        validate_shot(world, rules, shot).map_err(|cause| format!("a shot of unit {}: {cause}", shot.attacker))?;
    }
    for (id, entity) in world.units() {
        validate_unit(world, rules, world.entity(entity)).map_err(|cause| format!("unit {id}: {cause}"))?;
    }
    Ok(())
}

fn in_range(field: impl Display, is_in_range: bool) -> Result<(), String> {
    if is_in_range { Ok(()) } else { Err(format!("`{field}` is out of range")) }
}

/// Checks that a unit has a component if and only if it should.
fn has<C: Component>(unit: EntityRef, name: &str, should: bool) -> Result<(), String> {
    match (unit.contains::<C>(), should) {
        (false, true) => Err(format!("it lacks `{name}`")),
        (true, false) => Err(format!("it must not have `{name}`")),
        _ => Ok(()),
    }
}

fn is_seat(world: &World, player: PlayerId) -> bool {
    player.index() < world.resource::<Roster>().players().count()
}

fn is_kind(rules: &Rules, kind: Kind) -> bool {
    usize::from(kind.0) < rules.kinds.len()
}

fn validate_shot(world: &World, rules: &Rules, shot: &Shot) -> Result<(), String> {
    let navigation = world.resource::<Navigation>();
    let is_flying = (shot.fired..shot.lands).contains(&world.resource::<Clock>().tick());
    in_range("owner", is_seat(world, shot.owner))?;
    in_range("kind", is_kind(rules, shot.kind))?;
    in_range("from", navigation.contains(shot.from))?;
    in_range("to", navigation.contains(shot.to))?;
    in_range("lands", is_flying && shot.lands.0 - shot.fired.0 < MAX_FLIGHT_TICKS)
}

fn validate_unit(world: &World, rules: &Rules, unit: EntityRef) -> Result<(), String> {
    let navigation = world.resource::<Navigation>();
    let is_deposit = unit.contains::<Deposit>();
    has::<Position>(unit, "position", true)?;
    has::<Owner>(unit, "owner", !is_deposit)?;
    has::<Kind>(unit, "kind", !is_deposit)?;
    has::<Health>(unit, "health", !is_deposit)?;
    if let Ok((owner, &kind, health)) = unit.get_components::<(&Owner, &Kind, &Health)>() {
        in_range("owner", is_seat(world, owner.0))?;
        in_range("kind", is_kind(rules, kind))?;
        in_range("health", (1..=rules.of(kind).health).contains(&health.0))?;
        has::<Footprint>(unit, "footprint", rules.of(kind).is_building())?;
    } else {
        has::<Footprint>(unit, "footprint", true)?;
        has::<Body>(unit, "body", false)?;
    }
    if let Some(factory) = unit.get::<Factory>() {
        in_range("factory.queue", factory.queue.iter().all(|&kind| is_kind(rules, kind)))?;
        in_range("factory.rally", factory.rally.is_none_or(|to| navigation.contains(to)))?;
    }
    if let Some(Weapon { path, post, alert, .. }) = unit.get() {
        let mut places = path.iter().copied().chain(post.map(|post| post.at)).chain(alert.map(|alert| alert.at));
        in_range("weapon", places.all(|place| navigation.contains(place)))?;
    }
    let is_on_map = |job: &Job| !matches!(job, &Job::Gather { near, .. } if !navigation.contains(near));
    let jobs = unit.get::<Worker>().map(|worker| &worker.jobs);
    in_range("worker.jobs", jobs.is_none_or(|jobs| jobs.len() <= MAX_QUEUED && jobs.iter().all(is_on_map)))
}

/// Checks that gold is conserved, buildings block their cells, no worker walks to a job that it does not have, and
/// defeated players own nothing.
pub(crate) fn check_invariants(world: &World, rules: &Rules, initial_gold: u64) -> Result<(), String> {
    let roster = world.resource::<Roster>();
    let navigation = world.resource::<Navigation>();
    let mut gold = 0;
    for (player, account) in world.resource::<Treasury>().0.iter().enumerate() {
        if account.gold + account.spent != account.gathered + u64::from(rules.economy.gold) {
            return Err(format!("the gold of player {player} does not add up: {account:?}"));
        }
        gold += account.gathered + account.dropped;
    }
    for (id, entity) in world.units() {
        let unit = world.entity(entity);
        let worker = world.get::<Worker>(entity);
        gold += u64::from(unit.get::<Deposit>().map_or(0, |deposit| deposit.gold) + worker.map_or(0, |it| it.load));
        let is_off_to_work = unit.get::<Motion>().and_then(Motion::tag).map(Intent::of) == Some(Intent::Work);
        if is_off_to_work && worker.is_none_or(|worker| worker.jobs.is_empty()) {
            return Err(format!("unit {id} is on its way to a job that it does not have"));
        }
        if unit.get::<Footprint>().is_some_and(|cells| !cells.0.cells().all(|cell| navigation.is_blocked(cell))) {
            return Err(format!("unit {id} stands on cells that are not blocked"));
        }
        if unit.get::<Owner>().is_some_and(|owner| roster.is_defeated(owner.0)) {
            return Err(format!("unit {id} belongs to a player who is out"));
        }
    }
    if gold == initial_gold {
        Ok(())
    } else {
        Err(format!("the deposits held {initial_gold} gold, and {gold} is accounted for"))
    }
}
