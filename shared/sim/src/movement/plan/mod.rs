//! Planning before units move: routes for new orders, the tick's share of pathfinding, and the leaders of formations.

mod arrival_slots;
mod march;
mod viewshed;

use bevy_ecs::prelude::*;
use phalanx_math::Vec2;
use phalanx_nav::{Navigator, Priority};

use self::march::MarchStatus;
use super::group::{FormationMarch, Group, Groups};
use super::group_id::GroupId;
use super::links::{self, LinkChoices};
use super::movers::{MoverQuery, TargetVisibility};
use super::task::Task;
use super::unit_paths::UnitPaths;
use super::{Destination, Navigation};
use crate::{Clock, ComputePool, Fog, Roster};

/// Gives new members subgroups and routes, spends the pathfinding budget, and updates formations and arrival slots.
pub(super) fn plan_groups(
    mut groups: ResMut<Groups>,
    mut navigation: ResMut<Navigation>,
    mut movers: MoverQuery,
    (paths, roster, clock, fog): (Res<UnitPaths>, Res<Roster>, Res<Clock>, Res<Fog>),
    pool: Res<ComputePool>,
) {
    for group in &mut groups.all {
        let planner = navigation.planner_mut(group.owner);
        if let Destination::Unit(target) = group.order.to {
            track_target(group, movers.locate(target, roster.team(group.owner), (&fog, &roster)));
        }
        if !group.joining.is_empty() {
            assign_subgroups(group, &mut movers, planner);
        }
        if !group.waiting.is_empty() {
            route_waiting_members(group, &mut movers, &mut planner.navigator, &paths);
        }
        // Marchers look at no route, so their leader has to notice that another link may be the way now.
        if let Some(march) = &group.march
            && let Some(subgroup) = group.subgroups.get_mut(usize::from(march.subgroup))
            && let Some(next_link) = subgroup.next_link.as_mut().filter(|next_link| next_link.is_stale(planner, *clock))
        {
            next_link.start_search(planner.layer(subgroup.class, subgroup.size), march.at, group.goal);
        }
    }
    let LinkChoices { spent_steps: spent, now_walking } = links::choose(&mut groups, &mut navigation, &roster, *clock);
    if !now_walking.is_empty() {
        requeue_members(&now_walking, &mut groups, &movers);
    }
    for group in groups.all.iter_mut().filter(|group| !group.waiting.is_empty()) {
        if spent[navigation.planner_index(group.owner)] > 0 {
            route_waiting_members(group, &mut movers, &mut navigation.planner_mut(group.owner).navigator, &paths);
        }
    }
    let budgets = navigation.budgets(Navigator::DEFAULT_BUDGET);
    pool.map(navigation.planners_mut().enumerate(), |(index, planner)| {
        planner.advance(budgets[index], spent[index] + paths.reserved_steps(index));
    });
    for group in &mut groups.all {
        let navigator = &mut navigation.planner_mut(group.owner).navigator;
        if let Some(mut march) = group.march.take()
            && march.advance(group, &mut movers, navigator, *clock) == MarchStatus::Moving
        {
            group.march = Some(march);
        }
        if let Some(mut arrival) = group.arrival_slots.take() {
            arrival.update(group, &mut movers, navigator, *clock);
            group.arrival_slots = Some(arrival);
        }
    }
}

/// Moves a group's goal to the unit that it follows. A unit that dies in the fog is not known to be gone.
fn track_target(group: &mut Group, target: Option<TargetVisibility>) {
    match target {
        Some(TargetVisibility::Seen { at, radius }) => {
            group.goal = at;
            group.goal_radius = radius;
            group.is_target_seen = true;
        }
        Some(TargetVisibility::Hidden) => group.is_target_seen = false,
        None => group.is_void = group.is_target_seen,
    }
}

/// Sorts a group's new members into subgroups. One that is in a link has to come out first.
fn assign_subgroups(group: &mut Group, movers: &mut MoverQuery, navigator: &Navigator) {
    let mut units = std::mem::take(&mut group.joining);
    units.sort_unstable();
    units.dedup();
    let mut members = movers.collect_info(&units, |motion| motion.group == group.id && motion.task.is_travel());
    // Those in front choose their links first.
    if !navigator.links().is_empty() {
        members.sort_by_key(|member| (member.at - group.goal).length_squared());
    }
    let first_new = group.subgroups.len();
    let centre = Vec2::mean(members.iter().map(|member| member.at));
    for member in members {
        if member.is_in_link {
            group.joining.push(member.id);
        } else {
            let subgroup = group.subgroup_for(navigator, &member.body, member.at, None);
            movers.change(member.id, |motion| motion.subgroup = subgroup);
            group.waiting.push(member.id);
        }
    }
    for subgroup in &mut group.subgroups[first_new..] {
        subgroup.centre = centre.unwrap_or(subgroup.origin);
    }
}

/// Puts the members of subgroups that no longer have a link ahead back among the waiting, so that they get slots after
/// all.
fn requeue_members(subgroups: &[(GroupId, u16)], groups: &mut Groups, movers: &MoverQuery) {
    for (unit, (.., motion)) in movers.ids.iter().filter_map(|&unit| Some((unit, movers.get(unit)?))) {
        let is_member = motion.task == Task::MoveToArea && !motion.task_override.is_in_link();
        if let Some(group) =
            groups.get_mut(motion.group).filter(|it| is_member && subgroups.contains(&(it.id, motion.subgroup)))
        {
            group.waiting.push(unit);
        }
    }
}

/// Requests routes for the waiting members. Those with no link ahead join the formation, or get arrival slots.
fn route_waiting_members(group: &mut Group, movers: &mut MoverQuery, navigator: &mut Navigator, paths: &UnitPaths) {
    let mut units = std::mem::take(&mut group.waiting);
    units.sort_unstable();
    units.dedup();
    let mut members = movers.collect_info(&units, |motion| motion.group == group.id && motion.task.is_travel());
    // Followers mostly have their target in sight, and ask for a route when they don't. A scout must not see one.
    let is_to_point = matches!(group.order.to, Destination::Point(_));
    members.retain(|member| {
        is_to_point && !paths.is_scouting(&member.body) && usize::from(member.subgroup) < group.subgroups.len()
    });
    members.sort_by_key(|member| member.subgroup);
    units.clear();
    for party in members.chunk_by(|a, b| a.subgroup == b.subgroup) {
        let starts: Vec<Vec2> = party.iter().map(|member| member.at).collect();
        group.route_from(navigator, party[0].subgroup, &starts, Priority::Order);
        let subgroup = &group.subgroups[usize::from(party[0].subgroup)];
        let ids = party.iter().map(|member| member.id);
        match (subgroup.route, subgroup.hop()) {
            (None, _) => group.waiting.extend(ids),
            (_, None) => units.extend(ids),
            _ => {}
        }
    }
    units.sort_unstable();
    if units.is_empty() {
        return;
    }
    if group.order.formation.is_none() {
        let staying = movers.collect_info(&units, |motion| {
            motion.group == group.id && motion.task == Task::MoveToArea && !motion.passing
        });
        if !staying.is_empty() {
            let arrival = group.arrival_slots.get_or_insert_default();
            arrival.members.extend(staying.iter().map(|member| member.id));
            arrival.members.sort_unstable();
            arrival.members.dedup();
        }
        return;
    }
    if let Some(march) = &mut group.march {
        for &unit in &units {
            movers.change(unit, |motion| {
                motion.task = Task::March;
                motion.target = Vec2::ZERO;
            });
        }
        march.members.extend(units);
        march.members.sort_unstable();
        march.members.dedup();
        march.has_gaps = true;
    } else {
        group.march = FormationMarch::begin(group, &units, movers, navigator).map(Box::new);
    }
}
