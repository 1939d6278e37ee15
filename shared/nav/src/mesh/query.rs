//! Paths and journeys on a mesh.

use phalanx_math::Vec2;

use super::point::{CELL, Point, cross, length, length_along, place_of, point_of, way};
use super::queue::Budget;
use super::{Footprint, Mesh, corridor, funnel, optimal};
use crate::{Cell, Class, Journey, Navigator, Shortcut, Size};

/// A way to search a [`Mesh`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MeshSearch {
    /// Polyanya, which finds a shortest path, to within about 1/1000 of a cell for each corner.
    #[default]
    Optimal,
    /// A* over polygons, pulled taut by a funnel. It is quicker, and may pass an obstacle on the longer side.
    Funnel,
}

/// The answer to [`Navigator::exact_path`].
#[derive(Clone, Debug, PartialEq, Eq)]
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
    fn path_within(&self, from: Vec2, to: Vec2, most_steps: u32) -> Option<MeshPath> {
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

/// The mesh.
impl Navigator {
    /// The present map as a mesh, for a [`Size`] or another [`Footprint`]. The first call builds it.
    pub fn mesh(&self, class: Class, footprint: impl Into<Footprint>) -> &Mesh {
        self.atlas.mesh(class, footprint.into())
    }

    /// A path at any angle that keeps a unit's square clear of walls, whatever the ground costs.
    ///
    /// It is a shortest one if `most_steps` allow, and else that of [`MeshSearch::Funnel`]. If they are too few even
    /// for that, or the unit can't get to the goal, the path is partial and ends as near as was found.
    /// A unit that stands where its square does not fit first steps to a place close by where it does.
    pub fn exact_path(&self, class: Class, size: Size, from: Vec2, to: Vec2, most_steps: u32) -> MeshPath {
        let (layer, mesh) = (self.layer(class, size), self.mesh(class, size));
        let place = |node: Cell, point: Vec2| match size.node_at(point) == node && mesh.contains(point) {
            true => point,
            false => layer.place_on(node, point),
        };
        let find = || {
            let first = layer.node_of(from)?;
            let (start, end) = (place(first, from), place(layer.nearest_node(to, layer.region(first))?, to));
            let mut path = mesh.path_within(start, end, most_steps)?;
            if start != from {
                path.corners.insert(0, from);
            }
            if end != to && !path.partial {
                // Round a corner, a disc fits where its square does not.
                path.partial = !self.can_walk(class, end, to, size.radius());
                path.corners.extend((!path.partial).then_some(to));
            }
            Some(path)
        };
        find().unwrap_or_else(|| MeshPath { corners: vec![from], partial: true, steps: 0 })
    }

    /// A path at any angle between the centres of two nodes, which may lead through links. `None` if there is no way.
    ///
    /// All ground counts as plain. On such ground the journey is a cheapest one if the search's paths are.
    pub fn mesh_journey(
        &self,
        class: Class,
        footprint: Footprint,
        search: MeshSearch,
        shortcuts: &[Shortcut],
        ends: [Cell; 2],
    ) -> Option<Journey<Vec<Vec2>>> {
        let (layer, mesh) = (self.layer(class, footprint.size()), self.mesh(class, footprint));
        let point = |node: Cell| point_of(footprint.centre_of(node));
        let cost = |length: u64| length * u64::from(layer.cell_cost()) / CELL as u64;
        let least = |from, to| layer.connects(from, to).then(|| cost(length(way(point(from), point(to)))));
        Journey::find(shortcuts, ends, least, |from, to| {
            let points = mesh.points(search, [from, to].map(point))?;
            Some((cost(length_along(&points)), corners(footprint.centre_of(from), &points, footprint.centre_of(to))))
        })
    }
}
