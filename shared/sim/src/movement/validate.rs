//! Checks restored movement state, which may come from anywhere, for values that no match can reach.

use bevy_ecs::prelude::*;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AreaPenalty, Rect};

use super::crowd::{MAX_PRESSURE, MAX_SWERVE};
use super::group::{Group, Groups};
use super::links::Transits;
use super::motion::MAX_SETBACK;
use super::short_vec::CELL;
use super::traffic::{Jams, Signals};
use super::{Body, Motion, Navigation, Vehicle};
use crate::{Footprint, Position, Units};

/// Bound on coordinates: beyond every map and every formation slot on it, and small enough for sums of a few to be in
/// range.
const FAR: Fx = Fx::from_int(8192);
/// Bound on a group's spread: beyond that of as many of the largest units as a match can have.
const WIDEST_SPREAD: Fx = Fx::from_int(2048);

/// Returns an error if a restored unit, group, jam or signal has a value that is out of range.
pub(crate) fn validate_restored(world: &World) -> Result<(), String> {
    let navigation = world.resource::<Navigation>();
    let groups = world.resource::<Groups>();
    let classes = navigation.classes().len();
    let transits = world.resource::<Transits>();
    for (id, entity) in world.units() {
        let is_valid = world.get::<Position>(entity).is_none_or(|position| navigation.contains(position.0))
            && world
                .get::<Body>(entity)
                .is_none_or(|body| body.check().is_ok() && usize::from(body.class().0) < classes)
            && world.get(entity).is_none_or(|&Footprint(cells)| is_on_map(cells, navigation))
            && world.get::<Motion>(entity).is_none_or(|motion| {
                motion_is_valid(motion, groups) && transits.agrees_with(id, motion, navigation.links())
            })
            && world.get(entity).is_none_or(Vehicle::is_valid);
        if !is_valid {
            return Err(format!("unit {id} has a place, body or motion that is out of range"));
        }
    }
    let bounds = navigation.bounds();
    if !world.resource::<Jams>().are_valid(bounds) || !world.resource::<Signals>().are_valid(bounds) {
        return Err("a jam or a signal has a value that is out of range".to_owned());
    }
    if groups.is_in_order() && groups.all.iter().all(|group| group_is_valid(group, navigation)) {
        Ok(())
    } else {
        Err("a group has a value that is out of range".to_owned())
    }
}

fn is_on_map(cells: Rect, navigation: &Navigation) -> bool {
    !cells.is_empty() && cells.intersection(navigation.bounds()) == cells
}

fn is_within(most: Fx, values: &[Fx]) -> bool {
    values.iter().all(|value| (-most..=most).contains(value))
}

fn are_within(most: Fx, points: &[Vec2]) -> bool {
    points.iter().all(|point| is_within(most, &[point.x, point.y]))
}

fn motion_is_valid(motion: &Motion, groups: &Groups) -> bool {
    let has_subgroup = |group: &Group| motion.leg == 0 || usize::from(motion.leg) < group.legs.len();
    are_within(FAR, &[motion.place, motion.aside_to])
        && (-MAX_SWERVE..=MAX_SWERVE).contains(&motion.swerve)
        && (0..=CELL).contains(&i32::from(motion.pace))
        && motion.pressure <= MAX_PRESSURE
        && motion.remaining >= Fx::ZERO
        && is_within(MAX_SETBACK, &[motion.setback])
        && (!motion.task.is_travel() || groups.get(motion.group).is_some_and(has_subgroup))
}

fn group_is_valid(group: &Group, navigation: &Navigation) -> bool {
    let two = Fx::from_int(2);
    let penalty_is_valid = |penalty: &AreaPenalty| {
        penalty.area.intersection(navigation.bounds()) == penalty.area && is_within(FAR, &[penalty.extra])
    };
    let subgroups_are_valid = group.legs.iter().all(|subgroup| {
        usize::from(subgroup.class.0) < navigation.classes().len()
            && are_within(FAR, &[subgroup.origin, subgroup.goal])
            && subgroup.via.as_ref().is_none_or(|next_link| next_link.is_valid(navigation))
            && subgroup.tolls.len() <= AreaPenalty::MAX
            && subgroup.tolls.iter().chain(subgroup.detour.as_ref().map(|detour| &detour.toll)).all(penalty_is_valid)
            && subgroup.route.is_none_or(|route| navigation.has_route(route))
    });
    let march_is_valid = group.march.as_ref().is_none_or(|march| {
        navigation.contains(march.at)
            && are_within(two, &[march.velocity, march.facing])
            && (Fx::ZERO..=Fx::ONE).contains(&march.stride)
            && (Fx::ZERO..=FAR).contains(&march.extent)
            && is_within(FAR * 3, &[march.lag])
            && march.remaining >= Fx::ZERO
    });
    let arrival_is_valid = group.muster.as_ref().is_none_or(|arrival| {
        are_within(two, &[arrival.axis])
            && are_within(FAR, &[arrival.centre])
            && (Fx::ZERO..=WIDEST_SPREAD * 3).contains(&arrival.radius)
    });
    subgroups_are_valid
        && arrival_is_valid
        && group.nearest >= Fx::ZERO
        && march_is_valid
        && navigation.contains(group.goal)
        && [group.goal_radius, group.spread].iter().all(|size| (Fx::ZERO..=WIDEST_SPREAD).contains(size))
        && group.order.formation.is_none_or(|formation| formation.check().is_ok())
        && are_within(two, group.order.facing.as_slice())
}
