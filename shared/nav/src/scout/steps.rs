//! The ways into and out of a node, and what they cost.

use super::Scout;
use super::memory::Note;
use crate::cell::STEPS;
use crate::search::exact::{DIAGONAL, STRAIGHT};
use crate::{Cell, LinkEdge, ResolvedLinkEdge};

/// A step or a shortcut, as seen from one of its ends.
#[derive(Clone, Copy)]
pub(super) struct Way {
    /// The other end.
    pub(super) node: Cell,
    /// The other end's, when the way was listed.
    pub(super) note: Note,
    pub(super) cost: u64,
    pub(super) hop: Option<LinkEdge>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sense {
    Out,
    In,
}

/// Calls `visit` with each step between a node and its [`neighbours`], whose notes are `around`.
#[inline]
pub(super) fn each_step(node: Cell, own: Note, around: &[Note; 8], mut visit: impl FnMut(Way)) {
    for (at, (&note, (dx, dy))) in around.iter().zip(STEPS).enumerate() {
        // Each diagonal lies between the straight step four places before it, and the next one.
        if own.cost > 0 && note.cost > 0 && (at < 4 || (around[at - 4].cost > 0 && around[(at - 3) % 4].cost > 0)) {
            let cost = if at < 4 { STRAIGHT } else { DIAGONAL } * (u32::from(own.cost) + u32::from(note.cost));
            visit(Way { node: node.offset(dx, dy), note, cost: cost.into(), hop: None });
        }
    }
}

pub(super) fn neighbours(node: Cell) -> [Cell; 8] {
    STEPS.map(|(dx, dy)| node.offset(dx, dy))
}

impl Scout {
    /// The shortcuts that lead out of a node, or into it. `look` gives the notes of their other ends.
    #[inline]
    pub(super) fn hops(&self, node: Cell, own: Note, sense: Sense, look: impl Fn(Cell) -> Note) -> Vec<Way> {
        if !own.is_mouth || own.cost == 0 {
            return Vec::new();
        }
        let way = |it: &ResolvedLinkEdge| {
            let [near, far] = if sense == Sense::Out { [it.from, it.to] } else { [it.to, it.from] };
            let note = (near == node && far != node).then(|| look(far)).filter(|note| note.cost > 0)?;
            Some(Way { node: far, note, cost: it.cost.max(1).into(), hop: Some(it.hop) })
        };
        self.shortcuts.iter().filter_map(way).collect()
    }

    /// Calls `visit` with each step and shortcut.
    #[inline]
    pub(super) fn each_way(
        &self,
        (node, own): (Cell, Note),
        sense: Sense,
        look: impl Fn(Cell) -> Note,
        mut visit: impl FnMut(Way),
    ) {
        if own.cost > 0 {
            each_step(node, own, &neighbours(node).map(&look), &mut visit);
            self.hops(node, own, sense, look).into_iter().for_each(visit);
        }
    }
}
