//! Queues of vehicles. A vehicle can't be pushed aside, so several that make for one gap would wedge in it.
//!
//! Each has a rank, by how near to the gap, or else to its goal, it has ever been. Before a tight gap they merge into a
//! file in the order of rank. One that manoeuvres near a wall asks for room: friends of a later rank back away from it, or
//! wait, and ask the same of those behind them. The ranks are a total order, so the first of a queue waits for nobody.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{TeamId, Tick};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;
use serde::Serialize;

use super::Vehicle;
use crate::movement::group_id::GroupId;
use crate::movement::navigation::saturating_sum;
use crate::movement::task::{Task, TaskOverride};
use crate::movement::unit_paths::UnitPaths;
use crate::{Body, Clock, Crowd, Motion, Navigation, Owner, Position, Roster, UnitId};

/// The gap that a vehicle which manoeuvres gets on all sides, and the further gap within which others wait.
const ROOM: (Fx, Fx) = (Fx::ONE, Fx::ONE);
/// The same for a vehicle that backs away, and the gap behind one that waits.
const ROOM_IN_QUEUE: (Fx, Fx) = (Fx::ratio(1, 3), Fx::ratio(2, 3));
/// The time for which a vehicle keeps its room after it last manoeuvred.
const ROOM_SECONDS: Fx = Fx::ONE;
/// Only a vehicle this near to a wall asks for room. In the open, avoidance finds a way.
const WALL_CELLS: Fx = Fx::from_int(3);
/// A vehicle that has had room for this long without getting nearer drops back by this many cells, to let another try.
const DEMOTION: (u32, Fx) = (8, Fx::from_int(4));
/// The gap between two vehicles in a file.
const FILE_GAP: Fx = Fx::HALF;
/// Entrances that are this near to each other belong to one gap.
const SAME_GAP: Fx = Fx::from_int(2);
/// The time after which a vehicle that has nothing to do with a queue loses its rank.
const EXPIRY_SECONDS: u32 = 5;

/// The vehicles that are in a queue.
#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct VehicleQueues(BTreeMap<UnitId, QueueEntry>);

#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
struct QueueEntry {
    /// The order for which the rank holds.
    group: GroupId,
    /// The entrance of the gap for which the rank holds.
    gap: Option<Vec2>,
    /// The least distance to that gap, or else to its goal, that it has had.
    least_remaining: Fx,
    /// The sum of its demotions since it last got nearer.
    demotion: Fx,
    /// The time for which it has had room without getting nearer.
    futile_ticks: u32,
    room_until: Tick,
    expires: Tick,
    action: QueueAction,
}

/// What a vehicle does for the sake of one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) enum QueueAction {
    /// Nothing: it drives on.
    Drive,
    Wait,
    /// It makes room by driving straight forward.
    Forward,
    /// It makes room by reversing straight.
    Reverse,
}

impl QueueAction {
    /// The sign of the speed that it asks for.
    pub(super) fn gear(self) -> i32 {
        i32::from(self == Self::Forward) - i32::from(self == Self::Reverse)
    }
}

impl VehicleQueues {
    pub(in crate::movement) fn are_valid(&self, navigation: &Navigation) -> bool {
        self.0.values().filter_map(|entry| entry.gap).all(|gap| navigation.contains(gap))
    }
    pub(super) fn action_of(&self, unit: UnitId) -> QueueAction {
        self.0.get(&unit).map_or(QueueAction::Drive, |entry| entry.action)
    }
}

impl QueueEntry {
    fn new(vehicle: &QueuedVehicle) -> Self {
        Self {
            group: vehicle.group,
            gap: vehicle.gap,
            least_remaining: vehicle.remaining,
            demotion: Fx::ZERO,
            futile_ticks: 0,
            room_until: Tick(0),
            expires: Tick(0),
            action: QueueAction::Drive,
        }
    }

    /// Those that have left a gap come before those that are to enter it.
    fn rank(&self) -> (bool, Fx) {
        (self.gap.is_some(), saturating_sum(self.least_remaining, self.demotion))
    }

    fn holds_for(&self, vehicle: &QueuedVehicle) -> bool {
        let is_same_gap = match (self.gap, vehicle.gap) {
            (Some(old), Some(new)) => old.is_within(SAME_GAP, new),
            (old, new) => old == new,
        };
        self.group == vehicle.group && is_same_gap
    }

    /// Records the vehicle's progress in the last tick.
    fn update(&mut self, vehicle: &QueuedVehicle, clock: Clock) {
        if vehicle.remaining < saturating_sum(self.least_remaining, -Fx::ratio(1, 4)) {
            self.least_remaining = vehicle.remaining;
            self.demotion = Fx::ZERO;
            self.futile_ticks = 0;
        } else if self.action == QueueAction::Drive && clock.tick() < self.room_until {
            self.futile_ticks = self.futile_ticks.saturating_add(1);
        }
        if self.futile_ticks > DEMOTION.0 * u32::from(clock.rate()) {
            self.futile_ticks = 0;
            self.demotion = saturating_sum(self.demotion, DEMOTION.1);
        }
        self.action = QueueAction::Drive;
    }
}

/// A copy of what the queues need to know of a vehicle that is on its way.
struct QueuedVehicle {
    team: TeamId,
    group: GroupId,
    at: Vec2,
    radius: Fx,
    heading: Vec2,
    /// The direction that it wants to go in.
    direction: Vec2,
    /// The entrance of the next tight gap on its path.
    gap: Option<Vec2>,
    /// The distance to that gap, or else to its goal.
    remaining: Fx,
    /// Whether it is so near to that gap that it has to keep its place in the file.
    is_merging: bool,
    needs_room: bool,
}

impl QueuedVehicle {
    /// Its action for the sake of a vehicle before it, which needs this gap, and has others wait within a further one.
    fn give_way_to(&self, other: &Self, (room, headway): (Fx, Fx)) -> QueueAction {
        let (away, distance) = (self.at - other.at).direction_and_length();
        let gap = distance - self.radius - other.radius;
        if gap < room {
            // Beside the other, either gear opens the gap, so it takes the one that leads away from its goal.
            let along = self.heading.dot(away * 3 - self.direction).to_bits();
            return if along > 0 { QueueAction::Forward } else { QueueAction::Reverse };
        }
        let is_closing = self.direction.dot(away).to_fx() < Fx::ratio(1, 4);
        if gap < room + headway && is_closing { QueueAction::Wait } else { QueueAction::Drive }
    }
}

type QueueComponents =
    (&'static UnitId, &'static Owner, &'static Position, &'static Body, &'static Motion, &'static Vehicle);

/// System that decides which vehicles wait or back away in the next tick.
pub(in crate::movement) fn queue_vehicles(
    vehicles: Query<QueueComponents>,
    (crowd, navigation, roster, clock): (Res<Crowd>, Res<Navigation>, Res<Roster>, Res<Clock>),
    paths: Res<UnitPaths>,
    mut queues: ResMut<VehicleQueues>,
) {
    let mut travellers = BTreeMap::new();
    for (&id, &Owner(owner), &Position(at), body, motion, vehicle) in &vehicles {
        if !motion.task.is_travel() || motion.task == Task::WaitByTarget || motion.task_override != TaskOverride::None {
            continue;
        }
        let gap = match paths.unit_path(id) {
            Some(path) => path.gap_ahead(at),
            // It keeps its rank while it waits for a new path.
            None => queues.0.get(&id).and_then(|entry| entry.gap).map(|middle| (middle, at.distance(middle))),
        };
        let merge_length = vehicle.chassis.turning_radius * 2 + body.radius() * 5;
        // One that obeys a signal is out of the file for that long.
        let is_merging = gap.is_some_and(|(_, distance)| distance < merge_length) && !motion.is_yielding();
        let clearance = || Fx::from_int(navigation.known_to(owner).clearance(body.class(), Cell::of(at)).into());
        let traveller = QueuedVehicle {
            team: roster.team(owner),
            group: motion.group,
            at,
            radius: body.radius(),
            heading: vehicle.heading.direction(),
            direction: motion.heading(),
            gap: gap.map(|(middle, _)| middle),
            remaining: gap.map_or(motion.remaining, |(middle, distance)| distance.min(at.distance(middle))),
            is_merging,
            needs_room: vehicle.controller.is_manoeuvring()
                && (is_merging || clearance() <= body.radius() + WALL_CELLS),
        };
        travellers.insert(id, traveller);
    }
    if queues.0.is_empty() && !travellers.values().any(|it| it.is_merging || it.needs_room) {
        return;
    }

    let entries = &mut queues.0;
    let now = clock.tick();
    let expires = Tick(now.0 + EXPIRY_SECONDS * u32::from(clock.rate()));
    entries.retain(|id, entry| now < entry.expires && travellers.get(id).is_some_and(|it| entry.holds_for(it)));
    for (id, entry) in entries.iter_mut() {
        entry.update(&travellers[id], *clock);
    }
    for (&id, vehicle) in travellers.iter().filter(|(_, vehicle)| vehicle.is_merging || vehicle.needs_room) {
        let entry = entries.entry(id).or_insert_with(|| QueueEntry::new(vehicle));
        entry.expires = expires;
        if vehicle.needs_room {
            entry.room_until = Tick(now.0 + clock.ticks(ROOM_SECONDS));
        }
    }
    merge_into_files(entries, &travellers);

    // In the order of rank, so that a vehicle's own action is settled before it asks anything of others.
    let asking = entries.iter().filter(|(_, entry)| now < entry.room_until || entry.action == QueueAction::Wait);
    let mut open = BTreeSet::from_iter(asking.map(|(&id, entry)| (entry.rank(), id)));
    // Most neighbours are smaller than any vehicle, and need no look-up. The crowd rounds radii down.
    let least_radius = travellers.values().map(|it| it.radius).min().unwrap_or(Fx::ZERO) - Fx::ratio(1, 256);
    while let Some((rank, id)) = open.pop_first() {
        let first = &travellers[&id];
        let gaps = match entries[&id].action {
            QueueAction::Drive => ROOM,
            QueueAction::Wait => (-Fx::ONE, Fx::ONE + ROOM_IN_QUEUE.0 + ROOM_IN_QUEUE.1),
            QueueAction::Forward | QueueAction::Reverse => ROOM_IN_QUEUE,
        };
        crowd.near(first.at, first.radius + gaps.0 + gaps.1, |neighbour| {
            if neighbour.radius < least_radius || neighbour.team != first.team {
                return;
            }
            let Some(other) = travellers.get(&neighbour.id) else { return };
            let mut entry = entries.get(&neighbour.id).copied().unwrap_or(QueueEntry::new(other));
            let action = other.give_way_to(first, gaps);
            let is_more =
                entry.action == QueueAction::Drive || (entry.action == QueueAction::Wait && action.gear() != 0);
            if (entry.rank(), neighbour.id) > (rank, id) && action != QueueAction::Drive && is_more {
                entry.action = action;
                entry.expires = expires;
                entries.insert(neighbour.id, entry);
                open.insert((entry.rank(), neighbour.id));
            }
        });
    }
}

/// Has each vehicle near a tight gap wait until the one before it in rank is a length ahead.
fn merge_into_files(entries: &mut BTreeMap<UnitId, QueueEntry>, travellers: &BTreeMap<UnitId, QueuedVehicle>) {
    let mut merging = Vec::from_iter(entries.iter_mut().filter(|(id, _)| travellers[id].is_merging));
    merging.sort_unstable_by_key(|(id, entry)| (entry.rank(), **id));
    let mut last_of_each_file: Vec<&QueuedVehicle> = Vec::new();
    for (id, entry) in merging {
        let vehicle = &travellers[id];
        let is_same_file = |last: &&mut &QueuedVehicle| {
            last.team == vehicle.team && last.gap.zip(vehicle.gap).is_some_and(|(a, b)| a.is_within(SAME_GAP, b))
        };
        match last_of_each_file.iter_mut().find(is_same_file) {
            Some(last) => {
                if vehicle.remaining < saturating_sum(last.remaining, last.radius + vehicle.radius + FILE_GAP) {
                    entry.action = QueueAction::Wait;
                }
                *last = vehicle;
            }
            None => last_of_each_file.push(vehicle),
        }
    }
}
