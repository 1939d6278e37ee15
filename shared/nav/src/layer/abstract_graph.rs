//! The clusters of a layer: the nodes of the portal hierarchy's abstract graph, and its edges.

use std::sync::Arc;

use super::NodeInfo;
use super::interior::{ClusterInterior, InteriorCache, UNREACHABLE};
use super::portal::{self, Portal, PortalId};
use crate::chunked_grid::ChunkedGrid;
use crate::cluster::{AREA, ClusterLayout, rect_at};

/// A cluster's portals, and the distances between them. A portal's index in `portals` is its *slot*.
#[derive(Clone)]
pub(crate) struct Cluster {
    pub(crate) portals: Arc<[Portal]>,
    /// The interior's table of costs between portals, kept here to save a search one indirection.
    portal_costs: Arc<[u16]>,
    pub(crate) interior: Arc<ClusterInterior>,
}

impl Cluster {
    pub(crate) fn build(
        node_info: &ChunkedGrid<NodeInfo>,
        layout: ClusterLayout,
        id: u32,
        interiors: &mut InteriorCache,
    ) -> Self {
        let (costs, portals) = read_cluster(node_info, layout, id);
        Self::new(interiors.get(costs, &portals), portals)
    }

    fn new(interior: Arc<ClusterInterior>, portals: Vec<Portal>) -> Self {
        Self { portals: portals.into(), portal_costs: interior.portal_costs.clone(), interior }
    }

    /// Returns a copy with its own lists. Made for one cluster after another, those lie side by side in memory, and not
    /// among the far larger interiors, which spares a search many cache misses.
    pub(crate) fn reallocated(&self) -> Self {
        Self {
            portals: (*self.portals).into(),
            portal_costs: (*self.portal_costs).into(),
            interior: self.interior.clone(),
        }
    }

    /// The cluster for the present node costs, or `None` if this one is still valid.
    pub(crate) fn rebuilt(
        &self,
        node_info: &ChunkedGrid<NodeInfo>,
        layout: ClusterLayout,
        id: u32,
        original: &Self,
    ) -> Option<Self> {
        let (costs, portals) = read_cluster(node_info, layout, id);
        let fits = |cluster: &Self| cluster.interior.costs == costs && *cluster.portals == portals;
        if fits(self) {
            return None;
        }
        if fits(original) {
            return Some(original.clone());
        }
        Some(Self::new(Arc::new(ClusterInterior::new(costs, &portals)), portals))
    }

    #[inline]
    pub(crate) fn slot_of(&self, id: PortalId) -> Option<usize> {
        self.portals.iter().position(|portal| portal.id == id)
    }

    /// The costs from the middle of one portal to that of each, or [`UNREACHABLE`].
    #[inline]
    pub(crate) fn portal_costs(&self, slot: usize) -> &[u16] {
        &self.portal_costs[slot * self.portals.len()..][..self.portals.len()]
    }

    /// The slots that a cell can reach without leaving the cluster, each with the cost to the middle of its portal.
    #[inline]
    pub(crate) fn exits(&self, local: u8) -> impl Iterator<Item = (usize, u32)> {
        self.portals.iter().enumerate().filter_map(move |(slot, portal)| {
            let distance = self.interior.distance(slot, local);
            (distance != UNREACHABLE).then(|| (slot, u32::from(distance) + u32::from(portal.border_cost)))
        })
    }
}

fn read_cluster(node_info: &ChunkedGrid<NodeInfo>, layout: ClusterLayout, id: u32) -> ([u8; AREA], Vec<Portal>) {
    let own = node_info.read(rect_at(layout.corner(id)));
    (std::array::from_fn(|i| own[i].cost), portal::find(node_info, layout, id))
}
