//! What an edit of the terrain does to one route.

use super::Goal;
use super::lane::{Lane, least_through};
use super::plan::{Laid, Route};
use crate::layer::Repair;
use crate::search::label::Label;
use crate::search::prune::prune;
use crate::{Cell, Layer, Method, cluster};

impl Route {
    /// Whether [`Self::follow`] has anything to do. Most edits leave most routes alone.
    pub(super) fn is_affected(&self, layer: &Layer, repair: &Repair) -> bool {
        let Some(goal) = self.goal_node() else { return repair.eased };
        let has_search = !self.labels.is_empty() || !self.plan.tiles.is_empty();
        self.goal_after(layer, repair) != self.plan.key.goal
            || (has_search && self.is_home_changed(layer, repair, goal))
            || self.labels.iter().any(|label| is_wrong(label, layer, repair, goal))
            || self.has_longer_lane(layer, repair, goal)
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
        let mut labels = std::mem::take(&mut self.labels);
        let pruned = || prune(layer, goal, &self.plan.terms, &mut labels, |label| is_wrong(label, layer, repair, goal));
        // The clusters whose ways have changed, or `None` for all.
        let bereft = (!moved && !self.is_home_changed(layer, repair, goal)).then(pruned).flatten();
        self.set_labels(if bereft.is_some() { labels } else { Vec::new() });

        let is_cut = moved || self.plan.lane.touches(repair.nodes);
        if let Some(start) = self.plan.lane.start().filter(|_| is_cut || self.has_longer_lane(layer, repair, goal)) {
            if is_cut {
                self.plan.lane = Lane::default();
            }
            if self.plan.method != Some(Method::Field) && !self.has_work() {
                self.plan.method = None;
                self.plan.wanted.extend(layer.is_open(start).then_some(start));
            }
        }

        let is_unsafe = |laid: &Laid| moved || is_unsafe(laid, layer, repair, goal);
        let is_stale =
            |laid: &Laid| bereft.as_ref().is_none_or(|bereft| bereft.contains(&cluster::corner_of(laid.wanted)));
        let again = self.plan.tiles.iter().filter(|laid| is_stale(laid) || is_unsafe(laid));
        let again: Vec<Cell> = again.map(|laid| laid.wanted).collect();
        self.keep_tiles(|laid| !is_unsafe(laid));
        self.mark_stale(is_stale);
        self.want_all(layer, again);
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

    /// Whether the ways' last stretches have changed, or another goal area may have come nearer.
    fn is_home_changed(&self, layer: &Layer, repair: &Repair, goal: Cell) -> bool {
        let areas = self.plan.terms.areas(layer);
        repair.clusters.contains(goal) || areas.iter().any(|area| repair.eased || area.overlaps(repair.clusters))
    }

    fn has_longer_lane(&self, layer: &Layer, repair: &Repair, goal: Cell) -> bool {
        self.plan.lane.start().is_some_and(|start| may_gain(start, self.plan.lane.cost(), layer, repair, goal))
    }
}

/// Whether a way through the change might be cheaper than one of this cost.
fn may_gain(node: Cell, cost: u32, layer: &Layer, repair: &Repair, goal: Cell) -> bool {
    repair.eased && least_through(layer, node, repair.nodes, goal) < cost
}

/// Whether a label's gate belongs to a changed cluster, or may have a better way now.
fn is_wrong(label: &Label, layer: &Layer, repair: &Repair, goal: Cell) -> bool {
    let nodes = [false, true].map(|side| label.gate.node(layer.layout, side));
    nodes.iter().any(|&node| repair.clusters.contains(node)) || may_gain(nodes[0], label.cost, layer, repair, goal)
}

/// Whether a tile might point through the change, or refuses a node that now has a way.
fn is_unsafe(laid: &Laid, layer: &Layer, repair: &Repair, goal: Cell) -> bool {
    let corner = cluster::corner_of(laid.wanted);
    laid.tile.looks_across(corner, repair.nodes)
        || (repair.eased && laid.tile.wrongly_refuses(corner, |node| layer.connects(node, goal)))
}
