//! The end of a step: groups hear from their units, and units whose orders ended take up the next.

use bevy_ecs::prelude::*;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Navigator, Priority};

use super::group::{Group, Groups, Tally};
use super::group_id::GroupId;
use super::movers::Movers;
use super::orders::{Itinerary, join};
use super::outcome::{Endings, MoveResult, Need, Notebook, Notes};
use super::task::{Aside, THINK_TICKS, Task};
use super::{Destination, Motion, Navigation};
use crate::{Clock, UnitIndex};

/// How often groups that nobody waits for are dropped. It takes a look at every itinerary.
const SWEEP_TICKS: u32 = 32;

/// Asks for the routes that units found missing.
pub(super) fn meet_needs(
    notebook: Res<Notebook>,
    mut groups: ResMut<Groups>,
    mut navigation: ResMut<Navigation>,
    mut movers: Movers,
) {
    let mut needs: Vec<_> = notebook.0.iter().flat_map(|notes| notes.needs.iter().copied()).collect();
    needs.sort_unstable();
    let navigator = navigation.navigator_mut();
    let mut starts: Vec<(GroupId, u16, Vec2)> = Vec::new();
    for (unit, need) in needs {
        let Some(member) = movers.look_up(&[unit], |_| true).pop() else { continue };
        movers.change(unit, |motion| {
            let Some(group) = groups.get_mut(motion.group) else { return };
            if need == Need::OtherRoute || usize::from(motion.leg) >= group.legs.len() {
                motion.leg = group.other_leg_for(navigator, &member.body, member.at);
            }
            let leg = &mut group.legs[usize::from(motion.leg)];
            if let Some(via) = leg.via.as_mut().filter(|_| need == Need::Review) {
                via.ask(navigator.layer(leg.class, leg.size), member.at, group.goal);
            }
            starts.push((group.id, motion.leg, member.at));
        });
    }
    starts.sort_by_key(|&(group, leg, _)| (group, leg));
    for run in starts.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let places: Vec<Vec2> = run.iter().map(|&(_, _, at)| at).collect();
        if let Some(group) = groups.get_mut(run[0].0) {
            group.route_from(navigator, run[0].1, &places, Priority::Refresh);
        }
    }
}

/// Updates each group from what its travellers reported, and disbands those that have none.
pub(super) fn review_groups(
    notebook: Res<Notebook>,
    mut groups: ResMut<Groups>,
    mut navigation: ResMut<Navigation>,
    clock: Res<Clock>,
) {
    let mut tallies = vec![Tally::NONE; groups.all.len()];
    for (group, tally) in notebook.0.iter().flat_map(Notes::tallies) {
        if let Some(place) = groups.place_of(group) {
            tallies[place].add(tally);
        }
    }
    for (group, tally) in groups.all.iter_mut().zip(tallies) {
        if tally.travellers == 0 {
            group.disband(navigation.navigator_mut());
            continue;
        }
        group.note_progress(tally, *clock);
        group.nearest = tally.nearest;
        if let Some(march) = &mut group.march {
            // Only some members think in a tick, so the lag fades over a few rounds instead of being replaced.
            march.lag = tally.lag.max(march.lag - march.lag / (8 * THINK_TICKS as i32));
            march.has_gaps |= tally.marchers as usize != march.members.len();
            march.is_expecting = tally.marchers < tally.travellers && group.legs.iter().any(|leg| leg.hop().is_some());
        }
        if matches!(group.order.to, Destination::Unit(_)) && clock.is_turn_of(0, 2 * THINK_TICKS) {
            drop_stale_routes(group, navigation.navigator_mut());
        }
    }
}

/// A route to a followed unit serves until that unit has moved by a quarter of the way that is left.
fn drop_stale_routes(group: &mut Group, navigator: &mut Navigator) {
    let tolerance = (group.nearest / 4).clamp(Fx::ONE * 2, Fx::ONE * 32);
    for leg in group.legs.iter_mut().filter(|leg| !leg.goal.is_within(tolerance, group.goal)) {
        if let Some(route) = leg.route.take() {
            navigator.release(route);
            leg.via.iter_mut().for_each(|via| via.is_known = false);
        }
    }
}

/// Ends the orders that are over, and starts the queued ones.
pub(super) fn end_orders(
    (notebook, index, navigation): (Res<Notebook>, Res<UnitIndex>, Res<Navigation>),
    mut endings: ResMut<Endings>,
    mut groups: ResMut<Groups>,
    mut units: Query<(&mut Motion, Option<&mut Itinerary>)>,
) {
    endings.0.clear();
    endings.0.extend(notebook.0.iter().flat_map(|notes| notes.endings.iter().copied()));
    endings.0.sort_unstable();
    endings.0.dedup_by_key(|&mut (unit, _)| unit);
    for (unit, ending) in &mut endings.0 {
        let Some((mut motion, itinerary)) = index.entity(*unit).and_then(|e| units.get_mut(e).ok()) else {
            continue;
        };
        if let Some(group) = groups.get_mut(motion.group).filter(|_| *ending == MoveResult::Stuck) {
            group.is_hopeless = true;
        }
        let mut again = None;
        if let Some(group) = groups.get(motion.group).filter(|_| *ending == MoveResult::Arrived) {
            again = group.order.patrol.then_some(group.id);
            let route = group.legs.get(usize::from(motion.leg)).and_then(|leg| leg.route);
            if route.and_then(|route| navigation.goal(route)).is_some_and(|goal| goal.partial) {
                *ending = MoveResult::Unreachable;
            }
        }
        let next = itinerary.and_then(|mut itinerary| {
            let next = itinerary.0.pop_front()?;
            itinerary.0.extend(again);
            Some((next, !itinerary.0.is_empty()))
        });
        match next.and_then(|(next, has_more)| Some((groups.get_mut(next)?, has_more))) {
            Some((group, has_more)) => join(group, *unit, &mut motion, has_more),
            None => come_to_rest(&mut motion, *ending),
        }
    }
}

fn come_to_rest(motion: &mut Motion, ending: MoveResult) {
    let (aside, returns) = (motion.aside, motion.returns);
    motion.begin(Task::Rest);
    motion.returns = returns;
    if aside == Aside::None {
        motion.velocity = Default::default();
    }
    // Those who gave up must not be taken for the edge of a crowd that has arrived.
    if ending == MoveResult::Stuck {
        motion.group = GroupId::NONE;
    }
}

/// Drops the groups that nobody travels under or has queued.
pub(super) fn sweep_groups(mut groups: ResMut<Groups>, itineraries: Query<&Itinerary>, clock: Res<Clock>) {
    if !clock.is_turn_of(0, SWEEP_TICKS) || !groups.all.iter().any(Group::is_dormant) {
        return;
    }
    let mut wanted: Vec<bool> = groups.all.iter().map(|group| !group.is_dormant()).collect();
    for place in itineraries.iter().flat_map(|itinerary| &itinerary.0).filter_map(|&id| groups.place_of(id)) {
        wanted[place] = true;
    }
    let mut wanted = wanted.into_iter();
    groups.all.retain(|_| wanted.next().unwrap_or(true));
}
