//! What a layer knows of each cluster.

use std::sync::Arc;

use super::Spot;
use super::gate::{self, Gate, GateId};
use super::interior::{FAR, Interior, Interiors};
use crate::cluster::{AREA, Layout, rect_at};
use crate::plane::Plane;

/// A cluster's gates, and the distances between them. A gate's place in `gates` is its *slot*.
#[derive(Clone)]
pub(crate) struct Cluster {
    pub(crate) gates: Arc<[Gate]>,
    /// The interior's own, kept here so that a search reaches it in one step.
    between: Arc<[u16]>,
    pub(crate) interior: Arc<Interior>,
}

impl Cluster {
    pub(crate) fn build(spots: &Plane<Spot>, layout: Layout, id: u32, interiors: &mut Interiors) -> Self {
        let (costs, gates) = survey(spots, layout, id);
        Self::new(interiors.get(costs, &gates), gates)
    }

    fn new(interior: Arc<Interior>, gates: Vec<Gate>) -> Self {
        Self { gates: gates.into(), between: interior.between.clone(), interior }
    }

    /// A copy with its own lists. Made for one cluster after another, those lie side by side in memory, and not
    /// among the far larger interiors, which spares a search many misses of the cache.
    pub(crate) fn packed(&self) -> Self {
        Self { gates: (*self.gates).into(), between: (*self.between).into(), interior: self.interior.clone() }
    }

    /// The cluster for the present spots, or `None` if this one still holds.
    pub(crate) fn rebuilt(&self, spots: &Plane<Spot>, layout: Layout, id: u32, original: &Self) -> Option<Self> {
        let (costs, gates) = survey(spots, layout, id);
        let fits = |cluster: &Self| cluster.interior.costs == costs && *cluster.gates == gates;
        if fits(self) {
            return None;
        }
        if fits(original) {
            return Some(original.clone());
        }
        Some(Self::new(Arc::new(Interior::new(costs, &gates)), gates))
    }

    #[inline]
    pub(crate) fn slot_of(&self, id: GateId) -> Option<usize> {
        self.gates.iter().position(|gate| gate.id == id)
    }

    /// The costs from the middle of one gate to that of each, or [`FAR`].
    #[inline]
    pub(crate) fn between(&self, slot: usize) -> &[u16] {
        &self.between[slot * self.gates.len()..][..self.gates.len()]
    }

    /// The slots that a cell can reach without leaving the cluster, each with the cost to the middle of its gate.
    #[inline]
    pub(crate) fn exits(&self, local: u8) -> impl Iterator<Item = (usize, u32)> {
        self.gates.iter().enumerate().filter_map(move |(slot, gate)| {
            let distance = self.interior.distance(slot, local);
            (distance != FAR).then(|| (slot, u32::from(distance) + u32::from(gate.half)))
        })
    }
}

fn survey(spots: &Plane<Spot>, layout: Layout, id: u32) -> ([u8; AREA], Vec<Gate>) {
    let own = spots.read(rect_at(layout.corner(id)));
    (std::array::from_fn(|i| own[i].cost), gate::find(spots, layout, id))
}
