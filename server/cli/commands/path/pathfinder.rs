//! Finds a path by any search method, through the map's off-mesh links.

use std::collections::BTreeSet;

use phalanx_math::Vec2;
use phalanx_nav::{AgentShape, Algorithm, Cell, Class, Layer, LinkEdge, Mesh, MeshSearch};
use phalanx_nav::{NavError, Navigator, Region, ResolvedLinkEdge, Size};

/// The navigator's only movement class.
const CLASS: Class = Class(0);

/// A search on the grid or on the navigation mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SearchMethod {
    Grid(Algorithm),
    Mesh(MeshSearch),
}

/// A path as walked segments that are joined by off-mesh links.
pub(super) struct FoundPath {
    /// The walked segments before, between and after the links, as positions of the unit's centre. None is empty.
    pub(super) segments: Vec<Vec<Vec2>>,
    /// The link after each segment but the last.
    pub(super) links: Vec<LinkEdge>,
    /// Whether the path ends short of the goal.
    pub(super) partial: bool,
}

impl FoundPath {
    pub(super) fn positions(&self) -> impl Iterator<Item = Vec2> {
        self.segments.iter().flatten().copied()
    }

    /// Returns the walked length, without the links.
    pub(super) fn length(&self) -> f64 {
        let legs = self.segments.iter().flat_map(|segment| segment.windows(2)).map(|leg| leg[1] - leg[0]);
        legs.fold(0.0, |length, leg| length + leg.x.to_f64().hypot(leg.y.to_f64()))
    }
}

/// Answers path queries for one unit size with one search method.
pub(super) struct Pathfinder<'a> {
    pub(super) nav: &'a Navigator,
    pub(super) layer: &'a Layer,
    pub(super) size: Size,
    pub(super) method: SearchMethod,
    link_edges: Vec<ResolvedLinkEdge>,
}

impl<'a> Pathfinder<'a> {
    pub(super) fn new(nav: &'a Navigator, size: Size, method: SearchMethod) -> Result<Self, NavError> {
        let layer = nav.layer(CLASS, size);
        let pathfinder = Self { nav, layer, size, method, link_edges: nav.shortcuts(CLASS, size, |_| true) };
        // A warm-up query, so that what a method builds on first use is not counted in any query's time.
        if let Some(open) = layer.nearest_node(Cell::default().centre(), None) {
            pathfinder.find(open, open, false)?;
        }
        Ok(pathfinder)
    }

    pub(super) fn mesh(&self) -> &'a Mesh {
        self.nav.mesh(CLASS, self.agent_shape())
    }

    /// Returns the agent's shape on the mesh. The smallest size is a point, as in the benchmarks of any-angle searches.
    fn agent_shape(&self) -> AgentShape {
        if self.size == Size::Small { AgentShape::Point } else { self.size.into() }
    }

    /// Finds a path to the goal, or with `may_be_partial`, to the nearest node that can be reached.
    pub(super) fn find(&self, start: Cell, goal: Cell, may_be_partial: bool) -> Result<Option<FoundPath>, NavError> {
        let bounds = self.layer.bounds();
        if let Some((end, cell)) = [("start", start), ("goal", goal)].into_iter().find(|end| !bounds.contains(end.1)) {
            return Err(NavError::OutsideMap { end, cell, width: bounds.width, height: bounds.height });
        }
        let end = if may_be_partial { self.nearest_reachable(start, goal) } else { Some(goal) };
        Ok(end.and_then(|end| {
            self.find_segments(start, end).map(|(segments, links)| FoundPath { segments, links, partial: end != goal })
        }))
    }

    fn find_segments(&self, start: Cell, end: Cell) -> Option<(Vec<Vec<Vec2>>, Vec<LinkEdge>)> {
        let positions = |nodes: Vec<Cell>| Vec::from_iter(nodes.into_iter().map(|node| self.size.centre_of(node)));
        match self.method {
            // A search with links also adds up what its paths cost, which would show in the time of the quickest
            // algorithm.
            SearchMethod::Grid(algorithm) if self.link_edges.is_empty() => {
                let path = self.layer.connects(start, end).then(|| self.layer.find(algorithm, start, end))?.ok()??;
                Some((vec![positions(path.nodes)], Vec::new()))
            }
            SearchMethod::Grid(algorithm) => {
                let journey = self.layer.journey(algorithm, &self.link_edges, start, end)?;
                Some((journey.stages.into_iter().map(positions).collect(), journey.hops))
            }
            SearchMethod::Mesh(search) => {
                let journey =
                    self.nav.mesh_journey(CLASS, self.agent_shape(), search, &self.link_edges, [start, end])?;
                Some((journey.stages, journey.hops))
            }
        }
    }

    /// Returns the node nearest to `goal` that can be reached from `start`.
    fn nearest_reachable(&self, start: Cell, goal: Cell) -> Option<Cell> {
        let regions = self.reachable_regions(self.layer.region(start)?);
        let position = self.size.centre_of(goal);
        let nodes = regions.into_iter().filter_map(|region| self.layer.nearest_node(position, Some(region)));
        nodes.min_by_key(|&node| (self.size.centre_of(node) - position).length_squared())
    }

    /// Returns `first` and every region that can be reached from it through links.
    fn reachable_regions(&self, first: Region) -> BTreeSet<Region> {
        let mut reached = BTreeSet::from([first]);
        let mut open = vec![first];
        while let Some(region) = open.pop() {
            let onward = self.link_edges.iter().filter(|it| self.layer.region(it.from) == Some(region));
            open.extend(onward.filter_map(|it| self.layer.region(it.to)).filter(|&it| reached.insert(it)));
        }
        reached
    }
}
