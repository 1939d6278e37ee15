//! Paths and journeys on a mesh.

use phalanx_math::Vec2;

use super::point::{CELL, Point, cross, length, length_along, place_of, point_of, way};
use super::queue::Budget;
use super::{Mesh, corridor, funnel, optimal};
use crate::{Cell, Journey, Layer, ResolvedLinkEdge};

/// A way to search a [`Mesh`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshSearch {
    /// Polyanya, which finds a shortest path, to within about 1/1000 of a cell for each corner.
    #[default]
    Optimal,
    /// A* over polygons, pulled taut by a funnel. It is quicker, and may pass an obstacle on the longer side.
    Funnel,
}

/// The answer to [`Navigator::exact_path`](crate::Navigator::exact_path).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MeshPath {
    /// The start, each place where the path turns, and its end.
    pub corners: Vec<Vec2>,
    /// Whether it ends short of the goal, as there is no way or the steps ran out.
    pub partial: bool,
    /// The steps spent.
    pub steps: u32,
}

impl Mesh {
    /// The corners of a path, with both ends. `None` if an end is off the mesh, or there is no way.
    ///
    /// The search rounds the ends to 1/1024 of a cell, so the first and the last leg may graze a wall by that much.
    /// It has no budget, and learns that there is no way by searching all that it can reach.
    /// [`Layer::connects`](crate::Layer::connects) knows at once.
    pub fn path(&self, search: MeshSearch, from: Vec2, to: Vec2) -> Option<Vec<Vec2>> {
        Some(corners(from, &self.points(search, [from, to].map(point_of))?, to))
    }

    /// The layer is that of the footprint's size.
    pub(crate) fn journey(
        &self,
        layer: &Layer,
        search: MeshSearch,
        shortcuts: &[ResolvedLinkEdge],
        ends: [Cell; 2],
    ) -> Option<Journey<Vec<Vec2>>> {
        let footprint = self.footprint;
        let point = |node: Cell| point_of(footprint.centre_of(node));
        let cost = |length: u64| length * u64::from(layer.cell_cost()) / CELL as u64;
        let least = |from, to| layer.connects(from, to).then(|| cost(length(way(point(from), point(to)))));
        Journey::find(shortcuts, ends, least, |from, to| {
            let points = self.points(search, [from, to].map(point))?;
            Some((cost(length_along(&points)), corners(footprint.centre_of(from), &points, footprint.centre_of(to))))
        })
    }

    fn points(&self, search: MeshSearch, ends @ [start, goal]: [Point; 2]) -> Option<Vec<Point>> {
        let (first, _) = self.polygon_at(start).zip(self.polygon_at(goal))?;
        let by_funnel = || {
            let corridor = corridor::search(self, first, ends, &mut Budget(u32::MAX));
            (corridor.end == goal).then(|| funnel::pull(start, &corridor))
        };
        match search {
            // Ways to a corner that differ by less than the rounding could, in principle, each give way to the other.
            MeshSearch::Optimal => optimal::search(self, ends, u64::MAX, &mut Budget(u32::MAX)).or_else(by_funnel),
            MeshSearch::Funnel => by_funnel(),
        }
    }

    /// The cheap search goes first, so that the other can't use up the steps that would have found some way.
    pub(crate) fn path_within(&self, from: Vec2, to: Vec2, most_steps: u32) -> Option<MeshPath> {
        let (ends @ [start, goal], mut budget) = ([from, to].map(point_of), Budget(most_steps));
        let corridor = corridor::search(self, self.polygon_at(start)?, ends, &mut budget);
        let (mut points, partial) = (funnel::pull(start, &corridor), corridor.end != goal);
        if !partial && points.len() > 2 {
            points = optimal::search(self, ends, length_along(&points) - 1, &mut budget).unwrap_or(points);
        }
        let corners = corners(from, &points, if partial { place_of(corridor.end) } else { to });
        Some(MeshPath { corners, partial, steps: most_steps - budget.0 })
    }
}

/// The places where a line turns, between its ends as they were before rounding.
fn corners(from: Vec2, points: &[Point], to: Vec2) -> Vec<Vec2> {
    let turns = points.windows(3).filter(|it| cross(way(it[0], it[1]), way(it[1], it[2])) != 0);
    let mut corners = Vec::from_iter([from].into_iter().chain(turns.map(|it| place_of(it[1]))).chain([to]));
    corners.dedup();
    corners
}
