//! Landmarks: a few far-flung gates whose distances to all others give searches a good sense of direction.
//!
//! The way between two places is at least as long as the difference of their distances to any landmark (Goldberg
//! and Harrelson's ALT). Both the choice of landmarks and the distances are functions of the present terrain alone,
//! so a repaired layer has the same ones as a new layer. A repair redoes only the distances that have changed.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::STRAIGHT;
use super::interior::FAR;
use super::marks::{COUNT, Marks};
use super::regions::Regions;
use super::survey::Cluster;
use crate::{Cell, Layer, Rect, cluster};

/// A region of fewer parts than this is searched quickly enough without landmarks.
const LEAST_PARTS: usize = 8;

/// A layer's marks. They are brought up to date when first needed, so the edits of one tick share that work.
#[derive(Default)]
pub(super) struct Landmarks {
    last: Mutex<Last>,
    /// The same table once it is up to date, to read without a lock.
    present: OnceLock<Arc<Table>>,
}

#[derive(Clone, Default)]
struct Last {
    table: Arc<Table>,
    /// The clusters that have changed since, as they were then.
    changed: BTreeMap<u32, Cluster>,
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
        self.present.take();
        self.last().changed.entry(id).or_insert_with(|| old.clone());
    }

    fn last(&self) -> MutexGuard<'_, Last> {
        self.last.lock().expect("no earlier update has panicked")
    }

    #[cold]
    fn update(&self, layer: &Layer) -> Arc<Table> {
        let Last { table, changed } = &mut *self.last();
        Arc::make_mut(table).update(layer, &std::mem::take(changed));
        table.clone()
    }
}

impl Clone for Landmarks {
    fn clone(&self) -> Self {
        Self { present: self.present.clone(), last: Mutex::new(self.last().clone()) }
    }
}

impl Layer {
    /// The marks of every gate, by cluster and slot.
    #[inline]
    pub(crate) fn marks(&self) -> &[Arc<[Marks]>] {
        &self.landmarks.present.get_or_init(|| self.landmarks.update(self)).marks
    }

    /// The marks of a node on the map.
    pub(crate) fn marks_at(&self, node: Cell) -> Marks {
        let (gates, shift, mut marks) =
            (&self.marks()[self.layout.id_at(node) as usize], self.mark_shift(), Marks::NONE);
        for (slot, cost) in self.cluster_at(node).exits(cluster::local(node)) {
            marks = marks.or_via(gates[slot], (cost >> shift) as i16);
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
    fn update(&mut self, layer: &Layer, changed: &BTreeMap<u32, Cluster>) {
        let mut seeds: Vec<u32> = changed.keys().copied().collect();
        if self.marks.is_empty() {
            self.marks = layer.clusters.iter().map(|cluster| vec![Marks::NONE; cluster.gates.len()].into()).collect();
        }
        for (&id, old) in changed {
            let marks = &mut self.marks[id as usize];
            let kept = layer.clusters[id as usize].gates.iter().map(|gate| old.slot_of(gate.id));
            *marks = kept.map(|slot| slot.map_or(Marks::NONE, |slot| marks[slot])).collect();
        }
        if !Arc::ptr_eq(&self.regions, &layer.regions) {
            let (old, new) = (std::mem::take(&mut self.sources), choose(layer));
            for (own, other) in [(&old, &new), (&new, &old)] {
                seeds.extend(own.iter().filter(|source| other.binary_search(source).is_err()).map(|source| source.0));
            }
            (self.sources, self.regions) = (new, layer.regions.clone());
        }

        self.mend(layer, &seeds);
    }

    /// Strikes out every mark that has lost its way, and then fills the gaps from their edges.
    fn mend(&mut self, layer: &Layer, seeds: &[u32]) {
        let (mut suspects, mut gaps, mut offers) = (Worklist::new(layer), Worklist::new(layer), Offers::default());
        let lower = |old: Marks, new| old.or_via(new, 0);
        for &id in seeds {
            // A gate that has only moved gets marks at once, or else all that lies behind it would be struck out.
            self.revise(layer, id, &mut offers, &mut gaps, lower);
            suspects.push(id);
            gaps.push(id);
        }
        while let Some(id) = suspects.pop() {
            if self.revise(layer, id, &mut offers, &mut suspects, Marks::backed_by) {
                gaps.push(id);
            }
        }
        while let Some(id) = gaps.pop() {
            self.revise(layer, id, &mut offers, &mut gaps, lower);
        }
    }

    /// Works out a cluster's marks from its neighbours', merges them with its own, and queues those whom that concerns.
    /// Says whether any changed.
    fn revise(
        &mut self,
        layer: &Layer,
        id: u32,
        offers: &mut Offers,
        next: &mut Worklist,
        merge: impl Fn(Marks, Marks) -> Marks,
    ) -> bool {
        self.gather(layer, id, offers);
        let (home, mut has_changed) = (&layer.clusters[id as usize], false);
        for (slot, (offer, across)) in offers.leaving.iter().zip(&offers.across).enumerate() {
            let old = self.marks[id as usize][slot];
            let new = merge(old, *offer);
            if new != old {
                Arc::make_mut(&mut self.marks[id as usize])[slot] = new;
                has_changed = true;
                // A neighbour with a way to this gate that is as short has a better one to all its other gates.
                if old.differs_below(new, *across) {
                    let gate = home.gates[slot];
                    next.push(gate.id.cluster(layer.layout, !gate.beyond));
                }
            }
        }
        has_changed
    }

    fn gather(&self, layer: &Layer, id: u32, Offers { across, leaving }: &mut Offers) {
        let (home, shift) = (&layer.clusters[id as usize], layer.mark_shift());
        across.clear();
        across.extend(home.gates.iter().map(|gate| {
            let other = gate.id.cluster(layer.layout, !gate.beyond) as usize;
            layer.clusters[other].slot_of(gate.id).map_or(Marks::NONE, |slot| self.marks[other][slot])
        }));
        // Rounding up keeps a detour through a third gate from looking shorter.
        let length =
            |cost: u16| if cost == FAR { Marks::FAR } else { (cost.wrapping_add((1 << shift) - 1) >> shift) as i16 };
        leaving.clear();
        leaving.extend((0..across.len()).map(|slot| {
            let ways = across.iter().zip(home.between(slot));
            ways.fold(Marks::NONE.or_via(across[slot], 1), |marks, (&from, &cost)| marks.or_via(from, length(cost)))
        }));
        let first = self.sources.partition_point(|source| source.0 < id);
        for &(_, part, lane) in self.sources[first..].iter().take_while(|source| source.0 == id) {
            let source = home.gates.iter().position(|gate| home.interior.parts[usize::from(gate.local)] == part);
            for (marks, &cost) in leaving.iter_mut().zip(source.map_or(&[][..], |slot| home.between(slot))) {
                marks.lower(lane, length(cost));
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

/// Clusters, each at most once at a time. They come out row by row, sweeping down and up, so that the changes from
/// many landmarks travel together.
struct Worklist {
    rows: Vec<VecDeque<u32>>,
    queued: Vec<bool>,
    stride: u32,
    row: usize,
    is_going_up: bool,
}

impl Worklist {
    fn new(layer: &Layer) -> Self {
        let (count, stride) = (layer.layout.count(), layer.layout.stride());
        let (rows, queued) = (vec![VecDeque::new(); (count / stride) as usize], vec![false; count as usize]);
        Self { rows, queued, stride, row: 0, is_going_up: false }
    }

    fn push(&mut self, id: u32) {
        if !std::mem::replace(&mut self.queued[id as usize], true) {
            self.rows[(id >> self.stride.ilog2()) as usize].push_back(id);
        }
    }

    fn pop(&mut self) -> Option<u32> {
        let has_work = |row: &usize| !self.rows[*row].is_empty();
        let (above, below) = (|| (0..=self.row).rev().find(has_work), || (self.row..self.rows.len()).find(has_work));
        let row = if self.is_going_up { above().or_else(below) } else { below().or_else(above) }?;
        if row != self.row {
            (self.is_going_up, self.row) = (row < self.row, row);
        }
        self.rows[row].pop_front().inspect(|&id| self.queued[id as usize] = false)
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

/// One of [`COUNT`] points of a lattice of 5 by 5 on a rectangle. Those on the rim serve open maps best, and the inner
/// ones maps whose ways lead through a hub. The last inner one is left out.
fn anchor_in(rect: Rect, number: u8) -> Cell {
    let place = i32::from(number) + i32::from(number >= 18);
    Cell::new(rect.x + rect.width * (place % 5) / 4, rect.y + rect.height * (place / 5) / 4)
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
