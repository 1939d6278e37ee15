//! Regions: the connected components of a whole layer.

use super::abstract_graph::Cluster;
use super::interior::NO_COMPONENT;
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
    pub(super) fn find(clusters: &[Cluster], layout: ClusterLayout) -> Self {
        let mut first = vec![0];
        for cluster in clusters {
            first.push(first[first.len() - 1] + u32::from(cluster.interior.component_count));
        }
        let mut ids: Vec<u32> = (0..first[clusters.len()]).collect();
        for id in 0..layout.count() {
            for (component, other, other_component) in
                crossings(clusters, layout, id).filter(|&(_, other, _)| other > id)
            {
                let a = root(&mut ids, first[id as usize] + u32::from(component));
                let b = root(&mut ids, first[other as usize] + u32::from(other_component));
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

/// For each portal of a cluster: its component, the cluster across it, and the component there.
fn crossings(clusters: &[Cluster], layout: ClusterLayout, id: u32) -> impl Iterator<Item = (u8, u32, u8)> {
    let own = &clusters[id as usize];
    own.portals.iter().map(move |portal| {
        let other = portal.id.cluster(layout, !portal.beyond);
        let node = portal.id.node(layout, !portal.beyond);
        let other_component = clusters[other as usize].interior.components[usize::from(cluster::local(node))];
        (own.interior.components[usize::from(portal.local)], other, other_component)
    })
}

/// Everything that the regions depend on in one cluster. A repair that leaves it unchanged need not find them again.
pub(super) fn connectivity(clusters: &[Cluster], layout: ClusterLayout, id: u32) -> (u8, Vec<(u8, u32, u8)>) {
    let mut connectivity: Vec<_> = crossings(clusters, layout, id).collect();
    connectivity.sort_unstable();
    connectivity.dedup();
    (clusters[id as usize].interior.component_count, connectivity)
}

impl Layer {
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
