//! The labels that make up a search over gates, and how a saved list of them is cut back and checked.

use std::collections::BTreeSet;

use bincode::{Decode, Encode};
use serde::Serialize;

use super::gates::GateSearch;
use super::terms::Terms;
use crate::error::ensure;
use crate::layer::cluster;
use crate::layer::gate::{Gate, GateId};
use crate::layer::interior::FAR;
use crate::{Cell, Layer, NavError};

/// The parent of a gate that the goal reaches within its own cluster.
pub(super) const ROOT: u32 = u32::MAX;

/// The best known way from the middle of a gate to the goal. A list of these is a search's whole state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Label {
    pub(crate) gate: GateId,
    pub(crate) cost: u32,
    /// How much of the cost is tolls.
    pub(crate) tolls: u32,
    /// The label of the next gate on the way.
    pub(super) parent: u32,
    /// The side of the gate on which the way goes on.
    pub(crate) beyond: bool,
    /// A settled label never changes again.
    pub(super) settled: bool,
}

impl Label {
    /// The way from a gate that joins this one, which is the label at `place`.
    #[inline]
    pub(super) fn extended(&self, place: u32, gate: &Gate, distance: u16, toll: u32) -> Self {
        let (cost, tolls) =
            (self.cost.saturating_add(distance.into()).saturating_add(toll), self.tolls.saturating_add(toll));
        Self { gate: gate.id, cost, tolls, parent: place, beyond: gate.beyond, settled: false }
    }

    /// Its fields, for hashing: a long search has thousands of labels, and this is far quicker than encoding them.
    pub(crate) fn to_bytes(self) -> [[u8; 4]; 5] {
        let Self { gate, cost, tolls, parent, beyond, settled } = self;
        [gate.0, cost, tolls, parent, u32::from(beyond) << 1 | u32::from(settled)].map(u32::to_le_bytes)
    }
}

/// Removes the labels that are wrong, with every way that leads through one, and leaves a search that can go on.
///
/// Returns the corners of the clusters that lost a label, or `None` if the search has to begin again.
pub(crate) fn prune(
    layer: &Layer,
    goal: Cell,
    terms: &Terms,
    labels: &mut Vec<Label>,
    is_wrong: impl Fn(&Label) -> bool,
) -> Option<BTreeSet<Cell>> {
    // A parent is always cheaper than its children, so it is judged before them.
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_key(|&place| labels[place].cost);
    let (mut places, mut kept, mut bereft) = (vec![None; labels.len()], Vec::new(), BTreeSet::new());
    for place in order {
        let label = labels[place];
        let parent = if label.parent == ROOT { Some(ROOT) } else { places[label.parent as usize] };
        match parent.filter(|_| !is_wrong(&label)) {
            Some(parent) => {
                places[place] = Some(kept.len() as u32);
                kept.push(Label { parent, ..label });
            }
            None if label.parent == ROOT => return None,
            None => bereft.extend([false, true].map(|side| cluster::corner_of(label.gate.node(layer.layout, side)))),
        }
    }
    *labels = kept;
    if !bereft.is_empty() {
        GateSearch::resume(layer, goal, terms, labels).offer_again(&bereft);
    }
    Some(bereft)
}

/// Checks that every label of a saved search is a real way from a real gate to the goal.
pub(crate) fn check(layer: &Layer, goal: Cell, terms: &Terms, labels: &[Label]) -> Result<(), NavError> {
    let ids = layer.layout.count() * GateId::PER_CLUSTER;
    ensure(labels.iter().all(|label| label.gate.0 < ids), "a search lies outside the map")?;
    let mut copy = labels.to_vec();
    let search = GateSearch::resume(layer, goal, terms, &mut copy);
    let expected = |label: &Label| {
        let id = label.gate.cluster(layer.layout, label.beyond);
        let (home, corner) = (layer.clusters.get(id as usize)?, layer.layout.corner(id));
        let slot = home.slot_of(label.gate)?;
        if label.parent == ROOT {
            return search.root(corner, slot);
        }
        let parent = labels.get(label.parent as usize).filter(|parent| parent.settled && parent.cost < label.cost)?;
        let own = home.slot_of(parent.gate).filter(|&own| home.gates[own].beyond != parent.beyond)?;
        let (gate, distance) = (&home.gates[slot], home.between(own)[slot]);
        let toll = (distance != FAR).then(|| search.tolls_from(cluster::global(corner, gate.local), Some(own)))?;
        Some(parent.extended(label.parent, gate, distance, toll))
    };
    let fits = |label: &Label| expected(label) == Some(Label { settled: false, ..*label });
    ensure(labels.iter().all(fits), "a search does not fit the map")?;
    let mut gates: Vec<u32> = labels.iter().map(|label| label.gate.0).collect();
    gates.sort_unstable();
    ensure(gates.is_sorted_by(|a, b| a < b), "a search has a gate twice")
}
