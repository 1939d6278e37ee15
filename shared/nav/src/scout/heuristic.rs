//! The heuristic of D* Lite: a lower bound on the cost of a path from the unit to a node.
//!
//! It is the exact cost on an endless plain of the cheapest ground that has the same shortcuts. So it obeys the
//! triangle inequality, which D* Lite needs, however cheap a shortcut is.

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::graph::Heuristic;
use crate::search::exact::STRAIGHT;
use crate::{Cell, ResolvedLinkEdge};

/// This many distance computations make a step.
const DISTANCES_PER_STEP: usize = 64;
/// The key modifier at which the search restarts: far beyond any real journey, and far from overflow.
const MAX_DRIFT: u64 = 1 << 56;

/// An octile heuristic that allows for off-mesh links.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct LinkHeuristic {
    least_cost: u8,
    origin: Cell,
    /// The far ends of the shortcuts that beat the straight line from the origin, with the cost to each.
    exits: Vec<(Cell, u64)>,
    /// The key modifier, km: the sum of the origin's moves. New ranks include it, so that those in the queue are never
    /// too high.
    key_offset: u64,
}

impl LinkHeuristic {
    /// A heuristic that knows no shortcut until it is [reset](Self::reset).
    pub(super) fn new(origin: Cell, least_cost: u8) -> Self {
        Self { least_cost, origin, exits: Vec::new(), key_offset: 0 }
    }

    pub(super) fn origin(&self) -> Cell {
        self.origin
    }

    /// The fields that do not follow from the shortcuts, for hashing.
    pub(super) fn hashed_fields(&self) -> (u8, Cell, u64) {
        (self.least_cost, self.origin, self.key_offset)
    }

    /// A believed cost, raised to the least cost unless it is 0 for blocked.
    #[inline]
    pub(super) fn clamp_cost(&self, cost: u8) -> u8 {
        if cost == 0 { 0 } else { cost.max(self.least_cost) }
    }

    /// The priority key of a node from which the goal costs `rest`.
    #[inline]
    pub(super) fn rank(&self, node: Cell, rest: u64) -> u64 {
        rest.saturating_add(self.to(node)).saturating_add(self.key_offset)
    }

    /// The steps that one expansion takes.
    pub(super) fn steps_per_expansion(&self) -> u32 {
        1 + (8 * self.exits.len() / DISTANCES_PER_STEP) as u32
    }

    pub(super) fn needs_restart(&self) -> bool {
        self.key_offset > MAX_DRIFT
    }

    /// Restarts for an empty queue, and returns the steps spent.
    pub(super) fn reset(&mut self, origin: Cell, shortcuts: &[ResolvedLinkEdge]) -> u32 {
        let steps = self.move_to(origin, shortcuts);
        self.key_offset = 0;
        steps
    }

    /// Moves the origin, adds the move to the key modifier, and returns the steps spent.
    pub(super) fn move_to(&mut self, origin: Cell, shortcuts: &[ResolvedLinkEdge]) -> u32 {
        self.key_offset = self.key_offset.saturating_add(self.to(origin));
        self.origin = origin;
        let (exits, distances) = self.find_exits(shortcuts);
        self.exits = exits;
        u32::try_from(1 + distances / DISTANCES_PER_STEP).unwrap_or(u32::MAX)
    }

    /// Whether it is what these shortcuts give.
    pub(super) fn fits(&self, shortcuts: &[ResolvedLinkEdge]) -> bool {
        self.key_offset <= 2 * MAX_DRIFT && self.exits == self.find_exits(shortcuts).0
    }

    /// Dijkstra's algorithm over the shortcuts. It also counts the distances that it takes.
    fn find_exits(&self, shortcuts: &[ResolvedLinkEdge]) -> (Vec<(Cell, u64)>, usize) {
        let through = |from: Cell, it: &ResolvedLinkEdge| self.line(from, it.from).saturating_add(it.cost.into());
        let short = shortcuts.iter().filter(|it| u64::from(it.cost) < self.line(it.from, it.to));
        let mut waiting = Vec::from_iter(short.map(|it| (through(self.origin, it), it)));
        let mut exits = Vec::new();
        let mut distances = shortcuts.len();
        while let Some(nearest) = (0..waiting.len()).min_by_key(|&at| waiting[at].0) {
            let (cost, shortcut) = waiting.swap_remove(nearest);
            distances += waiting.len();
            if cost < self.line(self.origin, shortcut.to) {
                exits.push((shortcut.to, cost));
                for (best, other) in &mut waiting {
                    *best = cost.saturating_add(through(shortcut.to, other)).min(*best);
                }
            }
        }
        (exits, distances)
    }

    #[inline]
    fn to(&self, node: Cell) -> u64 {
        let by_exits = self.exits.iter().map(|&(exit, cost)| cost.saturating_add(self.line(exit, node)));
        by_exits.fold(self.line(self.origin, node), u64::min)
    }

    #[inline]
    fn line(&self, from: Cell, to: Cell) -> u64 {
        Heuristic::Octile.distance(from, to, 2 * STRAIGHT * u32::from(self.least_cost))
    }
}
