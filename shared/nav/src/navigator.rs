//! The one object through which a match navigates.

use std::fmt;
use std::sync::Arc;

use phalanx_math::{Fx, Vec2};

use crate::atlas::{Atlas, Repairs};
use crate::class::BUILDING;
use crate::layer::cluster;
use crate::prepared::Prepared;
use crate::route::Routes;
use crate::search::terms::Terms;
use crate::{
    Cell, Class, CostLayer, Goal, Grid, Guidance, Layer, Link, Method, MoveClass, NavError, Rect, Region, Request,
    RouteId, Size, Terrain, Toll, sight,
};

/// One match's terrain and routes. Every answer is a function of the map, the classes and the [state](Self::state).
///
/// Nothing is prepared for a class or size until it is first used or [asked for](Self::prepare), and navigators on the same map share that work.
#[derive(Clone)]
pub struct Navigator {
    pub(crate) atlas: Atlas,
    pub(crate) routes: Routes,
    pub(crate) links: Arc<[Link]>,
    /// A bit for each.
    pub(crate) closed_links: u128,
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
            atlas: Atlas::new(Prepared::shared(grid, classes)),
            routes: Routes::default(),
            links: Arc::default(),
            closed_links: 0,
        })
    }

    /// Prepares the map for a class and size now, so that the tick of its first use does not have to.
    pub fn prepare(&self, class: Class, size: Size) {
        self.atlas.prepare(class, size);
    }

    /// The rectangle of all cells.
    #[inline]
    pub fn bounds(&self) -> Rect {
        self.atlas.terrain.bounds()
    }

    /// The movement classes, in the order of their [`Class`] numbers.
    pub fn classes(&self) -> &[MoveClass] {
        &self.atlas.original.classes
    }

    /// The present map as one class and size sees it. The first call prepares it.
    #[inline]
    pub fn layer(&self, class: Class, size: Size) -> &Layer {
        self.atlas.layer(class, size)
    }

    /// A cell's present terrain, under any building. `None` outside the map.
    #[inline]
    pub fn terrain(&self, cell: Cell) -> Option<Terrain> {
        Terrain::from_index(self.atlas.terrain.get(cell) & !BUILDING).filter(|_| self.bounds().contains(cell))
    }

    /// The cells that are not as on the original map, each with the terrain that it had there.
    pub fn edited_cells(&self) -> impl Iterator<Item = (Cell, Terrain)> {
        self.atlas.edited_cells()
    }

    /// What a cost layer adds to a cell.
    pub fn extra_cost(&self, layer: CostLayer, cell: Cell) -> i8 {
        self.atlas.extras.get(layer, cell)
    }

    /// The cells in which some cost layer adds something, each with the sum of all layers.
    pub fn coated_cells(&self) -> impl Iterator<Item = (Cell, i32)> {
        let layers = || (0..CostLayer::COUNT).filter_map(CostLayer::new);
        let corners = std::collections::BTreeSet::from_iter(self.atlas.extras.corners());
        let cells = corners.into_iter().flat_map(|corner| cluster::rect_at(corner).cells());
        let sums = cells.map(move |cell| (cell, layers().map(|layer| i32::from(self.extra_cost(layer, cell))).sum()));
        sums.filter(|&(_, sum)| sum != 0)
    }

    /// A cell's terrain on the original map. `None` outside it.
    pub fn original_terrain(&self, cell: Cell) -> Option<Terrain> {
        Terrain::from_index(self.atlas.original.terrain.get(cell)).filter(|_| self.bounds().contains(cell))
    }

    /// Whether a [building](Self::block) stands on a cell.
    #[inline]
    pub fn is_blocked(&self, cell: Cell) -> bool {
        self.atlas.terrain.get(cell) & BUILDING != 0
    }

    /// Whether a class can be in a cell. Outside the map it can't.
    #[inline]
    pub fn is_open(&self, class: Class, cell: Cell) -> bool {
        self.room(class, cell) > 0
    }

    /// The Chebyshev distance from a cell to the nearest closed one, up to [`MAX_ROOM`](crate::MAX_ROOM).
    ///
    /// It is 0 in a closed cell, and 1 beside one or at the map's edge. So from anywhere in the cell, the nearest
    /// wall is at least `room - 1` away.
    #[inline]
    pub fn room(&self, class: Class, cell: Cell) -> u8 {
        self.atlas.room(class).get(cell)
    }

    /// Whether a disc can move straight from one point to another. It may graze a wall by 1/64 of a cell.
    pub fn can_walk(&self, class: Class, from: Vec2, to: Vec2, radius: Fx) -> bool {
        sight::can_walk(self.atlas.room(class), from, to, radius)
    }

    /// The point itself if a unit fits there, or else a place close by where it does. `None` if it fits nowhere.
    pub fn nearest_open(&self, class: Class, size: Size, point: Vec2) -> Option<Vec2> {
        let layer = self.layer(class, size);
        layer.nearest_node(point, None).map(|node| layer.place_on(node, point))
    }

    /// The place nearest to `goal` that a unit at `from` can reach. `None` if it fits nowhere.
    pub fn nearest_reachable(&self, class: Class, size: Size, from: Vec2, goal: Vec2) -> Option<Goal> {
        Goal::nearest(self.layer(class, size), from, goal, &Terms::default())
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

/// Edits. Each applies to the part of its rectangle that is on the map, and takes effect at once.
impl Navigator {
    /// Puts a building on the cells.
    pub fn block(&mut self, rect: Rect) {
        self.edit(rect, |cell, _| cell | BUILDING);
    }

    /// Takes any building off the cells, and leaves the terrain under it.
    pub fn unblock(&mut self, rect: Rect) {
        self.edit(rect, |cell, _| cell & !BUILDING);
    }

    /// Opens the cells, whatever blocked them: buildings go, and terrain that stops any class becomes ground.
    pub fn clear(&mut self, rect: Rect) {
        let stops: [bool; Terrain::KINDS] =
            std::array::from_fn(|kind| self.classes().iter().any(|class| class.cost_of(kind as u8) == 0));
        self.edit(
            rect,
            |cell, _| if stops[usize::from(cell & !BUILDING)] { Terrain::GROUND.index() } else { cell & !BUILDING },
        );
    }

    /// Changes the terrain of the cells, and leaves any building on them.
    pub fn set_terrain(&mut self, rect: Rect, terrain: Terrain) {
        self.edit(rect, |cell, _| cell & BUILDING | terrain.index());
    }

    /// Makes the cells as they were on the original map.
    pub fn reset(&mut self, rect: Rect) {
        self.edit(rect, |_, original| original);
    }

    /// Sets what a cost layer adds to each cell. With all layers, an open cell costs from 1 to [`MoveClass::MAX_COST`].
    pub fn set_costs(&mut self, layer: CostLayer, rect: Rect, extra: impl FnMut(Cell) -> i8) {
        let repairs = self.atlas.coat(layer, rect, extra);
        self.follow(rect, repairs);
    }

    fn edit(&mut self, rect: Rect, change: impl Fn(u8, u8) -> u8) {
        let repairs = self.atlas.edit(rect, change);
        self.follow(rect, repairs);
    }

    fn follow(&mut self, rect: Rect, repairs: Option<Repairs>) {
        let Some(repairs) = repairs else { return };
        self.routes.charge_edit(cluster::corners_in(rect.intersection(self.bounds())).count() as u32);
        for (class, size, repair) in repairs {
            self.routes.follow(self.atlas.layer(class, size), class, size, &repair);
        }
    }
}

/// Routes. An id that names no route is ignored.
impl Navigator {
    /// A route for a group that stands at `starts`. Its [goal](Self::goal) is the nearest that the first of them can reach.
    ///
    /// Requests of one owner for the same thing share a route. Each must be matched by one [`Self::release`].
    pub fn request(&mut self, request: Request, starts: &[Vec2]) -> RouteId {
        self.routes.request(&self.atlas, request, starts, Terms::default())
    }

    /// Like [`Self::request`], for a route that goes round the tolls' areas unless that would cost more than they do.
    ///
    /// Only requests with equal tolls share a route. Panics on more than [`Toll::MAX`] of them.
    pub fn request_avoiding(&mut self, request: Request, starts: &[Vec2], tolls: &[Toll]) -> RouteId {
        self.request_any(request, starts, &[], tolls).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Like [`Self::request_avoiding`], for a route that leads each unit to whichever is cheapest for it to reach:
    /// the request's goal, or any place where it covers a cell of the `areas`. There its target is its own node.
    ///
    /// For "the nearest depot", give each depot's cells grown by one, and a place at any of them as the goal.
    pub fn request_any(
        &mut self,
        request: Request,
        starts: &[Vec2],
        areas: &[Rect],
        tolls: &[Toll],
    ) -> Result<RouteId, NavError> {
        Ok(self.routes.request(&self.atlas, request, starts, Terms::new(self.bounds(), tolls, areas)?))
    }

    /// Counts one more user of a route, who must also release it.
    pub fn retain(&mut self, route: RouteId) {
        self.routes.retain(route);
    }

    /// Counts one user fewer. With the last, the route and its queued work go.
    pub fn release(&mut self, route: RouteId) {
        self.routes.release(route);
    }

    /// Where a route ends. An edit can move that. `None` if the unit fits nowhere on the map.
    #[inline]
    pub fn goal(&self, route: RouteId) -> Option<Goal> {
        self.routes.goal(route)
    }

    /// How a route was worked out. `None` until the queue has chosen.
    pub fn method(&self, route: RouteId) -> Option<Method> {
        self.routes.method(route)
    }

    /// Where a unit at a position should walk.
    #[inline]
    pub fn guide(&self, route: RouteId, position: Vec2) -> Guidance {
        self.routes.guide(&self.atlas, route, position)
    }

    /// Queues guidance for a position. It costs little if that is there or queued already.
    pub fn want(&mut self, route: RouteId, position: Vec2) {
        self.routes.want(&self.atlas, route, position);
    }

    /// Does queued work, and returns the steps spent. Call it once a tick.
    ///
    /// The requests and edits since the last call count too, for up to half of the budget. Work that might not fit
    /// is not begun, but a call always does some: so a budget of less than about 8,000 steps can be overrun.
    pub fn advance(&mut self, budget_steps: u32) -> u32 {
        self.routes.advance(&self.atlas, budget_steps)
    }

    /// Whether an id names a route.
    pub fn has_route(&self, route: RouteId) -> bool {
        self.routes.contains(route)
    }

    /// The number of routes.
    pub fn route_count(&self) -> usize {
        self.routes.count()
    }

    /// The number of routes that have work queued.
    pub fn waiting_count(&self) -> usize {
        self.routes.waiting()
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
