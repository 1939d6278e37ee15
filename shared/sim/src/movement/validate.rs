//! Checks movement state for values that no match should reach. A restored state may come from anywhere, and a game
//! may write to a running one.

use bevy_ecs::prelude::*;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AreaPenalty, Navigator};

use super::crowd::{MAX_PRESSURE, MAX_SWERVE};
use super::group::{ArrivalSlots, FormationMarch, Group, Groups, Subgroup};
use super::links::Transits;
use super::motion::MAX_SETBACK;
use super::short_vec::CELL;
use super::traffic::{Bypasses, Jams, Signals};
use super::vehicle::VehicleQueues;
use super::{Body, Motion, Navigation, UnitPaths, Vehicle};
use crate::{Footprint, Position, UnitId};

/// Bound on coordinates: beyond every map and every formation slot on it, and small enough for sums of a few to be in
/// range.
const FAR: Fx = Fx::from_int(8192);
/// Bound on a group's spread: beyond that of as many of the largest units as a match can have.
const WIDEST_SPREAD: Fx = Fx::from_int(2048);
/// Bound on the components of a direction or a step.
const SHORT: Fx = Fx::from_int(2);

/// The result of checking one value. The error says which field is wrong, and how.
type Validity = Result<(), String>;

/// Returns an error that names the first unit, group or resource with a value out of range, and its field.
pub(crate) fn validate(world: &World, units: &[(UnitId, Entity)]) -> Validity {
    let navigation = world.resource::<Navigation>();
    let groups = world.resource::<Groups>();
    in_range("orders.all", groups.is_in_order())?;
    for &(id, entity) in units {
        validate_unit(world, id, world.entity(entity)).map_err(|cause| format!("unit {id}: {cause}"))?;
    }
    for group in &groups.all {
        validate_group(group, navigation).map_err(|cause| format!("order {}: {cause}", group.id.0))?;
    }
    in_range("solver.jams", world.resource::<Jams>().are_valid(navigation.bounds()))?;
    in_range("solver.signals", world.resource::<Signals>().are_valid(navigation.bounds()))?;
    in_range("solver.bypasses", world.resource::<Bypasses>().are_valid(navigation))?;
    in_range("solver.vehicle_queues", world.resource::<VehicleQueues>().are_valid(navigation))?;
    match world.resource::<UnitPaths>().first_invalid(navigation) {
        Some(id) => Err(format!("unit {id}: its entry in `solver.unit_paths` is out of range")),
        None => Ok(()),
    }
}

fn in_range(field: &str, is_in_range: bool) -> Validity {
    if is_in_range { Ok(()) } else { Err(format!("`{field}` is out of range")) }
}

fn is_within(most: Fx, value: Fx) -> bool {
    (-most..=most).contains(&value)
}

fn are_within(most: Fx, points: &[Vec2]) -> bool {
    points.iter().all(|point| is_within(most, point.x) && is_within(most, point.y))
}

fn validate_unit(world: &World, id: UnitId, unit: EntityRef) -> Validity {
    let navigation = world.resource::<Navigation>();
    if let Some(Position(at)) = unit.get().filter(|position: &&Position| !navigation.contains(position.0)) {
        return Err(format!("`position` is {at}, which is off the map"));
    }
    if let Some(body) = unit.get::<Body>() {
        body.check().map_err(|error| format!("`body`: {error}"))?;
        in_range("body.class", usize::from(body.class().0) < navigation.classes().len())?;
    }
    if let Some(&Footprint(cells)) = unit.get() {
        in_range("footprint", !cells.is_empty() && cells.intersection(navigation.bounds()) == cells)?;
    }
    in_range("vehicle", unit.get().is_none_or(Vehicle::is_valid))?;
    let Some(motion) = unit.get::<Motion>() else { return Ok(()) };
    if !world.resource::<Transits>().agrees_with(id, motion, navigation.links()) {
        return Err("`motion.task_override` and `transits` disagree on whether it is in a link".to_owned());
    }
    validate_motion(motion, world.resource())
}

fn validate_motion(motion: &Motion, groups: &Groups) -> Validity {
    in_range("motion.target", are_within(FAR, &[motion.target]))?;
    in_range("motion.override_target", are_within(FAR, &[motion.override_target]))?;
    let arc = motion.arc.corner_and_offset();
    in_range("solver.motion.arc", arc.is_none_or(|(corner, _)| are_within(FAR, &[corner])))?;
    in_range("solver.motion.swerve", (-MAX_SWERVE..=MAX_SWERVE).contains(&motion.swerve))?;
    in_range("solver.motion.desired_speed", (0..=CELL).contains(&i32::from(motion.desired_speed)))?;
    in_range("solver.motion.pressure", motion.pressure <= MAX_PRESSURE)?;
    in_range("solver.motion.remaining", motion.remaining >= Fx::ZERO)?;
    in_range("solver.motion.setback", is_within(MAX_SETBACK, motion.setback))?;
    if !motion.task.is_travel() {
        return Ok(());
    }
    let Some(group) = groups.get(motion.group) else {
        return Err(format!("`motion.group` names order {}, which does not exist", motion.group.0));
    };
    in_range("solver.motion.subgroup", motion.subgroup == 0 || usize::from(motion.subgroup) < group.subgroups.len())
}

fn validate_group(group: &Group, navigation: &Navigation) -> Validity {
    in_range("goal", navigation.contains(group.goal))?;
    in_range("goal_radius", (Fx::ZERO..=WIDEST_SPREAD).contains(&group.goal_radius))?;
    in_range("spread", (Fx::ZERO..=WIDEST_SPREAD).contains(&group.spread))?;
    in_range("nearest", group.nearest >= Fx::ZERO)?;
    in_range("order.formation", group.order.formation.is_none_or(|formation| formation.check().is_ok()))?;
    in_range("order.facing", are_within(SHORT, group.order.facing.as_slice()))?;
    in_range(
        "subgroups",
        group.subgroups.iter().all(|subgroup| is_valid_subgroup(subgroup, navigation.known_to(group.owner))),
    )?;
    in_range("march", group.march.as_deref().is_none_or(|march| is_valid_march(march, navigation)))?;
    in_range("arrival_slots", group.arrival_slots.as_deref().is_none_or(are_valid_slots))
}

fn is_valid_subgroup(subgroup: &Subgroup, navigation: &Navigator) -> bool {
    let is_valid_penalty = |penalty: &AreaPenalty| {
        penalty.area.intersection(navigation.bounds()) == penalty.area && is_within(FAR, penalty.extra)
    };
    usize::from(subgroup.class.0) < navigation.classes().len()
        && are_within(FAR, &[subgroup.origin, subgroup.centre, subgroup.goal])
        && subgroup.next_link.as_ref().is_none_or(|next_link| next_link.is_valid(navigation))
        && subgroup.penalties.len() <= AreaPenalty::MAX
        && subgroup.penalties.iter().chain(subgroup.detour.as_ref().map(|it| &it.penalty)).all(is_valid_penalty)
        && subgroup.route.is_none_or(|route| navigation.has_route(route))
}

fn is_valid_march(march: &FormationMarch, navigation: &Navigation) -> bool {
    navigation.contains(march.at)
        && are_within(SHORT, &[march.velocity, march.facing])
        && (Fx::ZERO..=Fx::ONE).contains(&march.stride)
        && (Fx::ZERO..=FAR).contains(&march.extent)
        && is_within(FAR * 3, march.lag)
        && march.remaining >= Fx::ZERO
}

fn are_valid_slots(slots: &ArrivalSlots) -> bool {
    are_within(SHORT, &[slots.axis])
        && are_within(FAR, &[slots.centre])
        && (Fx::ZERO..=WIDEST_SPREAD * 3).contains(&slots.radius)
}
