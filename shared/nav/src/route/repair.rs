//! Updating one route after an edit of the terrain.

use super::ResolvedGoal;
use super::polyline::Polyline;
use super::state::{CachedTile, Route};
use crate::layer::LayerChange;
use crate::search::label::PortalLabel;
use crate::search::prune::prune;
use crate::{Cell, Layer, Method, cluster};

impl Route {
    /// Whether [`Self::apply_change`] has anything to do. Most edits leave most routes alone.
    pub(super) fn is_affected(&self, layer: &Layer, change: &LayerChange) -> bool {
        let Some(goal) = self.goal_node() else { return change.any_cheaper };
        let has_search = !self.labels.is_empty() || !self.data.tiles.is_empty();
        self.goal_after(layer, change) != self.data.key.goal
            || (has_search && self.is_goal_cluster_changed(layer, change, goal))
            || self.labels.iter().any(|label| is_invalid(label, layer, change, goal))
            || self.data.polylines.iter().any(|it| it.touches(change.nodes) || may_be_longer(it, layer, change, goal))
            || self.data.tiles.iter().any(|cached| is_tile_invalid(cached, layer, change, goal))
    }

    /// Updates the route after a repair of the layer: moves the goal if need be, and queues again whatever may be
    /// wrong.
    pub(super) fn apply_change(&mut self, layer: &Layer, change: &LayerChange) {
        let old_goal = self.goal_node();
        self.data.key.goal = self.goal_after(layer, change);
        let Some(goal) = self.goal_node() else {
            self.data.wanted.clear();
            self.data.polylines.clear();
            return self.drop_search();
        };
        let moved = old_goal != Some(goal);
        let mut labels = std::mem::take(&mut self.labels);

        // The clusters whose paths have changed, or `None` for all.
        let pruned_clusters = if moved || self.is_goal_cluster_changed(layer, change, goal) {
            None
        } else {
            prune(layer, goal, &self.data.options, &mut labels, |label| is_invalid(label, layer, change, goal))
        };
        self.set_labels(if pruned_clusters.is_some() { labels } else { Vec::new() });

        let is_cut = |polyline: &Polyline| moved || polyline.touches(change.nodes);
        let affected = self.data.polylines.iter().filter(|it| is_cut(it) || may_be_longer(it, layer, change, goal));
        let starts = Vec::from_iter(affected.map(Polyline::start).filter(|&start| layer.is_open(start)));
        self.data.polylines.retain(|polyline| !is_cut(polyline));
        for start in starts {
            if self.data.method != Some(Method::Field) && !self.data.wanted.contains(&start) {
                self.enqueue(start);
            }
        }

        let is_tile_invalid = |cached: &CachedTile| moved || is_tile_invalid(cached, layer, change, goal);
        let is_stale = |cached: &CachedTile| {
            pruned_clusters
                .as_ref()
                .is_none_or(|pruned_clusters| pruned_clusters.contains(&cluster::corner_of(cached.wanted)))
        };
        let again = self.data.tiles.iter().filter(|cached| is_stale(cached) || is_tile_invalid(cached));
        let again: Vec<Cell> = again.map(|cached| cached.wanted).collect();
        self.keep_tiles(|cached| !is_tile_invalid(cached));
        self.mark_stale(is_stale);
        self.want_all(layer, again);
    }

    fn goal_after(&self, layer: &Layer, change: &LayerChange) -> Option<ResolvedGoal> {
        let key = self.data.key;
        let node = self.goal_node();
        let may_come_nearer = change.any_cheaper && node != Some(key.size.node_at(key.asked));
        if !may_come_nearer && node.is_some_and(|node| !change.nodes.grown(1).contains(node)) {
            return key.goal;
        }
        // While the old goal is open it says which region is meant. Otherwise the group's last known place does.
        let newest = self.data.tiles.iter().max_by_key(|cached| cached.built_tick).map(|cached| cached.wanted);
        let group = [self.data.wanted.back().copied(), newest, self.data.polylines.last().map(Polyline::start)];
        let anchor = [node].into_iter().chain(group).flatten().find(|&node| layer.is_open(node)).or(node);
        ResolvedGoal::nearest(
            layer,
            anchor.map_or(key.asked, |node| key.size.centre_of(node)),
            key.asked,
            &self.data.options,
        )
    }

    /// Whether the paths' last stretches have changed, or another goal area may have come nearer.
    fn is_goal_cluster_changed(&self, layer: &Layer, change: &LayerChange, goal: Cell) -> bool {
        let areas = self.data.options.areas(layer);
        change.clusters.contains(goal) || areas.iter().any(|area| change.any_cheaper || area.overlaps(change.clusters))
    }
}

fn may_be_longer(polyline: &Polyline, layer: &Layer, change: &LayerChange, goal: Cell) -> bool {
    may_gain(polyline.start(), polyline.cost(), layer, change, goal)
}

/// Whether a path through the change might be cheaper than one of this cost.
fn may_gain(node: Cell, cost: u32, layer: &Layer, change: &LayerChange, goal: Cell) -> bool {
    change.any_cheaper && layer.lower_bound_through(node, change.nodes, goal) < cost
}

/// Whether a label's portal belongs to a changed cluster, or may have a better path now.
fn is_invalid(label: &PortalLabel, layer: &Layer, change: &LayerChange, goal: Cell) -> bool {
    let nodes = [false, true].map(|side| label.portal.node(layer.layout, side));
    nodes.iter().any(|&node| change.clusters.contains(node)) || may_gain(nodes[0], label.cost, layer, change, goal)
}

/// Whether a tile might point through the change, or marks a node unreachable that now has a path.
fn is_tile_invalid(cached: &CachedTile, layer: &Layer, change: &LayerChange, goal: Cell) -> bool {
    let corner = cluster::corner_of(cached.wanted);
    cached.tile.points_across(corner, change.nodes)
        || (change.any_cheaper && cached.tile.is_wrongly_unreachable(corner, |node| layer.connects(node, goal)))
}
