//! The baseline: A* from the unit to the goal, with the same moves, heuristic and tie-breaking as D* Lite has.
//!
//! It keeps its arrays from one search to the next, so a short search costs little on a large map.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use phalanx_nav::Cell;
use phalanx_nav::graph::Heuristic;

use crate::journey::{ASSUMED_COST, KnownMap};

const STEPS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

/// A* planner that searches from scratch each time.
#[derive(Default)]
pub(crate) struct AstarPlanner {
    /// For each node: the search that last reached it, its cost then, and the node before it, as a real planner keeps.
    reached: Vec<(u32, u32, Cell)>,
    open: BinaryHeap<Reverse<(u32, Reverse<u32>, Cell)>>,
    search: u32,
}

pub(crate) struct SearchResult {
    pub(crate) cost: u64,
    pub(crate) expanded: u64,
}

impl AstarPlanner {
    pub(crate) fn new(known_map: &KnownMap) -> Self {
        Self { reached: vec![Default::default(); known_map.area()], ..Self::default() }
    }

    pub(crate) fn plan(&mut self, known_map: &KnownMap, start: Cell, goal: Cell) -> Option<SearchResult> {
        let estimate = |node| Heuristic::Octile.distance(node, goal, 140 * u32::from(ASSUMED_COST)) as u32;
        let mut expanded = 0;
        self.search += 1;
        self.open.clear();
        self.open.push(Reverse((estimate(start), Reverse(0), start)));
        self.reached[known_map.index(start)] = (self.search, 0, start);
        while let Some(Reverse((_, Reverse(cost), node))) = self.open.pop() {
            if node == goal {
                return Some(SearchResult { cost: cost.into(), expanded });
            }
            if cost > self.reached[known_map.index(node)].1 {
                continue;
            }
            expanded += 1;
            for (dx, dy) in STEPS {
                let next = node.offset(dx, dy);
                if [next, node.offset(dx, 0), node.offset(0, dy)].iter().any(|&side| known_map.belief(side) == 0) {
                    continue;
                }
                let length = if dx == 0 || dy == 0 { 70 } else { 99 };
                let cost = cost + length * u32::from(known_map.belief(node) + known_map.belief(next));
                let known = &mut self.reached[known_map.index(next)];
                if known.0 != self.search || cost < known.1 {
                    *known = (self.search, cost, node);
                    self.open.push(Reverse((cost + estimate(next), Reverse(cost), next)));
                }
            }
        }
        None
    }
}
