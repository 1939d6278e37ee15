//! A* and Dijkstra's algorithm, node by node.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::cell::STEPS;
use crate::{Cell, Layer, Rect};

/// Step lengths whose ratio is within one part in 19,000 of √2.
const STRAIGHT: u32 = 70;
const DIAGONAL: u32 = 99;

impl Layer {
    /// A cheapest path, found by A*, with both ends. `None` if there is no way.
    pub fn astar(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        self.connects(start, goal).then(|| self.search_within(self.bounds(), start, goal, self.least_cost))?
    }

    /// A cheapest path, found by Dijkstra's algorithm, with both ends. `None` if there is no way.
    pub fn dijkstra(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        (self.is_open(start) && self.is_open(goal)).then(|| self.search_within(self.bounds(), start, goal, 0))?
    }

    /// What a path costs, in 140ths of a straight step at a cost of 1. `None` if one of its steps is not allowed.
    pub fn path_cost(&self, path: &[Cell]) -> Option<u64> {
        let step = |pair: &[Cell]| {
            let allowed = self.is_open(pair[0]) && pair[0].steps_to(pair[1]) == 1;
            let allowed = allowed && self.can_step(pair[0], pair[1].x - pair[0].x, pair[1].y - pair[0].y);
            allowed.then(|| self.step_cost(pair[0], pair[1]))
        };
        path.windows(2).map(step).sum()
    }

    #[inline]
    fn step_cost(&self, from: Cell, to: Cell) -> u64 {
        u64::from(from.octile(to, STRAIGHT, DIAGONAL) * u32::from(self.cost(from) + self.cost(to)))
    }

    /// The cheapest path that stays in `area`. The heuristic takes every node ahead to cost `assumed_cost`.
    pub(super) fn search_within(&self, area: Rect, start: Cell, goal: Cell, assumed_cost: u32) -> Option<Vec<Cell>> {
        let estimate = |node: Cell| node.octile(goal, STRAIGHT, DIAGONAL) * 2 * assumed_cost;
        // One more than the cost, then the step that led here. Zero, for unseen, lets untouched pages cost nothing.
        let mut best = vec![0u64; area.area()];
        let cost_in = |entry: u64| (entry >> 3).wrapping_sub(1);
        best[area.index(start)] = 1 << 3;
        let mut open =
            BinaryHeap::from([Reverse((u64::from(estimate(start)), estimate(start), start.x as u16, start.y as u16))]);
        while let Some(Reverse((total, ahead, x, y))) = open.pop() {
            let (node, cost) = (Cell::new(x.into(), y.into()), total - u64::from(ahead));
            if node == goal {
                let back = |&node: &Cell| {
                    let (dx, dy) = STEPS[best[area.index(node)] as usize & 7];
                    (node != start).then(|| node.offset(-dx, -dy))
                };
                let mut path: Vec<Cell> = std::iter::successors(Some(goal), back).collect();
                path.reverse();
                return Some(path);
            }
            if cost > cost_in(best[area.index(node)]) {
                continue;
            }
            let is_even = self.spots.get(node).room > 1;
            for (step, (dx, dy)) in STEPS.into_iter().enumerate() {
                let next = node.offset(dx, dy);
                if area.contains(next) && (is_even || self.can_step(node, dx, dy)) {
                    let (cost, entry) = (cost + self.step_cost(node, next), &mut best[area.index(next)]);
                    if cost < cost_in(*entry) {
                        *entry = (cost + 1) << 3 | step as u64;
                        let ahead = estimate(next);
                        open.push(Reverse((cost + u64::from(ahead), ahead, next.x as u16, next.y as u16)));
                    }
                }
            }
        }
        None
    }
}
