//! Pruning a search's labels after an edit.

use std::collections::BTreeSet;

use super::label::{PortalLabel, ROOT};
use super::options::SearchOptions;
use super::portal_search::PortalSearch;
use crate::{Cell, Layer, cluster};

/// Removes the invalid labels, with every path that leads through one, and leaves a search that can be resumed.
///
/// Returns the corners of the clusters that lost a label, or `None` if the search has to begin again.
pub(crate) fn prune(
    layer: &Layer,
    goal: Cell,
    options: &SearchOptions,
    labels: &mut Vec<PortalLabel>,
    is_invalid: impl Fn(&PortalLabel) -> bool,
) -> Option<BTreeSet<Cell>> {
    // A parent is always cheaper than its children, so it is judged before them.
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_key(|&index| labels[index].cost);
    let mut indices = vec![None; labels.len()];
    let mut kept = Vec::new();
    let mut pruned_clusters = BTreeSet::new();
    for index in order {
        let label = labels[index];
        let parent = if label.parent == ROOT { Some(ROOT) } else { indices[label.parent as usize] };
        match parent.filter(|_| !is_invalid(&label)) {
            Some(parent) => {
                indices[index] = Some(kept.len() as u32);
                kept.push(PortalLabel { parent, ..label });
            }
            None if label.parent == ROOT => return None,
            None => pruned_clusters
                .extend([false, true].map(|side| cluster::corner_of(label.portal.node(layer.layout, side)))),
        }
    }
    *labels = kept;
    if !pruned_clusters.is_empty() {
        PortalSearch::resume(layer, goal, options, labels).relax_again(&pruned_clusters);
    }
    Some(pruned_clusters)
}
