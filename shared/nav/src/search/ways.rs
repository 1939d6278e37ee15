//! Reading the ways that a search over gates has found, node by node.

use std::iter::successors;

use super::gates::GateSearch;
use super::label::Label;
use super::track::Track;
use crate::Cell;
use crate::cluster::{self, AREA};
use crate::layer::STRAIGHT;
use crate::layer::interior::{FAR, neighbour};

/// A node on a way to the goal.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub(crate) node: Cell,
    /// The cost of the rest of the way.
    pub(crate) height: u32,
    /// How much of that is tolls.
    pub(crate) tolls: u32,
}

impl GateSearch<'_> {
    /// For a cluster with goal nodes, each cell's cost to the nearest of them.
    pub(super) fn near_goal(&self, corner: Cell) -> Option<&[u16; AREA]> {
        let (_, costs) = &self.homes[self.homes.binary_search_by_key(&corner, |home| home.0).ok()?];
        Some(costs.get_or_init(|| {
            let own = cluster::rect_at(corner);
            let nodes = self.areas.iter().flat_map(|area| area.intersection(own).cells());
            let nodes = nodes.chain(own.contains(self.goal).then_some(self.goal));
            Box::new(self.layer.cluster_at(corner).interior.distances_from(nodes.map(cluster::local)))
        }))
    }

    /// The nodes after `from`, up to the one across a gate of its cluster.
    fn way_out(&self, from: Cell, slot: usize) -> impl Iterator<Item = Cell> {
        let (home, corner) = (self.layer.cluster_at(from), cluster::corner_of(from));
        let across = home.gates[slot].id.node(self.layer.layout, !home.gates[slot].beyond);
        let next = move |&local: &u8| home.interior.step_to(slot, local).map(|step| neighbour(local, step));
        successors(next(&cluster::local(from)), next).map(move |local| cluster::global(corner, local)).chain([across])
    }

    /// The nodes after `from`, up to the nearest goal node of its cluster.
    fn way_home(&self, from: Cell) -> impl Iterator<Item = Cell> {
        let (interior, corner) = (&self.layer.cluster_at(from).interior, cluster::corner_of(from));
        let costs = self.near_goal(corner);
        let next =
            move |&local: &u8| costs.and_then(|costs| interior.downhill(local, |at| costs[usize::from(at)].into()));
        successors(next(&cluster::local(from)), next).map(move |local| cluster::global(corner, local))
    }

    /// The tolls on the way from a node through the gate in a slot, or without one, to the goal in its cluster.
    #[inline]
    pub(super) fn tolls_from(&self, from: Cell, slot: Option<usize>) -> u32 {
        if !self.tolls.concern(cluster::corner_of(from)) {
            return 0;
        }
        let pay = |(last, sum): (Cell, u32), node| (node, sum.saturating_add(self.tolls.on_step(last, node)));
        slot.map_or_else(
            || self.way_home(from).fold((from, 0), pay),
            |slot| self.way_out(from, slot).fold((from, 0), pay),
        )
        .1
    }

    /// The cost of the best known way from a node on the map, and its first gate unless it ends within the cluster.
    pub(crate) fn best_from(&self, node: Cell) -> Option<(u32, Option<&Label>)> {
        let direct = self.near_goal(cluster::corner_of(node)).map(|costs| costs[usize::from(cluster::local(node))]);
        let direct = direct.filter(|&cost| cost != FAR);
        let direct = direct.map(|cost| (self.tolls_from(node, None).saturating_add(cost.into()), None));
        direct.into_iter().chain(self.exits_from(node).map(|(cost, label)| (cost, Some(label)))).min_by_key(|way| way.0)
    }

    /// Each known way out of a node's cluster, with its whole cost.
    #[inline]
    pub(crate) fn exits_from(&self, node: Cell) -> impl Iterator<Item = (u32, &Label)> {
        let home = self.layer.cluster_at(node);
        home.exits(cluster::local(node)).filter_map(move |(slot, cost)| {
            let label = self.label(home.gates[slot].id)?;
            Some((label.cost.saturating_add(cost).saturating_add(self.tolls_from(node, Some(slot))), label))
        })
    }

    /// The tolls on the best known way from a node on the map.
    pub(crate) fn tolls_ahead(&self, node: Cell) -> u32 {
        let Some((_, first)) = (!self.tolls.is_empty()).then(|| self.best_from(node)).flatten() else { return 0 };
        let slot = first.and_then(|label| self.layer.cluster_at(node).slot_of(label.gate));
        self.tolls_from(node, slot).saturating_add(first.map_or(0, |label| label.tolls))
    }

    /// The labels of the way that begins with `first`.
    pub(crate) fn chain<'a>(&'a self, first: Option<&'a Label>) -> impl Iterator<Item = &'a Label> {
        successors(first, |label| self.parent(label))
    }

    /// The node on the goal's side of a gate.
    pub(crate) fn past(&self, label: &Label) -> Mark {
        let node = label.gate.node(self.layer.layout, label.beyond);
        let height = label.cost.saturating_sub(u32::from(self.layer.cost(node)) * STRAIGHT / 2);
        Mark { node, height, tolls: label.tolls }
    }

    /// The goal node that the way from a node through its `first` gate ends on.
    pub(crate) fn end_of(&self, from: Cell, first: Option<&Label>) -> Cell {
        if self.areas.is_empty() {
            return self.goal;
        }
        let last = self.chain(first).last().map_or(from, |label| self.past(label).node);
        self.way_home(last).last().unwrap_or(last)
    }

    /// The first `count` nodes of the way from a gate, beginning with the one [past](Self::past) it.
    pub(crate) fn walk(&self, first: &Label, count: usize) -> Vec<Mark> {
        let mut marks = Vec::with_capacity(count + cluster::SIDE as usize);
        for label in self.chain(Some(first)) {
            if marks.len() >= count {
                break;
            }
            let start = self.past(label);
            let follow = |last: &mut Mark, node: Cell| {
                let toll = self.tolls.on_step(last.node, node);
                let cost = self.layer.stride_cost(last.node, node).saturating_add(toll);
                *last = Mark { node, height: last.height.saturating_sub(cost), tolls: last.tolls.saturating_sub(toll) };
                Some(*last)
            };
            marks.push(start);
            match self.parent(label).and_then(|next| self.layer.cluster_at(start.node).slot_of(next.gate)) {
                Some(slot) => {
                    marks.extend(self.way_out(start.node, slot).scan(start, follow));
                    marks.pop();
                }
                None => marks.extend(self.way_home(start.node).scan(start, follow)),
            }
        }
        marks.truncate(count);
        marks
    }

    /// The best known way from a node to the search's one goal.
    pub(crate) fn track_from(&self, start: Cell) -> Option<Track> {
        let (layer, mut track) = (self.layer, Track::new(start, 2 * start.steps_to(self.goal) as usize));
        let (first, mut from) = (self.best_from(start)?.1, start);
        // Each cluster's first step is looked up ahead, so that their misses of the cache overlap.
        let mut legs = Vec::with_capacity(64);
        for label in self.chain(first) {
            let home = layer.cluster_at(from);
            let slot = home.slot_of(label.gate)?;
            let step = home.interior.step_to(slot, cluster::local(from));
            from = label.gate.node(layer.layout, label.beyond);
            legs.push((home, slot, step, from));
        }
        for &(home, slot, step, across) in &legs {
            track.go_to_gate(&home.interior, slot, step);
            track.step_to(layer, across);
        }
        let last = legs.last().map(|&(home, slot, ..)| home.gates[slot].id);
        match last {
            // Walking the last stretch backwards spares measuring the goal's cluster.
            Some(gate) => {
                let (home, mut back) = (layer.cluster_at(self.goal), Track::new(self.goal, 0));
                let slot = home.slot_of(gate)?;
                back.go_to_gate(&home.interior, slot, home.interior.step_to(slot, cluster::local(self.goal)));
                back.nodes().rev().skip(1).for_each(|node| track.step_to(layer, node));
            }
            None => self.way_home(start).for_each(|node| track.step_to(layer, node)),
        }
        Some(track)
    }
}
