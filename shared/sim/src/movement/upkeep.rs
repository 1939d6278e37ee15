//! Bookkeeping after units have moved: updates groups, requests missing routes, and ends and starts orders.

use bevy_ecs::prelude::*;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Navigator, Priority};

use super::batch_output::{BatchOutput, BatchOutputs, Endings, MoveResult, RouteNeed};
use super::group::{Group, GroupStats, Groups};
use super::group_id::GroupId;
use super::movers::MoverQuery;
use super::orders::{OrderQueue, join};
use super::task::{THINK_TICKS, Task, TaskOverride};
use super::{Destination, Motion, Navigation};
use crate::{Clock, UnitIndex};

/// The period at which unused groups are dropped. That takes a look at every order queue.
const SWEEP_TICKS: u32 = 8;

/// Asks for the routes that units found missing.
pub(super) fn request_routes(
    outputs: Res<BatchOutputs>,
    mut groups: ResMut<Groups>,
    mut navigation: ResMut<Navigation>,
    mut movers: MoverQuery,
) {
    let mut needs: Vec<_> = outputs.0.iter().flat_map(|output| output.needs.iter().copied()).collect();
    needs.sort_unstable();
    let mut starts: Vec<(GroupId, u16, Vec2)> = Vec::new();
    for (unit, need) in needs {
        let Some(member) = movers.collect_info(&[unit], |_| true).pop() else { continue };
        movers.change(unit, |motion| {
            let Some(group) = groups.get_mut(motion.group) else { return };
            let navigator = &mut navigation.planner_mut(group.owner).navigator;
            if need == RouteNeed::OtherRoute || usize::from(motion.subgroup) >= group.subgroups.len() {
                motion.subgroup = group.other_subgroup_for(navigator, &member.body, member.at);
            }
            let subgroup = &mut group.subgroups[usize::from(motion.subgroup)];
            if let Some(next_link) = subgroup.next_link.as_mut().filter(|_| need == RouteNeed::Review) {
                next_link.start_search(navigator.layer(subgroup.class, subgroup.size), member.at, group.goal);
            }
            starts.push((group.id, motion.subgroup, member.at));
        });
    }
    starts.sort_by_key(|&(group, subgroup, _)| (group, subgroup));
    for run in starts.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let places: Vec<Vec2> = run.iter().map(|&(_, _, at)| at).collect();
        if let Some(group) = groups.get_mut(run[0].0) {
            group.route_from(&mut navigation.planner_mut(group.owner).navigator, run[0].1, &places, Priority::Refresh);
        }
    }
}

/// Updates each group from what its travellers reported, and disbands those that have none.
pub(super) fn update_groups(
    outputs: Res<BatchOutputs>,
    mut groups: ResMut<Groups>,
    mut navigation: ResMut<Navigation>,
    clock: Res<Clock>,
) {
    let mut group_stats = vec![GroupStats::NONE; groups.all.len()];
    for (group, stats) in outputs.0.iter().flat_map(BatchOutput::group_stats) {
        if let Some(index) = groups.index_of(group) {
            group_stats[index].add(stats);
        }
    }
    for (group, stats) in groups.all.iter_mut().zip(group_stats) {
        if stats.travellers == 0 {
            group.release_routes(&mut navigation.planner_mut(group.owner).navigator);
            continue;
        }
        group.track_progress(stats, *clock);
        group.nearest = stats.nearest;
        if let Some(march) = &mut group.march {
            // Only some members think in a tick, so the lag fades over a few rounds instead of being replaced.
            march.lag = stats.lag.max(march.lag - march.lag / (8 * THINK_TICKS as i32));
            march.has_gaps |= stats.marchers as usize != march.members.len();
            march.is_expecting =
                stats.marchers < stats.travellers && group.subgroups.iter().any(|subgroup| subgroup.hop().is_some());
        }
        if matches!(group.order.to, Destination::Unit(_)) && clock.is_turn_of(0, 2 * THINK_TICKS) {
            drop_stale_routes(group, &mut navigation.planner_mut(group.owner).navigator);
        }
    }
}

/// Releases each route to a followed unit once that unit has moved by a quarter of the remaining distance.
fn drop_stale_routes(group: &mut Group, navigator: &mut Navigator) {
    let tolerance = (group.nearest / 4).clamp(Fx::ONE * 2, Fx::ONE * 32);
    for subgroup in group.subgroups.iter_mut().filter(|subgroup| !subgroup.goal.is_within(tolerance, group.goal)) {
        if let Some(route) = subgroup.route.take() {
            navigator.release(route);
            if let Some(next_link) = &mut subgroup.next_link {
                next_link.is_known = false;
            }
        }
    }
}

/// Ends the orders that are over, and starts the queued ones.
pub(super) fn end_orders(
    (outputs, index, navigation): (Res<BatchOutputs>, Res<UnitIndex>, Res<Navigation>),
    mut endings: ResMut<Endings>,
    mut groups: ResMut<Groups>,
    mut units: Query<(&mut Motion, Option<&mut OrderQueue>)>,
) {
    let Endings { results, unreachable } = &mut *endings;
    unreachable.clear();
    results.clear();
    results.extend(outputs.0.iter().flat_map(|output| output.results.iter().copied()));
    results.sort_unstable();
    results.dedup_by_key(|&mut (unit, _)| unit);
    for (unit, result) in results {
        let Some((mut motion, queue)) = index.entity(*unit).and_then(|e| units.get_mut(e).ok()) else {
            continue;
        };
        if let Some(group) = groups.get_mut(motion.group).filter(|_| *result == MoveResult::Stuck) {
            group.is_hopeless = true;
        }
        let mut again = None;
        if let Some(group) = groups.get(motion.group).filter(|_| *result == MoveResult::Arrived) {
            again = group.order.patrol.then_some(group.id);
            let route = group.subgroups.get(usize::from(motion.subgroup)).and_then(|subgroup| subgroup.route);
            if route.and_then(|route| navigation.planner(group.owner).goal(route)).is_some_and(|goal| goal.partial) {
                *result = MoveResult::Unreachable;
            }
        }
        if let Some(group) = groups.get(motion.group).filter(|_| *result == MoveResult::Unreachable) {
            unreachable.push((*unit, group.order));
        }
        let next = queue.and_then(|mut queue| {
            let next = queue.0.pop_front()?;
            if let Some(patrol) = again {
                queue.0.push_back(patrol);
            }
            Some((next, !queue.0.is_empty()))
        });
        match next.and_then(|(next, has_more)| Some((groups.get_mut(next)?, has_more))) {
            Some((group, has_more)) => join(group, *unit, &mut motion, has_more),
            None => come_to_rest(&mut motion, *result),
        }
    }
}

fn come_to_rest(motion: &mut Motion, result: MoveResult) {
    let task_override = motion.task_override;
    let returns = motion.returns;
    motion.begin(Task::Rest);
    motion.returns = returns;
    if task_override == TaskOverride::None {
        motion.velocity = Default::default();
    }
    // Those who gave up must not be taken for the edge of a crowd that has arrived.
    if result == MoveResult::Stuck {
        motion.group = GroupId::NONE;
    }
}

/// Drops the groups that nobody travels under or has queued.
pub(super) fn drop_unused_groups(mut groups: ResMut<Groups>, queues: Query<&OrderQueue>, clock: Res<Clock>) {
    if !clock.is_turn_of(0, SWEEP_TICKS) || !groups.all.iter().any(Group::is_inactive) {
        return;
    }
    let mut wanted: Vec<bool> = groups.all.iter().map(|group| !group.is_inactive()).collect();
    for index in queues.iter().flat_map(|queue| &queue.0).filter_map(|&id| groups.index_of(id)) {
        wanted[index] = true;
    }
    let mut wanted = wanted.into_iter();
    groups.all.retain(|_| wanted.next().unwrap_or(true));
}
