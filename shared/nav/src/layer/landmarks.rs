//! Landmarks: a few far-flung gates whose distances to all others give searches a good sense of direction.
//!
//! The way between two places is at least as long as the difference of their distances to any landmark (Goldberg
//! and Harrelson's ALT). Both the choice of landmarks and the distances are functions of the present terrain alone,
//! so a repaired layer has the same ones as a new layer. A repair redoes only the distances that have changed.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};

use wide::i16x32;

use super::STRAIGHT;
use super::cluster::{self, Cluster};
use super::interior::FAR;
use super::regions::Regions;
use crate::{Cell, Layer, Rect};

const COUNT: usize = 32;

/// A region of fewer parts than this is searched quickly enough without landmarks.
const LEAST_PARTS: usize = 8;

/// A place's distance to each landmark of its region, without the [low bits](Layer::mark_shift).
pub(crate) type Marks = i16x32;

/// The marks of a place that no landmark can reach, or that is too far from all to tell.
pub(crate) const UNMARKED: Marks = Marks::splat(i16::MAX);

/// The least distance between two places in one region, in the units of their marks.
#[inline]
pub(crate) fn bound(a: &Marks, b: &Marks) -> u32 {
    (a.max(*b) - a.min(*b)).reduce_max() as u32
}

/// Lowers marks to what a way of this length from another place gives.
#[inline]
fn lower(marks: &mut Marks, from: &Marks, length: i16) {
    *marks = marks.min(from.saturating_add(Marks::splat(length)));
}

/// A layer's marks. They are brought up to date when first needed, so the edits of one tick share that work.
#[derive(Clone, Default)]
pub(super) struct Landmarks {
    last: Arc<Table>,
    /// The clusters that have changed since, as they were then.
    changed: BTreeMap<u32, Cluster>,
    present: OnceLock<Arc<Table>>,
}

#[derive(Clone, Default)]
struct Table {
    /// What the sources were chosen from.
    regions: Arc<Regions>,
    /// Each landmark's cluster, its part there, and its place in the marks. In order.
    sources: Vec<(u32, u8, u8)>,
    /// By cluster and slot: the distances to the middle of the gate, on a way that leaves the cluster through it.
    marks: Vec<Arc<[Marks]>>,
}

impl Landmarks {
    pub(super) fn note_change(&mut self, id: u32, old: &Cluster) {
        if let Some(present) = self.present.take() {
            self.last = present;
            self.changed.clear();
        }
        self.changed.entry(id).or_insert_with(|| old.clone());
    }
}

impl Layer {
    /// The marks of every gate, by cluster and slot.
    #[inline]
    pub(crate) fn marks(&self) -> &[Arc<[Marks]>] {
        let Landmarks { last, changed, present } = &self.landmarks;
        &present.get_or_init(|| Arc::new(Table::clone(last).updated(self, changed))).marks
    }

    /// The marks of a node on the map.
    pub(crate) fn marks_at(&self, node: Cell) -> Marks {
        let (gates, shift, mut marks) = (&self.marks()[self.layout.id_at(node) as usize], self.mark_shift(), UNMARKED);
        for (slot, cost) in self.cluster_at(node).exits(cluster::local(node)) {
            lower(&mut marks, &gates[slot], (cost >> shift) as i16);
        }
        marks
    }

    /// Marks leave out this many low bits of a cost. They then count in fifths of a cell or so, and reach 6,000 cells.
    #[inline]
    pub(crate) fn mark_shift(&self) -> u32 {
        let is_large = self.bounds().width.max(self.bounds().height) > 1024;
        (STRAIGHT * self.usual_cost / 4).ilog2() + u32::from(is_large)
    }
}

impl Table {
    fn updated(mut self, layer: &Layer, changed: &BTreeMap<u32, Cluster>) -> Self {
        let mut suspects = Worklist::new(layer);
        if self.marks.is_empty() {
            self.marks = layer.clusters.iter().map(|cluster| vec![UNMARKED; cluster.gates.len()].into()).collect();
        }
        for (&id, old) in changed {
            let marks = &mut self.marks[id as usize];
            let kept = layer.clusters[id as usize].gates.iter().map(|gate| old.slot_of(gate.id));
            *marks = kept.map(|slot| slot.map_or(UNMARKED, |slot| marks[slot])).collect();
            suspects.push(id);
        }
        if !Arc::ptr_eq(&self.regions, &layer.regions) {
            let (old, new) = (std::mem::take(&mut self.sources), choose(layer));
            for (own, other) in [(&old, &new), (&new, &old)] {
                own.iter().filter(|source| other.binary_search(source).is_err()).for_each(|at| suspects.push(at.0));
            }
            (self.sources, self.regions) = (new, layer.regions.clone());
        }

        // First every mark that has lost its way is struck out, and then the gaps are filled from their edges.
        let (mut gaps, mut offers) = (Worklist::new(layer), Offers::default());
        while let Some(id) = suspects.pop() {
            gaps.push(id);
            self.revise(layer, id, &mut offers, &mut suspects, |old, new| new.simd_gt(old).select(UNMARKED, old));
        }
        while let Some(id) = gaps.pop() {
            self.revise(layer, id, &mut offers, &mut gaps, Marks::min);
        }
        self
    }

    /// Works out a cluster's marks from its neighbours', merges them with its own, and queues those whom that concerns.
    fn revise(
        &mut self,
        layer: &Layer,
        id: u32,
        offers: &mut Offers,
        next: &mut Worklist,
        merge: impl Fn(Marks, Marks) -> Marks,
    ) {
        self.gather(layer, id, offers);
        let home = &layer.clusters[id as usize];
        for (slot, (offer, across)) in offers.leaving.iter().zip(&offers.across).enumerate() {
            let old = self.marks[id as usize][slot];
            let new = merge(old, *offer);
            if new != old {
                Arc::make_mut(&mut self.marks[id as usize])[slot] = new;
                // A neighbour with a way to this gate that is as short has a better one to all its other gates.
                if (new.simd_ne(old) & new.min(old).simd_lt(*across)).any() {
                    let gate = home.gates[slot];
                    next.push(gate.id.cluster(layer.layout, !gate.beyond));
                }
            }
        }
    }

    fn gather(&self, layer: &Layer, id: u32, Offers { across, leaving }: &mut Offers) {
        let (home, shift) = (&layer.clusters[id as usize], layer.mark_shift());
        across.clear();
        across.extend(home.gates.iter().map(|gate| {
            let other = gate.id.cluster(layer.layout, !gate.beyond) as usize;
            layer.clusters[other].slot_of(gate.id).map_or(UNMARKED, |slot| self.marks[other][slot])
        }));
        // Rounding up keeps a detour through a third gate from looking shorter.
        let length = |cost: u16| if cost == FAR { i16::MAX } else { u32::from(cost).div_ceil(1 << shift) as i16 };
        leaving.clear();
        leaving.extend((0..across.len()).map(|slot| {
            let mut marks = UNMARKED;
            lower(&mut marks, &across[slot], 1);
            across.iter().zip(home.between(slot)).for_each(|(from, &cost)| lower(&mut marks, from, length(cost)));
            marks
        }));
        let first = self.sources.partition_point(|source| source.0 < id);
        for &(_, part, lane) in self.sources[first..].iter().take_while(|source| source.0 == id) {
            let source = home.gates.iter().position(|gate| home.interior.parts[usize::from(gate.local)] == part);
            for (marks, &cost) in leaving.iter_mut().zip(source.map_or(&[][..], |slot| home.between(slot))) {
                let mark = &mut marks.as_mut_array()[usize::from(lane)];
                *mark = length(cost).min(*mark);
            }
        }
    }
}

/// For each gate of one cluster, the marks on its other side, and what its own should be.
#[derive(Default)]
struct Offers {
    across: Vec<Marks>,
    leaving: Vec<Marks>,
}

/// Clusters in the order that they came, each at most once at a time.
struct Worklist {
    queue: VecDeque<u32>,
    queued: Vec<bool>,
}

impl Worklist {
    fn new(layer: &Layer) -> Self {
        Self { queue: VecDeque::new(), queued: vec![false; layer.clusters.len()] }
    }

    fn push(&mut self, id: u32) {
        if !std::mem::replace(&mut self.queued[id as usize], true) {
            self.queue.push_back(id);
        }
    }

    fn pop(&mut self) -> Option<u32> {
        self.queue.pop_front().inspect(|&id| self.queued[id as usize] = false)
    }
}

/// For each region, the parts that are nearest to points spread evenly over its bounds.
fn choose(layer: &Layer) -> Vec<(u32, u8, u8)> {
    let mut regions: BTreeMap<_, Vec<(u32, u8)>> = BTreeMap::new();
    for id in 0..layer.layout.count() {
        layer.regions_in(id).zip(0..).for_each(|(region, part)| regions.entry(region).or_default().push((id, part)));
    }
    let mut sources = Vec::new();
    for parts in regions.values().filter(|parts| parts.len() >= LEAST_PARTS) {
        let corners: Vec<Cell> = parts.iter().map(|&(id, _)| layer.layout.corner(id)).collect();
        let bounds = corners.iter().fold(Rect::default(), |bounds, &at| bounds.union(Rect::spanning(at, at)));
        for lane in 0..COUNT as u8 {
            let anchor = anchor_in(bounds, lane);
            let distances = corners.iter().map(|at| at.octile(anchor, 5, 7));
            sources.extend(distances.zip(parts).min().map(|(_, &(id, part))| (id, part, lane)));
        }
    }
    sources.sort_unstable();
    sources
}

/// One of [`COUNT`] points in a rectangle: half round its rim, and half on a lattice within, for maps that lead through a hub.
fn anchor_in(rect: Rect, number: u8) -> Cell {
    let eighths = match number.checked_sub(16) {
        Some(inner) => (1 + inner % 4 * 2, 1 + inner / 4 * 2),
        None => {
            let along = number % 4 * 2;
            [(along, 0), (8, along), (8 - along, 8), (0, 8 - along)][number as usize / 4]
        }
    };
    Cell::new(rect.x + rect.width * eighths.0 as i32 / 8, rect.y + rect.height * eighths.1 as i32 / 8)
}

#[cfg(test)]
mod tests {
    use phalanx_math::Rng;

    use super::*;
    use crate::{Class, Grid, MoveClass, Navigator, Size, Terrain};

    #[test]
    fn repaired_marks_are_those_of_a_new_layer() {
        let (mut grid, mut rng) = (Grid::new(150, 120).unwrap(), Rng::new(1));
        let mut nav = Navigator::new(&grid, &[MoveClass::ground()]).unwrap();
        for _ in 0..150 {
            for _ in 0..rng.range(1, 3) {
                let (width, height) = *rng.pick(&[(3, 3), (1, 90), (90, 1), (12, 12)]).unwrap();
                let rect = Rect::new(rng.range(-30, 150), rng.range(-30, 120), width, height);
                let terrain = rng.pick(&Terrain::NAMED).unwrap().1;
                grid.fill(rect, terrain);
                nav.set_terrain(rect, terrain);
            }
            let new = Navigator::new(&grid, &[MoveClass::ground()]).unwrap();
            assert!(nav.layer(Class(0), Size::Small).marks() == new.layer(Class(0), Size::Small).marks());
        }
    }
}
