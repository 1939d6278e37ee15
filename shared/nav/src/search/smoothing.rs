//! A path with its running cost, and the smoothing that straightens the kinks which portals leave in it.

use crate::cell::STEPS;
use crate::layer::interior::{ClusterInterior, neighbour};
use crate::layer::{DIAGONAL, STRAIGHT};
use crate::{Cell, Layer, cluster};

/// For each pass, the length of the stretches that it tries to replace, and how far apart they begin.
const PASSES: [(usize, usize); 3] = [(12, 6), (32, 16), (80, 40)];

/// A path of fewer nodes than this gets more passes: each kink weighs more in it, and they cost it little.
const FEW_NODES: usize = 200;
const MORE_PASSES: [(usize, usize); 2] = [(44, 11), (18, 4)];

/// A node and the cost of the path up to it, in one word, so that a step is one addition.
#[derive(Clone, Copy)]
struct PackedNode(u64);

impl PackedNode {
    /// The bits of a coordinate.
    const BITS: u32 = 12;

    const fn new(x: i32, y: i32, cost: u32) -> Self {
        Self((x as i64 + ((y as i64) << Self::BITS) + ((cost as i64) << (2 * Self::BITS))) as u64)
    }

    #[inline]
    fn node(self) -> Cell {
        let part = |bits: u64| bits as i32 & ((1 << Self::BITS) - 1);
        Cell::new(part(self.0), part(self.0 >> Self::BITS))
    }

    #[inline]
    fn cost(self) -> u64 {
        self.0 >> (2 * Self::BITS)
    }

    #[inline]
    fn plus(self, step: Self) -> Self {
        Self(self.0.wrapping_add(step.0))
    }
}

/// Each of the [`STEPS`] without a cost, and the cost of half of it on ground that costs 1.
const MOVES: [(PackedNode, u64); 8] = {
    let mut moves = [(PackedNode(0), 0); 8];
    let mut step = 0;
    while step < 8 {
        let half = if step < 4 { STRAIGHT / 2 } else { DIAGONAL / 2 };
        moves[step] = (PackedNode::new(STEPS[step].0, STEPS[step].1, 0), PackedNode::new(0, 0, half).0);
        step += 1;
    }
    moves
};

/// A path with the running cost at each node. It is never empty.
pub(crate) struct CostedPath(Vec<PackedNode>);

impl CostedPath {
    pub(super) fn new(start: Cell, expected_steps: usize) -> Self {
        let mut nodes = Vec::with_capacity(expected_steps + 2 * cluster::SIDE as usize);
        nodes.push(PackedNode::new(start.x, start.y, 0));
        Self(nodes)
    }

    #[inline]
    fn last(&self) -> PackedNode {
        self.0[self.0.len() - 1]
    }

    #[inline]
    pub(super) fn end(&self) -> Cell {
        self.last().node()
    }

    pub(crate) fn nodes(&self) -> impl DoubleEndedIterator<Item = Cell> + ExactSizeIterator {
        self.0.iter().map(|packed| packed.node())
    }

    /// Adds a neighbour of the last node.
    #[inline]
    pub(super) fn step_to(&mut self, layer: &Layer, node: Cell) {
        let from = self.end();
        self.0.push(self.last().plus(PackedNode::new(
            node.x - from.x,
            node.y - from.y,
            layer.hierarchy_step_cost(from, node),
        )));
    }

    /// Adds the path to a portal of the last node's cluster, given its first step.
    #[inline]
    pub(super) fn go_to_portal(&mut self, interior: &ClusterInterior, slot: usize, mut first: Option<usize>) {
        let mut packed = self.last();
        let mut local = cluster::local(self.end());
        while let Some(step) = first {
            let next = neighbour(local, step);
            let costs = u64::from(interior.open_cost(local)) + u64::from(interior.open_cost(next));
            packed = packed.plus(MOVES[step].0).plus(PackedNode(MOVES[step].1.wrapping_mul(costs)));
            local = next;
            self.0.push(packed);
            first = interior.step_to(slot, local);
        }
    }

    /// Replaces stretches with direct ones, wherever those are open and cheaper.
    pub(crate) fn smooth(&mut self, layer: &Layer) {
        // Prefetch: reading along the path without a branch between the reads brings it into the cache far sooner.
        std::hint::black_box(self.nodes().step_by(2).fold(0, |all, node| all | layer.cost(node)));
        let mut old = Vec::with_capacity(self.0.len());
        let more = if self.0.len() < FEW_NODES { &MORE_PASSES[..] } else { &[] };
        for &(span, stride) in PASSES.iter().chain(more) {
            std::mem::swap(&mut old, &mut self.0);
            self.0.clear();
            self.0.push(old[0]);
            let mut saved = PackedNode(0);
            for piece in old[1..].chunks(stride) {
                self.0.extend(piece.iter().map(|packed| packed.plus(saved)));
                if self.straighten(layer, self.0.len().saturating_sub(span + 1)) {
                    saved = PackedNode(self.last().0.wrapping_sub(piece[piece.len() - 1].0));
                }
            }
        }
    }

    /// Tries to replace everything after the node at index `first` with a direct line. Returns whether it did.
    #[inline]
    fn straighten(&mut self, layer: &Layer, first: usize) -> bool {
        let from = self.0[first];
        let to = self.last();
        let limit = to.cost() - from.cost();
        if u64::from(from.node().octile(to.node(), STRAIGHT, DIAGONAL) * layer.min_cost) >= limit {
            return false;
        }
        let direct = OctileLine::new(from.node(), to.node());
        let (long, short) = (direct.long, direct.short);
        let slope = (short << 16) / long.max(1) + 1;
        self.try_shape(layer, first, limit, direct, |steps| (steps.wrapping_mul(slope).wrapping_add(1 << 15)) >> 16)
            || (short != 0 && short != long)
                && (self.try_shape(layer, first, limit, direct, |steps| steps.min(short))
                    || self.try_shape(layer, first, limit, direct, |steps| (steps - long + short).max(0)))
    }

    /// Tries one order of a line's steps. `shape(n)` is how many of the first `n` steps are diagonal.
    #[inline]
    fn try_shape(
        &mut self,
        layer: &Layer,
        first: usize,
        limit: u64,
        line: OctileLine,
        shape: impl Fn(i32) -> i32,
    ) -> bool {
        let Some(is_uniform) = line.check_steps(layer, limit, &shape) else { return false };
        let start = self.0[first];
        let cost = u32::from(layer.cost(line.from));
        self.0.truncate(first + 1);
        if is_uniform {
            let straight = PackedNode::new(line.straight.0, line.straight.1, STRAIGHT * cost).0;
            let aside = PackedNode::new(line.aside.0, line.aside.1, (DIAGONAL - STRAIGHT) * cost).0;
            let times = |step: u64, count: i32| PackedNode(step.wrapping_mul(count as u64));
            self.0.extend(
                (1..line.long + 1).map(|steps| start.plus(times(straight, steps)).plus(times(aside, shape(steps)))),
            );
        } else {
            (1..=line.long).for_each(|steps| self.step_to(layer, line.node(steps, shape(steps))));
        }
        true
    }
}

/// The fewest straight and diagonal steps between two nodes, in any order.
#[derive(Clone, Copy)]
struct OctileLine {
    from: Cell,
    /// The number of steps, and how many of them are diagonal.
    long: i32,
    short: i32,
    /// A straight step, and what a diagonal one adds to it.
    straight: (i32, i32),
    aside: (i32, i32),
}

impl OctileLine {
    #[inline]
    fn new(from: Cell, to: Cell) -> Self {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let (across, down) = ((dx.signum(), 0), (0, dy.signum()));
        let (straight, aside) = if dx.abs() > dy.abs() { (across, down) } else { (down, across) };
        Self { from, long: dx.abs().max(dy.abs()), short: dx.abs().min(dy.abs()), straight, aside }
    }

    #[inline]
    fn node(self, steps: i32, diagonals: i32) -> Cell {
        let along = |from: i32, straight: i32, aside: i32| {
            from.wrapping_add(straight.wrapping_mul(steps)).wrapping_add(aside.wrapping_mul(diagonals))
        };
        Cell::new(along(self.from.x, self.straight.0, self.aside.0), along(self.from.y, self.straight.1, self.aside.1))
    }

    /// `None` unless the steps are allowed and cost less than `limit`. Otherwise, whether all their nodes cost the
    /// same.
    #[inline]
    fn check_steps(self, layer: &Layer, limit: u64, shape: impl Fn(i32) -> i32) -> Option<bool> {
        let mut steps = 0;
        let mut diagonals = 0;
        let mut total = 0;
        let mut is_uniform = true;
        let mut here = layer.node_info.get(self.from);
        while steps < self.long {
            let skip = (i32::from(here.clearance) - 1).clamp(1, self.long - steps);
            let turned = shape(steps + skip);
            let there = layer.node_info.get(self.node(steps + skip, turned));
            let is_open = |steps, diagonals| layer.is_open(self.node(steps, diagonals));
            let cuts_corner = || !is_open(steps + 1, diagonals) || !is_open(steps, turned);
            if there.cost == 0 || (here.clearance.max(there.clearance) == 1 && turned > diagonals && cuts_corner()) {
                return None;
            }
            let half_length = STRAIGHT / 2 * skip as u32 + (DIAGONAL - STRAIGHT) / 2 * (turned - diagonals) as u32;
            total += half_length * (u32::from(here.cost) + u32::from(there.cost));
            is_uniform &= here.cost == there.cost;
            steps += skip;
            diagonals = turned;
            here = there;
        }
        (u64::from(total) < limit).then_some(is_uniform)
    }
}
