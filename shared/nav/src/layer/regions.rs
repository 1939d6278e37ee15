//! Regions: the connected components of a whole layer.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::abstract_graph::Cluster;
use super::interior::NO_COMPONENT;
use crate::chunked_vec::ChunkedVec;
use crate::cluster::{self, ClusterLayout};
use crate::{Cell, Layer};

/// A set of nodes that can all reach each other. Compare regions only within one layer, and between two edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(u32);

/// The region of each component of each cluster. A region's id is the index of its first component.
#[derive(Default)]
pub(super) struct Regions {
    /// Where each cluster's components begin in `ids`.
    first: Vec<u32>,
    ids: Vec<u32>,
}

impl Regions {
    pub(super) fn find(connectivity: &ChunkedVec<ClusterConnectivity>) -> Self {
        let mut first = Vec::with_capacity(connectivity.len() + 1);
        let mut count = 0;
        for cluster in connectivity.iter() {
            first.push(count);
            count += u32::from(cluster.component_count);
        }
        first.push(count);
        let mut ids: Vec<u32> = (0..count).collect();
        for (cluster, &own_first) in connectivity.iter().zip(&first) {
            for crossing in cluster.crossings.iter() {
                let a = root(&mut ids, own_first + u32::from(crossing.component));
                let b = root(&mut ids, first[crossing.other as usize] + u32::from(crossing.other_component));
                ids[a.max(b) as usize] = a.min(b);
            }
        }
        // Every component points to an earlier one, which is final by now.
        for component in 0..ids.len() {
            ids[component] = ids[ids[component] as usize];
        }
        Self { first, ids }
    }
}

/// The root of a component in a union-find forest, with path halving.
fn root(ids: &mut [u32], mut component: u32) -> u32 {
    while ids[component as usize] != component {
        ids[component as usize] = ids[ids[component as usize] as usize];
        component = ids[component as usize];
    }
    component
}

/// A cluster's component count, and its crossings to neighbouring clusters. The regions depend on nothing else, and this
/// is far smaller than the cluster, so they are found quickly.
#[derive(Clone, PartialEq)]
pub(super) struct ClusterConnectivity {
    component_count: u8,
    /// The crossings into clusters with a higher id, sorted.
    crossings: Arc<[ComponentCrossing]>,
}

/// Two components of neighbouring clusters that a portal joins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ComponentCrossing {
    component: u8,
    /// The id of the cluster across the portal.
    other: u32,
    other_component: u8,
}

impl ClusterConnectivity {
    pub(super) fn of(clusters: &ChunkedVec<Cluster>, layout: ClusterLayout, id: u32) -> Self {
        let own = &clusters[id as usize];
        let crossings = own.portals.iter().filter_map(|portal| {
            let other = Some(portal.id.cluster(layout, !portal.beyond)).filter(|&other| other > id)?;
            let across = cluster::local(portal.id.node(layout, !portal.beyond));
            let component = own.interior.components[usize::from(portal.local)];
            let other_component = clusters[other as usize].interior.components[usize::from(across)];
            Some(ComponentCrossing { component, other, other_component })
        });
        let crossings = BTreeSet::from_iter(crossings).into_iter().collect();
        Self { component_count: own.interior.component_count, crossings }
    }
}

impl Layer {
    /// Finds the regions again, if an edit near these clusters has changed how any components are joined.
    pub(super) fn repair_regions(&mut self, affected: &BTreeSet<u32>) {
        let mut ids = affected.clone();
        // The west and north neighbours store the crossings into a cluster, with the numbers of its components.
        for portal in affected.iter().flat_map(|&id| self.clusters[id as usize].portals.iter()) {
            ids.insert(portal.id.cluster(self.layout, false));
        }
        let mut has_changed = false;
        for id in ids {
            let new = ClusterConnectivity::of(&self.clusters, self.layout, id);
            if new != self.connectivity[id as usize] {
                self.connectivity[id as usize] = new;
                has_changed = true;
            }
        }
        if has_changed {
            self.regions = Arc::new(Regions::find(&self.connectivity));
        }
    }

    /// The region of a node, or `None` if it is closed.
    #[inline]
    pub fn region(&self, node: Cell) -> Option<Region> {
        let id = self.bounds().contains(node).then(|| self.layout.id_at(node))?;
        self.regions_in(id).nth(self.component(node)?.into())
    }

    /// Whether both nodes are open, and there is a path between them.
    pub fn connects(&self, a: Cell, b: Cell) -> bool {
        self.region(a).is_some_and(|region| self.region(b) == Some(region))
    }

    /// The component, within its cluster, of a node on the map.
    #[inline]
    pub(crate) fn component(&self, node: Cell) -> Option<u8> {
        Some(self.cluster_at(node).interior.components[usize::from(cluster::local(node))])
            .filter(|&component| component != NO_COMPONENT)
    }

    /// The region of each component of a cluster.
    #[inline]
    pub(crate) fn regions_in(&self, id: u32) -> impl Iterator<Item = Region> {
        let Regions { first, ids } = &*self.regions;
        ids[first[id as usize] as usize..first[id as usize + 1] as usize].iter().copied().map(Region)
    }
}
