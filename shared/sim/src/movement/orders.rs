//! The orders that a game can give to units.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bincode::{Decode, Encode};
use phalanx_lockstep::PlayerId;
use phalanx_math::Vec2;
use phalanx_nav::graph::Waypoints;
use serde::Serialize;

use super::group::{Group, Groups};
use super::group_id::GroupId;
use super::links::Transits;
use super::motion::NO_LANE;
use super::task::{Task, TaskOverride};
use super::{Body, Destination, Motion, Navigation, Travel};
use crate::sealed::Sealed;
use crate::{Owner, Position, UnitId, UnitIndex, Units};

/// The most orders that a unit can have waiting. Further ones are ignored.
pub const MAX_QUEUED: usize = 64;

/// A unit's queued orders.
#[derive(Component, Debug, Default, Encode, Decode, Serialize)]
pub(super) struct OrderQueue(pub VecDeque<GroupId>);

/// System parameter that looks up the orders that units are carrying out.
#[derive(SystemParam)]
pub struct ActiveOrders<'w> {
    groups: Res<'w, Groups>,
}

impl ActiveOrders<'_> {
    /// The order that a unit is travelling under.
    pub fn order(&self, motion: &Motion) -> Option<&Travel> {
        self.groups.get(motion.group).filter(|_| motion.task.is_travel()).map(|group| &group.order)
    }

    /// The unit that a unit is following.
    pub fn followed(&self, motion: &Motion) -> Option<UnitId> {
        match self.order(motion)?.to {
            Destination::Unit(target) => Some(target),
            Destination::Point(_) => None,
        }
    }
}

/// Movement orders, on a [`World`]. They skip units that are dead or can't move. They do not check who owns a unit: the
/// game must.
pub trait Orders: Sealed {
    /// Sends units somewhere, as one group.
    fn travel(&mut self, units: &[UnitId], order: Travel);

    /// Like [`travel`](Self::travel), but before the order that each unit is carrying out, which it takes up again after.
    ///
    /// `last_seen` is where to look for a unit to follow that is out of sight, and may be gone.
    fn travel_first(&mut self, units: &[UnitId], order: Travel, last_seen: Option<Vec2>);

    /// Sends units to a point by a network's waypoints, as a convoy. A patrol goes back and forth along them.
    ///
    /// Of more than 31 waypoints, an even sample is taken. Where the network has no path, this is a plain order.
    fn travel_by(&mut self, units: &[UnitId], network: &Waypoints, order: Travel);

    /// Drops the units' orders.
    fn stop(&mut self, units: &[UnitId]);

    /// Drops the order that each unit is carrying out, so that it takes up the next.
    fn skip(&mut self, units: &[UnitId]);

    /// Drops the units' orders, and has them stand where not even friends can push them.
    fn hold(&mut self, units: &[UnitId]);

    /// The order that a unit is travelling under and then its queued ones, each with its goal. For an order to follow a
    /// unit, that is where the team last saw it.
    fn goals(&self, unit: UnitId) -> Vec<(Travel, Vec2)>;
}

impl Orders for World {
    fn travel(&mut self, units: &[UnitId], order: Travel) {
        issue_order(self, units, order, true);
    }

    fn travel_first(&mut self, units: &[UnitId], order: Travel, last_seen: Option<Vec2>) {
        let Some(NewOrder { units, group, .. }) = add_group(self, units, order, last_seen) else { return };
        self.resource_scope(|world, mut groups: Mut<Groups>| {
            let Some(group) = groups.get_mut(group) else { return };
            for unit in units {
                let Some(mut entity) = world.unit_mut(unit) else { continue };
                let Some(mut motion) = entity.get_mut::<Motion>() else { continue };
                let interrupted = motion.task.is_travel().then_some(motion.group);
                join(group, unit, &mut motion, interrupted.is_some());
                if let Some(interrupted) = interrupted {
                    entity.entry::<OrderQueue>().or_default().into_mut().0.push_front(interrupted);
                }
            }
        });
    }

    fn travel_by(&mut self, units: &[UnitId], network: &Waypoints, order: Travel) {
        let (Destination::Point(goal), Some(start)) = (order.to, start_of(self, units, order.queued)) else {
            return self.travel(units, order);
        };
        let goal = self.resource::<Navigation>().within_cells(goal);
        let Some(points) = network.way(start, goal) else { return self.travel(units, order) };
        let count = points.len().min(MAX_QUEUED / 2);
        let there = (0..count).map(|at| points[at * (points.len() - 1) / (count - 1).max(1)]);
        let back = there.clone().skip(1).rev().skip(1).filter(|_| order.patrol);
        for (number, point) in there.chain(back).enumerate() {
            let queued = order.queued || number > 0;
            let facing = order.facing.filter(|_| number + 1 == count);
            issue_order(self, units, Travel { to: Destination::Point(point), queued, facing, ..order }, count == 1);
        }
    }

    fn stop(&mut self, units: &[UnitId]) {
        stand(self, units, Task::Rest);
    }

    fn skip(&mut self, units: &[UnitId]) {
        self.resource_scope(|world, mut groups: Mut<Groups>| {
            for &unit in units {
                let Some(mut entity) = world.unit_mut(unit) else { continue };
                let next =
                    entity.get_mut::<OrderQueue>().and_then(|mut rest| Some((rest.0.pop_front()?, rest.0.len())));
                match (next.and_then(|(id, more)| Some((groups.get_mut(id)?, more))), entity.get_mut::<Motion>()) {
                    (Some((group, more)), Some(mut motion)) => join(group, unit, &mut motion, more > 0),
                    _ => stand(world, &[unit], Task::Rest),
                }
            }
        });
    }

    fn hold(&mut self, units: &[UnitId]) {
        stand(self, units, Task::Hold);
    }

    fn goals(&self, unit: UnitId) -> Vec<(Travel, Vec2)> {
        let current = self.unit::<Motion>(unit).filter(|motion| motion.task.is_travel()).map(|motion| motion.group);
        let queued = self.unit::<OrderQueue>(unit).into_iter().flat_map(|queue| queue.0.iter().copied());
        let groups = current.into_iter().chain(queued).filter_map(|id| self.resource::<Groups>().get(id));
        groups.map(|group| (group.order, group.goal)).collect()
    }
}

/// An order that has its group, and that no unit has been given yet.
struct NewOrder {
    /// The units that can carry it out, in id order.
    units: Vec<UnitId>,
    bodies: Vec<Body>,
    owner: PlayerId,
    order: Travel,
    group: GroupId,
}

/// Creates the group for one order. `None` if no unit can carry it out, or the unit to follow is gone.
fn add_group(world: &mut World, units: &[UnitId], mut order: Travel, last_seen: Option<Vec2>) -> Option<NewOrder> {
    let mut units: Vec<UnitId> = units.iter().copied().filter(|&unit| order.to != Destination::Unit(unit)).collect();
    units.sort_unstable();
    units.dedup();
    let mut bodies = Vec::with_capacity(units.len());
    units.retain(|&unit| {
        let Some(body) = mover_body(world, unit) else { return false };
        bodies.push(body);
        true
    });
    let goal = match order.to {
        Destination::Point(point) => point,
        Destination::Unit(target) => last_seen.or_else(|| Some(world.unit::<Position>(target)?.0))?,
    };
    let goal = world.resource::<Navigation>().within_cells(goal);
    let &Owner(owner) = world.unit(*units.first()?)?;
    let to_point = matches!(order.to, Destination::Point(_));
    order.formation = order.formation.filter(|formation| to_point && units.len() > 1 && formation.check().is_ok());
    order.facing = order.facing.map(|facing| (facing / 2).normalized()).filter(|&facing| facing != Vec2::ZERO);
    order.patrol &= to_point;
    let mut groups = world.resource_mut::<Groups>();
    let group = groups.add(owner, order, goal, &bodies);
    groups.get_mut(group)?.is_target_seen = last_seen.is_none();
    Some(NewOrder { units, bodies, owner, order, group })
}

/// Gives units an order. A patrol that `turns_back` also gets a queued return order.
fn issue_order(world: &mut World, units: &[UnitId], order: Travel, turns_back: bool) {
    let Some(NewOrder { units, bodies, owner, order, group: there }) = add_group(world, units, order, None) else {
        return;
    };

    let return_point = (order.patrol && turns_back).then(|| patrol_start(world, &units, order.queued)).flatten();
    let mut groups = world.resource_mut::<Groups>();
    let back =
        return_point.map(|start| groups.add(owner, Travel { to: Destination::Point(start), ..order }, start, &bodies));
    world.resource_scope(|world, mut groups: Mut<Groups>| {
        for (id, queued) in [(there, order.queued)].into_iter().chain(back.map(|back| (back, true))) {
            if let Some(group) = groups.get_mut(id) {
                for &unit in &units {
                    assign_order(world, unit, group, queued);
                }
            }
        }
    });
}

/// A unit's body, if it has all that it takes to move.
fn mover_body(world: &World, unit: UnitId) -> Option<Body> {
    let entity = world.get_entity(world.resource::<UnitIndex>().entity(unit)?).ok()?;
    entity.get_components::<(&Body, &Motion, &Position, &Owner)>().ok().map(|(&body, ..)| body)
}

/// The point at which a new patrol turns back. None if the order only adds a point to a patrol.
fn patrol_start(world: &World, units: &[UnitId], queued: bool) -> Option<Vec2> {
    let adds_a_point = queued && last_order(world, units).is_some_and(|before| before.order.patrol);
    start_of(world, units, queued).filter(|_| !adds_a_point)
}

/// The point at which the units will be when an order starts.
fn start_of(world: &World, units: &[UnitId], queued: bool) -> Option<Vec2> {
    let positions = units.iter().filter_map(|&unit| world.unit::<Position>(unit)).map(|position| position.0);
    last_order(world, units).filter(|_| queued).map(|before| before.goal).or_else(|| Vec2::mean(positions))
}

/// The group of the last order that the first of the units has been given, unless that order is over.
fn last_order<'a>(world: &'a World, units: &[UnitId]) -> Option<&'a Group> {
    let first = *units.first()?;
    let current = world.unit::<Motion>(first).filter(|motion| motion.task.is_travel()).map(|motion| motion.group);
    let last = world.unit::<OrderQueue>(first).and_then(|queue| queue.0.back().copied()).or(current);
    world.resource::<Groups>().get(last?)
}

/// Queues a group's order for a unit, or makes it replace the unit's orders.
fn assign_order(world: &mut World, unit: UnitId, group: &mut Group, queued: bool) {
    let Some(mut entity) = world.unit_mut(unit) else { return };
    let Some(mut motion) = entity.get_mut::<Motion>() else { return };
    if queued && motion.task.is_travel() {
        motion.passing = true;
        let mut queue = entity.entry::<OrderQueue>().or_default().into_mut();
        if queue.0.len() < MAX_QUEUED {
            queue.0.push_back(group.id);
        }
    } else {
        // Only a unit that was passing through can have anything queued.
        let has_more = motion.passing;
        join(group, unit, &mut motion, false);
        if has_more {
            entity.remove::<OrderQueue>();
        }
    }
}

/// Puts a unit under a group's order. It gets its route when the next step plans.
pub(super) fn join(group: &mut Group, unit: UnitId, motion: &mut Motion, has_more: bool) {
    motion.begin(match group.order.to {
        Destination::Unit(_) => Task::Follow,
        Destination::Point(_) if group.solitary => Task::MoveToPoint,
        Destination::Point(_) => Task::MoveToArea,
    });
    motion.group = group.id;
    motion.subgroup = 0;
    motion.lane = NO_LANE;
    motion.tag = group.order.tag;
    motion.target = group.goal;
    motion.passing = has_more || group.order.patrol;
    group.joining.push(unit);
}

/// Puts every traveller back under its order after an upgrade, so that the next step plans its route anew.
pub(crate) fn resume_orders(world: &mut World) {
    let mut incomplete = world.query_filtered();
    stop_incomplete_movers(world, &mut incomplete);
    world.resource_scope(|world, mut groups: Mut<Groups>| {
        for (unit, entity) in world.units() {
            let Some(mut motion) = world.get_mut::<Motion>(entity).filter(|it| it.task.is_travel()) else { continue };
            let Some(group) = groups.get_mut(motion.group) else {
                stand(world, &[unit], Task::Rest);
                continue;
            };
            // A unit that is fighting goes on with that.
            let Motion { task_override, override_target, passing, .. } = *motion;
            join(group, unit, &mut motion, passing);
            motion.task_override = task_override;
            motion.override_target = override_target;
        }
    });
}

type IncompleteMover = Or<(Without<Position>, Without<Body>, Without<Owner>)>;

/// Drops the orders of the units that lack a component which moving takes, and takes them out of links.
///
/// Such a unit is in no group's count of travellers, so its order would be dropped from under it.
pub(crate) fn stop_incomplete_movers(world: &mut World, units: &mut QueryState<(&UnitId, &Motion), IncompleteMover>) {
    let is_busy = |motion: &Motion| motion.task.is_travel() || motion.task_override.is_in_link();
    let busy: Vec<UnitId> = units.iter(world).filter(|(_, motion)| is_busy(motion)).map(|(&id, _)| id).collect();
    for &unit in &busy {
        world.resource_mut::<Transits>().remove(unit);
        if let Some(mut motion) = world.unit_mut(unit).and_then(EntityWorldMut::into_mut::<Motion>) {
            motion.task_override = TaskOverride::None;
        }
    }
    stand(world, &busy, Task::Rest);
}

/// Drops the units' orders, and gives them a stationary task.
fn stand(world: &mut World, units: &[UnitId], task: Task) {
    for &unit in units {
        let Some(mut entity) = world.unit_mut(unit) else { continue };
        entity.remove::<OrderQueue>();
        if let Some(mut motion) = entity.get_mut::<Motion>() {
            motion.begin(task);
            motion.group = GroupId::NONE;
            motion.velocity = Default::default();
        }
    }
}
