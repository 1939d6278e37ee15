//! Portals: the chosen places where the hierarchy crosses from one cluster to the next.

use super::{NodeInfo, STRAIGHT};
use crate::Cell;
use crate::chunked_grid::ChunkedGrid;
use crate::cluster::{self, ClusterLayout, SIDE};

/// The longest stretch of border that one portal serves.
const SPACING: usize = 8;

/// A portal's identity: the cluster to its west or north, which of that cluster's two borders, and the offset along it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PortalId(pub(crate) u32);

impl PortalId {
    /// How many ids each cluster has.
    pub(crate) const PER_CLUSTER: u32 = 2 * SIDE as u32;

    fn new(owner: u32, southward: bool, along: usize) -> Self {
        Self(owner * Self::PER_CLUSTER + u32::from(southward) * SIDE as u32 + along as u32)
    }

    #[inline]
    pub(crate) fn is_southward(self) -> bool {
        self.0 & SIDE as u32 != 0
    }

    /// The cluster on its west or north side, or if `beyond`, on the other.
    #[inline]
    pub(crate) fn cluster(self, layout: ClusterLayout, beyond: bool) -> u32 {
        let step = if self.is_southward() { layout.stride() } else { 1 };
        self.0 / Self::PER_CLUSTER + if beyond { step } else { 0 }
    }

    /// Its node in [that cluster](Self::cluster).
    #[inline]
    pub(crate) fn node(self, layout: ClusterLayout, beyond: bool) -> Cell {
        let (along, across) = (self.0 as i32 & (SIDE - 1), SIDE - 1 + i32::from(beyond));
        let corner = layout.corner(self.0 / Self::PER_CLUSTER);
        if self.is_southward() { corner.offset(along, across) } else { corner.offset(across, along) }
    }
}

/// A portal, as one of its two clusters sees it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Portal {
    pub(crate) id: PortalId,
    /// The portal's node, as an index within this cluster.
    pub(crate) local: u8,
    /// Whether this cluster is the one to the east or south.
    pub(crate) beyond: bool,
    /// The cost from that node to the border, which is the middle of the portal.
    pub(crate) border_cost: u8,
}

/// Finds a cluster's portals. Every stretch of border with the same two costs on its sides gets its own, evenly spread.
pub(crate) fn find(node_info: &ChunkedGrid<NodeInfo>, layout: ClusterLayout, id: u32) -> Vec<Portal> {
    let corner = layout.corner(id);
    let west = (corner.x > 0).then(|| (id - 1, false, true));
    let north = (corner.y > 0).then(|| (id - layout.stride(), true, true));
    let mut portals = Vec::new();
    for (owner, southward, beyond) in [(id, false, false), (id, true, false)].into_iter().chain(west).chain(north) {
        let place = |along| PortalId::new(owner, southward, along);
        let costs: [[u8; 2]; SIDE as usize] =
            std::array::from_fn(|along| [false, true].map(|side| node_info.get(place(along).node(layout, side)).cost));
        let mut start = 0;
        for stretch in costs.chunk_by(|a, b| a == b) {
            let count = if stretch[0].contains(&0) { 0 } else { stretch.len().div_ceil(SPACING) };
            for nth in 0..count {
                let inset = stretch.len() / (2 * count);
                let id = place(start + if nth == 0 { inset } else { stretch.len() - 1 - inset });
                let border_cost = stretch[0][usize::from(beyond)] * (STRAIGHT / 2) as u8;
                portals.push(Portal { id, local: cluster::local(id.node(layout, beyond)), beyond, border_cost });
            }
            start += stretch.len();
        }
    }
    portals
}
