//! The peer: A* from the unit to the goal, with the same moves, estimate and rule for ties as D* Lite has.
//!
//! It keeps its arrays from one search to the next, so a short search costs little on a large map.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use phalanx_nav::Cell;
use phalanx_nav::graph::Heuristic;

use crate::journey::{Fog, USUAL_COST};

const STEPS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

#[derive(Default)]
pub(crate) struct Afresh {
    /// For each node: the search that last reached it, its cost then, and the node before it, as a real planner keeps.
    reached: Vec<(u32, u32, Cell)>,
    open: BinaryHeap<Reverse<(u32, Reverse<u32>, Cell)>>,
    search: u32,
}

pub(crate) struct Plan {
    pub(crate) cost: u64,
    pub(crate) expanded: u64,
}

impl Afresh {
    pub(crate) fn new(fog: &Fog) -> Self {
        Self { reached: vec![Default::default(); fog.area()], ..Self::default() }
    }

    pub(crate) fn plan(&mut self, fog: &Fog, start: Cell, goal: Cell) -> Option<Plan> {
        let estimate = |node| Heuristic::Octile.distance(node, goal, 140 * u32::from(USUAL_COST)) as u32;
        let mut expanded = 0;
        self.search += 1;
        self.open.clear();
        self.open.push(Reverse((estimate(start), Reverse(0), start)));
        self.reached[fog.index(start)] = (self.search, 0, start);
        while let Some(Reverse((_, Reverse(cost), node))) = self.open.pop() {
            if node == goal {
                return Some(Plan { cost: cost.into(), expanded });
            }
            if cost > self.reached[fog.index(node)].1 {
                continue;
            }
            expanded += 1;
            for (dx, dy) in STEPS {
                let next = node.offset(dx, dy);
                if [next, node.offset(dx, 0), node.offset(0, dy)].iter().any(|&side| fog.belief(side) == 0) {
                    continue;
                }
                let length = if dx == 0 || dy == 0 { 70 } else { 99 };
                let cost = cost + length * u32::from(fog.belief(node) + fog.belief(next));
                let known = &mut self.reached[fog.index(next)];
                if known.0 != self.search || cost < known.1 {
                    *known = (self.search, cost, node);
                    self.open.push(Reverse((cost + estimate(next), Reverse(cost), next)));
                }
            }
        }
        None
    }
}
