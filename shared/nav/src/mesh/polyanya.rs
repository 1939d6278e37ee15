//! The shortest path at any angle: Polyanya (Cui, Harabor and Grastien, 2017), recast for rectangles.
//!
//! The search follows cones of sight, from the start and from each corner where a taut path can turn. A cone is held
//! as two rays through points of the mesh, so what it sees is decided exactly, and only lengths are rounded. It never
//! spans more than a quadrant, so it leaves a rectangle by two sides at most.

use std::collections::hash_map::Entry;

use ahash::AHashMap;

use super::open_list::{OpenList, StepBudget};
use super::point::{Point, cross, delta, length, on_axis, wide_mul};
use super::tile::{MeshTile, Polygon, PolygonId, PortalEdge, WallCorner};
use super::{Mesh, QUADRANTS};

/// The root of a cone: the start, or a corner that a path has reached.
struct ConeRoot {
    at: Point,
    length: u64,
    parent: Option<u32>,
    /// Whether a shorter path to it has been found since.
    is_dominated: bool,
}

/// A search node: the rays from a root that all enter one polygon. It always has some width.
#[derive(Clone, Copy)]
struct Cone {
    root: u32,
    polygon: PolygonId,
    /// The signs of the cone's quadrant.
    signs: Point,
    /// The outermost ray on the side of each axis, without its signs.
    rays: [Point; 2],
}

/// A cone that has passed a portal edge, which lies across `axis` at `depth` from its root.
#[derive(Clone, Copy)]
struct ChildCone {
    cone: Cone,
    axis: usize,
    depth: i32,
}

struct PolyanyaSearch<'a> {
    mesh: &'a Mesh,
    goal: Point,
    roots: Vec<ConeRoot>,
    /// The best root at each corner.
    best: AHashMap<u64, u32>,
    queue: OpenList<Cone>,
    children: Vec<ChildCone>,
    /// The upper bound: only shorter paths are of interest.
    bound: u64,
    /// The last root of the best path so far.
    last: Option<u32>,
}

/// The shortest path that is shorter than `bound`. `None` if there is none, or the budget ends before one is found.
///
/// If it ends after that, the path may not be the shortest.
pub(super) fn search(
    mesh: &Mesh,
    [start, goal]: [Point; 2],
    bound: u64,
    budget: &mut StepBudget,
) -> Option<Vec<Point>> {
    let roots = vec![ConeRoot { at: start, length: 0, parent: None, is_dominated: false }];
    let best = AHashMap::with_capacity(256);
    let queue = OpenList::new();
    let mut search = PolyanyaSearch { mesh, goal, roots, best, queue, children: Vec::new(), bound, last: None };
    for signs in QUADRANTS {
        if let Some(polygon) = mesh.polygon_towards(start, signs) {
            search.queue.push(0, Cone { root: 0, polygon, signs, rays: [[1, 0], [0, 1]] });
        }
    }
    while let Some((_, cone)) = search.queue.pop().filter(|&(least, _)| least < search.bound) {
        if !search.roots[cone.root as usize].is_dominated && search.follow(cone, budget).is_none() {
            break;
        }
    }
    let roots = std::iter::successors(Some(search.last?), |&root| search.roots[root as usize].parent);
    let mut points = Vec::from_iter([goal].into_iter().chain(roots.map(|root| search.roots[root as usize].at)));
    points.reverse();
    Some(points)
}

impl PolyanyaSearch<'_> {
    /// Takes a cone through polygons until it splits. `None` if the budget ends.
    fn follow(&mut self, mut cone: Cone, budget: &mut StepBudget) -> Option<()> {
        let ConeRoot { at, length: so_far, .. } = self.roots[cone.root as usize];
        let to_goal = delta(at, self.goal);
        let to_goal = [to_goal[0] * cone.signs[0], to_goal[1] * cone.signs[1]];
        loop {
            budget.spend(1)?;
            let (tile, polygon) = self.mesh.polygon(cone.polygon);
            if polygon.contains(self.goal) && cross(cone.rays[0], to_goal) >= 0 && cross(to_goal, cone.rays[1]) >= 0 {
                let total = so_far + length(to_goal);
                if total < self.bound {
                    self.bound = total;
                    self.last = Some(cone.root);
                }
                return Some(());
            }
            self.children.clear();
            self.cross_side::<0>(&cone, at, tile, polygon);
            self.cross_side::<1>(&cone, at, tile, polygon);
            let [only] = self.children[..] else { break };
            cone = only.cone;
        }
        for children in &self.children {
            let least = so_far + children.least_to(to_goal);
            if least < self.bound {
                self.queue.push(least, children.cone);
            }
        }
        Some(())
    }

    /// Splits a cone among the portal edges of the polygon's far side along an axis, and turns at the corners that it
    /// sees.
    #[inline]
    fn cross_side<const AXIS: usize>(&mut self, cone: &Cone, root: Point, tile: &MeshTile, polygon: &Polygon) {
        let other = 1 - AXIS;
        let far = usize::from(cone.signs[AXIS] > 0);
        let near = usize::from(cone.signs[other] < 0);
        let depth = (polygon.bounds[far][AXIS] - root[AXIS]) * cone.signs[AXIS];
        let [low, high] = [cone.rays[AXIS], cone.rays[other]];
        // How far a place on the side is beyond a ray, by some factor.
        let beyond = |ray: Point, across: i32| wide_mul(across, ray[AXIS]) - wide_mul(depth, ray[other]);
        let portal_edges = tile.portal_edges(polygon, AXIS, far);
        for index in 0..portal_edges.len() {
            let portal_edge = &portal_edges[if near == 0 { index } else { portal_edges.len() - 1 - index }];
            let across = |end: usize| (portal_edge.span[end] - root[other]) * cone.signs[other];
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
                self.look_at(tile.corner(portal_edge, near), cone.root, root);
            }
            if beyond(high, last) <= 0 {
                rays[other] = on_axis(AXIS, depth, last);
                self.look_at(tile.corner(portal_edge, 1 - near), cone.root, root);
            }
            if last_over_low > 0 && first_over_high < 0 {
                self.children.push(ChildCone {
                    cone: Cone { polygon: portal_edge.to, rays, ..*cone },
                    axis: AXIS,
                    depth,
                });
            }
        }
        // A ray that runs along a side sees where the walls on that side end.
        if low[other] == 0 && polygon.bounds[near][other] == root[other] {
            let is_ahead = |portal_edge: &&PortalEdge| (portal_edge.span[1 - far] - root[AXIS]) * cone.signs[AXIS] > 0;
            for portal_edge in tile.portal_edges(polygon, other, near).iter().filter(is_ahead) {
                self.look_at(tile.corner(portal_edge, 1 - far), cone.root, root);
            }
        }
    }

    /// Turns at a corner that a root sees, if a path from there can wrap round it.
    #[inline]
    fn look_at(&mut self, corner: Option<&WallCorner>, parent: u32, from: Point) {
        let Some(corner) = corner else { return };
        let ray = delta(from, corner.at);
        let leaves_wall = [ray[0] * corner.wall[0] < 0, ray[1] * corner.wall[1] < 0];
        if leaves_wall[0] != leaves_wall[1] {
            self.turn(corner, usize::from(leaves_wall[0]), parent, ray);
        }
    }

    /// Queues the shadow behind a corner: from the ray that grazes it to the wall's face along `axis`.
    fn turn(&mut self, corner: &WallCorner, axis: usize, parent: u32, ray: Point) {
        // Rounding up makes a straight line shorter than the same line in pieces.
        let so_far = self.roots[parent as usize].length + length(ray) + 1;
        let root = self.roots.len() as u32;
        match self.best.entry((corner.at[0] as u64) << 32 | corner.at[1] as u64) {
            Entry::Occupied(best) if self.roots[*best.get() as usize].length <= so_far => return,
            Entry::Occupied(mut best) => self.roots[best.insert(root) as usize].is_dominated = true,
            Entry::Vacant(best) => _ = best.insert(root),
        }
        self.roots.push(ConeRoot { at: corner.at, length: so_far, parent: Some(parent), is_dominated: false });
        let mut rays = [ray.map(i32::abs); 2];
        rays[axis] = on_axis(axis, 1, 0);
        let signs = on_axis(axis, corner.wall[axis], -corner.wall[1 - axis]);
        let cone = Cone { root, polygon: corner.beside[axis], signs, rays };
        self.queue.push(so_far + length(delta(corner.at, self.goal)), cone);
    }
}

impl ChildCone {
    /// The least length of a path from the root through the portal edge to the goal, which is given in the cone's
    /// quadrant.
    #[inline]
    fn least_to(&self, goal: Point) -> u64 {
        let Self { cone, axis, depth } = *self;
        let turned = |point: Point| on_axis(axis, point[0], point[1]);
        let goal = turned(goal);
        let low = turned(cone.rays[axis]);
        let high = turned(cone.rays[1 - axis]);
        // A goal on the root's side of the portal edge is as far as its mirror image.
        let goal = [depth + (goal[0] - depth).abs(), goal[1]];
        let ray = match (cross(low, goal) < 0, cross(goal, high) < 0) {
            (true, _) => low,
            (_, true) => high,
            _ => return length(goal),
        };
        let end = [depth, (wide_mul(depth, ray[1]) / i64::from(ray[0])) as i32];
        length(end) + length(delta(end, goal))
    }
}
