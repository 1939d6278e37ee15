//! Cutting back the labels that a search has left, after an edit.

use std::collections::BTreeSet;

use super::gates::GateSearch;
use super::label::{Label, ROOT};
use super::terms::Terms;
use crate::{Cell, Layer, cluster};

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
