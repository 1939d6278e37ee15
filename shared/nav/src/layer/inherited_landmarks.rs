//! The original map's landmark distances, used on the edited map.
//!
//! Buildings only make paths longer, so the original distances remain lower bounds, up to the placing of portals. Reusing
//! them costs a building only the clusters that it touches, where an exact repair may change the distances over the whole map.
//!
//! An edit that makes a node cheaper can shorten a path. The largest maps keep the distances even then, and cap the bound at
//! the least cost of a path through the edited area.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::abstract_graph::Cluster;
use super::is_cheaper;
use super::landmark_distances::PortalLandmarkDistances;
use super::portal::Portal;
use crate::cluster::ClusterLayout;
use crate::{Layer, Rect, cluster};

/// On a map of up to this many cells an exact repair is quick, and its tighter bounds are worth it.
const SMALL_MAP_CELLS: usize = 256 * 256;
/// On a map of more cells than this an exact repair can take longer than a tick, so none is made.
const MAX_REPAIRED_CELLS: usize = 1024 * 1024;

/// The original layer's landmark distances, at the portals of an edited layer.
#[derive(Clone)]
pub(super) struct InheritedLandmarks {
    distances: PortalLandmarkDistances,
    /// The clusters with a node that is cheaper than on the original map.
    cheaper_clusters: BTreeSet<u32>,
    /// The bounding box of those clusters. It is found when first needed, so a large edit finds it once.
    cheaper_area: OnceLock<Option<Rect>>,
    is_repairable: bool,
}

impl InheritedLandmarks {
    /// The distances of a layer without edits. `None` on a small map.
    pub(super) fn new(original: &Layer) -> Option<Self> {
        let cells = original.bounds().area();
        (cells > SMALL_MAP_CELLS).then(|| Self {
            distances: original.landmark_distances().clone(),
            cheaper_clusters: BTreeSet::new(),
            cheaper_area: OnceLock::new(),
            is_repairable: cells <= MAX_REPAIRED_CELLS,
        })
    }

    /// The distances by cluster and slot. `None` while the exact ones have to be used.
    #[inline]
    pub(super) fn distances(&self) -> Option<&PortalLandmarkDistances> {
        (self.cheaper_clusters.is_empty() || !self.is_repairable).then_some(&self.distances)
    }

    /// The area through which a path may be shorter than [`Self::distances`] say.
    #[inline]
    pub(super) fn cheaper_area(&self, layout: ClusterLayout) -> Option<Rect> {
        let rects = self.cheaper_clusters.iter().map(|&id| cluster::rect_at(layout.corner(id)));
        if self.is_repairable { None } else { *self.cheaper_area.get_or_init(|| rects.reduce(Rect::union)) }
    }

    /// Replaces the distances of a cluster that has been rebuilt.
    pub(super) fn update(&mut self, original: &Layer, id: u32, rebuilt: &Cluster) {
        let old = &original.clusters[id as usize];
        let has_changed =
            match rebuilt.interior.costs.iter().zip(&old.interior.costs).any(|(&cost, &old)| is_cheaper(cost, old)) {
                true => self.cheaper_clusters.insert(id),
                false => self.cheaper_clusters.remove(&id),
            };
        if has_changed {
            self.cheaper_area.take();
        }
        let distances_at = |portal: &Portal| match old.slot_of(portal.id) {
            Some(slot) => original.landmark_distances()[id as usize][slot],
            None => original.landmark_distances_at(cluster::global(original.layout.corner(id), portal.local)),
        };
        self.distances[id as usize] = rebuilt.portals.iter().map(distances_at).collect();
    }
}
