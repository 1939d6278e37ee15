//! Path refinement: turning the paths that a search over portals has found into nodes.

use std::iter::successors;

use super::label::PortalLabel;
use super::portal_search::PortalSearch;
use super::smoothing::CostedPath;
use crate::cluster::{self, AREA};
use crate::layer::STRAIGHT;
use crate::layer::interior::{UNREACHABLE, neighbour};
use crate::layer::portal::PortalId;
use crate::{Cell, Layer};

/// A node on a path to the goal.
#[derive(Clone, Copy)]
pub(crate) struct PathNode {
    pub(crate) node: Cell,
    /// The cost of the rest of the path.
    pub(crate) integration_cost: u32,
    /// How much of that is penalties.
    pub(crate) penalties: u32,
}

impl PortalSearch<'_> {
    /// For a cluster with goal nodes, each cell's cost to the nearest of them.
    pub(super) fn goal_distances(&self, corner: Cell) -> Option<&[u16; AREA]> {
        let (_, costs) =
            &self.goal_clusters[self.goal_clusters.binary_search_by_key(&corner, |own_cluster| own_cluster.0).ok()?];
        Some(costs.get_or_init(|| {
            let own = cluster::rect_at(corner);
            let nodes = self.areas.iter().flat_map(|area| area.intersection(own).cells());
            let nodes = nodes.chain(own.contains(self.goal).then_some(self.goal));
            Box::new(self.layer.cluster_at(corner).interior.distances_from(nodes.map(cluster::local)))
        }))
    }

    /// The nodes after `from`, up to the one across a portal of its cluster.
    fn path_to_portal(&self, from: Cell, slot: usize) -> impl Iterator<Item = Cell> {
        let own_cluster = self.layer.cluster_at(from);
        let corner = cluster::corner_of(from);
        let across = own_cluster.portals[slot].id.node(self.layer.layout, !own_cluster.portals[slot].beyond);
        let next = move |&local: &u8| own_cluster.interior.step_to(slot, local).map(|step| neighbour(local, step));
        successors(next(&cluster::local(from)), next).map(move |local| cluster::global(corner, local)).chain([across])
    }

    /// The nodes after `from`, up to the nearest goal node of its cluster.
    fn path_to_goal(&self, from: Cell) -> impl Iterator<Item = Cell> {
        let interior = &self.layer.cluster_at(from).interior;
        let corner = cluster::corner_of(from);
        let costs = self.goal_distances(corner);
        let next =
            move |&local: &u8| costs.and_then(|costs| interior.downhill(local, |at| costs[usize::from(at)].into()));
        successors(next(&cluster::local(from)), next).map(move |local| cluster::global(corner, local))
    }

    /// The penalties on the path from a node through the portal in a slot, or without one, to the goal in its cluster.
    #[inline(always)]
    pub(super) fn penalties_from(&self, from: Cell, slot: Option<usize>) -> u32 {
        if self.penalties.is_empty() { 0 } else { self.sum_penalties(from, slot) }
    }

    #[inline(never)]
    fn sum_penalties(&self, from: Cell, slot: Option<usize>) -> u32 {
        if !self.penalties.affect_cluster(cluster::corner_of(from)) {
            return 0;
        }
        let pay = |(last, sum): (Cell, u32), node| (node, sum.saturating_add(self.penalties.on_step(last, node)));
        slot.map_or_else(
            || self.path_to_goal(from).fold((from, 0), pay),
            |slot| self.path_to_portal(from, slot).fold((from, 0), pay),
        )
        .1
    }

    /// The cost of the best known path from a node on the map, and its first portal unless it ends within the cluster.
    pub(crate) fn best_from(&self, node: Cell) -> Option<(u32, Option<&PortalLabel>)> {
        let direct =
            self.goal_distances(cluster::corner_of(node)).map(|costs| costs[usize::from(cluster::local(node))]);
        let direct = direct.filter(|&cost| cost != UNREACHABLE);
        let direct = direct.map(|cost| (self.penalties_from(node, None).saturating_add(cost.into()), None));
        let own_cluster = self.layer.cluster_at(node);
        let exits = own_cluster.exits(cluster::local(node)).filter_map(|(slot, cost)| {
            let label = self.label(own_cluster.portals[slot].id)?;
            Some((label.cost.saturating_add(cost), slot, label))
        });
        let mut best = direct;
        let is_better = |cost: u32, best: Option<(u32, _)>| best.is_none_or(|(least, _)| cost < least);
        for (cost, slot, label) in exits {
            // Adding up the penalties takes a walk along the path, which most exits are too costly for already.
            if is_better(cost, best) {
                let cost = cost.saturating_add(self.penalties_from(node, Some(slot)));
                if is_better(cost, best) {
                    best = Some((cost, Some(label)));
                }
            }
        }
        best
    }

    /// The penalties on the best known path from a node on the map.
    pub(crate) fn penalties_ahead(&self, node: Cell) -> u32 {
        let Some((_, first)) = (!self.penalties.is_empty()).then(|| self.best_from(node)).flatten() else { return 0 };
        let slot = first.and_then(|label| self.layer.cluster_at(node).slot_of(label.portal));
        self.penalties_from(node, slot).saturating_add(first.map_or(0, |label| label.penalties))
    }

    /// The labels of the path that begins with `first`.
    pub(crate) fn chain<'a>(&'a self, first: Option<&'a PortalLabel>) -> impl Iterator<Item = &'a PortalLabel> {
        successors(first, |label| self.parent(label))
    }

    /// The node on the goal's side of a portal.
    pub(crate) fn goal_side(&self, label: &PortalLabel) -> PathNode {
        let node = label.portal.node(self.layer.layout, label.beyond);
        let integration_cost = label.cost.saturating_sub(u32::from(self.layer.cost(node)) * STRAIGHT / 2);
        PathNode { node, integration_cost, penalties: label.penalties }
    }

    /// The goal node that the path from a node through its `first` portal ends on.
    pub(crate) fn end_of(&self, from: Cell, first: Option<&PortalLabel>) -> Cell {
        if self.areas.is_empty() {
            return self.goal;
        }
        let last = self.chain(first).last().map_or(from, |label| self.goal_side(label).node);
        self.path_to_goal(last).last().unwrap_or(last)
    }

    /// The first `count` nodes of the path from a portal, beginning with the one [past](Self::goal_side) it.
    pub(crate) fn walk(&self, first: &PortalLabel, count: usize) -> Vec<PathNode> {
        let mut waypoints = Vec::with_capacity(count + cluster::SIDE as usize);
        for label in self.chain(Some(first)) {
            if waypoints.len() >= count {
                break;
            }
            let start = self.goal_side(label);
            let follow = |last: &mut PathNode, node: Cell| {
                let penalty = self.penalties.on_step(last.node, node);
                let cost = self.layer.hierarchy_step_cost(last.node, node).saturating_add(penalty);
                *last = PathNode {
                    node,
                    integration_cost: last.integration_cost.saturating_sub(cost),
                    penalties: last.penalties.saturating_sub(penalty),
                };
                Some(*last)
            };
            waypoints.push(start);
            match self.parent(label).and_then(|next| self.layer.cluster_at(start.node).slot_of(next.portal)) {
                Some(slot) => {
                    waypoints.extend(self.path_to_portal(start.node, slot).scan(start, follow));
                    waypoints.pop();
                }
                None => waypoints.extend(self.path_to_goal(start.node).scan(start, follow)),
            }
        }
        waypoints.truncate(count);
        waypoints
    }

    /// The best known path from a node to the search's one goal.
    pub(crate) fn costed_path_from(&self, start: Cell) -> Option<CostedPath> {
        if let Some(first) = self.best_from(start)?.1 {
            return self.layer.costed_path_through(start, self.chain(Some(first)).map(|label| label.portal), self.goal);
        }
        let mut path = CostedPath::new(start, 0);
        for node in self.path_to_goal(start) {
            path.step_to(self.layer, node);
        }
        Some(path)
    }
}

impl Layer {
    /// The path that crosses each of one or more portals in turn.
    pub(crate) fn costed_path_through(
        &self,
        start: Cell,
        portals: impl IntoIterator<Item = PortalId>,
        goal: Cell,
    ) -> Option<CostedPath> {
        let mut path = CostedPath::new(start, 2 * start.steps_to(goal) as usize);
        let mut from = start;
        // Each cluster's first step is looked up ahead, so that their cache misses overlap.
        let mut legs = Vec::with_capacity(64);
        for portal in portals {
            let own_cluster = self.cluster_at(from);
            let slot = own_cluster.slot_of(portal)?;
            let step = own_cluster.interior.step_to(slot, cluster::local(from));
            from = portal.node(self.layout, !own_cluster.portals[slot].beyond);
            legs.push((own_cluster, slot, step, from));
        }
        for &(own_cluster, slot, step, across) in &legs {
            path.go_to_portal(&own_cluster.interior, slot, step);
            path.step_to(self, across);
        }
        // Walking the last stretch backwards spares measuring the goal's cluster.
        let last = legs.last().map(|&(own_cluster, slot, ..)| own_cluster.portals[slot].id)?;
        let goal_cluster = self.cluster_at(goal);
        let slot = goal_cluster.slot_of(last)?;
        let mut back = CostedPath::new(goal, 0);
        back.go_to_portal(&goal_cluster.interior, slot, goal_cluster.interior.step_to(slot, cluster::local(goal)));
        for node in back.nodes().rev().skip(1) {
            path.step_to(self, node);
        }
        Some(path)
    }
}
