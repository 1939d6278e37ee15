//! Paths at any angle, on the present map.

use phalanx_math::Vec2;

use super::Navigator;
use crate::{AgentShape, Cell, Class, Journey, Mesh, MeshPath, MeshSearch, ResolvedLinkEdge, Size};

/// The mesh.
impl Navigator {
    /// The present map as a mesh, for a [`Size`] or another [`AgentShape`]. The first call builds it.
    pub fn mesh(&self, class: Class, shape: impl Into<AgentShape>) -> &Mesh {
        self.match_terrain.mesh(class, shape.into())
    }

    /// A path at any angle that keeps a unit's square clear of walls, whatever the ground costs.
    ///
    /// It is a shortest one if `max_steps` allow, and else that of [`MeshSearch::Funnel`]. If they are too few even
    /// for that, it is the [hierarchy's](crate::Layer::path), string-pulled. If the unit can't get to the goal, the path
    /// is partial and ends at the nearest place.
    /// A unit that stands where its square does not fit first steps to a place close by where it does.
    pub fn exact_path(&self, class: Class, size: Size, from: Vec2, to: Vec2, max_steps: u32) -> MeshPath {
        let layer = self.layer(class, size);
        let mesh = self.mesh(class, size);
        let place = |node: Cell, point: Vec2| match size.node_at(point) == node && mesh.contains(point) {
            true => point,
            false => layer.place_on(node, point),
        };
        let find = || {
            let first = layer.node_of(from)?;
            let last = layer.nearest_node(to, layer.region(first))?;
            let (start, end) = (place(first, from), place(last, to));
            let mut path = mesh.path_within(start, end, max_steps)?;
            if path.partial {
                let turns = layer.corners(&layer.path(first, last)?).into_iter().map(|node| size.centre_of(node));
                path.corners = [start].into_iter().chain(turns).chain([end]).collect();
                path.corners.dedup();
                path.partial = false;
            }
            if start != from {
                path.corners.insert(0, from);
            }
            if end != to {
                // Round a corner, a disc fits where its square does not.
                path.partial = !self.can_walk(class, end, to, size.radius());
                if !path.partial {
                    path.corners.push(to);
                }
            }
            Some(path)
        };
        find().unwrap_or_else(|| MeshPath { corners: vec![from], partial: true, steps: 0 })
    }

    /// A path at any angle between the centres of two nodes, which may lead through links. `None` if there is no path.
    ///
    /// All ground counts as plain. On such ground the journey is a cheapest one if the search's paths are.
    pub fn mesh_journey(
        &self,
        class: Class,
        shape: AgentShape,
        search: MeshSearch,
        shortcuts: &[ResolvedLinkEdge],
        ends: [Cell; 2],
    ) -> Option<Journey<Vec<Vec2>>> {
        self.mesh(class, shape).journey(self.layer(class, shape.size()), search, shortcuts, ends)
    }
}
