//! An exact distance field (Dijkstra map) over the whole map.

use std::collections::BTreeMap;
use std::fmt;

use super::exact::{DIAGONAL, STRAIGHT};
use crate::cell::STEPS;
use crate::{Cell, Layer, Rect, ResolvedLinkEdge};

/// A distance field: for every node of a layer, the exact cost to the nearest of some goals, and the first step of that
/// path.
///
/// It suits what needs the whole map at once, such as an AI's sense of distance. It is a copy, which takes eight bytes
/// a cell and does not follow edits. Units are better served by [routes](crate::Navigator::request).
#[derive(Clone)]
pub struct Field {
    /// The map with a closed border, on which no step needs a bounds test.
    padded: Rect,
    entries: Vec<FieldEntry>,
    /// The far end of the link, for each node whose path begins with one.
    link_exits: BTreeMap<Cell, Cell>,
}

/// One node of the field. From the lowest bits: the ground's cost, whether all round it is the same, the step that led
/// here, and the path's cost.
#[derive(Clone, Copy)]
struct FieldEntry(u64);

impl FieldEntry {
    const GROUND: u64 = 0x7f;
    const EVEN: u64 = 0x80;
    const UNSEEN: u64 = u64::MAX >> 16;
    /// The step of a goal, of a node whose path begins with a link, and of one without a path.
    const NO_STEP: usize = STEPS.len();

    #[inline]
    fn with(self, cost: u64, step: usize) -> Self {
        Self(cost << 16 | (step as u64) << 8 | self.0 & (Self::GROUND | Self::EVEN))
    }

    #[inline]
    fn ground(self) -> u64 {
        self.0 & Self::GROUND
    }

    #[inline]
    fn step(self) -> usize {
        (self.0 >> 8 & 0xf) as usize
    }

    #[inline]
    fn cost(self) -> u64 {
        self.0 >> 16
    }
}

/// A bucket queue (Dial's algorithm). No bucket is wider than the cheapest step, so order within one does not matter.
struct BucketQueue {
    ring: [Vec<u32>; Self::COUNT],
    shift: u32,
    waiting: usize,
}

impl BucketQueue {
    /// The number of buckets, which is more than the costliest step spans.
    const COUNT: usize = 64;

    #[inline]
    fn push(&mut self, cost: u64, index: usize) {
        self.ring[(cost >> self.shift) as usize % Self::COUNT].push(index as u32);
        self.waiting = self.waiting.wrapping_add(1);
    }
}

impl Layer {
    /// The field for these goals. Those that are closed or off the map are left out.
    pub fn field(&self, goals: impl IntoIterator<Item = Cell>) -> Field {
        self.field_through(goals, &[])
    }

    /// Like [`Self::field`], with paths through links. From the near end of one, the next node is its far end.
    pub fn field_through(&self, goals: impl IntoIterator<Item = Cell>, shortcuts: &[ResolvedLinkEdge]) -> Field {
        let padded = self.bounds().grown(1);
        let entries = self.node_info.read(padded).into_iter().map(|info| {
            let even = if info.clearance > 1 { FieldEntry::EVEN } else { 0 };
            FieldEntry(u64::from(info.cost) | even).with(FieldEntry::UNSEEN, FieldEntry::NO_STEP)
        });
        let mut field = Field { padded, entries: entries.collect(), link_exits: BTreeMap::new() };
        let shift = (2 * STRAIGHT * self.min_cost).ilog2();
        let mut buckets = BucketQueue { ring: std::array::from_fn(|_| Vec::new()), shift, waiting: 0 };
        for index in goals.into_iter().filter(|&goal| self.is_open(goal)).map(|goal| padded.index(goal)) {
            field.entries[index] = field.entries[index].with(0, FieldEntry::NO_STEP);
            buckets.push(0, index);
        }
        field.spread(&mut buckets, 0);
        // The cheapest gain first: no later one can change it, so each shortcut is spread from once at most.
        let gain = |field: &Field, it: &ResolvedLinkEdge| {
            let cost = field.cost(it.to)? + u64::from(it.cost);
            (self.is_open(it.from) && field.cost(it.from).is_none_or(|old| cost < old))
                .then_some((cost, it.from, it.to))
        };
        while let Some((cost, from, to)) = shortcuts.iter().filter_map(|it| gain(&field, it)).min() {
            let index = padded.index(from);
            field.entries[index] = field.entries[index].with(cost, FieldEntry::NO_STEP);
            field.link_exits.insert(from, to);
            buckets.push(cost, index);
            field.spread(&mut buckets, cost >> shift);
        }
        field
    }
}

impl Field {
    /// The cost from a node to the nearest goal, in the units of [`Layer::path_cost`]. `None` if there is no path.
    pub fn cost(&self, node: Cell) -> Option<u64> {
        self.entry(node).map(FieldEntry::cost).filter(|&cost| cost != FieldEntry::UNSEEN)
    }

    /// The next node of a cheapest path. `None` on a goal, or if there is no path.
    pub fn next(&self, node: Cell) -> Option<Cell> {
        let step = STEPS.get(self.entry(node)?.step());
        step.map(|&(dx, dy)| node.offset(-dx, -dy)).or_else(|| self.link_exits.get(&node).copied())
    }

    /// A cheapest path to the nearest goal, with both ends. `None` if there is no path.
    pub fn path(&self, start: Cell) -> Option<Vec<Cell>> {
        self.cost(start).map(|_| std::iter::successors(Some(start), |&node| self.next(node)).collect())
    }

    fn entry(&self, node: Cell) -> Option<FieldEntry> {
        self.padded.contains(node).then(|| self.entries[self.padded.index(node)])
    }

    /// Dijkstra's algorithm. On uniform ground a path that came straight can only be best going on straight, and one
    /// that came diagonally going on so or along either side. That spares most of the eight looks at neighbours.
    fn spread(&mut self, buckets: &mut BucketQueue, first_bucket: u64) {
        /// For each diagonal step, the two straight ones that it is made of.
        const SIDES: [[usize; 2]; 4] = [[0, 1], [2, 1], [2, 3], [0, 3]];
        let offsets = STEPS.map(|(dx, dy)| (dy * self.padded.width + dx) as isize);
        let entries = &mut self.entries[..];
        let mut current = Vec::new();
        for bucket in first_bucket.. {
            if buckets.waiting == 0 {
                return;
            }
            std::mem::swap(&mut current, &mut buckets.ring[bucket as usize % BucketQueue::COUNT]);
            buckets.waiting -= current.len();
            for index in current.drain(..).map(|index| index as usize) {
                let own = entries[index];
                if own.cost() >> buckets.shift != bucket {
                    continue;
                }
                let at = |step: usize| index.wrapping_add_signed(offsets[step % STEPS.len()]);
                let mut relax = |entries: &mut [FieldEntry], step: usize, length: u32| {
                    let next = &mut entries[at(step)];
                    let cost = own.cost() + u64::from(length) * (own.ground() + next.ground());
                    if cost < next.cost() {
                        if cost >> buckets.shift != next.cost() >> buckets.shift {
                            buckets.push(cost, at(step));
                        }
                        *next = next.with(cost, step);
                    }
                };
                match (own.0 & FieldEntry::EVEN != 0, own.step()) {
                    (true, step @ 0..4) => relax(entries, step, STRAIGHT),
                    (true, step @ 4..8) => {
                        relax(entries, step, DIAGONAL);
                        SIDES[step - 4].into_iter().for_each(|side| relax(entries, side, STRAIGHT));
                    }
                    _ => {
                        let open: [bool; 8] = std::array::from_fn(|step| entries[at(step)].ground() > 0);
                        for (step, [a, b]) in SIDES.into_iter().enumerate() {
                            if open[step] {
                                relax(entries, step, STRAIGHT);
                            }
                            if open[step + 4] & open[a] & open[b] {
                                relax(entries, step + 4, DIAGONAL);
                            }
                        }
                    }
                }
            }
        }
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field").field("bounds", &self.padded.grown(-1)).finish_non_exhaustive()
    }
}
