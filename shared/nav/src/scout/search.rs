//! The search itself, which is the same for a first path and for a repair.
//!
//! A node's neighbours are all remembered before it is settled, and so are the goal and the shortcuts' ends. So a
//! change to any other node can't matter yet.

use super::edges::{Edge, EdgeDirection, each_step, neighbours};
use super::node_store::{INFINITE, NodeRecord, NodeStore};
use super::{LOOKUPS_PER_STEP, Scout, SearchPhase};
use crate::Cell;

/// The most nodes that one expansion adds to the store.
pub(super) const MAX_NEW_NODES: usize = 8;

impl Scout {
    /// Forgets everything and queues the goal. Returns the steps spent.
    pub(super) fn begin(&mut self, belief: &impl Fn(Cell) -> u8) -> u32 {
        self.memory = NodeStore::default();
        self.phase = SearchPhase::Searching;
        let steps = self.estimate.reset(self.start, &self.shortcuts);
        let link_ends = self.shortcuts.iter().flat_map(|shortcut| [(shortcut.from, true), (shortcut.to, true)]);
        for (node, is_mouth) in [(self.goal, false)].into_iter().chain(link_ends) {
            self.memory.set(node, NodeRecord::new(self.estimate.clamp_cost(belief(node)), is_mouth));
        }
        self.update_rhs(self.goal);
        steps.saturating_add(self.memory.len() as u32 / LOOKUPS_PER_STEP)
    }

    /// The cost from the unit to the goal, once nothing in the queue could change it.
    pub(super) fn final_cost(&self) -> Option<u64> {
        let cost = self.memory.get(self.start).map_or(INFINITE, |record| record.offered);
        let own = (self.estimate.rank(self.start, cost), true);
        self.memory.first().is_none_or(|first| (first.rank, first.is_cheaper) >= own).then_some(cost)
    }

    /// Expands the first node of the queue. Returns the steps spent.
    pub(super) fn expand_next(&mut self, belief: &impl Fn(Cell) -> u8) -> u32 {
        let steps = self.estimate.steps_per_expansion();
        let first = self.memory.first().and_then(|first| Some((first.node, self.memory.get(first.node)?)));
        let Some((node, record)) = first else { return steps };
        let ranked = self.ranked(node, record);
        if ranked.rank > record.rank {
            // It was queued before the unit moved.
            self.memory.set(node, ranked);
            return steps;
        }
        self.expanded = self.expanded.wrapping_add(1);
        if record.offered < record.settled {
            self.lower(belief, node, record);
            steps
        } else {
            steps * (1 + self.raise(node, record))
        }
    }

    /// Expands an overconsistent node: sets g to rhs, and relaxes the edges that lead to it.
    fn lower(&mut self, belief: &impl Fn(Cell) -> u8, node: Cell, record: NodeRecord) {
        self.store(node, NodeRecord { settled: record.offered, ..record });
        let around = neighbours(node).map(|other| {
            self.memory.get(other).unwrap_or_else(|| {
                let record = NodeRecord::new(self.estimate.clamp_cost(belief(other)), false);
                self.memory.set(other, record);
                record
            })
        });
        each_step(node, record, &around, |edge| self.relax(edge, record.offered));
        for edge in self.link_edges(node, record, EdgeDirection::In, |other| self.memory.lookup(other)) {
            // Another path may have led to the same node.
            self.relax(Edge { record: self.memory.lookup(edge.node), ..edge }, record.offered);
        }
    }

    #[inline]
    fn relax(&mut self, edge: Edge, rest: u64) {
        let offered = rest.saturating_add(edge.cost);
        if offered < edge.record.offered {
            self.store(edge.node, NodeRecord { offered, ..edge.record });
        }
    }

    /// Expands an underconsistent node: resets g, which has become too low. Returns how many nodes had relied on it.
    fn raise(&mut self, node: Cell, record: NodeRecord) -> u32 {
        self.store(node, NodeRecord { settled: INFINITE, ..record });
        let mut dependents = Vec::new();
        let lookup = |other| self.memory.lookup(other);
        self.each_edge((node, record), EdgeDirection::In, lookup, |edge| {
            if edge.record.offered == record.settled.saturating_add(edge.cost) {
                dependents.push(edge.node);
            }
        });
        for &other in &dependents {
            self.update_rhs(other);
        }
        dependents.len() as u32
    }

    /// Applies a change in one node's cost, if there is one. Returns the steps spent.
    pub(super) fn update_cost(&mut self, belief: &impl Fn(Cell) -> u8, node: Cell) -> u32 {
        let Some(record) = self.memory.get(node) else { return 0 };
        let cost = self.estimate.clamp_cost(belief(node));
        if cost == record.cost {
            return 0;
        }
        self.memory.set(node, NodeRecord { cost, ..record });
        // The diagonal steps that pass it have both their ends among its neighbours.
        let mut touched = Vec::from_iter(neighbours(node).into_iter().chain([node]));
        if record.is_mouth {
            touched.extend(self.shortcuts.iter().filter(|it| it.to == node).map(|it| it.from));
        }
        for &other in &touched {
            self.update_rhs(other);
        }
        touched.len() as u32 * self.estimate.steps_per_expansion() / 2
    }

    /// Computes rhs: the cost from a node to the goal through its best neighbour.
    pub(super) fn compute_rhs(&self, node: Cell, record: NodeRecord) -> u64 {
        if node == self.goal && record.cost > 0 {
            return 0;
        }
        let mut best = INFINITE;
        let lookup = |other| self.memory.lookup(other);
        self.each_edge((node, record), EdgeDirection::Out, lookup, |edge| {
            best = best.min(edge.record.settled.saturating_add(edge.cost))
        });
        best
    }

    /// Recomputes a node's rhs, as UpdateVertex does in the paper.
    fn update_rhs(&mut self, node: Cell) {
        let Some(record) = self.memory.get(node) else { return };
        let offered = self.compute_rhs(node, record);
        if offered != record.offered {
            self.store(node, NodeRecord { offered, ..record });
        }
    }

    fn store(&mut self, node: Cell, record: NodeRecord) {
        self.memory.set(node, self.ranked(node, record));
    }

    /// A record with the rank that it would get now.
    pub(super) fn ranked(&self, node: Cell, record: NodeRecord) -> NodeRecord {
        let is_queued = record.settled != record.offered;
        NodeRecord {
            rank: if is_queued { self.estimate.rank(node, record.settled.min(record.offered)) } else { 0 },
            ..record
        }
    }
}
