//! Breadth-first and depth-first traversal, which take no notice of costs.

use std::collections::VecDeque;

use super::Graph;

/// A node, as a traversal comes to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Visit<N> {
    /// The node.
    pub node: N,
    /// The node that it was reached from. `None` for the start.
    pub parent: Option<N>,
    /// The number of edges from the start along such parents.
    pub depth: u32,
}

impl<N: Copy> Visit<N> {
    fn start(node: N) -> Self {
        Self { node, parent: None, depth: 0 }
    }

    fn onwards(self, node: N) -> Self {
        Self { node, parent: Some(self.node), depth: self.depth + 1 }
    }
}

/// Every node that can be reached, those with the fewest edges from the start first.
pub fn breadth_first<G: Graph>(graph: &G, start: G::Node) -> impl Iterator<Item = Visit<G::Node>> {
    let mut seen = vec![false; graph.node_count() as usize];
    let mut queue = VecDeque::new();
    if is_new(graph, &mut seen, start) {
        queue.push_back(Visit::start(start));
    }
    std::iter::from_fn(move || {
        let visit = queue.pop_front()?;
        graph.edges(visit.node, |next, _| {
            if is_new(graph, &mut seen, next) {
                queue.push_back(visit.onwards(next));
            }
        });
        Some(visit)
    })
}

/// Every node that can be reached, going as deep as can be along each node's first edge before taking its second.
pub fn depth_first<G: Graph>(graph: &G, start: G::Node) -> impl Iterator<Item = Visit<G::Node>> {
    let mut seen = vec![false; graph.node_count() as usize];
    let mut stack = vec![Visit::start(start)];
    std::iter::from_fn(move || {
        let visit = std::iter::from_fn(|| stack.pop()).find(|visit| is_new(graph, &mut seen, visit.node))?;
        let below = stack.len();
        graph.edges(visit.node, |next, _| stack.push(visit.onwards(next)));
        stack[below..].reverse();
        Some(visit)
    })
}

/// For each node's number, the lowest number that it is connected to, in a graph whose edges all run both ways.
pub fn regions<G: Graph>(graph: &G) -> Vec<u32> {
    let mut ids = vec![u32::MAX; graph.node_count() as usize];
    let mut stack = Vec::new();
    for first in 0..graph.node_count() {
        stack.push(first);
        while let Some(number) = stack.pop() {
            if ids[number as usize] == u32::MAX {
                ids[number as usize] = first;
                graph.edges(graph.node(number), |next, _| stack.extend(graph.number(next)));
            }
        }
    }
    ids
}

fn is_new<G: Graph>(graph: &G, seen: &mut [bool], node: G::Node) -> bool {
    graph.number(node).is_some_and(|number| !std::mem::replace(&mut seen[number as usize], true))
}
