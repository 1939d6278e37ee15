//! The start of a step: routes for new orders, the tick's share of pathfinding, and the leaders of formations.

mod march;
mod muster;

use bevy_ecs::prelude::*;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Navigator, Priority};

use self::march::Progress;
use super::course::Courses;
use super::group::{Group, Groups, March};
use super::group_id::GroupId;
use super::links::{self, Chosen};
use super::movers::Movers;
use super::task::Task;
use super::{Destination, Navigation};
use crate::{Clock, Roster};

pub(super) fn plan(
    mut groups: ResMut<Groups>,
    mut navigation: ResMut<Navigation>,
    mut movers: Movers,
    (courses, roster, clock): (Res<Courses>, Res<Roster>, Res<Clock>),
) {
    for group in &mut groups.all {
        if let Destination::Unit(target) = group.order.to {
            track(group, movers.locate(target));
        }
        if !group.joining.is_empty() {
            enlist(group, &mut movers, &navigation);
        }
        if !group.waiting.is_empty() {
            admit(group, &mut movers, navigation.navigator_mut(), &courses);
        }
        // Marchers look at no route, so their leader has to notice that another link may be the way now.
        if let Some(march) = &group.march
            && let Some(leg) = group.legs.get_mut(usize::from(march.leg))
            && let Some(via) = leg.via.as_mut().filter(|via| via.is_stale(&navigation, *clock))
        {
            via.ask(navigation.layer(leg.class, leg.size), march.at, group.goal);
        }
    }
    let Chosen { spent_steps: spent, grounded } = links::choose(&mut groups, &mut navigation, &roster, *clock);
    if !grounded.is_empty() {
        readmit(&grounded, &mut groups, &movers);
    }
    for group in groups.all.iter_mut().filter(|group| spent > 0 && !group.waiting.is_empty()) {
        admit(group, &mut movers, navigation.navigator_mut(), &courses);
    }
    navigation.advance(spent + courses.reserved_steps());
    for group in &mut groups.all {
        if let Some(mut march) = group.march.take()
            && march.advance(group, &mut movers, navigation.navigator_mut(), *clock) == Progress::OnTheWay
        {
            group.march = Some(march);
        }
        if let Some(mut muster) = group.muster.take() {
            muster.review(group, &mut movers, &navigation, *clock);
            group.muster = Some(muster);
        }
    }
}

fn track(group: &mut Group, target: Option<(Vec2, Fx)>) {
    group.is_void = target.is_none();
    if let Some((at, radius)) = target {
        (group.goal, group.goal_radius) = (at, radius);
    }
}

/// Sorts a group's new members into legs. One that is in a link has to come out first.
fn enlist(group: &mut Group, movers: &mut Movers, navigator: &Navigator) {
    let mut units = std::mem::take(&mut group.joining);
    units.sort_unstable();
    units.dedup();
    for member in movers.look_up(&units, |motion| motion.group == group.id && motion.task.is_travel()) {
        if member.is_in_link {
            group.joining.push(member.id);
        } else {
            let leg = group.leg_for(navigator, &member.body, member.at, None);
            movers.change(member.id, |motion| motion.leg = leg);
            group.waiting.push(member.id);
        }
    }
}

/// The members of legs that no longer have a link ahead get their part in the formation or the muster after all.
fn readmit(legs: &[(GroupId, u16)], groups: &mut Groups, movers: &Movers) {
    for (unit, (.., motion)) in movers.ids.iter().filter_map(|&unit| Some((unit, movers.get(unit)?))) {
        let is_member = motion.task == Task::Gather && !motion.aside.is_in_link();
        if let Some(group) = groups.get_mut(motion.group).filter(|it| is_member && legs.contains(&(it.id, motion.leg)))
        {
            group.waiting.push(unit);
        }
    }
}

/// Asks for the routes of those who wait. Those with no link ahead take their part in the formation or the muster.
fn admit(group: &mut Group, movers: &mut Movers, navigator: &mut Navigator, courses: &Courses) {
    let mut units = std::mem::take(&mut group.waiting);
    units.sort_unstable();
    units.dedup();
    let mut members = movers.look_up(&units, |motion| motion.group == group.id && motion.task.is_travel());
    // Followers mostly have their target in sight, and ask for a route when they don't. A scout must not see one.
    let is_to_point = matches!(group.order.to, Destination::Point(_));
    members
        .retain(|member| is_to_point && !courses.is_blind(&member.body) && usize::from(member.leg) < group.legs.len());
    members.sort_by_key(|member| member.leg);
    units.clear();
    for party in members.chunk_by(|a, b| a.leg == b.leg) {
        let starts: Vec<Vec2> = party.iter().map(|member| member.at).collect();
        group.route_from(navigator, party[0].leg, &starts, Priority::Order);
        let (leg, ids) = (&group.legs[usize::from(party[0].leg)], party.iter().map(|member| member.id));
        match (leg.route, leg.hop()) {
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
        let staying =
            movers.look_up(&units, |motion| motion.group == group.id && motion.task == Task::Gather && !motion.passing);
        if !staying.is_empty() {
            let muster = group.muster.get_or_insert_default();
            muster.members.extend(staying.iter().map(|member| member.id));
            muster.members.sort_unstable();
            muster.members.dedup();
        }
        return;
    }
    if let Some(march) = &mut group.march {
        for &unit in &units {
            movers.change(unit, |motion| (motion.task, motion.place) = (Task::March, Vec2::ZERO));
        }
        march.members.extend(units);
        march.members.sort_unstable();
        march.members.dedup();
        march.has_gaps = true;
    } else {
        group.march = March::begin(group, &units, movers, navigator).map(Box::new);
    }
}
