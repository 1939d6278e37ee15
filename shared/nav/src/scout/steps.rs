//! The ways into and out of a node, and what they cost.

use super::Scout;
use crate::cell::STEPS;
use crate::search::exact::{DIAGONAL, STRAIGHT};
use crate::{Cell, Hop, Shortcut};

/// A step or a shortcut, as seen from one of its ends.
#[derive(Clone, Copy)]
pub(super) struct Way {
    /// The other end.
    pub(super) node: Cell,
    pub(super) cost: u64,
    pub(super) hop: Option<Hop>,
}

impl Scout {
    pub(super) fn ways_from(&self, node: Cell, is_mouth: bool, cost: impl Fn(Cell) -> u8) -> impl Iterator<Item = Way> {
        self.ways(node, is_mouth, cost, |shortcut| [shortcut.from, shortcut.to])
    }

    pub(super) fn ways_into(&self, node: Cell, is_mouth: bool, cost: impl Fn(Cell) -> u8) -> impl Iterator<Item = Way> {
        self.ways(node, is_mouth, cost, |shortcut| [shortcut.to, shortcut.from])
    }

    /// `ends` gives a shortcut's near end, and then its far one.
    fn ways(
        &self,
        node: Cell,
        is_mouth: bool,
        cost: impl Fn(Cell) -> u8,
        ends: impl Fn(&Shortcut) -> [Cell; 2],
    ) -> impl Iterator<Item = Way> {
        let own = cost(node);
        let around = if own > 0 { neighbours(node).map(&cost) } else { [0; 8] };
        let shortcuts = if is_mouth && own > 0 { &self.shortcuts[..] } else { &[] };
        let hops = shortcuts.iter().filter_map(move |shortcut| {
            let [near, far] = ends(shortcut);
            let way = Way { node: far, cost: shortcut.cost.max(1).into(), hop: Some(shortcut.hop) };
            (near == node && far != node && cost(far) > 0).then_some(way)
        });
        let steps = (0..8).filter_map(move |at| {
            // Each diagonal lies between the straight step four places before it, and the next one.
            let is_open = around[at] > 0 && (at < 4 || (around[at - 4] > 0 && around[(at - 3) % 4] > 0));
            let cost = if at < 4 { STRAIGHT } else { DIAGONAL } * (u32::from(own) + u32::from(around[at]));
            is_open.then(|| Way { node: node.offset(STEPS[at].0, STEPS[at].1), cost: cost.into(), hop: None })
        });
        steps.chain(hops)
    }
}

pub(super) fn neighbours(node: Cell) -> [Cell; 8] {
    STEPS.map(|(dx, dy)| node.offset(dx, dy))
}
