//! A* over polygons, for a corridor of portal edges that leads to the goal.

use ahash::AHashMap;

use super::Mesh;
use super::open_list::{OpenList, StepBudget};
use super::point::{Point, delta, length, on_axis, wide_mul};
use super::tile::PolygonId;

/// The estimate is inflated by one part in this many, as a path through portal edges is longer than it will be once
/// taut.
const INFLATION: u64 = 4;
/// This many of a polygon's portal edges take about as long as a step of the optimal search.
const PORTAL_EDGES_PER_STEP: u32 = 2;

/// A path through polygons, as the portal edges that it crosses.
pub(super) struct Corridor {
    /// The ends of each portal edge, with the second turned from the first as y is from x, for a unit who passes it.
    pub(super) portal_edges: Vec<[Point; 2]>,
    /// The goal, or if that was not reached, the place nearest to it that was.
    pub(super) end: Point,
}

/// A search node: the best path into a polygon so far.
#[derive(Clone, Copy)]
struct PolygonNode {
    polygon: PolygonId,
    portal_edge: [Point; 2],
    /// Where it passes the portal edge.
    at: Point,
    length: u64,
    /// The length plus the straight line from there to the goal. Zero once the polygon is settled.
    total: u64,
    /// The index of the parent. The first node is its own.
    parent: u32,
}

struct CorridorSearch<'a> {
    mesh: &'a Mesh,
    goal: Point,
    nodes: Vec<PolygonNode>,
    /// The index of each polygon's search node.
    known: AHashMap<PolygonId, u32>,
    queue: OpenList<u32>,
}

/// Searches from a start that is in the polygon `first`.
pub(super) fn search(mesh: &Mesh, first: PolygonId, [start, goal]: [Point; 2], budget: &mut StepBudget) -> Corridor {
    let nodes =
        vec![PolygonNode { polygon: first, portal_edge: [start; 2], at: start, length: 0, total: 1, parent: 0 }];
    let mut search = CorridorSearch { mesh, goal, nodes, known: AHashMap::with_capacity(256), queue: OpenList::new() };
    search.known.insert(first, 0);
    search.queue.push(0, 0);
    let mut nearest = (i64::MAX, 0, start);
    while let Some((_, number)) = search.queue.pop() {
        let node = &mut search.nodes[number as usize];
        if std::mem::take(&mut node.total) == 0 {
            continue;
        }
        let (_, polygon) = mesh.polygon(node.polygon);
        let end = [0, 1].map(|axis| goal[axis].clamp(polygon.bounds[0][axis], polygon.bounds[1][axis]));
        nearest = nearest.min((delta(end, goal).map(|part| wide_mul(part, part)).iter().sum(), number, end));
        if end == goal || budget.spend(u32::from(polygon.portal_edge_count()).div_ceil(PORTAL_EDGES_PER_STEP)).is_none()
        {
            break;
        }
        search.expand(number);
    }
    let (_, last, end) = nearest;
    let back = std::iter::successors(Some(last), |&number| Some(search.nodes[number as usize].parent));
    let mut portal_edges =
        Vec::from_iter(back.take_while(|&it| it != 0).map(|it| search.nodes[it as usize].portal_edge));
    portal_edges.reverse();
    Corridor { portal_edges, end }
}

impl CorridorSearch<'_> {
    fn expand(&mut self, parent: u32) {
        let from = self.nodes[parent as usize];
        let goal = self.goal;
        let (tile, polygon) = self.mesh.polygon(from.polygon);
        let before = self.nodes[from.parent as usize].polygon;
        for (axis, side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let line = polygon.bounds[side][axis];
            let portal_edges = tile.portal_edges(polygon, axis, side);
            let aim = crossing(axis, line, from.at, goal);
            for portal_edge in portal_edges.iter().filter(|portal_edge| portal_edge.to != before) {
                let (_, next) = self.mesh.polygon(portal_edge.to);
                if next.portal_edge_count() == 1 && !next.contains(goal) {
                    continue;
                }
                let index = *self.known.entry(portal_edge.to).or_insert(self.nodes.len() as u32);
                let old = self.nodes.get(index as usize).map_or(u64::MAX, |old| old.total);
                if old == 0 {
                    continue;
                }
                let at = on_axis(axis, line, aim.clamp(portal_edge.span[0], portal_edge.span[1]));
                let so_far = from.length + length(delta(from.at, at)) + 1;
                let rest = length(delta(at, goal));
                if so_far + rest < old {
                    let [low, high] = portal_edge.span.map(|across| on_axis(axis, line, across));
                    let ends = if axis == side { [high, low] } else { [low, high] };
                    let node = PolygonNode {
                        polygon: portal_edge.to,
                        portal_edge: ends,
                        at,
                        length: so_far,
                        total: so_far + rest,
                        parent,
                    };
                    match self.nodes.get_mut(index as usize) {
                        Some(old) => *old = node,
                        None => self.nodes.push(node),
                    }
                    self.queue.push(node.total + rest / INFLATION, index);
                }
            }
        }
    }
}

/// Where the shortest path between two points that touches a line across an axis does so.
fn crossing(axis: usize, line: i32, from: Point, to: Point) -> i32 {
    let (before, after) = ((line - from[axis]).abs(), (to[axis] - line).abs());
    from[1 - axis] + (wide_mul(to[1 - axis] - from[1 - axis], before) / i64::from(before + after).max(1)) as i32
}
