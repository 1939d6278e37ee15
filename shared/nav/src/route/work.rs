//! The work on one route: choosing its method, searching, and building its lane or its tiles.

use super::lane::{self, Lane};
use super::plan::{Laid, Route};
use super::{Method, field};
use crate::search::gates::{self, GateSearch};
use crate::{Cell, Grid, Layer, cluster};

/// Several units go straight only to a goal within this many cells, as each looks for it whenever it is guided.
const GROUP_SIGHT: u32 = 128;

/// The steps of looking for the goal, without its leaps.
const LOOK_STEPS: u32 = 8;

impl Route {
    /// The most that [`Self::work`] can spend beyond its limit: a look for the goal, a little search, and a lane or tile.
    pub(super) fn overshoot(&self, layer: &Layer) -> u32 {
        let look = LOOK_STEPS + Grid::MAX_SIDE / field::LEAPS_A_STEP;
        look + gates::least_steps(layer, &self.plan.terms, &self.labels) + field::MOST_STEPS
    }

    /// Works until `limit` steps are spent or nothing is wanted, and returns the steps.
    pub(super) fn work(&mut self, layer: &Layer, limit: u32, tick: u32) -> u32 {
        let Some(goal) = self.goal_node() else { return 1 };
        self.plan.worked_tick = tick;
        let looked = if self.plan.method.is_none() && self.labels.is_empty() { self.choose(layer, goal) } else { 0 };
        if !self.has_work() {
            return looked;
        }
        let mut labels = std::mem::take(&mut self.labels);
        let mut search = GateSearch::resume(layer, goal, &self.plan.terms, &mut labels);
        search.steps += looked;
        if self.plan.method.is_none() && self.plan.wanted.len() == 1 {
            self.build_lane(&mut search, limit);
        } else {
            self.plan.method = Some(Method::Field);
            self.build_tiles(&mut search, limit, tick);
        }
        let steps = search.steps;
        drop(search);
        let has_lane = matches!(self.plan.method, Some(Method::Astar | Method::Hierarchy));
        self.set_labels(if has_lane { Vec::new() } else { labels });
        steps
    }

    /// Settles on a straight line if that serves everyone, and on a field if no lane can. Returns the steps spent.
    fn choose(&mut self, layer: &Layer, goal: Cell) -> u32 {
        let (wanted, mut leaps) = (&self.plan.wanted, 0);
        let is_near = |node: Cell| wanted.len() == 1 || node.steps_to(goal) <= GROUP_SIGHT;
        if !wanted.iter().all(|&node| layer.connects(node, goal)) {
            self.plan.method = Some(Method::Field);
        } else if wanted.iter().all(|&node| is_near(node) && lane::is_straight(layer, node, goal, &mut leaps)) {
            self.take_lane(Lane::straight(layer, wanted[0], goal), Method::Straight);
        }
        LOOK_STEPS + leaps / field::LEAPS_A_STEP
    }

    fn build_lane(&mut self, search: &mut GateSearch<'_>, limit: u32) {
        let start = self.plan.wanted[0];
        if search.reach(start, limit) {
            match Lane::of(search, start) {
                Some((lane, is_exact)) => {
                    self.take_lane(lane, if is_exact { Method::Astar } else { Method::Hierarchy })
                }
                None => self.plan.method = Some(Method::Field),
            }
        }
    }

    /// An old lane that is as good stays, since its unit is on it.
    fn take_lane(&mut self, lane: Lane, method: Method) {
        if lane.start() != self.plan.lane.start() || lane.cost() < self.plan.lane.cost() {
            self.plan.lane = lane;
        }
        self.plan.method = Some(method);
        self.plan.wanted.clear();
    }

    fn build_tiles(&mut self, search: &mut GateSearch<'_>, limit: u32, tick: u32) {
        while let Some(&node) = self.plan.wanted.front() {
            if self.is_fresh_at(node) {
                self.plan.wanted.pop_front();
                continue;
            }
            if search.layer.connects(node, search.goal) && !search.settle(node, limit) {
                return;
            }
            let (tile, steps) = field::build(search, cluster::corner_of(node));
            search.steps += steps;
            self.lay(Laid { wanted: node, built_tick: tick, stale: false, tile });
            self.plan.wanted.pop_front();
            if search.steps.saturating_add(search.turning_steps()) >= limit {
                return;
            }
        }
    }
}
