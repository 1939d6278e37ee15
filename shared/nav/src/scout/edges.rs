//! The edges into and out of a node, and their costs.

use super::Scout;
use super::node_store::NodeRecord;
use crate::cell::STEPS;
use crate::search::exact::{DIAGONAL, STRAIGHT};
use crate::{Cell, LinkEdge, ResolvedLinkEdge};

/// A step or a shortcut, as seen from one of its ends.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The other end.
    pub(super) node: Cell,
    /// The other end's record, as it was when the edge was listed.
    pub(super) record: NodeRecord,
    pub(super) cost: u64,
    pub(super) hop: Option<LinkEdge>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EdgeDirection {
    Out,
    In,
}

/// Calls `visit` with each step between a node and its [`neighbours`], whose records are `around`.
#[inline]
pub(super) fn each_step(node: Cell, own: NodeRecord, around: &[NodeRecord; 8], mut visit: impl FnMut(Edge)) {
    for (at, (&record, (dx, dy))) in around.iter().zip(STEPS).enumerate() {
        // Each diagonal lies between the straight step four places before it, and the next one.
        if own.cost > 0 && record.cost > 0 && (at < 4 || (around[at - 4].cost > 0 && around[(at - 3) % 4].cost > 0)) {
            let cost = if at < 4 { STRAIGHT } else { DIAGONAL } * (u32::from(own.cost) + u32::from(record.cost));
            visit(Edge { node: node.offset(dx, dy), record, cost: cost.into(), hop: None });
        }
    }
}

pub(super) fn neighbours(node: Cell) -> [Cell; 8] {
    STEPS.map(|(dx, dy)| node.offset(dx, dy))
}

impl Scout {
    /// The shortcuts that lead out of a node, or into it. `lookup` gives the records of their other ends.
    #[inline]
    pub(super) fn link_edges(
        &self,
        node: Cell,
        own: NodeRecord,
        direction: EdgeDirection,
        lookup: impl Fn(Cell) -> NodeRecord,
    ) -> Vec<Edge> {
        if !own.is_mouth || own.cost == 0 {
            return Vec::new();
        }
        let edge = |it: &ResolvedLinkEdge| {
            let [near, far] = if direction == EdgeDirection::Out { [it.from, it.to] } else { [it.to, it.from] };
            let record = (near == node && far != node).then(|| lookup(far)).filter(|record| record.cost > 0)?;
            Some(Edge { node: far, record, cost: it.cost.max(1).into(), hop: Some(it.hop) })
        };
        self.shortcuts.iter().filter_map(edge).collect()
    }

    /// Calls `visit` with each step and shortcut.
    #[inline]
    pub(super) fn each_edge(
        &self,
        (node, own): (Cell, NodeRecord),
        direction: EdgeDirection,
        lookup: impl Fn(Cell) -> NodeRecord,
        mut visit: impl FnMut(Edge),
    ) {
        if own.cost > 0 {
            each_step(node, own, &neighbours(node).map(&lookup), &mut visit);
            self.link_edges(node, own, direction, lookup).into_iter().for_each(visit);
        }
    }
}
