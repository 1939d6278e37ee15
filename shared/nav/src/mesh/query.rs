//! Paths and journeys on a mesh.

use phalanx_math::Vec2;

use super::open_list::StepBudget;
use super::point::{CELL, Point, cross, delta, length, length_along, to_mesh_point, to_vec2};
use super::{Mesh, corridor, funnel, polyanya};
use crate::{Cell, Journey, Layer, ResolvedLinkEdge};

/// An algorithm that searches a [`Mesh`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshSearch {
    /// Polyanya, which finds a shortest path, to within about 1/1000 of a cell for each corner.
    #[default]
    Optimal,
    /// A* over polygons, pulled taut by a funnel. It is quicker, and may pass an obstacle on the longer side.
    Funnel,
}

/// An any-angle path, as [`Navigator::exact_path`](crate::Navigator::exact_path) returns it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MeshPath {
    /// The start, each place where the path turns, and its end.
    pub corners: Vec<Vec2>,
    /// Whether it ends short of the goal, as there is no path.
    pub partial: bool,
    /// The steps spent.
    pub steps: u32,
}

impl Mesh {
    /// The corners of a path, with both ends. `None` if an end is off the mesh, or there is no path.
    ///
    /// The search rounds the ends to 1/1024 of a cell, so the first and the last leg may graze a wall by that much.
    /// It has no budget, and learns that there is no path by searching all that it can reach.
    /// [`Layer::connects`](crate::Layer::connects) knows at once.
    pub fn path(&self, search: MeshSearch, from: Vec2, to: Vec2) -> Option<Vec<Vec2>> {
        Some(corners(from, &self.points(search, [from, to].map(to_mesh_point))?, to))
    }

    /// A path that may lead through links. The layer must be that of the shape's size.
    pub(crate) fn journey(
        &self,
        layer: &Layer,
        search: MeshSearch,
        shortcuts: &[ResolvedLinkEdge],
        ends: [Cell; 2],
    ) -> Option<Journey<Vec<Vec2>>> {
        let shape = self.shape;
        let point = |node: Cell| to_mesh_point(shape.centre_of(node));
        let cost = |length: u64| length * u64::from(layer.cell_cost()) / CELL as u64;
        let least = |from, to| layer.connects(from, to).then(|| cost(length(delta(point(from), point(to)))));
        Journey::find(shortcuts, ends, least, |from, to| {
            let points = self.points(search, [from, to].map(point))?;
            Some((cost(length_along(&points)), corners(shape.centre_of(from), &points, shape.centre_of(to))))
        })
    }

    fn points(&self, search: MeshSearch, ends @ [start, goal]: [Point; 2]) -> Option<Vec<Point>> {
        let (first, _) = self.polygon_at(start).zip(self.polygon_at(goal))?;
        let by_funnel = || {
            let corridor = corridor::search(self, first, ends, &mut StepBudget(u32::MAX));
            (corridor.end == goal).then(|| funnel::string_pull(start, &corridor))
        };
        match search {
            // Paths to a corner that differ by less than the rounding could, in principle, each displace the other.
            MeshSearch::Optimal => polyanya::search(self, ends, u64::MAX, &mut StepBudget(u32::MAX)).or_else(by_funnel),
            MeshSearch::Funnel => by_funnel(),
        }
    }

    /// A path within a budget. The cheap search goes first, so that the other can't use up the steps that would have
    /// found some path.
    pub(crate) fn path_within(&self, from: Vec2, to: Vec2, max_steps: u32) -> Option<MeshPath> {
        let ends @ [start, goal] = [from, to].map(to_mesh_point);
        let mut budget = StepBudget(max_steps);
        let corridor = corridor::search(self, self.polygon_at(start)?, ends, &mut budget);
        let mut points = funnel::string_pull(start, &corridor);
        let partial = corridor.end != goal;
        if !partial && points.len() > 2 {
            points = polyanya::search(self, ends, length_along(&points) - 1, &mut budget).unwrap_or(points);
        }
        let corners = corners(from, &points, if partial { to_vec2(corridor.end) } else { to });
        Some(MeshPath { corners, partial, steps: max_steps - budget.0 })
    }
}

/// The places where a line turns, between its ends as they were before rounding.
fn corners(from: Vec2, points: &[Point], to: Vec2) -> Vec<Vec2> {
    let turns = points.windows(3).filter(|it| cross(delta(it[0], it[1]), delta(it[1], it[2])) != 0);
    let mut corners = Vec::from_iter([from].into_iter().chain(turns.map(|it| to_vec2(it[1]))).chain([to]));
    corners.dedup();
    corners
}
