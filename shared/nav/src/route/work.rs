//! The work on one route: choosing its method, searching, and building its polyline or its tiles.

use super::polyline::{self, Polyline};
use super::state::{CachedTile, Route};
use super::{Method, tile_builder};
use crate::search::portal_search::{self, PortalSearch};
use crate::{Cell, Grid, Layer, cluster};

/// Several units go straight only to a goal within this many cells, as each casts a ray to it whenever it samples the
/// route.
const GROUP_SIGHT: u32 = 128;

/// The steps of a line-of-sight test to the goal, without those of its ray.
const SIGHT_TEST_STEPS: u32 = 8;

impl Route {
    /// The most that [`Self::work`] can spend beyond its limit: a line-of-sight test, a little search, and a polyline
    /// or tile.
    pub(super) fn overshoot(&self, layer: &Layer) -> u32 {
        let sight_test = SIGHT_TEST_STEPS + Grid::MAX_SIDE / tile_builder::RAY_STEPS_PER_STEP;
        sight_test + portal_search::unavoidable_steps(layer, &self.data.options, &self.labels) + tile_builder::MAX_STEPS
    }

    /// Works until `limit` steps are spent or nothing is wanted, and returns the steps.
    pub(super) fn work(&mut self, layer: &Layer, limit: u32, tick: u32) -> u32 {
        let Some(goal) = self.goal_node() else { return 1 };
        self.data.worked_tick = tick;
        let sight_steps =
            if self.data.method.is_none() && self.labels.is_empty() { self.choose_method(layer, goal) } else { 0 };
        if !self.has_work() {
            return sight_steps;
        }
        let mut labels = std::mem::take(&mut self.labels);
        let mut search = PortalSearch::resume(layer, goal, &self.data.options, &mut labels);
        search.steps += sight_steps;
        if self.data.method.is_none() && self.data.wanted.len() == 1 {
            self.build_polyline(&mut search, limit);
        } else {
            self.data.method = Some(Method::Field);
            self.build_tiles(&mut search, limit, tick);
        }
        let steps = search.steps;
        drop(search);
        let has_polyline = matches!(self.data.method, Some(Method::Astar | Method::Hierarchy));
        self.set_labels(if has_polyline { Vec::new() } else { labels });
        steps
    }

    /// Chooses a straight line if that serves everyone, and a field if no polyline can. Returns the steps spent.
    fn choose_method(&mut self, layer: &Layer, goal: Cell) -> u32 {
        let wanted = &self.data.wanted;
        let mut ray_steps = 0;
        let is_near = |node: Cell| wanted.len() == 1 || node.steps_to(goal) <= GROUP_SIGHT;
        if !wanted.iter().all(|&node| layer.connects(node, goal)) {
            self.data.method = Some(Method::Field);
        } else if wanted.iter().all(|&node| is_near(node) && polyline::is_straight(layer, node, goal, &mut ray_steps)) {
            self.take_polyline(Polyline::straight(layer, wanted[0], goal), Method::Straight);
        }
        SIGHT_TEST_STEPS + ray_steps / tile_builder::RAY_STEPS_PER_STEP
    }

    fn build_polyline(&mut self, search: &mut PortalSearch<'_>, limit: u32) {
        let start = self.data.wanted[0];
        if search.reach(start, limit) {
            match Polyline::of(search, start) {
                Some((polyline, is_exact)) => {
                    self.take_polyline(polyline, if is_exact { Method::Astar } else { Method::Hierarchy })
                }
                None => self.data.method = Some(Method::Field),
            }
        }
    }

    /// Adopts a polyline. An old one that is as good stays, since its unit is on it.
    fn take_polyline(&mut self, polyline: Polyline, method: Method) {
        if polyline.start() != self.data.polyline.start() || polyline.cost() < self.data.polyline.cost() {
            self.data.polyline = polyline;
        }
        self.data.method = Some(method);
        self.data.wanted.clear();
    }

    fn build_tiles(&mut self, search: &mut PortalSearch<'_>, limit: u32, tick: u32) {
        while let Some(&node) = self.data.wanted.front() {
            if self.is_fresh_at(node) {
                self.data.wanted.pop_front();
                continue;
            }
            if search.layer.connects(node, search.goal) && !search.settle(node, limit) {
                return;
            }
            let (tile, steps) = tile_builder::build(search, cluster::corner_of(node));
            search.steps += steps;
            self.insert_tile(CachedTile { wanted: node, built_tick: tick, stale: false, tile });
            self.data.wanted.pop_front();
            if search.steps.saturating_add(search.retarget_steps()) >= limit {
                return;
            }
        }
    }
}
