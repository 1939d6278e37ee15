//! The original map's landmark distances, used on the edited map.
//!
//! Buildings only make paths longer, so the original distances remain lower bounds, up to the placing of portals. Reusing
//! them costs a building only the clusters that it touches, where an exact repair may change the distances over the whole map.

use std::collections::BTreeSet;

use super::abstract_graph::Cluster;
use super::is_cheaper;
use super::landmark_distances::PortalLandmarkDistances;
use super::portal::Portal;
use crate::{Layer, cluster};

/// On a map of up to this many cells an exact repair is quick, and its tighter bounds are worth it.
const SMALL_MAP_CELLS: usize = 256 * 256;

/// The original layer's landmark distances, at the portals of an edited layer.
#[derive(Clone)]
pub(super) struct InheritedLandmarks {
    distances: PortalLandmarkDistances,
    /// The clusters with a node that is cheaper than on the original map.
    cheaper_clusters: BTreeSet<u32>,
}

impl InheritedLandmarks {
    /// The distances of a layer without edits. `None` on a small map.
    pub(super) fn new(original: &Layer) -> Option<Self> {
        (original.bounds().area() > SMALL_MAP_CELLS)
            .then(|| Self { distances: original.landmark_distances().clone(), cheaper_clusters: BTreeSet::new() })
    }

    /// The distances by cluster and slot. `None` while an edit may have made a path shorter than they say.
    #[inline]
    pub(super) fn distances(&self) -> Option<&PortalLandmarkDistances> {
        self.cheaper_clusters.is_empty().then_some(&self.distances)
    }

    /// Replaces the distances of a cluster that has been rebuilt.
    pub(super) fn update(&mut self, original: &Layer, id: u32, rebuilt: &Cluster) {
        let old = &original.clusters[id as usize];
        if rebuilt.interior.costs.iter().zip(&old.interior.costs).any(|(&cost, &old)| is_cheaper(cost, old)) {
            self.cheaper_clusters.insert(id);
        } else {
            self.cheaper_clusters.remove(&id);
        }
        let distances_at = |portal: &Portal| match old.slot_of(portal.id) {
            Some(slot) => original.landmark_distances()[id as usize][slot],
            None => original.landmark_distances_at(cluster::global(original.layout.corner(id), portal.local)),
        };
        self.distances[id as usize] = rebuilt.portals.iter().map(distances_at).collect();
    }
}
