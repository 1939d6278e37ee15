//! Finds a way by any method, through the map's links.

use std::collections::BTreeSet;

use phalanx_math::Vec2;
use phalanx_nav::{AgentShape, Algorithm, Cell, Class, Layer, LinkEdge, Mesh, MeshSearch};
use phalanx_nav::{NavError, Navigator, Region, ResolvedLinkEdge, Size};

/// The navigator has no other.
const CLASS: Class = Class(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Grid(Algorithm),
    Mesh(MeshSearch),
}

pub(super) struct Way {
    /// The walks before, between and after the links, as places of the unit's middle. None is empty.
    pub(super) stages: Vec<Vec<Vec2>>,
    pub(super) hops: Vec<LinkEdge>,
    pub(super) partial: bool,
}

impl Way {
    pub(super) fn places(&self) -> impl Iterator<Item = Vec2> {
        self.stages.iter().flatten().copied()
    }

    /// What is walked, without the links.
    pub(super) fn length(&self) -> f64 {
        let legs = self.stages.iter().flat_map(|stage| stage.windows(2)).map(|leg| leg[1] - leg[0]);
        legs.fold(0.0, |length, leg| length + leg.x.to_f64().hypot(leg.y.to_f64()))
    }
}

pub(super) struct Finder<'a> {
    pub(super) nav: &'a Navigator,
    pub(super) layer: &'a Layer,
    pub(super) size: Size,
    pub(super) method: Method,
    shortcuts: Vec<ResolvedLinkEdge>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(nav: &'a Navigator, size: Size, method: Method) -> Result<Self, NavError> {
        let layer = nav.layer(CLASS, size);
        let finder = Self { nav, layer, size, method, shortcuts: nav.shortcuts(CLASS, size, |_| true) };
        // What a method prepares on first use is no part of any query's time.
        if let Some(open) = layer.nearest_node(Cell::default().centre(), None) {
            finder.find(open, open, false)?;
        }
        Ok(finder)
    }

    pub(super) fn mesh(&self) -> &'a Mesh {
        self.nav.mesh(CLASS, self.footprint())
    }

    /// The smallest size is a point, as in the benchmarks of any-angle searches.
    fn footprint(&self) -> AgentShape {
        if self.size == Size::Small { AgentShape::Point } else { self.size.into() }
    }

    /// A way to the goal, or if it `may_be_partial`, to the nearest node that can be reached.
    pub(super) fn find(&self, start: Cell, goal: Cell, may_be_partial: bool) -> Result<Option<Way>, NavError> {
        let bounds = self.layer.bounds();
        if let Some((end, cell)) = [("start", start), ("goal", goal)].into_iter().find(|end| !bounds.contains(end.1)) {
            return Err(NavError::OutsideMap { end, cell, width: bounds.width, height: bounds.height });
        }
        let end = if may_be_partial { self.nearest(start, goal) } else { Some(goal) };
        Ok(end.and_then(|end| self.walks(start, end).map(|(stages, hops)| Way { stages, hops, partial: end != goal })))
    }

    fn walks(&self, start: Cell, end: Cell) -> Option<(Vec<Vec<Vec2>>, Vec<LinkEdge>)> {
        let places = |nodes: Vec<Cell>| Vec::from_iter(nodes.into_iter().map(|node| self.size.centre_of(node)));
        match self.method {
            // A journey also adds up what its paths cost, which would show in the time of the quickest.
            Method::Grid(algorithm) if self.shortcuts.is_empty() => {
                let path = self.layer.connects(start, end).then(|| self.layer.find(algorithm, start, end))?.ok()??;
                Some((vec![places(path.nodes)], Vec::new()))
            }
            Method::Grid(algorithm) => {
                let journey = self.layer.journey(algorithm, &self.shortcuts, start, end)?;
                Some((journey.stages.into_iter().map(places).collect(), journey.hops))
            }
            Method::Mesh(search) => {
                let journey = self.nav.mesh_journey(CLASS, self.footprint(), search, &self.shortcuts, [start, end])?;
                Some((journey.stages, journey.hops))
            }
        }
    }

    fn nearest(&self, start: Cell, goal: Cell) -> Option<Cell> {
        let (regions, place) = (self.reach(self.layer.region(start)?), self.size.centre_of(goal));
        let nodes = regions.into_iter().filter_map(|region| self.layer.nearest_node(place, Some(region)));
        nodes.min_by_key(|&node| (self.size.centre_of(node) - place).length_squared())
    }

    /// A region, and all to which links lead from it.
    fn reach(&self, first: Region) -> BTreeSet<Region> {
        let (mut reached, mut open) = (BTreeSet::from([first]), vec![first]);
        while let Some(region) = open.pop() {
            let onward = self.shortcuts.iter().filter(|it| self.layer.region(it.from) == Some(region));
            open.extend(onward.filter_map(|it| self.layer.region(it.to)).filter(|&it| reached.insert(it)));
        }
        reached
    }
}
