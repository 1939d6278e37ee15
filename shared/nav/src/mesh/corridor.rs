//! A* over polygons, for a row of doors that leads to the goal.

use ahash::AHashMap;

use super::Mesh;
use super::point::{Point, length, on_axis, times, way};
use super::queue::{Budget, Queue};
use super::tile::Id;

/// The estimate is inflated by one part in this many, as a way through doors is longer than it will be once taut.
const INFLATION: u64 = 4;
/// So many of a polygon's doors take about as long as a step of the optimal search.
const DOORS_A_STEP: u32 = 2;

/// A way through polygons.
pub(super) struct Corridor {
    /// The ends of each door, with the second turned from the first as y is from x, for a walker who passes it.
    pub(super) doors: Vec<[Point; 2]>,
    /// The goal, or if that was not reached, the place nearest to it that was.
    pub(super) end: Point,
}

/// The best way into a polygon so far.
#[derive(Clone, Copy)]
struct Visit {
    polygon: Id,
    door: [Point; 2],
    /// Where it passes the door.
    at: Point,
    length: u64,
    /// With the straight line from there to the goal. Zero once the polygon is settled.
    whole: u64,
    /// The first is its own parent.
    parent: u32,
}

struct Search<'a> {
    mesh: &'a Mesh,
    goal: Point,
    visits: Vec<Visit>,
    /// Each polygon's place among the visits.
    known: AHashMap<Id, u32>,
    queue: Queue<u32>,
}

/// Searches from a start that is in the polygon `first`.
pub(super) fn search(mesh: &Mesh, first: Id, [start, goal]: [Point; 2], budget: &mut Budget) -> Corridor {
    let visits = vec![Visit { polygon: first, door: [start; 2], at: start, length: 0, whole: 1, parent: 0 }];
    let mut search = Search { mesh, goal, visits, known: AHashMap::with_capacity(256), queue: Queue::new() };
    search.known.insert(first, 0);
    search.queue.push(0, 0);
    let mut nearest = (i64::MAX, 0, start);
    while let Some((_, number)) = search.queue.pop() {
        let visit = &mut search.visits[number as usize];
        if std::mem::take(&mut visit.whole) == 0 {
            continue;
        }
        let (_, polygon) = mesh.polygon(visit.polygon);
        let end = [0, 1].map(|axis| goal[axis].clamp(polygon.bounds[0][axis], polygon.bounds[1][axis]));
        nearest = nearest.min((way(end, goal).map(|part| times(part, part)).iter().sum(), number, end));
        if end == goal || budget.spend(u32::from(polygon.door_count()).div_ceil(DOORS_A_STEP)).is_none() {
            break;
        }
        search.expand(number);
    }
    let (_, last, end) = nearest;
    let back = std::iter::successors(Some(last), |&number| Some(search.visits[number as usize].parent));
    let mut doors = Vec::from_iter(back.take_while(|&it| it != 0).map(|it| search.visits[it as usize].door));
    doors.reverse();
    Corridor { doors, end }
}

impl Search<'_> {
    fn expand(&mut self, parent: u32) {
        let (from, goal) = (self.visits[parent as usize], self.goal);
        let ((tile, polygon), before) = (self.mesh.polygon(from.polygon), self.visits[from.parent as usize].polygon);
        for (axis, side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let (line, doors) = (polygon.bounds[side][axis], tile.doors(polygon, axis, side));
            let aim = crossing(axis, line, from.at, goal);
            for door in doors.iter().filter(|door| door.to != before) {
                let (_, next) = self.mesh.polygon(door.to);
                if next.door_count() == 1 && !next.contains(goal) {
                    continue;
                }
                let place = *self.known.entry(door.to).or_insert(self.visits.len() as u32);
                let old = self.visits.get(place as usize).map_or(u64::MAX, |old| old.whole);
                if old == 0 {
                    continue;
                }
                let at = on_axis(axis, line, aim.clamp(door.span[0], door.span[1]));
                let (so_far, rest) = (from.length + length(way(from.at, at)) + 1, length(way(at, goal)));
                if so_far + rest < old {
                    let [low, high] = door.span.map(|across| on_axis(axis, line, across));
                    let ends = if axis == side { [high, low] } else { [low, high] };
                    let visit =
                        Visit { polygon: door.to, door: ends, at, length: so_far, whole: so_far + rest, parent };
                    match self.visits.get_mut(place as usize) {
                        Some(old) => *old = visit,
                        None => self.visits.push(visit),
                    }
                    self.queue.push(visit.whole + rest / INFLATION, place);
                }
            }
        }
    }
}

/// Where the shortest way between two points that touches a line across an axis does so.
fn crossing(axis: usize, line: i32, from: Point, to: Point) -> i32 {
    let (before, after) = ((line - from[axis]).abs(), (to[axis] - line).abs());
    from[1 - axis] + (times(to[1 - axis] - from[1 - axis], before) / i64::from(before + after).max(1)) as i32
}
