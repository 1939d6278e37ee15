//! Keeps a bot's workers busy.

use std::collections::BTreeMap;

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;
use phalanx_sim::UnitId;

use super::survey::{Survey, Unit, is_doing, is_site, nearest, select};
use crate::{Command, MoveArgs, TargetArgs, UnitStatus};

/// The workers that one deposit keeps busy. With that many at each, it is worth going further.
const CREW: i32 = 6;
/// How much further a deposit seems for each worker that it has, and once it has a whole crew.
const CROWDING: (i32, i32) = (2, 60);

/// Finds a builder for each site that has none, and a deposit for each idle worker.
pub(super) fn employ(survey: &Survey, orders: &mut Vec<Command>) {
    let is_called_away = |worker: &Unit| {
        orders
            .iter()
            .any(|order| matches!(order, Command::Build { units, .. } if units.ids().any(|id| id == worker.id)))
    };
    let mut free: Vec<&Unit> = survey.workers.iter().copied().filter(|it| !is_called_away(it)).collect();
    free.retain(|worker| is_doing(worker, UnitStatus::Idle) || is_doing(worker, UnitStatus::Gathering));
    let mut crews = BTreeMap::<UnitId, i32>::new();
    survey.workers.iter().filter_map(|worker| worker.detail.target).for_each(|job| *crews.entry(job).or_default() += 1);

    for site in survey.buildings.iter().filter(|building| is_site(building) && !crews.contains_key(&building.id)) {
        let can_build = |worker: &&Unit| survey.kind(worker).makes.iter().any(|name| name == site.kind);
        let Some(worker) = nearest(free.iter().copied().filter(can_build), site.at) else { break };
        orders.push(Command::Assist(TargetArgs::new(select([worker]), site.id)));
        free.retain(|other| other.id != worker.id);
    }
    let has_depot = survey.buildings.iter().any(|building| survey.kind(building).depot && !is_site(building));
    let is_gatherer =
        |worker: &&Unit| has_depot && is_doing(worker, UnitStatus::Idle) && survey.kind(worker).carries > 0;
    for worker in free.into_iter().filter(is_gatherer) {
        let cost = |at: Vec2, crew: i32| {
            survey.haul(at).unwrap_or(Fx::ZERO).floor() + crew * CROWDING.0 + if crew >= CREW { CROWDING.1 } else { 0 }
        };
        // The map says where gold lies, but a deposit has to be in sight to be worked.
        let in_sight = |deposit: &Unit| survey.lens.sees(Cell::of(deposit.at)).then_some(deposit.id);
        let known = survey.deposits().map(|it| (cost(it.at, *crews.get(&it.id).unwrap_or(&0)), in_sight(it), it.at));
        let unseen = survey.map.deposits().iter().filter(|deposit| !survey.lens.has_explored(deposit.cell));
        let unseen = unseen.map(|deposit| (cost(deposit.cell.centre(), 0), None, deposit.cell.centre()));
        match known.chain(unseen).min_by_key(|&(cost, ..)| cost) {
            Some((_, Some(deposit), _)) => {
                *crews.entry(deposit).or_default() += 1;
                orders.push(Command::Gather(TargetArgs::new(select([worker]), deposit)));
            }
            Some((_, None, at)) => orders.push(Command::Move(MoveArgs::new(select([worker]), at))),
            None => {}
        }
    }
}
