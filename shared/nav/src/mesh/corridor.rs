//! A* over polygons, for a row of doors that leads to the goal.

use std::collections::hash_map::Entry;

use ahash::AHashMap;

use super::Mesh;
use super::point::{Point, length, on_axis, times, way};
use super::queue::{Budget, Queue};
use super::tile::Id;

/// The estimate is inflated by one part in this many, as a way through doors is longer than it will be once taut.
const INFLATION: u64 = 8;

/// A way through polygons.
pub(super) struct Corridor {
    /// The ends of each door, with the second turned from the first as y is from x, for a walker who passes it.
    pub(super) doors: Vec<[Point; 2]>,
    /// The goal, or if that was not reached, the place nearest to it that was.
    pub(super) end: Point,
}

/// The best way into a polygon so far.
struct Visit {
    polygon: Id,
    door: [Point; 2],
    /// Where it passes the door.
    at: Point,
    length: u64,
    parent: Option<u32>,
    is_settled: bool,
}

/// Searches from a start that is in the polygon `first`.
pub(super) fn search(mesh: &Mesh, first: Id, [start, goal]: [Point; 2], budget: &mut Budget) -> Corridor {
    let mut visits =
        vec![Visit { polygon: first, door: [start; 2], at: start, length: 0, parent: None, is_settled: false }];
    let (mut known, mut queue) = (AHashMap::with_capacity(256), Queue::new());
    known.insert(first, 0);
    queue.push(0, 0u32);
    let mut nearest = (i64::MAX, 0, start);
    while let Some((_, number)) = queue.pop() {
        let Visit { polygon, at, length: so_far, is_settled, .. } = visits[number as usize];
        if is_settled {
            continue;
        }
        visits[number as usize].is_settled = true;
        let (tile, polygon) = mesh.polygon(polygon);
        let end = [0, 1].map(|axis| goal[axis].clamp(polygon.bounds[0][axis], polygon.bounds[1][axis]));
        nearest = nearest.min((way(end, goal).map(|part| times(part, part)).iter().sum(), number, end));
        if end == goal || budget.spend(u32::from(polygon.door_count()).div_ceil(2)).is_none() {
            break;
        }
        for (axis, side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let line = polygon.bounds[side][axis];
            for door in tile.doors(polygon, axis, side) {
                let (_, next) = mesh.polygon(door.to);
                if next.door_count() == 1 && !next.contains(goal) {
                    continue;
                }
                let entry = known.entry(door.to);
                let old = if let Entry::Occupied(old) = &entry { Some(&visits[*old.get() as usize]) } else { None };
                if old.is_some_and(|old| old.is_settled) {
                    continue;
                }
                let through = on_axis(axis, line, crossing(axis, line, at, goal).clamp(door.span[0], door.span[1]));
                let (so_far, rest) = (so_far + length(way(at, through)), length(way(through, goal)));
                if old.is_some_and(|old| old.length + length(way(old.at, goal)) <= so_far + rest) {
                    continue;
                }
                let ends = door.span.map(|across| on_axis(axis, line, across));
                let ends = if axis == side { [ends[1], ends[0]] } else { ends };
                let parent = Some(number);
                let visit =
                    Visit { polygon: door.to, door: ends, at: through, length: so_far, parent, is_settled: false };
                let place = *entry.or_insert(visits.len() as u32);
                match visits.get_mut(place as usize) {
                    Some(old) => *old = visit,
                    None => visits.push(visit),
                }
                queue.push(so_far + rest + rest / INFLATION, place);
            }
        }
    }
    let (_, last, end) = nearest;
    let back = std::iter::successors(Some(&visits[last as usize]), |visit| Some(&visits[visit.parent? as usize]));
    let mut doors = Vec::from_iter(back.filter(|visit| visit.parent.is_some()).map(|visit| visit.door));
    doors.reverse();
    Corridor { doors, end }
}

/// Where the shortest way between two points that touches a line across an axis does so.
fn crossing(axis: usize, line: i32, from: Point, to: Point) -> i32 {
    let (before, after) = ((line - from[axis]).abs(), (to[axis] - line).abs());
    from[1 - axis] + (times(to[1 - axis] - from[1 - axis], before) / i64::from(before + after).max(1)) as i32
}
