//! D* Lite, for a unit that knows only a part of the map and learns more on its way.
//!
//! It searches from the goal, so what it has found stays true while the unit walks. Changes are mostly in the unit's
//! own surroundings, where few nodes depend on them, and only those are searched again.

mod check;
mod edges;
mod heuristic;
mod node_store;
mod search;

use bincode::{Decode, Encode};
use serde::Serialize;

use self::edges::EdgeDirection;
use self::heuristic::LinkHeuristic;
use self::node_store::{INFINITE, NodeRecord, NodeStore};
use crate::{Cell, LinkEdge, ResolvedLinkEdge};
use phalanx_lockstep::codec;

/// This many lookups of a node that has not changed make a step.
const LOOKUPS_PER_STEP: u32 = 8;

/// The status of a D* Lite search, from [`Scout::plan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScoutStatus {
    /// The steps ran out. The next call goes on from there.
    Searching,
    /// The cost of the cheapest path that it believes in, in the units of
    /// [`Layer::path_cost`](crate::Layer::path_cost).
    Way(u64),
    /// There is no path over the believed costs.
    NoWay,
    /// One search needed more than [`Scout::MAX_NODES`]. It has given up for good, and freed its memory.
    TooFar,
}

/// A D* Lite search of one unit for one goal, which is repaired as the unit learns. It is plain data, for a match's
/// state.
///
/// A `belief` gives what the unit takes a node to cost, with 0 for one that is blocked or off the map. Whenever that
/// changes, the scout must be [told](Self::notice).
///
/// ```
/// use phalanx_nav::{Cell, ScoutStatus, Rect, Scout};
///
/// let (map, wall) = (Rect::new(0, 0, 20, 20), Rect::new(5, 0, 1, 10));
/// let (mut scout, mut steps) = (Scout::new(Cell::new(0, 0), Cell::new(10, 0), 1, Vec::new()), 1000);
/// assert_eq!(scout.plan(&|node| u8::from(map.contains(node)), &mut steps), ScoutStatus::Way(10 * 140));
///
/// let updated = |node| u8::from(map.contains(node) && !wall.contains(node));
/// scout.notice(&updated, wall.cells());
/// assert!(matches!(scout.plan(&updated, &mut steps), ScoutStatus::Way(cost) if cost > 20 * 140));
/// ```
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub struct Scout {
    start: Cell,
    goal: Cell,
    shortcuts: Vec<ResolvedLinkEdge>,
    /// The digest of `shortcuts`, kept so that hashing need not read them all.
    shortcuts_digest: u64,
    estimate: LinkHeuristic,
    memory: NodeStore,
    phase: SearchPhase,
    expanded: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
enum SearchPhase {
    /// Every remembered node is from the current search.
    Searching,
    /// It has had an answer, so it may remember much that it no longer needs.
    Repairing,
    GivenUp,
}

impl Scout {
    /// The most nodes that it remembers. At that many it forgets them all, and begins again from where it stands.
    pub const MAX_NODES: usize = 1 << 17;

    /// A scout that has not searched yet. An open node that is believed to cost less than `least_cost` counts as that.
    pub fn new(start: Cell, goal: Cell, least_cost: u8, shortcuts: Vec<ResolvedLinkEdge>) -> Self {
        let estimate = LinkHeuristic::new(start, least_cost);
        let shortcuts_digest = codec::digest(&shortcuts);
        let memory = NodeStore::default();
        let phase = SearchPhase::Searching;
        Self { start, goal, shortcuts, shortcuts_digest, estimate, memory, phase, expanded: 0 }
    }

    /// The goal node.
    pub fn goal(&self) -> Cell {
        self.goal
    }

    /// The shortcuts that it was given.
    pub fn shortcuts(&self) -> &[ResolvedLinkEdge] {
        &self.shortcuts
    }

    /// How often it has expanded a node since it was made.
    pub fn expanded(&self) -> u64 {
        self.expanded
    }

    /// How many nodes it remembers.
    pub fn remembered(&self) -> usize {
        self.memory.len()
    }

    /// Frees its memory. From then on its status is [`ScoutStatus::TooFar`].
    pub fn give_up(&mut self) {
        self.phase = SearchPhase::GivenUp;
        self.memory = NodeStore::default();
    }

    /// Puts the unit on another node, however far from the last.
    pub fn move_to(&mut self, node: Cell) {
        self.start = node;
    }

    /// Takes record of nodes whose cost may have changed, and returns the steps that this took.
    pub fn notice(&mut self, belief: &impl Fn(Cell) -> u8, nodes: impl IntoIterator<Item = Cell>) -> u32 {
        let mut lookups = 0u32;
        let mut steps = 0u32;
        for node in nodes {
            lookups = lookups.saturating_add(1);
            steps = steps.saturating_add(self.update_cost(belief, node));
        }
        steps.saturating_add(lookups.div_ceil(LOOKUPS_PER_STEP))
    }

    /// Searches while `steps` are left, and subtracts what it spends. It may overrun them by one update of the
    /// heuristic.
    pub fn plan(&mut self, belief: &impl Fn(Cell) -> u8, steps: &mut u32) -> ScoutStatus {
        if self.phase == SearchPhase::GivenUp {
            return ScoutStatus::TooFar;
        }
        if belief(self.start) == 0 || belief(self.goal) == 0 {
            return ScoutStatus::NoWay;
        }
        loop {
            let is_ready = !self.memory.is_empty() && self.estimate.origin() == self.start;
            if let Some(cost) = is_ready.then(|| self.final_cost()).flatten() {
                self.phase = SearchPhase::Repairing;
                return if cost == INFINITE { ScoutStatus::NoWay } else { ScoutStatus::Way(cost) };
            }
            if *steps == 0 {
                return ScoutStatus::Searching;
            }
            let spent = if self.memory.is_empty() || self.estimate.needs_restart() {
                self.begin(belief)
            } else if !is_ready {
                self.estimate.move_to(self.start, &self.shortcuts)
            } else if self.memory.len() + search::MAX_NEW_NODES <= Self::MAX_NODES {
                self.expand_next(belief)
            } else if self.phase == SearchPhase::Repairing {
                self.begin(belief)
            } else {
                self.give_up();
                return ScoutStatus::TooFar;
            };
            *steps = steps.saturating_sub(spent);
        }
    }

    /// The next node towards the goal, with the link edge if a shortcut leads there. `None` at the goal, or if it knows
    /// of none.
    ///
    /// After [`ScoutStatus::Way`], these nodes lead from the unit to the goal at that cost. They never lead in a
    /// circle.
    pub fn next(&self, belief: &impl Fn(Cell) -> u8, node: Cell) -> Option<(Cell, Option<LinkEdge>)> {
        self.memory.get(node).filter(|own| own.cost > 0 && node != self.goal)?;
        let lookup = |node| NodeRecord { cost: self.estimate.clamp_cost(belief(node)), ..self.memory.lookup(node) };
        let own = lookup(node);
        let mut least = INFINITE;
        let mut best = None;
        self.each_edge((node, own), EdgeDirection::Out, lookup, |edge| {
            let total = edge.record.settled.saturating_add(edge.cost);
            if edge.record.settled < own.settled && total < least {
                least = total;
                best = Some((edge.node, edge.hop));
            }
        });
        best
    }

    /// A hash of its whole state, in a time that does not grow with the search.
    pub fn digest(&self) -> u64 {
        let inputs = (self.start, self.goal, self.shortcuts_digest);
        codec::digest(&(inputs, self.estimate.hashed_fields(), self.memory.digest(), self.phase, self.expanded))
    }
}
