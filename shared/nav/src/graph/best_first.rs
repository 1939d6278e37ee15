//! Dijkstra's algorithm, A* and weighted A*, which are one search with three estimates.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use phalanx_math::Fx;

use super::Graph;

/// A path through a graph.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphPath<N> {
    /// Every node, with both ends.
    pub nodes: Vec<N>,
    /// The sum of its edges' costs.
    pub cost: u64,
    /// No path is cheaper than this. It is below `cost` only after a [weighted](weighted_astar) search.
    pub lower_bound: u64,
}

/// A cheapest path to the nearest node that is a goal. `None` if there is none.
pub fn dijkstra<G: Graph>(
    graph: &G,
    start: G::Node,
    is_goal: impl FnMut(G::Node) -> bool,
) -> Option<GraphPath<G::Node>> {
    best_first(graph, start, is_goal, |_| 0)
}

/// A cheapest path, provided that no node's `estimate` is above its real cost to the goal. `None` if there is no path.
pub fn astar<G: Graph>(
    graph: &G,
    start: G::Node,
    goal: G::Node,
    estimate: impl Fn(G::Node) -> u64,
) -> Option<GraphPath<G::Node>> {
    best_first(graph, start, |node| node == goal, estimate)
}

/// Like [`astar`], but quicker, for a path that costs at most `weight` times the cheapest. A weight below 1 counts as
/// 1.
pub fn weighted_astar<G: Graph>(
    graph: &G,
    start: G::Node,
    goal: G::Node,
    estimate: impl Fn(G::Node) -> u64,
    weight: Fx,
) -> Option<GraphPath<G::Node>> {
    let weight = weight.max(Fx::ONE).to_bits() as u128;
    let weighted = |node| u64::try_from((u128::from(estimate(node)) * weight) >> Fx::FRACTION_BITS).unwrap_or(u64::MAX);
    let path = best_first(graph, start, |node| node == goal, weighted)?;
    let unweighted = (u128::from(path.cost) << Fx::FRACTION_BITS).div_ceil(weight) as u64;
    Some(GraphPath { lower_bound: unweighted.max(estimate(start)).min(path.cost), ..path })
}

/// Asks `is_goal` about each node as it is expanded. Of nodes with equal totals, the one nearest the goal goes first.
pub(crate) fn best_first<G: Graph>(
    graph: &G,
    start: G::Node,
    mut is_goal: impl FnMut(G::Node) -> bool,
    estimate: impl Fn(G::Node) -> u64,
) -> Option<GraphPath<G::Node>> {
    // The complement of a node's cost, and its parent. Zero stands for unseen, so untouched pages cost nothing.
    let mut best = vec![(0u64, 0u32); graph.node_count() as usize];
    let first = graph.number(start)?;
    best[first as usize] = (!0, first);
    let mut open = BinaryHeap::from([Reverse((estimate(start), !0, first))]);
    while let Some(Reverse((_, complement, number))) = open.pop() {
        if complement != best[number as usize].0 {
            continue;
        }
        let node = graph.node(number);
        let cost = !complement;
        if is_goal(node) {
            let back = std::iter::successors(Some(number), |&at| (at != first).then(|| best[at as usize].1));
            let mut nodes: Vec<G::Node> = back.map(|number| graph.node(number)).collect();
            nodes.reverse();
            return Some(GraphPath { nodes, cost, lower_bound: cost });
        }
        graph.edges(node, |next, length| {
            let cost = cost + u64::from(length);
            if let Some(other) = graph.number(next).filter(|&other| cost < !best[other as usize].0) {
                best[other as usize] = (!cost, number);
                open.push(Reverse((cost.saturating_add(estimate(next)), !cost, other)));
            }
        });
    }
    None
}
