//! The shortest way at any angle: Polyanya (Cui, Harabor and Grastien, 2017), recast for rectangles.
//!
//! The search follows cones of sight, from the start and from each corner where a taut way can turn. A cone is held
//! as two rays through points of the mesh, so what it sees is decided exactly, and only lengths are rounded. It never
//! spans more than a quadrant, so it leaves a rectangle by two sides at most.

use std::collections::hash_map::Entry;

use ahash::AHashMap;

use super::point::{Point, cross, length, on_axis, times, way};
use super::queue::{Budget, Queue};
use super::tile::{Corner, Door, Id, Polygon, Tile};
use super::{Mesh, QUADRANTS};

/// The start, or a corner that a way has reached.
struct Root {
    at: Point,
    length: u64,
    parent: Option<u32>,
    /// Whether a shorter way to it has been found since.
    is_beaten: bool,
}

/// Rays from a root that all enter one polygon. It always has some width.
#[derive(Clone, Copy)]
struct Cone {
    root: u32,
    polygon: Id,
    /// Those of its quadrant.
    signs: Point,
    /// The outermost ray on the side of each axis, without its signs.
    rays: [Point; 2],
}

/// A cone that has passed a door, which lies across `axis` at `depth` from its root.
#[derive(Clone, Copy)]
struct Passed {
    cone: Cone,
    axis: usize,
    depth: i32,
}

struct Search<'a> {
    mesh: &'a Mesh,
    goal: Point,
    roots: Vec<Root>,
    /// The best root at each corner.
    best: AHashMap<u64, u32>,
    queue: Queue<Cone>,
    passed: Vec<Passed>,
    /// Only shorter ways are of interest.
    bound: u64,
    /// The last root of the best way so far.
    last: Option<u32>,
}

/// The shortest way that is shorter than `bound`. `None` if there is none, or the budget ends before one is found.
///
/// If it ends after that, the way may not be the shortest.
pub(super) fn search(mesh: &Mesh, [start, goal]: [Point; 2], bound: u64, budget: &mut Budget) -> Option<Vec<Point>> {
    let roots = vec![Root { at: start, length: 0, parent: None, is_beaten: false }];
    let (best, queue) = (AHashMap::with_capacity(256), Queue::new());
    let mut search = Search { mesh, goal, roots, best, queue, passed: Vec::new(), bound, last: None };
    for signs in QUADRANTS {
        if let Some(polygon) = mesh.polygon_towards(start, signs) {
            search.queue.push(0, Cone { root: 0, polygon, signs, rays: [[1, 0], [0, 1]] });
        }
    }
    while let Some((_, cone)) = search.queue.pop().filter(|&(least, _)| least < search.bound) {
        if !search.roots[cone.root as usize].is_beaten && search.follow(cone, budget).is_none() {
            break;
        }
    }
    let roots = std::iter::successors(Some(search.last?), |&root| search.roots[root as usize].parent);
    let mut points = Vec::from_iter([goal].into_iter().chain(roots.map(|root| search.roots[root as usize].at)));
    points.reverse();
    Some(points)
}

impl Search<'_> {
    /// Takes a cone through polygons until it splits. `None` if the budget ends.
    fn follow(&mut self, mut cone: Cone, budget: &mut Budget) -> Option<()> {
        let Root { at, length: so_far, .. } = self.roots[cone.root as usize];
        let to_goal = way(at, self.goal);
        let to_goal = [to_goal[0] * cone.signs[0], to_goal[1] * cone.signs[1]];
        loop {
            budget.spend(1)?;
            let (tile, polygon) = self.mesh.polygon(cone.polygon);
            if polygon.contains(self.goal) && cross(cone.rays[0], to_goal) >= 0 && cross(to_goal, cone.rays[1]) >= 0 {
                let whole = so_far + length(to_goal);
                if whole < self.bound {
                    (self.bound, self.last) = (whole, Some(cone.root));
                }
                return Some(());
            }
            self.passed.clear();
            self.cross_side::<0>(&cone, at, tile, polygon);
            self.cross_side::<1>(&cone, at, tile, polygon);
            let [only] = self.passed[..] else { break };
            cone = only.cone;
        }
        for passed in &self.passed {
            let least = so_far + passed.least_to(to_goal);
            if least < self.bound {
                self.queue.push(least, passed.cone);
            }
        }
        Some(())
    }

    /// Splits a cone among the doors of the polygon's far side along an axis, and turns at the corners that it sees.
    #[inline]
    fn cross_side<const AXIS: usize>(&mut self, cone: &Cone, root: Point, tile: &Tile, polygon: &Polygon) {
        let other = 1 - AXIS;
        let (far, near) = (usize::from(cone.signs[AXIS] > 0), usize::from(cone.signs[other] < 0));
        let depth = (polygon.bounds[far][AXIS] - root[AXIS]) * cone.signs[AXIS];
        let [low, high] = [cone.rays[AXIS], cone.rays[other]];
        // How far a place on the side is beyond a ray, by some factor.
        let beyond = |ray: Point, across: i32| times(across, ray[AXIS]) - times(depth, ray[other]);
        let doors = tile.doors(polygon, AXIS, far);
        for place in 0..doors.len() {
            let door = &doors[if near == 0 { place } else { doors.len() - 1 - place }];
            let across = |end: usize| (door.span[end] - root[other]) * cone.signs[other];
            let (first, last) = (across(near), across(1 - near));
            let last_over_low = beyond(low, last);
            if last_over_low < 0 {
                continue;
            }
            let first_over_high = beyond(high, first);
            if first_over_high > 0 {
                break;
            }
            let mut rays = cone.rays;
            if beyond(low, first) >= 0 {
                rays[AXIS] = on_axis(AXIS, depth, first);
                self.look_at(tile.corner(door, near), cone.root, root);
            }
            if beyond(high, last) <= 0 {
                rays[other] = on_axis(AXIS, depth, last);
                self.look_at(tile.corner(door, 1 - near), cone.root, root);
            }
            if last_over_low > 0 && first_over_high < 0 {
                self.passed.push(Passed { cone: Cone { polygon: door.to, rays, ..*cone }, axis: AXIS, depth });
            }
        }
        // A ray that runs along a side sees where the walls on that side end.
        if low[other] == 0 && polygon.bounds[near][other] == root[other] {
            let is_ahead = |door: &&Door| (door.span[1 - far] - root[AXIS]) * cone.signs[AXIS] > 0;
            for door in tile.doors(polygon, other, near).iter().filter(is_ahead) {
                self.look_at(tile.corner(door, 1 - far), cone.root, root);
            }
        }
    }

    /// Turns at a corner that a root sees, if a way from there can wrap round it.
    #[inline]
    fn look_at(&mut self, corner: Option<&Corner>, parent: u32, from: Point) {
        let Some(corner) = corner else { return };
        let ray = way(from, corner.at);
        let leaves_wall = [ray[0] * corner.wall[0] < 0, ray[1] * corner.wall[1] < 0];
        if leaves_wall[0] != leaves_wall[1] {
            self.turn(corner, usize::from(leaves_wall[0]), parent, ray);
        }
    }

    /// Queues the shadow behind a corner: from the ray that grazes it to the wall's face along `axis`.
    fn turn(&mut self, corner: &Corner, axis: usize, parent: u32, ray: Point) {
        // Rounding up makes a straight line shorter than the same line in pieces.
        let so_far = self.roots[parent as usize].length + length(ray) + 1;
        let root = self.roots.len() as u32;
        match self.best.entry((corner.at[0] as u64) << 32 | corner.at[1] as u64) {
            Entry::Occupied(best) if self.roots[*best.get() as usize].length <= so_far => return,
            Entry::Occupied(mut best) => self.roots[best.insert(root) as usize].is_beaten = true,
            Entry::Vacant(best) => _ = best.insert(root),
        }
        self.roots.push(Root { at: corner.at, length: so_far, parent: Some(parent), is_beaten: false });
        let mut rays = [ray.map(i32::abs); 2];
        rays[axis] = on_axis(axis, 1, 0);
        let signs = on_axis(axis, corner.wall[axis], -corner.wall[1 - axis]);
        let cone = Cone { root, polygon: corner.beside[axis], signs, rays };
        self.queue.push(so_far + length(way(corner.at, self.goal)), cone);
    }
}

impl Passed {
    /// The least length of a way from the root through the door to the goal, which is given in the cone's quadrant.
    #[inline]
    fn least_to(&self, goal: Point) -> u64 {
        let Self { cone, axis, depth } = *self;
        let turned = |point: Point| on_axis(axis, point[0], point[1]);
        let (goal, low, high) = (turned(goal), turned(cone.rays[axis]), turned(cone.rays[1 - axis]));
        // A goal on the root's side of the door is as far as its mirror image.
        let goal = [depth + (goal[0] - depth).abs(), goal[1]];
        let ray = match (cross(low, goal) < 0, cross(goal, high) < 0) {
            (true, _) => low,
            (_, true) => high,
            _ => return length(goal),
        };
        let end = [depth, (times(depth, ray[1]) / i64::from(ray[0])) as i32];
        length(end) + length(way(end, goal))
    }
}
