//! What an edit of the terrain does to one route.

use super::Goal;
use super::lane::{Lane, least_through};
use super::plan::{Laid, Route};
use crate::layer::{Repair, cluster};
use crate::search::gates::Label;
use crate::{Cell, Layer, Method, Rect};

impl Route {
    /// Whether [`Self::follow`] has anything to do. Most edits leave most routes alone.
    pub(super) fn is_affected(&self, layer: &Layer, repair: &Repair) -> bool {
        let Some(goal) = self.goal_node() else { return repair.eased };
        self.goal_after(layer, repair) != self.plan.key.goal
            || self.is_outdated(layer, repair, goal)
            || self.plan.lane.touches(repair.nodes)
            || self.plan.tiles.iter().any(|laid| is_unsafe(laid, layer, repair, goal))
    }

    /// Follows a repair of the layer: moves the goal if need be, and asks again for the guidance that may be wrong.
    pub(super) fn follow(&mut self, layer: &Layer, repair: &Repair) {
        let old_goal = self.goal_node();
        self.plan.key.goal = self.goal_after(layer, repair);
        let Some(goal) = self.goal_node() else {
            self.plan.wanted.clear();
            self.plan.lane = Lane::default();
            return self.forget();
        };
        let moved = old_goal != Some(goal);
        let restart = moved || self.is_outdated(layer, repair, goal);
        if restart {
            self.set_labels(Vec::new());
        }

        let is_cut = moved || self.plan.lane.touches(repair.nodes);
        if let Some(start) = self.plan.lane.start().filter(|_| restart || is_cut) {
            if is_cut {
                self.plan.lane = Lane::default();
            }
            if self.plan.method != Some(Method::Field) && !self.has_work() {
                self.plan.method = None;
                self.plan.wanted.extend(layer.is_open(start).then_some(start));
            }
        }

        let is_unsafe = |laid: &Laid| moved || is_unsafe(laid, layer, repair, goal);
        let again = self.plan.tiles.iter().filter(|laid| restart || is_unsafe(laid));
        let again: Vec<Cell> = again.map(|laid| laid.wanted).collect();
        if !again.is_empty() {
            self.revise(|laid| (!is_unsafe(&laid)).then_some(Laid { stale: laid.stale || restart, ..laid }));
            again.into_iter().for_each(|node| self.want(layer, node));
        }
    }

    fn goal_after(&self, layer: &Layer, repair: &Repair) -> Option<Goal> {
        let (key, node) = (self.plan.key, self.goal_node());
        let may_come_nearer = repair.eased && node != Some(key.size.node_at(key.asked));
        if !may_come_nearer && node.is_some_and(|node| !repair.nodes.grown(1).contains(node)) {
            return key.goal;
        }
        // While the old goal is open it says which region is meant. Otherwise the group's last known place does.
        let newest = self.plan.tiles.iter().max_by_key(|laid| laid.built_tick).map(|laid| laid.wanted);
        let group = [self.plan.wanted.back().copied(), newest, self.plan.lane.start()];
        let anchor = [node].into_iter().chain(group).flatten().find(|&node| layer.is_open(node)).or(node);
        Goal::nearest(layer, anchor.map_or(key.asked, |node| key.size.centre_of(node)), key.asked, &self.plan.terms)
    }

    /// Whether the search went through the changed clusters, or a way through the change might be better than its own.
    fn is_outdated(&self, layer: &Layer, repair: &Repair, goal: Cell) -> bool {
        let (plan, areas) = (&self.plan, self.plan.terms.areas(layer));
        let may_gain = |node: Cell, cost: u32| repair.eased && least_through(layer, node, repair.nodes, goal) < cost;
        let is_wrong = |label: &Label| {
            let node = label.gate.node(layer.layout, false);
            repair.clusters.grown(1).contains(node) || may_gain(node, label.cost)
        };
        let is_home_changed = areas.iter().chain([&Rect::spanning(goal, goal)]).any(|at| at.overlaps(repair.clusters));
        plan.lane.start().is_some_and(|start| may_gain(start, plan.lane.cost()))
            || ((!plan.labels.is_empty() || !plan.tiles.is_empty())
                && (is_home_changed || (repair.eased && !areas.is_empty()) || plan.labels.iter().any(is_wrong)))
    }
}

/// Whether a tile might point through the change, or refuses a node that now has a way.
fn is_unsafe(laid: &Laid, layer: &Layer, repair: &Repair, goal: Cell) -> bool {
    let corner = cluster::corner_of(laid.wanted);
    laid.tile.looks_across(corner, repair.nodes)
        || (repair.eased && laid.tile.wrongly_refuses(corner, |node| layer.connects(node, goal)))
}
