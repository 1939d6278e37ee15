//! The work on one route: choosing its method, searching, and building its polylines or its tiles.

use super::polyline::{self, Polyline};
use super::state::{CachedTile, MAX_POLYLINES, Route};
use super::{Method, tile_builder};
use crate::search::options::SearchOptions;
use crate::search::portal_search::{self, PortalSearch};
use crate::{Cell, Grid, Layer, cluster};

/// The steps of a line-of-sight test to the goal, without those of its ray.
const SIGHT_TEST_STEPS: u32 = 8;

impl Route {
    /// The most that [`Self::work`] can spend beyond its limit: a line-of-sight test, a little search, and a polyline
    /// or tile.
    pub(super) fn overshoot(&self, layer: &Layer) -> u32 {
        let sight_test = SIGHT_TEST_STEPS + Grid::MAX_SIDE / tile_builder::RAY_STEPS_PER_STEP;
        let search = portal_search::unavoidable_steps(layer, &self.data.options, &self.labels);
        let penalties = if self.data.options == SearchOptions::default() { 0 } else { tile_builder::PENALTY_STEPS };
        sight_test + search + tile_builder::MAX_STEPS + penalties
    }

    /// Works until `limit` steps are spent or nothing is wanted, and returns the steps.
    pub(super) fn work(&mut self, layer: &Layer, limit: u32, tick: u32) -> u32 {
        let Some(goal) = self.goal_node() else { return 1 };
        self.data.worked_tick = tick;
        let mut sight_steps = 0;
        if self.data.method.is_none() && self.labels.is_empty() {
            let is_straight;
            (is_straight, sight_steps) = self.try_straight_line(layer, goal);
            if is_straight {
                return sight_steps;
            }
        }
        let mut labels = std::mem::take(&mut self.labels);
        let mut search = PortalSearch::resume(layer, goal, &self.data.options, &mut labels);
        search.steps += sight_steps;
        if self.data.method.is_none() {
            self.build_polyline(&mut search, limit);
        } else {
            self.data.method = Some(Method::Field);
            self.build_tiles(&mut search, limit, tick);
        }
        let steps = search.steps;
        drop(search);
        let is_finished = matches!(self.data.method, Some(Method::Astar | Method::Hierarchy));
        self.set_labels(if is_finished { Vec::new() } else { labels });
        steps
    }

    /// Gives the first node in the queue a straight line, if that is its best path. Returns whether it did, and the steps
    /// spent.
    fn try_straight_line(&mut self, layer: &Layer, goal: Cell) -> (bool, u32) {
        let (start, mut ray_steps) = (self.data.wanted[0], 0);
        let cost = layer.is_open(start).then(|| polyline::straight_cost(layer, start, goal, &mut ray_steps)).flatten();
        if let Some(cost) = cost {
            self.add_polyline(layer, Polyline::straight(start, goal, cost), Method::Straight);
        }
        (cost.is_some(), SIGHT_TEST_STEPS + ray_steps / tile_builder::RAY_STEPS_PER_STEP)
    }

    /// Searches for the polyline of the first node in the queue. If there can be none, the route becomes a field.
    fn build_polyline(&mut self, search: &mut PortalSearch<'_>, limit: u32) {
        let start = self.data.wanted[0];
        if !search.layer.connects(start, search.goal) {
            self.data.method = Some(Method::Field);
        } else if search.reach(start, limit) {
            match Polyline::of(search, start) {
                Some((polyline, true)) => self.add_polyline(search.layer, polyline, Method::Astar),
                Some((polyline, false)) => self.add_polyline(search.layer, polyline, Method::Hierarchy),
                None => self.data.method = Some(Method::Field),
            }
        }
    }

    /// Adopts the polyline for the first node in the queue, and takes the nodes that it serves too out of that. An old
    /// polyline from the same start stays if it is as good, since its unit is on it.
    fn add_polyline(&mut self, layer: &Layer, polyline: Polyline, method: Method) {
        let polylines = &mut self.data.polylines;
        let is_full = polylines.len() == MAX_POLYLINES;
        match polylines.iter_mut().find(|old| old.start() == polyline.start()) {
            Some(old) if polyline.cost() < old.cost() => *old = polyline,
            Some(_) => {}
            None if is_full => {
                self.data.method = Some(Method::Field);
                return;
            }
            None => polylines.push(polyline),
        }
        let mut wanted = std::mem::take(&mut self.data.wanted);
        wanted.pop_front();
        // The start of a polyline is queued only if an edit may have opened a better path from it.
        let is_start = |node: Cell| self.data.polylines.iter().any(|polyline| polyline.start() == node);
        wanted.retain(|&node| layer.is_open(node) && (is_start(node) || !self.is_near_polyline(layer, node)));
        self.data.method = wanted.is_empty().then_some(method);
        self.data.wanted = wanted;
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
