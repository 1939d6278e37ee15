//! The search itself, which is the same for a first way and for a repair.
//!
//! A node's neighbours are all remembered before it is settled, and so are the goal and the shortcuts' ends. So news
//! about any other node can't matter yet.

use super::memory::{Memory, NEVER, Note};
use super::steps::{Sense, Way, each_step, neighbours};
use super::{LOOKS_A_STEP, Phase, Scout};
use crate::Cell;

/// The most nodes that one turn adds to the memory.
pub(super) const MOST_NEW_NODES: usize = 8;

impl Scout {
    /// Forgets everything and queues the goal. Returns the steps spent.
    pub(super) fn begin(&mut self, belief: &impl Fn(Cell) -> u8) -> u32 {
        (self.memory, self.phase) = (Memory::default(), Phase::Searching);
        let steps = self.estimate.reset(self.start, &self.shortcuts);
        let mouths = self.shortcuts.iter().flat_map(|shortcut| [(shortcut.from, true), (shortcut.to, true)]);
        for (node, is_mouth) in [(self.goal, false)].into_iter().chain(mouths) {
            self.memory.set(node, Note::new(self.estimate.counted(belief(node)), is_mouth));
        }
        self.reconsider(self.goal);
        steps.saturating_add(self.memory.len() as u32 / LOOKS_A_STEP)
    }

    /// The cost from the unit to the goal, once nothing in the queue could change it.
    pub(super) fn answer(&self) -> Option<u64> {
        let cost = self.memory.get(self.start).map_or(NEVER, |note| note.offered);
        let own = (self.estimate.rank(self.start, cost), true);
        self.memory.first().is_none_or(|first| (first.rank, first.is_cheaper) >= own).then_some(cost)
    }

    /// Gives the first node of the queue its turn. Returns the steps spent.
    pub(super) fn advance(&mut self, belief: &impl Fn(Cell) -> u8) -> u32 {
        let steps = self.estimate.steps_a_turn();
        let first = self.memory.first().and_then(|first| Some((first.node, self.memory.get(first.node)?)));
        let Some((node, note)) = first else { return steps };
        let ranked = self.ranked(node, note);
        if ranked.rank > note.rank {
            // It was queued before the unit moved.
            self.memory.set(node, ranked);
            return steps;
        }
        self.expanded = self.expanded.wrapping_add(1);
        if note.offered < note.settled {
            self.lower(belief, node, note);
            steps
        } else {
            steps * (1 + self.raise(node, note))
        }
    }

    /// Settles a node at what it is offered, and offers that to the nodes that lead to it.
    fn lower(&mut self, belief: &impl Fn(Cell) -> u8, node: Cell, note: Note) {
        self.store(node, Note { settled: note.offered, ..note });
        let around = neighbours(node).map(|other| {
            self.memory.get(other).unwrap_or_else(|| {
                let note = Note::new(self.estimate.counted(belief(other)), false);
                self.memory.set(other, note);
                note
            })
        });
        each_step(node, note, &around, |way| self.offer(way, note.offered));
        for way in self.hops(node, note, Sense::In, |other| self.memory.look(other)) {
            // Another way may have led to the same node.
            self.offer(Way { note: self.memory.look(way.node), ..way }, note.offered);
        }
    }

    #[inline]
    fn offer(&mut self, way: Way, rest: u64) {
        let offered = rest.saturating_add(way.cost);
        if offered < way.note.offered {
            self.store(way.node, Note { offered, ..way.note });
        }
    }

    /// Withdraws a node's cost, which has become too low. Returns how many nodes had relied on it.
    fn raise(&mut self, node: Cell, note: Note) -> u32 {
        self.store(node, Note { settled: NEVER, ..note });
        let (mut reliant, look) = (Vec::new(), |other| self.memory.look(other));
        self.each_way((node, note), Sense::In, look, |way| {
            reliant.extend((way.note.offered == note.settled.saturating_add(way.cost)).then_some(way.node));
        });
        reliant.iter().for_each(|&other| self.reconsider(other));
        reliant.len() as u32
    }

    /// Follows a change in one node's cost, if there is one. Returns the steps spent.
    pub(super) fn revise(&mut self, belief: &impl Fn(Cell) -> u8, node: Cell) -> u32 {
        let Some(note) = self.memory.get(node) else { return 0 };
        let cost = self.estimate.counted(belief(node));
        if cost == note.cost {
            return 0;
        }
        self.memory.set(node, Note { cost, ..note });
        // The diagonal steps that pass it have both their ends among its neighbours.
        let mut touched = Vec::from_iter(neighbours(node).into_iter().chain([node]));
        if note.is_mouth {
            touched.extend(self.shortcuts.iter().filter(|it| it.to == node).map(|it| it.from));
        }
        touched.iter().for_each(|&other| self.reconsider(other));
        touched.len() as u32 * self.estimate.steps_a_turn() / 2
    }

    /// The cost from a node to the goal by way of its best neighbour.
    pub(super) fn best_offer(&self, node: Cell, note: Note) -> u64 {
        if node == self.goal && note.cost > 0 {
            return 0;
        }
        let (mut best, look) = (NEVER, |other| self.memory.look(other));
        self.each_way((node, note), Sense::Out, look, |way| best = best.min(way.note.settled.saturating_add(way.cost)));
        best
    }

    fn reconsider(&mut self, node: Cell) {
        let Some(note) = self.memory.get(node) else { return };
        let offered = self.best_offer(node, note);
        if offered != note.offered {
            self.store(node, Note { offered, ..note });
        }
    }

    fn store(&mut self, node: Cell, note: Note) {
        self.memory.set(node, self.ranked(node, note));
    }

    /// A note with the rank that it would get now.
    pub(super) fn ranked(&self, node: Cell, note: Note) -> Note {
        let is_queued = note.settled != note.offered;
        Note { rank: if is_queued { self.estimate.rank(node, note.settled.min(note.offered)) } else { 0 }, ..note }
    }
}
