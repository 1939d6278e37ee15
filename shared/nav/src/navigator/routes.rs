//! Requesting and sampling routes.

use phalanx_math::Vec2;

use super::Navigator;
use crate::search::options::SearchOptions;
use crate::{AreaPenalty, Method, NavError, Rect, ResolvedGoal, RouteId, RouteRequest, RouteSample};

/// Routes. An id that names no route is ignored.
impl Navigator {
    /// A route for a group that stands at `starts`. Its [goal](Self::goal) is the nearest that the first of them can
    /// reach.
    ///
    /// Requests of one owner for the same thing share a route. Each must be matched by one [`Self::release`].
    pub fn request(&mut self, request: RouteRequest, starts: &[Vec2]) -> RouteId {
        self.routes.request(&self.match_terrain, request, starts, SearchOptions::default())
    }

    /// Like [`Self::request`], for a route that goes round the penalties' areas unless that would cost more than they
    /// do.
    ///
    /// Only requests with equal penalties share a route. Panics on more than [`AreaPenalty::MAX`] of them.
    pub fn request_avoiding(&mut self, request: RouteRequest, starts: &[Vec2], penalties: &[AreaPenalty]) -> RouteId {
        self.request_any(request, starts, &[], penalties).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Like [`Self::request_avoiding`], for a route that leads each unit to whichever is cheapest for it to reach:
    /// the request's goal, or any place where it covers a cell of the `areas`. There its target is its own node.
    ///
    /// For "the nearest depot", give each depot's cells grown by one, and a place at any of them as the goal.
    pub fn request_any(
        &mut self,
        request: RouteRequest,
        starts: &[Vec2],
        areas: &[Rect],
        penalties: &[AreaPenalty],
    ) -> Result<RouteId, NavError> {
        Ok(self.routes.request(
            &self.match_terrain,
            request,
            starts,
            SearchOptions::new(self.bounds(), penalties, areas)?,
        ))
    }

    /// Increments a route's reference count. Each call must be matched by one [`Self::release`].
    pub fn retain(&mut self, route: RouteId) {
        self.routes.retain(route);
    }

    /// Decrements a route's reference count. At zero, the route and its queued work are dropped.
    pub fn release(&mut self, route: RouteId) {
        self.routes.release(route);
    }

    /// Where a route ends. An edit can move that. `None` if the unit fits nowhere on the map.
    #[inline]
    pub fn goal(&self, route: RouteId) -> Option<ResolvedGoal> {
        self.routes.goal(route)
    }

    /// How a route was worked out. `None` until the queue has chosen.
    pub fn method(&self, route: RouteId) -> Option<Method> {
        self.routes.method(route)
    }

    /// Samples a route: where a unit at a position should walk.
    #[inline]
    pub fn guide(&self, route: RouteId, position: Vec2) -> RouteSample {
        self.routes.guide(&self.match_terrain, route, position)
    }

    /// Queues the work that makes a route cover a position. It costs little if that is done or queued already.
    pub fn want(&mut self, route: RouteId, position: Vec2) {
        self.routes.want(&self.match_terrain, route, position);
    }

    /// Like [`Self::want`] for each position, in time that is linear in their number.
    pub fn want_all(&mut self, route: RouteId, positions: &[Vec2]) {
        self.routes.want_all(&self.match_terrain, route, positions);
    }

    /// Does queued work, and returns the steps spent. Call it once a tick.
    ///
    /// The requests and edits since the last call count too, for up to half of the budget. Work that might not fit
    /// is not begun, but a call always does some: so a budget of less than about 8,000 steps can be overrun.
    pub fn advance(&mut self, budget_steps: u32) -> u32 {
        self.routes.advance(&self.match_terrain, budget_steps)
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
