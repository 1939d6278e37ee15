//! The `fast_paths` crate's contraction hierarchy, over our portal graph.

use fast_paths::{FastGraph, InputGraph, PathCalculator};
use phalanx_nav::{Cell, PortalGraph};

pub(crate) struct PeerHierarchy<'a> {
    graph: PortalGraph<'a>,
    /// The peer's dense number for each of our vertices that has an edge.
    numbers: Vec<Option<usize>>,
    prepared: FastGraph,
    calculator: PathCalculator,
}

impl<'a> PeerHierarchy<'a> {
    pub(crate) fn new(graph: PortalGraph<'a>) -> Self {
        let edges = graph.edges();
        let mut numbers = vec![None; edges.iter().map(|edge| edge.0[0] as usize + 1).max().unwrap_or(0)];
        let (mut input, mut count) = (InputGraph::new(), 0);
        for (ends, cost) in edges {
            let [from, to] = ends.map(|end| {
                *numbers[end as usize].get_or_insert_with(|| {
                    count += 1;
                    count - 1
                })
            });
            input.add_edge(from, to, cost as usize);
        }
        input.freeze();
        let prepared = fast_paths::prepare(&input);
        Self { graph, numbers, calculator: fast_paths::create_calculator(&prepared), prepared }
    }

    /// Finds and unpacks a cheapest path between the portals of two nodes, and returns its cost.
    pub(crate) fn cost(&mut self, start: Cell, goal: Cell) -> Option<u32> {
        let numbered = |(vertex, cost): (u32, u32)| Some(((*self.numbers.get(vertex as usize)?)?, cost as usize));
        let [sources, targets] =
            [start, goal].map(|end| self.graph.exits(end).into_iter().filter_map(numbered).collect());
        let path = self.calculator.calc_path_multiple_sources_and_targets(&self.prepared, sources, targets)?;
        Some(path.get_weight() as u32)
    }
}
