//! [`Navigator`], the entry point for a match's navigation.

mod breach;
mod edits;
mod links;
mod local_path;
mod mesh;
mod nearest_area;
mod routes;
mod state;

use std::fmt;
use std::sync::Arc;

use phalanx_math::{Fx, Vec2};

pub use self::breach::Breakable;
pub use self::local_path::{LocalGoal, LocalPath, LocalQuery};
pub use self::nearest_area::NearestArea;
pub use self::state::{NavState, RouteState, TerrainState};
use crate::class::BUILDING;
use crate::match_terrain::MatchTerrain;
use crate::prepared::PreparedMap;
use crate::route::RouteTable;
use crate::search::options::SearchOptions;
use crate::{
    Cell, Class, CostLayer, Grid, Layer, MoveClass, NavError, OffMeshLink, Rect, Region, ResolvedGoal, Size, Terrain,
    cluster, sight,
};

/// One match's terrain and routes. Every answer is a function of the map, the classes and the [state](Self::state).
///
/// Nothing is prepared for a class or size until it is first used or [asked for](Self::prepare), and navigators on the
/// same map share that work.
#[derive(Clone)]
pub struct Navigator {
    match_terrain: MatchTerrain,
    routes: RouteTable,
    links: Arc<[OffMeshLink]>,
    /// A bit for each link, set if it is closed.
    closed_links: u128,
}

impl Navigator {
    /// A budget for [`Self::advance`] in which an order across a map of 1024 by 1024 cells is answered at once.
    pub const DEFAULT_BUDGET: u32 = 60_000;

    /// A navigator for a map, with no edits and no routes.
    pub fn new(grid: &Grid, classes: &[MoveClass]) -> Result<Self, NavError> {
        if !(1..=MoveClass::MAX_CLASSES).contains(&classes.len()) {
            return Err(NavError::ClassCount(classes.len()));
        }
        classes.iter().try_for_each(MoveClass::check)?;
        Ok(Self {
            match_terrain: MatchTerrain::new(PreparedMap::shared(grid, classes)),
            routes: RouteTable::default(),
            links: Arc::default(),
            closed_links: 0,
        })
    }

    /// Prepares the map for a class and size now, so that the tick of its first use does not have to.
    pub fn prepare(&self, class: Class, size: Size) {
        self.match_terrain.prepare(class, size);
    }

    /// Drops this navigator's routes and layers. Edits repair only the layers that have been used since.
    pub fn reset_routes(&mut self) {
        self.routes = RouteTable::default();
        self.match_terrain.drop_layers();
    }

    /// The rectangle of all cells.
    #[inline]
    pub fn bounds(&self) -> Rect {
        self.match_terrain.terrain.bounds()
    }

    /// The movement classes, in the order of their [`Class`] numbers.
    pub fn classes(&self) -> &[MoveClass] {
        &self.match_terrain.original.classes
    }

    /// The navigation grid of one class and size, for the present map. The first call prepares it.
    #[inline]
    pub fn layer(&self, class: Class, size: Size) -> &Layer {
        self.match_terrain.layer(class, size)
    }

    /// A cell's present terrain, under any building. `None` outside the map.
    #[inline]
    pub fn terrain(&self, cell: Cell) -> Option<Terrain> {
        Terrain::from_index(self.match_terrain.terrain.get(cell) & !BUILDING).filter(|_| self.bounds().contains(cell))
    }

    /// The cells that are not as on the original map, each with the terrain that it had there.
    pub fn edited_cells(&self) -> impl Iterator<Item = (Cell, Terrain)> {
        self.match_terrain.edited_cells()
    }

    /// What a cost layer adds to a cell.
    pub fn extra_cost(&self, layer: CostLayer, cell: Cell) -> i8 {
        self.match_terrain.overlays.get(layer, cell)
    }

    /// The cells in which some cost layer adds something, each with the sum of all layers.
    pub fn cost_overlay_cells(&self) -> impl Iterator<Item = (Cell, i32)> {
        let layers = || (0..CostLayer::COUNT).filter_map(CostLayer::new);
        let corners = std::collections::BTreeSet::from_iter(self.match_terrain.overlays.corners());
        let cells = corners.into_iter().flat_map(|corner| cluster::rect_at(corner).cells());
        let sums = cells.map(move |cell| (cell, layers().map(|layer| i32::from(self.extra_cost(layer, cell))).sum()));
        sums.filter(|&(_, sum)| sum != 0)
    }

    /// A cell's terrain on the original map. `None` outside it.
    pub fn original_terrain(&self, cell: Cell) -> Option<Terrain> {
        Terrain::from_index(self.match_terrain.original.terrain.get(cell)).filter(|_| self.bounds().contains(cell))
    }

    /// Whether a [building](Self::block) stands on a cell.
    #[inline]
    pub fn is_blocked(&self, cell: Cell) -> bool {
        self.match_terrain.terrain.get(cell) & BUILDING != 0
    }

    /// Whether a class can be in a cell. Outside the map it can't.
    #[inline]
    pub fn is_open(&self, class: Class, cell: Cell) -> bool {
        self.clearance(class, cell) > 0
    }

    /// The Chebyshev distance from a cell to the nearest closed one, up to [`MAX_CLEARANCE`](crate::MAX_CLEARANCE).
    ///
    /// It is 0 in a closed cell, and 1 beside one or at the map's edge. So from anywhere in the cell, the nearest
    /// wall is at least `clearance - 1` away.
    #[inline]
    pub fn clearance(&self, class: Class, cell: Cell) -> u8 {
        self.match_terrain.clearance(class).get(cell)
    }

    /// Whether a disc can move straight from one point to another. It may graze a wall by 1/64 of a cell.
    pub fn can_walk(&self, class: Class, from: Vec2, to: Vec2, radius: Fx) -> bool {
        sight::can_walk(self.match_terrain.clearance(class), from, to, radius)
    }

    /// The point itself if a unit fits there, or else a place close by where it does. `None` if it fits nowhere.
    pub fn nearest_open(&self, class: Class, size: Size, point: Vec2) -> Option<Vec2> {
        let layer = self.layer(class, size);
        layer.nearest_node(point, None).map(|node| layer.place_on(node, point))
    }

    /// The place nearest to `goal` that a unit at `from` can reach. `None` if it fits nowhere.
    pub fn nearest_reachable(&self, class: Class, size: Size, from: Vec2, goal: Vec2) -> Option<ResolvedGoal> {
        ResolvedGoal::nearest(self.layer(class, size), from, goal, &SearchOptions::default())
    }

    /// The region of a unit that stands at a point, or `None` if that is deep in a wall.
    pub fn region(&self, class: Class, size: Size, point: Vec2) -> Option<Region> {
        let layer = self.layer(class, size);
        layer.region(layer.node_of(point)?)
    }

    /// Whether a unit can get from one point to the other.
    pub fn same_region(&self, class: Class, size: Size, a: Vec2, b: Vec2) -> bool {
        self.region(class, size, a).is_some_and(|region| self.region(class, size, b) == Some(region))
    }
}

impl fmt::Debug for Navigator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Navigator")
            .field("bounds", &self.bounds())
            .field("routes", &self.route_count())
            .finish_non_exhaustive()
    }
}
