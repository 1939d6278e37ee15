//! Validation of restored states, and the invariants of every state.

use bevy_ecs::prelude::*;
use phalanx_lockstep::PlayerId;
use phalanx_sim::{Body, Clock, Footprint, MAX_QUEUED, Motion, Navigation, Owner, Position, Roster, UnitId, Units};

use crate::combat::{Shot, Shots};
use crate::economy::Deposit;
use crate::treasury::{Account, Treasury};
use crate::unit::{Factory, Intent, Job, Worker};
use crate::{Health, Kind, Rules};

/// More gold than a match can hold, and little enough that sums don't overflow.
const MAX_GOLD: u64 = 1 << 56;
/// Longer than the slowest shot takes for the longest range.
const MAX_FLIGHT_TICKS: u32 = 1 << 15;

/// Checks that a world from an untrusted snapshot is safe to run.
pub(crate) fn check_restored(world: &World, rules: &Rules) -> Result<(), String> {
    let navigation = world.resource::<Navigation>();
    let now = world.resource::<Clock>().tick();
    let accounts = &world.resource::<Treasury>().0;
    let players = world.resource::<Roster>().players().count();
    let is_seat = |player: PlayerId| player.index() < players;
    let kind_of = |kind: &Kind| rules.kinds.get(usize::from(kind.0));
    let account_is_valid =
        |it: &Account| [it.gold, it.gathered, it.spent, it.dropped].iter().all(|&sum| sum < MAX_GOLD);
    let shot_is_valid = |shot: &Shot| {
        is_seat(shot.owner)
            && kind_of(&shot.kind).is_some()
            && [shot.from, shot.to].iter().all(|&point| navigation.contains(point))
            && (shot.fired..shot.lands).contains(&now)
            && shot.lands.0 - shot.fired.0 < MAX_FLIGHT_TICKS
    };
    if accounts.len() != players || !accounts.iter().all(account_is_valid) {
        return Err("the treasury is out of range".to_owned());
    }
    if !world.resource::<Shots>().0.iter().all(shot_is_valid) {
        return Err("a shot is out of range".to_owned());
    }
    let job_is_valid = |job: &Job| !matches!(job, &Job::Gather { near, .. } if !navigation.contains(near));
    let factory_is_valid = |factory: &Factory| {
        factory.queue.iter().all(|kind| kind_of(kind).is_some())
            && factory.rally.is_none_or(|to| navigation.contains(to))
    };
    for (id, entity) in world.units() {
        let unit = world.entity(entity);
        let has_valid_components = match unit.get_components::<(&Owner, &Kind, &Health)>() {
            Ok((owner, kind, health)) => kind_of(kind).is_some_and(|kind| {
                is_seat(owner.0)
                    && (1..=kind.health).contains(&health.0)
                    && kind.is_building() == unit.contains::<Footprint>()
                    && !unit.contains::<Deposit>()
            }),
            Err(_) => {
                let is_alive = unit.contains::<Owner>() || unit.contains::<Kind>() || unit.contains::<Body>();
                unit.contains::<Deposit>() && unit.contains::<Footprint>() && !is_alive
            }
        };
        let is_valid = has_valid_components
            && unit.get::<UnitId>() == Some(&id)
            && unit.contains::<Position>()
            && unit.get::<Factory>().is_none_or(factory_is_valid)
            && unit.get::<Worker>().is_none_or(|it| it.jobs.len() <= MAX_QUEUED && it.jobs.iter().all(job_is_valid));
        if !is_valid {
            return Err(format!("unit {id} is not one that the rules allow"));
        }
    }
    Ok(())
}

/// Checks that gold is conserved, buildings block their cells, no worker walks to a job that it does not have, and
/// defeated players own nothing.
pub(crate) fn check_invariants(world: &World, rules: &Rules, initial_gold: u64) -> Result<(), String> {
    check_restored(world, rules)?;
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
