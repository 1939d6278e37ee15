//! The cheapest chain of links.
//!
//! The search is lazy. A stage, the walk between two links, counts for a lower bound until it is on the best chain.
//! Only then is it searched. Once all stages of the best chain have been, no other can be cheaper, whatever the links
//! cost.

use std::collections::BTreeMap;

use crate::{Cell, LinkEdge, ResolvedLinkEdge};

/// A path that may lead through off-mesh links.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Journey<Stage> {
    /// The walks: to the first link, between each two, and from the last.
    pub stages: Vec<Stage>,
    /// The links between them.
    pub hops: Vec<LinkEdge>,
    /// The total cost, in the units of [`Layer::path_cost`](crate::Layer::path_cost).
    pub cost: u64,
}

/// Shortcuts in the order in which they are taken, and what the whole path costs.
pub(super) struct LinkChain {
    pub(super) shortcuts: Vec<ResolvedLinkEdge>,
    pub(super) cost: u64,
}

impl LinkChain {
    /// Dijkstra's algorithm over the shortcuts' far ends. `walk` gives a stage's cost, or `None` if there is no path.
    pub(super) fn cheapest(
        shortcuts: &[ResolvedLinkEdge],
        [start, goal]: [Cell; 2],
        mut walk: impl FnMut(Cell, Cell) -> Option<u64>,
    ) -> Option<Self> {
        // For each shortcut: the cost to its far end, the shortcut before it, and whether that is final.
        let mut labels: Vec<(u64, Option<usize>, bool)> = vec![(u64::MAX, None, false); shortcuts.len()];
        let mut best = (u64::MAX, None);
        let mut here = Some((0, None));
        while let Some((cost, last)) = here.filter(|&(cost, _): &(u64, Option<usize>)| cost < best.0) {
            let from = last.map_or(start, |last| shortcuts[last].to);
            if let Some(last) = last {
                labels[last].2 = true;
            }
            if let Some(total) = walk(from, goal).map(|rest| cost.saturating_add(rest)).filter(|&it| it < best.0) {
                best = (total, last);
            }
            for (label, shortcut) in labels.iter_mut().zip(shortcuts).filter(|(label, _)| !label.2) {
                let onward = walk(from, shortcut.from)
                    .map(|stage| cost.saturating_add(stage).saturating_add(shortcut.cost.into()));
                if let Some(onward) = onward.filter(|&onward| onward < label.0) {
                    *label = (onward, last, false);
                }
            }
            here = labels.iter().enumerate().filter(|(_, label)| !label.2).map(|(at, label)| (label.0, Some(at))).min();
        }
        let mut taken = Vec::from_iter(std::iter::successors(best.1, |&at| labels[at].1).map(|at| shortcuts[at]));
        taken.reverse();
        (best.0 < u64::MAX).then_some(Self { shortcuts: taken, cost: best.0 })
    }

    /// Where each stage begins and ends.
    pub(super) fn stages(&self, [start, goal]: [Cell; 2]) -> impl Iterator<Item = (Cell, Cell)> {
        let starts = [start].into_iter().chain(self.shortcuts.iter().map(|shortcut| shortcut.to));
        starts.zip(self.shortcuts.iter().map(|shortcut| shortcut.from).chain([goal]))
    }
}

impl<Stage: Clone> Journey<Stage> {
    /// The cheapest journey by any method. `None` if there is no path.
    ///
    /// `find` gives the method's path between two nodes, and its cost. `least` must never be above that cost.
    pub fn find(
        shortcuts: &[ResolvedLinkEdge],
        [start, goal]: [Cell; 2],
        least: impl Fn(Cell, Cell) -> Option<u64>,
        mut find: impl FnMut(Cell, Cell) -> Option<(u64, Stage)>,
    ) -> Option<Self> {
        let mut found: BTreeMap<(Cell, Cell), Option<(u64, Stage)>> = BTreeMap::new();
        loop {
            let walk =
                |from, to| found.get(&(from, to)).map_or_else(|| least(from, to), |label| Some(label.as_ref()?.0));
            let chain = LinkChain::cheapest(shortcuts, [start, goal], walk)?;
            let Some((from, to)) = chain.stages([start, goal]).find(|stage| !found.contains_key(stage)) else {
                let stages = chain.stages([start, goal]).filter_map(|stage| Some(found[&stage].clone()?.1));
                let hops = chain.shortcuts.iter().map(|shortcut| shortcut.hop).collect();
                return Some(Self { stages: stages.collect(), hops, cost: chain.cost });
            };
            found.insert((from, to), find(from, to));
        }
    }
}
