//! Keeps a bot's workers busy.

use std::collections::BTreeMap;

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;
use phalanx_sim::UnitId;

use super::perception::{Perception, Unit, has_status, is_site, nearest, select};
use crate::{Command, MoveArgs, TargetArgs, UnitStatus};

/// The number of workers that saturates a deposit. With that many at each, it is worth going further.
const WORKERS_PER_DEPOSIT: i32 = 6;
/// The penalty in cells on a deposit's distance: for each worker that it has, and once it is saturated.
const CROWDING_PENALTY: (i32, i32) = (2, 60);

/// Finds a builder for each site that has none, and a deposit for each idle worker.
pub(super) fn assign_workers(perception: &Perception, commands: &mut Vec<Command>) {
    let is_sent_to_build = |worker: &Unit| {
        commands
            .iter()
            .any(|command| matches!(command, Command::Build { units, .. } if units.ids().any(|id| id == worker.id)))
    };
    let mut free: Vec<&Unit> = perception.workers.iter().copied().filter(|it| !is_sent_to_build(it)).collect();
    free.retain(|worker| has_status(worker, UnitStatus::Idle) || has_status(worker, UnitStatus::Gathering));
    let mut worker_counts = BTreeMap::<UnitId, i32>::new();
    for job in perception.workers.iter().filter_map(|worker| worker.detail.target) {
        *worker_counts.entry(job).or_default() += 1;
    }

    for site in
        perception.buildings.iter().filter(|building| is_site(building) && !worker_counts.contains_key(&building.id))
    {
        let can_build = |worker: &&Unit| perception.kind(worker).makes.iter().any(|name| name == site.kind);
        let Some(worker) = nearest(free.iter().copied().filter(can_build), site.at) else { break };
        commands.push(Command::Assist(TargetArgs::new(select([worker]), site.id)));
        free.retain(|other| other.id != worker.id);
    }
    let has_depot = perception.buildings.iter().any(|building| perception.kind(building).depot && !is_site(building));
    let is_gatherer =
        |worker: &&Unit| has_depot && has_status(worker, UnitStatus::Idle) && perception.kind(worker).carries > 0;
    for worker in free.into_iter().filter(is_gatherer) {
        let cost = |at: Vec2, worker_count: i32| {
            perception.depot_distance(at).unwrap_or(Fx::ZERO).floor()
                + worker_count * CROWDING_PENALTY.0
                + if worker_count >= WORKERS_PER_DEPOSIT { CROWDING_PENALTY.1 } else { 0 }
        };
        // The map says where gold lies, but a deposit has to be in sight to be worked.
        let in_sight = |deposit: &Unit| perception.lens.sees(Cell::of(deposit.at)).then_some(deposit.id);
        let known = perception
            .deposits()
            .map(|it| (cost(it.at, *worker_counts.get(&it.id).unwrap_or(&0)), in_sight(it), it.at));
        let unseen = perception.map.deposits().iter().filter(|deposit| !perception.lens.has_explored(deposit.cell));
        let unseen = unseen.map(|deposit| (cost(deposit.cell.centre(), 0), None, deposit.cell.centre()));
        match known.chain(unseen).min_by_key(|&(cost, ..)| cost) {
            Some((_, Some(deposit), _)) => {
                *worker_counts.entry(deposit).or_default() += 1;
                commands.push(Command::Gather(TargetArgs::new(select([worker]), deposit)));
            }
            Some((_, None, at)) => commands.push(Command::Move(MoveArgs::new(select([worker]), at))),
            None => {}
        }
    }
}
