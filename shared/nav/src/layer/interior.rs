//! The distances inside one cluster, from every cell to every gate.

use std::sync::Arc;

use ahash::AHashMap;

use super::cluster::{AREA, SIDE};
use super::gate::Gate;
use super::{DIAGONAL, STRAIGHT};
use crate::cell::STEPS;

/// The distance to a cell that can't be reached.
pub(crate) const FAR: u16 = u16::MAX;

/// The part of a closed cell.
pub(crate) const NO_PART: u8 = u8::MAX;

/// Distances are measured to this many sources at once, which the compiler turns into vector instructions.
const LANES: usize = 8;
type Lanes = [u16; LANES];

/// The width of a cluster with a closed rim, on which no step needs a bounds test.
const RIMMED: usize = SIDE as usize + 2;

/// Depends only on the costs and on where the gates are, so clusters that look alike share one.
pub(crate) struct Interior {
    pub(crate) costs: [u8; AREA],
    /// For each cell, the steps that stay in the cluster, as bits in the order of [`STEPS`].
    moves: [u8; AREA],
    /// Cells that are connected within the cluster are in the same part.
    pub(crate) parts: [u8; AREA],
    pub(crate) part_count: u8,
    pub(crate) least_cost: u8,
    distances: Vec<[Lanes; AREA]>,
    /// From the middle of each gate to the middle of each other, or [`FAR`].
    between: Vec<u16>,
    gate_count: usize,
}

impl Interior {
    pub(crate) fn new(costs: [u8; AREA], gates: &[Gate]) -> Self {
        let moves = find_moves(&costs);
        let (parts, part_count) = find_parts(&costs, &moves);
        let least_cost = costs.iter().copied().filter(|&cost| cost > 0).min().unwrap_or(u8::MAX);
        let (distances, between, gate_count) = (Vec::new(), Vec::with_capacity(gates.len().pow(2)), gates.len());
        let mut interior = Self { costs, moves, parts, part_count, least_cost, distances, between, gate_count };
        interior.distances =
            gates.chunks(LANES).map(|some| interior.measure(some.iter().map(|gate| gate.local).enumerate())).collect();
        for (slot, from) in gates.iter().enumerate() {
            for to in gates {
                let halves = u16::from(from.half) + u16::from(to.half);
                interior.between.push(interior.distance(slot, to.local).saturating_add(halves));
            }
        }
        interior
    }

    /// The cost between a gate's node and a cell.
    #[inline]
    pub(crate) fn distance(&self, slot: usize, local: u8) -> u16 {
        self.distances[slot / LANES][usize::from(local)][slot % LANES]
    }

    /// The costs from one gate to every gate.
    #[inline]
    pub(crate) fn between(&self, slot: usize) -> &[u16] {
        &self.between[slot * self.gate_count..][..self.gate_count]
    }

    /// The cost between every cell and the nearest open one of some sources.
    pub(crate) fn distances_from(&self, sources: impl Iterator<Item = u8>) -> [u16; AREA] {
        let open = sources.filter(|&local| self.costs[usize::from(local)] > 0);
        self.measure(open.map(|local| (0, local))).map(|lanes| lanes[0])
    }

    /// The next cell on a cheapest way down some distances, or `None` at the bottom.
    #[inline]
    pub(crate) fn downhill(&self, local: u8, distance: impl Fn(u8) -> u32) -> Option<u8> {
        let (own, moves) = (distance(local), self.moves[usize::from(local)]);
        (0..STEPS.len()).filter(|step| moves >> step & 1 != 0).find_map(|step| {
            let next = neighbour(local, step);
            (distance(next).saturating_add(self.step_cost(local, next, step).into()) <= own).then_some(next)
        })
    }

    #[inline]
    fn step_cost(&self, from: u8, to: u8, step: usize) -> u16 {
        let half_length = if step < 4 { STRAIGHT / 2 } else { DIAGONAL / 2 };
        (u16::from(self.costs[usize::from(from)]) + u16::from(self.costs[usize::from(to)])) * half_length as u16
    }

    /// Sweeps down and up until nothing improves. Each bend of a way against the sweep takes one more.
    fn measure(&self, sources: impl Iterator<Item = (usize, u8)>) -> [Lanes; AREA] {
        const DOWN: [usize; 4] = [3, 6, 7, 2];
        const UP: [usize; 4] = [1, 4, 5, 0];
        let mut distances = [[FAR; LANES]; AREA];
        sources.for_each(|(lane, local)| distances[usize::from(local)][lane] = 0);
        self.sweep(&mut distances, 0..=u8::MAX, DOWN);
        while self.sweep(&mut distances, (0..=u8::MAX).rev(), UP) && self.sweep(&mut distances, 0..=u8::MAX, DOWN) {}
        distances
    }

    #[inline(always)]
    fn sweep(&self, distances: &mut [Lanes; AREA], order: impl Iterator<Item = u8>, steps: [usize; 4]) -> bool {
        let mut improved = false;
        order.for_each(|local| {
            let (moves, old) = (self.moves[usize::from(local)], distances[usize::from(local)]);
            if moves == 0 {
                return;
            }
            let mut best = old;
            for step in steps {
                let from = neighbour(local, step);
                let cost = if moves >> step & 1 != 0 { self.step_cost(local, from, step) } else { FAR };
                let other = distances[usize::from(from)];
                best = std::array::from_fn(|lane| best[lane].min(other[lane].saturating_add(cost)));
            }
            improved |= best != old;
            distances[usize::from(local)] = best;
        });
        improved
    }
}

#[inline]
fn neighbour(local: u8, step: usize) -> u8 {
    local.wrapping_add((STEPS[step].1 * SIDE + STEPS[step].0) as u8)
}

fn find_moves(costs: &[u8; AREA]) -> [u8; AREA] {
    let side = SIDE as usize;
    let mut open = [0u8; RIMMED * RIMMED];
    for (y, row) in costs.chunks(side).enumerate() {
        open[(y + 1) * RIMMED + 1..].iter_mut().zip(row).for_each(|(open, &cost)| *open = cost.min(1));
    }
    let mut moves = [0; AREA];
    for (y, row) in moves.chunks_mut(side).enumerate() {
        for (x, moves) in row.iter_mut().enumerate() {
            let at = |dx: i32, dy: i32| open[(y + (1 + dy) as usize) * RIMMED + x + (1 + dx) as usize];
            for (step, (dx, dy)) in STEPS.into_iter().enumerate() {
                *moves |= (at(0, 0) & at(dx, dy) & at(dx, 0) & at(0, dy)) << step;
            }
        }
    }
    moves
}

fn find_parts(costs: &[u8; AREA], moves: &[u8; AREA]) -> ([u8; AREA], u8) {
    let (mut parts, mut count, mut stack) = ([NO_PART; AREA], 0, Vec::with_capacity(AREA));
    for first in 0..AREA {
        if costs[first] == 0 || parts[first] != NO_PART {
            continue;
        }
        parts[first] = count;
        stack.push(first as u8);
        while let Some(local) = stack.pop() {
            for next in
                (0..4).filter(|step| moves[usize::from(local)] >> step & 1 != 0).map(|step| neighbour(local, step))
            {
                if std::mem::replace(&mut parts[usize::from(next)], count) == NO_PART {
                    stack.push(next);
                }
            }
        }
        count += 1;
    }
    (parts, count)
}

/// The interiors made so far while a layer is built, by their costs and gate nodes.
#[derive(Default)]
pub(crate) struct Interiors(AHashMap<([u8; AREA], Vec<u8>), Arc<Interior>>);

impl Interiors {
    pub(crate) fn get(&mut self, costs: [u8; AREA], gates: &[Gate]) -> Arc<Interior> {
        let key = (costs, gates.iter().map(|gate| gate.local).collect());
        self.0.entry(key).or_insert_with(|| Arc::new(Interior::new(costs, gates))).clone()
    }
}
