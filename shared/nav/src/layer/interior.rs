//! The distances inside one cluster, from every cell to every gate.

use std::sync::Arc;

use ahash::AHashMap;
use fearless_simd::prelude::*;
use fearless_simd::u16x8;

use super::gate::Gate;
use super::simd::{Baseline, baseline};
use super::{DIAGONAL, STRAIGHT};
use crate::cell::STEPS;
use crate::cluster::{AREA, SIDE};

/// The distance to a cell that can't be reached.
pub(crate) const FAR: u16 = u16::MAX;

/// The part of a closed cell.
pub(crate) const NO_PART: u8 = u8::MAX;

/// Distances are measured to this many sources at once.
const LANES: usize = 8;
type Lanes = u16x8<Baseline>;

#[inline(always)]
fn splat(value: u16) -> Lanes {
    Lanes::splat(baseline(), value)
}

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
    pub(crate) most_cost: u8,
    /// For each cell, its cost to each gate.
    distances: Vec<u16>,
    /// For each gate, each cell's first step towards it, at four bits a cell.
    steps: Vec<[u8; AREA / 2]>,
    /// From the middle of each gate to the middle of each other, or [`FAR`].
    pub(super) between: Arc<[u16]>,
}

impl Interior {
    pub(crate) fn new(costs: [u8; AREA], gates: &[Gate]) -> Self {
        let moves = find_moves(&costs);
        let (parts, part_count) = find_parts(&costs, &moves);
        let least_cost = costs.iter().copied().filter(|&cost| cost > 0).min().unwrap_or(u8::MAX);
        let most_cost = costs.iter().copied().max().unwrap_or(0);
        let (distances, steps) = (vec![0; AREA * gates.len()], Vec::with_capacity(gates.len()));
        let between = Arc::default();
        let mut interior = Self { costs, moves, parts, part_count, least_cost, most_cost, distances, steps, between };
        let strides = interior.strides();
        for (first, some) in (0..).step_by(LANES).zip(gates.chunks(LANES)) {
            let distances = measure(&strides, some.iter().map(|gate| gate.local).enumerate());
            let steps = first_steps(&strides, &distances);
            interior.steps.extend(&steps[..some.len()]);
            for (row, lanes) in interior.distances.chunks_exact_mut(gates.len()).zip(&distances) {
                match row[first..].first_chunk_mut() {
                    Some(all) => *all = lanes.to_array(),
                    None => row[first..].copy_from_slice(&lanes.as_array()[..some.len()]),
                }
            }
        }
        let from_gate = |(slot, from): (usize, &Gate)| {
            let (interior, half) = (&interior, u16::from(from.half));
            gates.iter().map(move |to| interior.distance(slot, to.local).saturating_add(half + u16::from(to.half)))
        };
        interior.between = gates.iter().enumerate().flat_map(from_gate).collect();
        interior
    }

    /// The cost between a gate's node and a cell.
    #[inline]
    pub(crate) fn distance(&self, slot: usize, local: u8) -> u16 {
        self.distances[usize::from(local) * self.steps.len() + slot]
    }

    /// The first of the [`STEPS`] on a cheapest way from a cell to a gate's node. `None` there, or if there is no way.
    #[inline]
    pub(crate) fn step_to(&self, slot: usize, local: u8) -> Option<usize> {
        let step = usize::from(self.steps[slot][usize::from(local / 2)] >> (local % 2 * 4) & 15);
        (step < STEPS.len()).then_some(step)
    }

    /// The cost of an open cell. On even ground this spares a look at memory.
    #[inline]
    pub(crate) fn open_cost(&self, local: u8) -> u8 {
        if self.least_cost == self.most_cost { self.least_cost } else { self.costs[usize::from(local)] }
    }

    /// The cost between every cell and the nearest open one of some sources.
    pub(crate) fn distances_from(&self, sources: impl Iterator<Item = u8>) -> [u16; AREA] {
        let open = sources.filter(|&local| self.costs[usize::from(local)] > 0);
        measure(&self.strides(), open.map(|local| (0, local))).map(|lanes| lanes.as_array()[0])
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

    fn strides(&self) -> Strides {
        let half_lengths = Lanes::load_array(
            baseline(),
            std::array::from_fn(|step| if step < 4 { STRAIGHT } else { DIAGONAL } as u16 / 2),
        );
        let bits = Lanes::load_array(baseline(), std::array::from_fn(|step| 1 << step));
        std::array::from_fn(|local| {
            let there = std::array::from_fn(|step| self.costs[usize::from(neighbour(local as u8, step))].into());
            let costs = (splat(self.costs[local].into()) + Lanes::load_array(baseline(), there)) * half_lengths;
            let is_closed = (splat(self.moves[local].into()) & bits).simd_eq(0);
            is_closed.select(splat(FAR), costs).to_array()
        })
    }
}

/// For each cell, the cost of each of the [`STEPS`], or [`FAR`].
type Strides = [[u16; 8]; AREA];

/// The cost from a cell to the sources if it begins with one step.
#[inline(always)]
fn through(strides: &Strides, distances: &[Lanes; AREA], local: u8, step: usize) -> Lanes {
    distances[usize::from(neighbour(local, step))].saturating_add(splat(strides[usize::from(local)][step]))
}

/// Sweeps down and up until nothing improves. Each bend of a way against the sweep takes one more.
fn measure(strides: &Strides, sources: impl Iterator<Item = (usize, u8)>) -> [Lanes; AREA] {
    const DOWN: [usize; 4] = [3, 6, 7, 2];
    const UP: [usize; 4] = [1, 4, 5, 0];
    let mut all = [splat(FAR); AREA];
    sources.for_each(|(lane, local)| all[usize::from(local)].as_mut_array()[lane] = 0);
    sweep(strides, &mut all, 0..AREA, DOWN);
    while sweep(strides, &mut all, (0..AREA).rev(), UP) && sweep(strides, &mut all, 0..AREA, DOWN) {}
    all
}

#[inline(always)]
fn sweep(
    strides: &Strides,
    distances: &mut [Lanes; AREA],
    order: impl Iterator<Item = usize>,
    steps: [usize; 4],
) -> bool {
    let mut changes = splat(0);
    for local in order {
        let mut best = distances[local];
        for step in steps {
            best = best.min(through(strides, distances, local as u8, step));
        }
        changes |= best ^ std::mem::replace(&mut distances[local], best);
    }
    changes.simd_eq(0).any_false()
}

fn first_steps(strides: &Strides, distances: &[Lanes; AREA]) -> [[u8; AREA / 2]; LANES] {
    let first_step = |local: usize| {
        let (own, none) = (distances[local], splat(STEPS.len() as u16));
        let mut steps = none;
        for step in (0..STEPS.len()).rev() {
            steps = through(strides, distances, local as u8, step).simd_eq(own).select(splat(step as u16), steps);
        }
        own.simd_eq(splat(FAR)).select(none, steps)
    };
    let mut packed = [[0; AREA / 2]; LANES];
    for pair in 0..AREA / 2 {
        let both: Lanes = first_step(2 * pair) | first_step(2 * pair + 1) << 4u32;
        packed.iter_mut().zip(both.to_array()).for_each(|(packed, both)| packed[pair] = both as u8);
    }
    packed
}

#[inline]
pub(crate) fn neighbour(local: u8, step: usize) -> u8 {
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
