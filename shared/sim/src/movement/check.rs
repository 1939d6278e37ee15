//! Checks restored movement state, which may come from anywhere, for values that no match can reach.

use bevy_ecs::prelude::*;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AreaPenalty, Rect};

use super::crowd::{MAX_PRESSURE, MAX_SWERVE};
use super::group::{Group, Groups};
use super::links::Transits;
use super::motion::MAX_SETBACK;
use super::step::CELL;
use super::traffic::{Jams, Signals};
use super::{Body, Motion, Navigation, Vehicle};
use crate::{Footprint, Position, Units};

/// Beyond every map and every slot of a formation on it, and small enough for sums of a few to be in range.
const FAR: Fx = Fx::from_int(8192);
/// Beyond the spread of as many of the largest units as a match can have.
const WIDEST_SPREAD: Fx = Fx::from_int(2048);

pub(crate) fn check(world: &World) -> Result<(), String> {
    let (navigation, groups) = (world.resource::<Navigation>(), world.resource::<Groups>());
    let (classes, transits) = (navigation.classes().len(), world.resource::<Transits>());
    for (id, entity) in world.units() {
        let is_sound = world.get::<Position>(entity).is_none_or(|position| navigation.contains(position.0))
            && world
                .get::<Body>(entity)
                .is_none_or(|body| body.check().is_ok() && usize::from(body.class().0) < classes)
            && world.get(entity).is_none_or(|&Footprint(cells)| is_on_map(cells, navigation))
            && world.get::<Motion>(entity).is_none_or(|motion| {
                motion_is_sound(motion, groups) && transits.agree_with(id, motion, navigation.links())
            })
            && world.get(entity).is_none_or(Vehicle::is_sound);
        if !is_sound {
            return Err(format!("unit {id} has a place, body or motion that is out of range"));
        }
    }
    let bounds = navigation.bounds();
    if !world.resource::<Jams>().are_sound(bounds) || !world.resource::<Signals>().are_sound(bounds) {
        return Err("a jam or a signal has a value that is out of range".to_owned());
    }
    if groups.is_in_order() && groups.all.iter().all(|group| group_is_sound(group, navigation)) {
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

fn motion_is_sound(motion: &Motion, groups: &Groups) -> bool {
    let has_leg = |group: &Group| motion.leg == 0 || usize::from(motion.leg) < group.legs.len();
    are_within(FAR, &[motion.place, motion.aside_to])
        && (-MAX_SWERVE..=MAX_SWERVE).contains(&motion.swerve)
        && (0..=CELL).contains(&i32::from(motion.pace))
        && motion.pressure <= MAX_PRESSURE
        && motion.remaining >= Fx::ZERO
        && is_within(MAX_SETBACK, &[motion.setback])
        && (!motion.task.is_travel() || groups.get(motion.group).is_some_and(has_leg))
}

fn group_is_sound(group: &Group, navigation: &Navigation) -> bool {
    let two = Fx::from_int(2);
    let toll_is_sound =
        |toll: &AreaPenalty| toll.area.intersection(navigation.bounds()) == toll.area && is_within(FAR, &[toll.extra]);
    let legs_are_sound = group.legs.iter().all(|leg| {
        usize::from(leg.class.0) < navigation.classes().len()
            && are_within(FAR, &[leg.origin, leg.goal])
            && leg.via.as_ref().is_none_or(|via| via.is_sound(navigation))
            && leg.tolls.len() <= AreaPenalty::MAX
            && leg.tolls.iter().chain(leg.detour.as_ref().map(|detour| &detour.toll)).all(toll_is_sound)
            && leg.route.is_none_or(|route| navigation.has_route(route))
    });
    let march_is_sound = group.march.as_ref().is_none_or(|march| {
        navigation.contains(march.at)
            && are_within(two, &[march.velocity, march.facing])
            && (Fx::ZERO..=Fx::ONE).contains(&march.stride)
            && (Fx::ZERO..=FAR).contains(&march.extent)
            && is_within(FAR * 3, &[march.lag])
            && march.remaining >= Fx::ZERO
    });
    let muster_is_sound = group.muster.as_ref().is_none_or(|muster| {
        are_within(two, &[muster.axis])
            && are_within(FAR, &[muster.centre])
            && (Fx::ZERO..=WIDEST_SPREAD * 3).contains(&muster.radius)
    });
    legs_are_sound
        && muster_is_sound
        && group.nearest >= Fx::ZERO
        && march_is_sound
        && navigation.contains(group.goal)
        && [group.goal_radius, group.spread].iter().all(|size| (Fx::ZERO..=WIDEST_SPREAD).contains(size))
        && group.order.formation.is_none_or(|formation| formation.check().is_ok())
        && are_within(two, group.order.facing.as_slice())
}
