//! The saved form of a search: only the tree of its paths. The map gives the portals and the costs again.

use bincode::{Decode, Encode};
use serde::Serialize;

use super::label::{PortalLabel, ROOT};
use super::options::SearchOptions;
use super::portal_search::PortalSearch;
use crate::error::ensure;
use crate::layer::interior::UNREACHABLE;
use crate::layer::portal::PortalId;
use crate::{Cell, Layer, NavError, cluster};

/// A saved label: the cluster in which its path begins, and the slot of its portal there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) enum SavedLabel {
    /// A label in the cluster behind its parent, whose index is relative to the last parent named. Siblings are
    /// adjacent, so the offset is mostly 0.
    Child { parent_offset: i32, slot: u8, settled: bool },
    /// A label in a cluster with a goal node.
    Root { cluster: u32, slot: u8, settled: bool },
}

pub(crate) fn save(layer: &Layer, labels: &[PortalLabel]) -> Vec<SavedLabel> {
    let mut last_parent = 0;
    let saved = |&PortalLabel { portal, parent, beyond, settled, .. }| {
        let cluster = portal.cluster(layer.layout, beyond);
        let slot =
            layer.clusters[cluster as usize].slot_of(portal).expect("edits prune the labels of lost gates") as u8;
        if parent == ROOT {
            return SavedLabel::Root { cluster, slot, settled };
        }
        let parent_offset = parent.wrapping_sub(std::mem::replace(&mut last_parent, parent)) as i32;
        SavedLabel::Child { parent_offset, slot, settled }
    };
    labels.iter().map(saved).collect()
}

/// The labels of a saved search, if each is a real path from a portal of its own to the goal.
pub(crate) fn restore(
    layer: &Layer,
    goal: Cell,
    options: &SearchOptions,
    saved: &[SavedLabel],
) -> Result<Vec<PortalLabel>, NavError> {
    if saved.is_empty() {
        return Ok(Vec::new());
    }
    let most = layer.layout.count() * PortalId::PER_CLUSTER;
    ensure(saved.len() <= most as usize, "a search has more gates than the map")?;
    let labels = rebuild(&PortalSearch::resume(layer, goal, options, &mut Vec::new()), saved).unwrap_or_default();
    ensure(labels.len() == saved.len(), "a search does not fit the map")?;
    let mut portals: Vec<u32> = labels.iter().map(|label| label.portal.0).collect();
    portals.sort_unstable();
    ensure(portals.is_sorted_by(|a, b| a < b), "a search has a gate twice")?;
    Ok(labels)
}

fn rebuild(search: &PortalSearch<'_>, saved: &[SavedLabel]) -> Option<Vec<PortalLabel>> {
    let parents = parents_of(saved);
    let mut labels = vec![None; saved.len()];
    let mut waiting = Vec::new();
    for first in 0..saved.len() as u32 {
        // A label that found a better path may stand before its parent.
        let mut next = first;
        while next != ROOT && labels.get(next as usize)?.is_none() {
            if waiting.len() == saved.len() {
                return None; // The parents go round in a circle.
            }
            waiting.push(next as usize);
            next = parents[next as usize];
        }
        while let Some(index) = waiting.pop() {
            labels[index] = Some(match saved[index] {
                SavedLabel::Root { cluster, slot, settled } => {
                    PortalLabel { settled, ..root(search, cluster, slot.into())? }
                }
                SavedLabel::Child { slot, settled, .. } => {
                    let parent = (*labels.get(parents[index] as usize)?)?;
                    PortalLabel { settled, ..child(search, &parent, parents[index], slot.into())? }
                }
            });
        }
    }
    labels.into_iter().collect()
}

fn parents_of(saved: &[SavedLabel]) -> Vec<u32> {
    let mut last_parent = 0u32;
    let parent = |label: &SavedLabel| match *label {
        SavedLabel::Root { .. } => ROOT,
        SavedLabel::Child { parent_offset, .. } => {
            last_parent = last_parent.wrapping_add_signed(parent_offset);
            last_parent
        }
    };
    saved.iter().map(parent).collect()
}

fn root(search: &PortalSearch<'_>, cluster: u32, slot: usize) -> Option<PortalLabel> {
    search.layer.clusters.get(cluster as usize)?.portals.get(slot)?;
    search.root(search.layer.layout.corner(cluster), slot)
}

fn child(search: &PortalSearch<'_>, parent: &PortalLabel, parent_index: u32, slot: usize) -> Option<PortalLabel> {
    let layer = search.layer;
    let id = parent.portal.cluster(layer.layout, !parent.beyond);
    let own_cluster = &layer.clusters[id as usize];
    let own = own_cluster.slot_of(parent.portal)?;
    let portal = own_cluster.portals.get(slot)?;
    let distance = own_cluster.portal_costs(own)[slot];
    let node = cluster::global(layer.layout.corner(id), portal.local);
    let penalty = (distance != UNREACHABLE).then(|| search.penalties_from(node, Some(own)))?;
    Some(parent.extended(parent_index, portal, distance, penalty))
        .filter(|label| parent.settled && parent.cost < label.cost)
}
