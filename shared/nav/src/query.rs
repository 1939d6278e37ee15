//! Single path queries by any algorithm, with partial paths for unreachable goals and traces for drawing.

use crate::graph::Heuristic;
use crate::{Cell, Journey, Layer, NavError, ResolvedLinkEdge, cluster};

/// An algorithm that finds a single path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// [`Layer::astar`].
    Astar,
    /// [`Layer::dijkstra`].
    Dijkstra,
    /// [`Layer::jps`].
    Jps,
    /// [`Layer::path`].
    #[default]
    Hierarchy,
    /// [`Layer::flow_path`].
    Flow,
    /// [`Layer::ch_path`].
    Ch,
}

/// A path of grid nodes, as [`Layer::find`] returns it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Path {
    /// Every node, with both ends.
    pub nodes: Vec<Cell>,
    /// Whether it ends short of the goal, at the nearest node that can be reached.
    pub partial: bool,
}

/// The nodes that a search visited, for drawing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SearchTrace {
    /// The nodes that it expanded, earlier ones first. Those of the hierarchy are at its portals.
    pub expanded: Vec<Cell>,
    /// For a flow field, each node of the tiles that were built, with the node that it points at.
    pub signs: Vec<(Cell, Cell)>,
}

impl Layer {
    /// The side of a cluster, in cells.
    pub const CLUSTER_SIDE: i32 = cluster::SIDE;

    /// A path to the goal, or if that is in a wall or cut off, to the nearest node that can be reached.
    ///
    /// `None` if the unit does not fit on the start. An end outside the map is an error.
    pub fn find(&self, algorithm: Algorithm, start: Cell, goal: Cell) -> Result<Option<Path>, NavError> {
        let bounds = self.bounds();
        if let Some((end, cell)) = [("start", start), ("goal", goal)].into_iter().find(|end| !bounds.contains(end.1)) {
            return Err(NavError::OutsideMap { end, cell, width: bounds.width, height: bounds.height });
        }
        let find = |end: Cell| {
            let nodes = match algorithm {
                Algorithm::Astar => self.astar(start, end),
                Algorithm::Dijkstra => self.dijkstra(start, end),
                Algorithm::Jps => self.jps(start, end),
                Algorithm::Hierarchy => self.path(start, end),
                Algorithm::Flow => self.flow_path(start, end),
                Algorithm::Ch => self.ch_path(start, end),
            };
            nodes.map(|nodes| Path { nodes, partial: end != goal })
        };
        Ok(self.region(start).and_then(|own| self.nearest_node(self.size.centre_of(goal), Some(own))).and_then(find))
    }

    /// A path that may lead through links. It is a cheapest one if the algorithm's are. `None` if there is no path.
    pub fn journey(
        &self,
        algorithm: Algorithm,
        shortcuts: &[ResolvedLinkEdge],
        start: Cell,
        goal: Cell,
    ) -> Option<Journey<Vec<Cell>>> {
        let least = |from, to| self.connects(from, to).then(|| self.estimate(Heuristic::Octile, from, to));
        Journey::find(shortcuts, [start, goal], least, |from, to| {
            let nodes = self.find(algorithm, from, to).ok()??.nodes;
            // A unit on a field may graze a corner, which no step is allowed to.
            let cost = nodes.windows(2).map(|step| u64::from(self.step_cost(step[0], step[1]))).sum();
            Some((cost, nodes))
        })
    }

    /// Runs a search and returns what it visited. The trace is empty if there is no path, and for the
    /// contraction hierarchy, which has no open list.
    pub fn trace(&self, algorithm: Algorithm, start: Cell, goal: Cell) -> SearchTrace {
        let mut expanded = Vec::new();
        let mut signs = Vec::new();
        self.with_search(start, goal, |search| {
            let on_expand = |node| expanded.push(node);
            match algorithm {
                Algorithm::Astar => self.search_within(self.bounds(), start, goal, true, on_expand),
                Algorithm::Dijkstra => self.search_within(self.bounds(), start, goal, false, on_expand),
                Algorithm::Jps => self.jump(start, goal, on_expand),
                Algorithm::Hierarchy => {
                    search.reach(start, u32::MAX);
                    expanded.extend(search.settled());
                    search.path_from(start, |node| expanded.push(node))
                }
                Algorithm::Ch => None,
                Algorithm::Flow => {
                    let path = search.follow_field(start, |tile, corner| signs.extend(tile.targets(corner)));
                    expanded.extend(search.settled());
                    path
                }
            }
        });
        SearchTrace { expanded, signs }
    }

    /// Every portal of the hierarchy, as the two nodes on its sides.
    pub fn gates(&self) -> impl Iterator<Item = [Cell; 2]> {
        let portals = self.clusters.iter().flat_map(|cluster| cluster.portals.iter()).filter(|portal| !portal.beyond);
        portals.map(|portal| [false, true].map(|beyond| portal.id.node(self.layout, beyond)))
    }
}
