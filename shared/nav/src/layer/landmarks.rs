//! Landmarks: a few far-apart portals whose distances to all others give searches a tight heuristic.
//!
//! The path between two places is at least as long as the difference of their distances to any landmark (Goldberg
//! and Harrelson's ALT). Both the choice of landmarks and the distances are functions of the present terrain alone,
//! so a repaired layer has the same ones as a new layer. A repair redoes only the distances that have changed.
//! A large map needs no repair while it can use [`InheritedLandmarks`].

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::STRAIGHT;
use super::abstract_graph::Cluster;
use super::inherited_landmarks::InheritedLandmarks;
use super::interior::UNREACHABLE;
use super::landmark_distances::{COUNT, LandmarkDistances, PortalLandmarkDistances};
use super::regions::Regions;
use crate::{Cell, Layer, Rect, cluster};

/// A region of fewer components than this is searched quickly enough without landmarks.
const MIN_COMPONENTS: usize = 8;

/// A layer's landmark distances. They are updated when first needed, so the edits of one tick share that work.
#[derive(Default)]
pub(super) struct Landmarks {
    last: Mutex<StaleTable>,
    /// The same table once it is up to date, to read without a lock.
    present: OnceLock<Arc<LandmarkTable>>,
}

/// The last table that was computed, and the edits that it does not reflect yet.
#[derive(Clone, Default)]
struct StaleTable {
    table: Arc<LandmarkTable>,
    /// The clusters that have changed since, as they were then.
    changed: BTreeMap<u32, Cluster>,
}

/// The chosen landmarks, and every portal's distances to them.
#[derive(Clone, Default)]
struct LandmarkTable {
    /// The regions for which the landmarks were chosen.
    regions: Arc<Regions>,
    /// Each landmark's cluster, its component there, and its index in a [`LandmarkDistances`]. Sorted.
    sources: Vec<(u32, u8, u8)>,
    /// By cluster and slot: the distances to the middle of the portal, on a path that leaves the cluster through it.
    landmark_distances: PortalLandmarkDistances,
}

impl Landmarks {
    pub(super) fn note_change(&mut self, id: u32, old: &Cluster) {
        self.present.take();
        self.last().changed.entry(id).or_insert_with(|| old.clone());
    }

    fn last(&self) -> MutexGuard<'_, StaleTable> {
        self.last.lock().expect("no earlier update has panicked")
    }

    #[cold]
    fn update(&self, layer: &Layer) -> Arc<LandmarkTable> {
        let StaleTable { table, changed } = &mut *self.last();
        Arc::make_mut(table).update(layer, &std::mem::take(changed));
        table.clone()
    }
}

impl Clone for Landmarks {
    fn clone(&self) -> Self {
        Self { present: self.present.clone(), last: Mutex::new(self.last().clone()) }
    }
}

/// The landmarks' lower bound on the cost of a path.
#[derive(Clone, Copy)]
pub(crate) struct LandmarkBound<'a> {
    layer: &'a Layer,
    shift: u32,
    /// The area through which a path may be shorter than the distances say.
    cheaper_area: Option<Rect>,
}

impl LandmarkBound<'_> {
    /// The bound between two nodes of one region, each with its landmark distances.
    #[inline(always)]
    pub(crate) fn between(&self, from: (Cell, &LandmarkDistances), to: (Cell, &LandmarkDistances)) -> u32 {
        let bound = from.1.lower_bound(*to.1) << self.shift;
        self.cheaper_area.map_or(bound, |area| bound.min(self.layer.lower_bound_through(from.0, area, to.0)))
    }
}

impl Layer {
    /// The landmark distances of every portal, by cluster and slot.
    #[inline]
    pub(crate) fn landmark_distances(&self) -> &PortalLandmarkDistances {
        let exact = || &self.landmarks.present.get_or_init(|| self.landmarks.update(self)).landmark_distances;
        self.inherited_landmarks.as_ref().and_then(InheritedLandmarks::distances).unwrap_or_else(exact)
    }

    /// The landmark distances of a node on the map.
    pub(crate) fn landmark_distances_at(&self, node: Cell) -> LandmarkDistances {
        let portals = &self.landmark_distances()[self.layout.id_at(node) as usize];
        let shift = self.landmark_shift();
        let mut landmark_distances = LandmarkDistances::NONE;
        for (slot, cost) in self.cluster_at(node).exits(cluster::local(node)) {
            landmark_distances = landmark_distances.min_via(portals[slot], (cost >> shift) as i16);
        }
        landmark_distances
    }

    /// What turns this layer's landmark distances into lower bounds on costs.
    #[inline]
    pub(crate) fn landmark_bound(&self) -> LandmarkBound<'_> {
        let cheaper_area = self.inherited_landmarks.as_ref().and_then(|inherited| inherited.cheaper_area(self.layout));
        LandmarkBound { layer: self, shift: self.landmark_shift(), cheaper_area }
    }

    /// The number of low bits of a cost that landmark distances leave out. They then count in fifths of a cell or so,
    /// and reach 6,000 cells.
    #[inline]
    pub(super) fn landmark_shift(&self) -> u32 {
        let is_large = self.bounds().width.max(self.bounds().height) > 1024;
        (STRAIGHT * self.usual_cost / 4).ilog2() + u32::from(is_large)
    }
}

impl LandmarkTable {
    fn update(&mut self, layer: &Layer, changed: &BTreeMap<u32, Cluster>) {
        let mut seeds: Vec<u32> = changed.keys().copied().collect();
        if self.landmark_distances.is_empty() {
            self.landmark_distances = layer
                .clusters
                .iter()
                .map(|cluster| vec![LandmarkDistances::NONE; cluster.portals.len()].into())
                .collect();
        }
        for (&id, old) in changed {
            let landmark_distances = &mut self.landmark_distances[id as usize];
            let kept = layer.clusters[id as usize].portals.iter().map(|portal| old.slot_of(portal.id));
            *landmark_distances =
                kept.map(|slot| slot.map_or(LandmarkDistances::NONE, |slot| landmark_distances[slot])).collect();
        }
        if !Arc::ptr_eq(&self.regions, &layer.regions) {
            let (old, new) = (std::mem::take(&mut self.sources), choose_landmarks(layer));
            for (own, other) in [(&old, &new), (&new, &old)] {
                seeds.extend(own.iter().filter(|source| other.binary_search(source).is_err()).map(|source| source.0));
            }
            self.sources = new;
            self.regions = layer.regions.clone();
        }

        self.repair(layer, &seeds);
    }

    /// Invalidates every distance that no path supports any more, and then fills the gaps from their edges.
    fn repair(&mut self, layer: &Layer, seeds: &[u32]) {
        let mut suspects = ClusterQueue::new(layer);
        let mut gaps = ClusterQueue::new(layer);
        let mut candidates = Candidates::default();
        let lower = |old: LandmarkDistances, new| old.min_via(new, 0);
        for &id in seeds {
            // A portal that has only moved gets distances at once, or else all that lies behind it would be
            // invalidated.
            self.update_cluster(layer, id, &mut candidates, &mut gaps, lower);
            suspects.push(id);
            gaps.push(id);
        }
        while let Some(id) = suspects.pop() {
            if self.update_cluster(layer, id, &mut candidates, &mut suspects, LandmarkDistances::supported_by) {
                gaps.push(id);
            }
        }
        while let Some(id) = gaps.pop() {
            self.update_cluster(layer, id, &mut candidates, &mut gaps, lower);
        }
    }

    /// Computes a cluster's distances from its neighbours', merges them with its own, and queues the neighbours that
    /// this affects. Returns whether any changed.
    fn update_cluster(
        &mut self,
        layer: &Layer,
        id: u32,
        candidates: &mut Candidates,
        next: &mut ClusterQueue,
        merge: impl Fn(LandmarkDistances, LandmarkDistances) -> LandmarkDistances,
    ) -> bool {
        self.find_candidates(layer, id, candidates);
        let own_cluster = &layer.clusters[id as usize];
        let mut has_changed = false;
        for (slot, (candidate, across)) in candidates.leaving.iter().zip(&candidates.across).enumerate() {
            let old = self.landmark_distances[id as usize][slot];
            let new = merge(old, *candidate);
            if new != old {
                Arc::make_mut(&mut self.landmark_distances[id as usize])[slot] = new;
                has_changed = true;
                // A neighbour with a path to this portal that is as short has a better one to all its other portals.
                if old.differs_below(new, *across) {
                    let portal = own_cluster.portals[slot];
                    next.push(portal.id.cluster(layer.layout, !portal.beyond));
                }
            }
        }
        has_changed
    }

    fn find_candidates(&self, layer: &Layer, id: u32, Candidates { across, leaving }: &mut Candidates) {
        let own_cluster = &layer.clusters[id as usize];
        let shift = layer.landmark_shift();
        across.clear();
        across.extend(own_cluster.portals.iter().map(|portal| {
            let other = portal.id.cluster(layer.layout, !portal.beyond) as usize;
            layer.clusters[other]
                .slot_of(portal.id)
                .map_or(LandmarkDistances::NONE, |slot| self.landmark_distances[other][slot])
        }));
        // Rounding up keeps a detour through a third portal from looking shorter.
        let length = |cost: u16| {
            if cost == UNREACHABLE {
                LandmarkDistances::UNREACHABLE
            } else {
                (cost.wrapping_add((1 << shift) - 1) >> shift) as i16
            }
        };
        leaving.clear();
        leaving.extend((0..across.len()).map(|slot| {
            let edges = across.iter().zip(own_cluster.portal_costs(slot));
            edges.fold(LandmarkDistances::NONE.min_via(across[slot], 1), |landmark_distances, (&from, &cost)| {
                landmark_distances.min_via(from, length(cost))
            })
        }));
        let first = self.sources.partition_point(|source| source.0 < id);
        for &(_, component, landmark) in self.sources[first..].iter().take_while(|source| source.0 == id) {
            let source = own_cluster
                .portals
                .iter()
                .position(|portal| own_cluster.interior.components[usize::from(portal.local)] == component);
            for (landmark_distances, &cost) in
                leaving.iter_mut().zip(source.map_or(&[][..], |slot| own_cluster.portal_costs(slot)))
            {
                landmark_distances.lower(landmark, length(cost));
            }
        }
    }
}

/// Scratch space: for each portal of one cluster, the distances on its other side, and the candidates for its own.
#[derive(Default)]
struct Candidates {
    across: Vec<LandmarkDistances>,
    leaving: Vec<LandmarkDistances>,
}

/// A queue of clusters without duplicates. They come out row by row, sweeping down and up, so that the changes from
/// many landmarks travel together.
struct ClusterQueue {
    rows: Vec<VecDeque<u32>>,
    queued: Vec<bool>,
    stride: u32,
    row: usize,
    is_going_up: bool,
}

impl ClusterQueue {
    fn new(layer: &Layer) -> Self {
        let count = layer.layout.count();
        let stride = layer.layout.stride();
        let rows = vec![VecDeque::new(); (count / stride) as usize];
        let queued = vec![false; count as usize];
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
            self.is_going_up = row < self.row;
            self.row = row;
        }
        let id = self.rows[row].pop_front()?;
        self.queued[id as usize] = false;
        Some(id)
    }
}

/// Chooses the landmarks: for each region, the components that are nearest to points spread evenly over its bounds.
fn choose_landmarks(layer: &Layer) -> Vec<(u32, u8, u8)> {
    let mut regions: BTreeMap<_, Vec<(u32, u8)>> = BTreeMap::new();
    for id in 0..layer.layout.count() {
        for (region, component) in layer.regions_in(id).zip(0..) {
            regions.entry(region).or_default().push((id, component));
        }
    }
    let mut sources = Vec::new();
    for components in regions.values().filter(|components| components.len() >= MIN_COMPONENTS) {
        let corners: Vec<Cell> = components.iter().map(|&(id, _)| layer.layout.corner(id)).collect();
        let bounds = corners.iter().fold(Rect::default(), |bounds, &at| bounds.union(Rect::spanning(at, at)));
        for landmark in 0..COUNT as u8 {
            let anchor = anchor_in(bounds, landmark);
            let distances = corners.iter().map(|at| at.octile(anchor, 5, 7));
            sources.extend(distances.zip(components).min().map(|(_, &(id, component))| (id, component, landmark)));
        }
    }
    sources.sort_unstable();
    sources
}

/// One of [`COUNT`] points of a lattice of 5 by 5 on a rectangle. Those on the rim serve open maps best, and the inner
/// ones maps whose paths lead through a hub. The last inner one is left out.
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
    fn repaired_landmark_distances_equal_those_of_a_new_layer() {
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
            assert!(
                nav.layer(Class(0), Size::Small)
                    .landmark_distances()
                    .iter()
                    .eq(new.layer(Class(0), Size::Small).landmark_distances().iter())
            );
        }
    }
}
