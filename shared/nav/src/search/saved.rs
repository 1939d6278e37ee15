//! Cutting back and checking the labels that a search has left.

use std::collections::BTreeSet;

use super::gates::GateSearch;
use super::label::{Label, ROOT};
use super::terms::Terms;
use crate::error::ensure;
use crate::layer::gate::GateId;
use crate::layer::interior::FAR;
use crate::{Cell, Layer, NavError, cluster};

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
