//! D* Lite, for a unit that knows only a part of the map and learns more on its way.
//!
//! It searches from the goal, so what it has found stays true while the unit walks. News is mostly about the unit's
//! own surroundings, where few nodes depend on it, and only those are searched again.

mod check;
mod estimate;
mod memory;
mod repair;
mod steps;

use bincode::{Decode, Encode};
use serde::Serialize;

use self::estimate::Estimate;
use self::memory::{Memory, NEVER, Note};
use self::steps::Sense;
use crate::digest::digest_of;
use crate::{Cell, LinkEdge, ResolvedLinkEdge};

/// So many looks at a node that has not changed make a step.
const LOOKS_A_STEP: u32 = 8;

/// What a [`Scout`] makes of its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScoutStatus {
    /// The steps ran out. The next call goes on from there.
    Searching,
    /// The cost of the cheapest way that it believes in, in the units of [`Layer::path_cost`](crate::Layer::path_cost).
    Way(u64),
    /// It believes that there is none.
    NoWay,
    /// One search needed more than [`Scout::MAX_NODES`]. It has given up for good, and freed its memory.
    TooFar,
}

/// One unit's search for one goal, which is repaired as the unit learns. It is plain data, for a match's state.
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
/// let wiser = |node| u8::from(map.contains(node) && !wall.contains(node));
/// scout.notice(&wiser, wall.cells());
/// assert!(matches!(scout.plan(&wiser, &mut steps), ScoutStatus::Way(cost) if cost > 20 * 140));
/// ```
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub struct Scout {
    start: Cell,
    goal: Cell,
    shortcuts: Vec<ResolvedLinkEdge>,
    /// Kept so that a digest need not read them all.
    shortcuts_digest: u64,
    estimate: Estimate,
    memory: Memory,
    phase: Phase,
    expanded: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
enum Phase {
    /// All that it remembers is from the search in hand.
    Searching,
    /// It has had an answer, so it may remember much that it no longer needs.
    Repairing,
    GivenUp,
}

impl Scout {
    /// The most nodes that it remembers. At that many it forgets them all, and begins again from where it stands.
    pub const MAX_NODES: usize = 1 << 17;

    /// One that has not searched yet. An open node that is believed to cost less than `least_cost` counts as that.
    pub fn new(start: Cell, goal: Cell, least_cost: u8, shortcuts: Vec<ResolvedLinkEdge>) -> Self {
        let (estimate, shortcuts_digest) = (Estimate::new(start, least_cost), digest_of(&shortcuts));
        let (memory, phase) = (Memory::default(), Phase::Searching);
        Self { start, goal, shortcuts, shortcuts_digest, estimate, memory, phase, expanded: 0 }
    }

    /// Where it is going.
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

    /// Frees its memory. From then on its outlook is [`ScoutStatus::TooFar`].
    pub fn give_up(&mut self) {
        (self.phase, self.memory) = (Phase::GivenUp, Memory::default());
    }

    /// Puts the unit on another node, however far from the last.
    pub fn move_to(&mut self, node: Cell) {
        self.start = node;
    }

    /// Takes note of nodes whose cost may have changed, and returns the steps that this took.
    pub fn notice(&mut self, belief: &impl Fn(Cell) -> u8, nodes: impl IntoIterator<Item = Cell>) -> u32 {
        let (mut looks, mut steps) = (0u32, 0u32);
        for node in nodes {
            looks = looks.saturating_add(1);
            steps = steps.saturating_add(self.revise(belief, node));
        }
        steps.saturating_add(looks.div_ceil(LOOKS_A_STEP))
    }

    /// Searches while `steps` are left, and takes off what it spends. It may overrun them by one move's estimates.
    pub fn plan(&mut self, belief: &impl Fn(Cell) -> u8, steps: &mut u32) -> ScoutStatus {
        if self.phase == Phase::GivenUp {
            return ScoutStatus::TooFar;
        }
        if belief(self.start) == 0 || belief(self.goal) == 0 {
            return ScoutStatus::NoWay;
        }
        loop {
            let is_ready = !self.memory.is_empty() && self.estimate.origin() == self.start;
            if let Some(cost) = is_ready.then(|| self.answer()).flatten() {
                self.phase = Phase::Repairing;
                return if cost == NEVER { ScoutStatus::NoWay } else { ScoutStatus::Way(cost) };
            }
            if *steps == 0 {
                return ScoutStatus::Searching;
            }
            let spent = if self.memory.is_empty() || self.estimate.is_worn_out() {
                self.begin(belief)
            } else if !is_ready {
                self.estimate.move_to(self.start, &self.shortcuts)
            } else if self.memory.len() + repair::MOST_NEW_NODES <= Self::MAX_NODES {
                self.advance(belief)
            } else if self.phase == Phase::Repairing {
                self.begin(belief)
            } else {
                self.give_up();
                return ScoutStatus::TooFar;
            };
            *steps = steps.saturating_sub(spent);
        }
    }

    /// The node after this one, with the hop if a shortcut leads there. `None` at the goal, or if it knows of none.
    ///
    /// After [`ScoutStatus::Way`], they lead from the unit to the goal at that cost. They never lead in a circle.
    pub fn next(&self, belief: &impl Fn(Cell) -> u8, node: Cell) -> Option<(Cell, Option<LinkEdge>)> {
        self.memory.get(node).filter(|own| own.cost > 0 && node != self.goal)?;
        let look = |node| Note { cost: self.estimate.counted(belief(node)), ..self.memory.look(node) };
        let (own, mut least, mut best) = (look(node), NEVER, None);
        self.each_way((node, own), Sense::Out, look, |way| {
            let total = way.note.settled.saturating_add(way.cost);
            if way.note.settled < own.settled && total < least {
                (least, best) = (total, Some((way.node, way.hop)));
            }
        });
        best
    }

    /// A hash of its whole state, in a time that does not grow with the search.
    pub fn digest(&self) -> u64 {
        let terms = (self.start, self.goal, self.shortcuts_digest);
        digest_of(&(terms, self.estimate.essence(), self.memory.digest(), self.phase, self.expanded))
    }
}
