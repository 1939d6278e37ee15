//! The distances inside one cluster, from every cell to every portal.

use std::sync::Arc;

use ahash::AHashMap;
use fearless_simd::prelude::*;
use fearless_simd::u16x8;

use super::portal::Portal;
use super::simd::{Baseline, baseline};
use super::{DIAGONAL, STRAIGHT};
use crate::cell::STEPS;
use crate::cluster::{AREA, SIDE};

/// The distance to a cell that can't be reached.
pub(crate) const UNREACHABLE: u16 = u16::MAX;

/// The component of a closed cell.
pub(crate) const NO_COMPONENT: u8 = u8::MAX;

/// Distances are measured to this many sources at once.
const LANES: usize = 8;
type Lanes = u16x8<Baseline>;

#[inline(always)]
fn splat(value: u16) -> Lanes {
    Lanes::splat(baseline(), value)
}

/// The width of a cluster with a closed border, on which no step needs a bounds test.
const PADDED_SIDE: usize = SIDE as usize + 2;

/// The precomputed distances and connectivity inside one cluster.
///
/// It depends only on the costs and on where the portals are, so clusters that look alike share one.
pub(crate) struct ClusterInterior {
    pub(crate) costs: [u8; AREA],
    /// For each cell, the steps that stay in the cluster, as bits in the order of [`STEPS`].
    moves: [u8; AREA],
    /// For each cell, its connected component within the cluster.
    pub(crate) components: [u8; AREA],
    pub(crate) component_count: u8,
    pub(crate) min_cost: u8,
    pub(crate) max_cost: u8,
    /// For each cell, its cost to each portal.
    distances: Vec<u16>,
    /// For each portal, each cell's first step towards it, at four bits a cell.
    steps: Vec<[u8; AREA / 2]>,
    /// The cost from the middle of each portal to the middle of each other, or [`UNREACHABLE`].
    pub(super) portal_costs: Arc<[u16]>,
}

impl ClusterInterior {
    pub(crate) fn new(costs: [u8; AREA], portals: &[Portal]) -> Self {
        let moves = find_moves(&costs);
        let (components, component_count) = find_components(&costs, &moves);
        let min_cost = costs.iter().copied().filter(|&cost| cost > 0).min().unwrap_or(u8::MAX);
        let max_cost = costs.iter().copied().max().unwrap_or(0);
        let distances = vec![0; AREA * portals.len()];
        let steps = Vec::with_capacity(portals.len());
        let portal_costs = Arc::default();
        let mut interior =
            Self { costs, moves, components, component_count, min_cost, max_cost, distances, steps, portal_costs };
        let step_costs = interior.step_costs();
        for (first, batch) in (0..).step_by(LANES).zip(portals.chunks(LANES)) {
            let distances = sweep_distances(&step_costs, batch.iter().map(|portal| portal.local).enumerate());
            let steps = first_steps(&step_costs, &distances);
            interior.steps.extend(&steps[..batch.len()]);
            for (row, lanes) in interior.distances.chunks_exact_mut(portals.len()).zip(&distances) {
                match row[first..].first_chunk_mut() {
                    Some(all) => *all = lanes.to_array(),
                    None => row[first..].copy_from_slice(&lanes.as_array()[..batch.len()]),
                }
            }
        }
        let from_portal = |(slot, from): (usize, &Portal)| {
            let interior = &interior;
            let border_cost = u16::from(from.border_cost);
            portals.iter().map(move |to| {
                interior.distance(slot, to.local).saturating_add(border_cost + u16::from(to.border_cost))
            })
        };
        interior.portal_costs = portals.iter().enumerate().flat_map(from_portal).collect();
        interior
    }

    /// The cost between a portal's node and a cell.
    #[inline]
    pub(crate) fn distance(&self, slot: usize, local: u8) -> u16 {
        self.distances[usize::from(local) * self.steps.len() + slot]
    }

    /// The first of the [`STEPS`] on a cheapest path from a cell to a portal's node. `None` there, or if there is no
    /// path.
    #[inline]
    pub(crate) fn step_to(&self, slot: usize, local: u8) -> Option<usize> {
        let step = usize::from(self.steps[slot][usize::from(local / 2)] >> (local % 2 * 4) & 15);
        (step < STEPS.len()).then_some(step)
    }

    /// The cost of an open cell. On uniform ground this spares a memory read.
    #[inline]
    pub(crate) fn open_cost(&self, local: u8) -> u8 {
        if self.min_cost == self.max_cost { self.min_cost } else { self.costs[usize::from(local)] }
    }

    /// The cost between every cell and the nearest open one of some sources.
    pub(crate) fn distances_from(&self, sources: impl Iterator<Item = u8>) -> [u16; AREA] {
        let open = sources.filter(|&local| self.costs[usize::from(local)] > 0);
        sweep_distances(&self.step_costs(), open.map(|local| (0, local))).map(|lanes| lanes.as_array()[0])
    }

    /// The next cell on a cheapest path down a distance field, or `None` at its minimum.
    #[inline]
    pub(crate) fn downhill(&self, local: u8, distance: impl Fn(u8) -> u32) -> Option<u8> {
        let own = distance(local);
        let moves = self.moves[usize::from(local)];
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

    fn step_costs(&self) -> StepCosts {
        let half_lengths = Lanes::load_array(
            baseline(),
            std::array::from_fn(|step| if step < 4 { STRAIGHT } else { DIAGONAL } as u16 / 2),
        );
        let bits = Lanes::load_array(baseline(), std::array::from_fn(|step| 1 << step));
        std::array::from_fn(|local| {
            let neighbours = std::array::from_fn(|step| self.costs[usize::from(neighbour(local as u8, step))].into());
            let costs = (splat(self.costs[local].into()) + Lanes::load_array(baseline(), neighbours)) * half_lengths;
            let is_closed = (splat(self.moves[local].into()) & bits).simd_eq(0);
            is_closed.select(splat(UNREACHABLE), costs).to_array()
        })
    }
}

/// For each cell, the cost of each of the [`STEPS`], or [`UNREACHABLE`].
type StepCosts = [[u16; 8]; AREA];

/// The cost from a cell to the sources if it begins with one step.
#[inline(always)]
fn cost_via_step(step_costs: &StepCosts, distances: &[Lanes; AREA], local: u8, step: usize) -> Lanes {
    distances[usize::from(neighbour(local, step))].saturating_add(splat(step_costs[usize::from(local)][step]))
}

/// Computes each cell's distance to the source of each SIMD lane, by sweeping down and up until nothing improves. Each
/// bend of a path against the sweep takes one more.
fn sweep_distances(step_costs: &StepCosts, sources: impl Iterator<Item = (usize, u8)>) -> [Lanes; AREA] {
    const DOWN: [usize; 4] = [3, 6, 7, 2];
    const UP: [usize; 4] = [1, 4, 5, 0];
    let mut all = [splat(UNREACHABLE); AREA];
    for (lane, local) in sources {
        all[usize::from(local)].as_mut_array()[lane] = 0;
    }
    sweep(step_costs, &mut all, 0..AREA, DOWN);
    while sweep(step_costs, &mut all, (0..AREA).rev(), UP) && sweep(step_costs, &mut all, 0..AREA, DOWN) {}
    all
}

/// Relaxes every cell once, in the given order. Returns whether any distance changed.
#[inline(always)]
fn sweep(
    step_costs: &StepCosts,
    distances: &mut [Lanes; AREA],
    order: impl Iterator<Item = usize>,
    steps: [usize; 4],
) -> bool {
    let mut changes = splat(0);
    for local in order {
        let mut best = distances[local];
        for step in steps {
            best = best.min(cost_via_step(step_costs, distances, local as u8, step));
        }
        changes |= best ^ std::mem::replace(&mut distances[local], best);
    }
    changes.simd_eq(0).any_false()
}

/// For each lane, every cell's first step towards the source, at four bits a cell.
fn first_steps(step_costs: &StepCosts, distances: &[Lanes; AREA]) -> [[u8; AREA / 2]; LANES] {
    let first_step = |local: usize| {
        let own = distances[local];
        let none = splat(STEPS.len() as u16);
        let mut steps = none;
        for step in (0..STEPS.len()).rev() {
            steps =
                cost_via_step(step_costs, distances, local as u8, step).simd_eq(own).select(splat(step as u16), steps);
        }
        own.simd_eq(splat(UNREACHABLE)).select(none, steps)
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
    let mut open = [0u8; PADDED_SIDE * PADDED_SIDE];
    for (y, row) in costs.chunks(side).enumerate() {
        open[(y + 1) * PADDED_SIDE + 1..].iter_mut().zip(row).for_each(|(open, &cost)| *open = cost.min(1));
    }
    let mut moves = [0; AREA];
    for (y, row) in moves.chunks_mut(side).enumerate() {
        for (x, moves) in row.iter_mut().enumerate() {
            let at = |dx: i32, dy: i32| open[(y + (1 + dy) as usize) * PADDED_SIDE + x + (1 + dx) as usize];
            for (step, (dx, dy)) in STEPS.into_iter().enumerate() {
                *moves |= (at(0, 0) & at(dx, dy) & at(dx, 0) & at(0, dy)) << step;
            }
        }
    }
    moves
}

fn find_components(costs: &[u8; AREA], moves: &[u8; AREA]) -> ([u8; AREA], u8) {
    let mut components = [NO_COMPONENT; AREA];
    let mut count = 0;
    let mut stack = Vec::with_capacity(AREA);
    for first in 0..AREA {
        if costs[first] == 0 || components[first] != NO_COMPONENT {
            continue;
        }
        components[first] = count;
        stack.push(first as u8);
        while let Some(local) = stack.pop() {
            for next in
                (0..4).filter(|step| moves[usize::from(local)] >> step & 1 != 0).map(|step| neighbour(local, step))
            {
                if std::mem::replace(&mut components[usize::from(next)], count) == NO_COMPONENT {
                    stack.push(next);
                }
            }
        }
        count += 1;
    }
    (components, count)
}

/// The interiors made so far while a layer is built, by their costs and portal nodes.
#[derive(Default)]
pub(crate) struct InteriorCache(AHashMap<([u8; AREA], Vec<u8>), Arc<ClusterInterior>>);

impl InteriorCache {
    pub(crate) fn get(&mut self, costs: [u8; AREA], portals: &[Portal]) -> Arc<ClusterInterior> {
        let key = (costs, portals.iter().map(|portal| portal.local).collect());
        self.0.entry(key).or_insert_with(|| Arc::new(ClusterInterior::new(costs, portals))).clone()
    }
}
