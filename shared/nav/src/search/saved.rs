//! The saved form of a search: only the tree of its ways. The map gives the gates and the costs again.

use bincode::{Decode, Encode};
use serde::Serialize;

use super::gates::GateSearch;
use super::label::{Label, ROOT};
use super::terms::Terms;
use crate::error::ensure;
use crate::layer::gate::GateId;
use crate::layer::interior::FAR;
use crate::{Cell, Layer, NavError, cluster};

/// A label, as the cluster in which its way begins and the slot of its gate there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) enum SavedLabel {
    /// In the cluster behind its parent, whose place is counted from the last parent named. Siblings stand together,
    /// so that is mostly 0.
    Child { parent_offset: i32, slot: u8, settled: bool },
    /// In a cluster with a goal node.
    Root { cluster: u32, slot: u8, settled: bool },
}

pub(crate) fn save(layer: &Layer, labels: &[Label]) -> Vec<SavedLabel> {
    let mut last_parent = 0;
    let saved = |&Label { gate, parent, beyond, settled, .. }| {
        let cluster = gate.cluster(layer.layout, beyond);
        let slot = layer.clusters[cluster as usize].slot_of(gate).expect("edits prune the labels of lost gates") as u8;
        if parent == ROOT {
            return SavedLabel::Root { cluster, slot, settled };
        }
        let parent_offset = parent.wrapping_sub(std::mem::replace(&mut last_parent, parent)) as i32;
        SavedLabel::Child { parent_offset, slot, settled }
    };
    labels.iter().map(saved).collect()
}

/// The labels of a saved search, if each is a real way from a gate of its own to the goal.
pub(crate) fn restore(layer: &Layer, goal: Cell, terms: &Terms, saved: &[SavedLabel]) -> Result<Vec<Label>, NavError> {
    if saved.is_empty() {
        return Ok(Vec::new());
    }
    let most = layer.layout.count() * GateId::PER_CLUSTER;
    ensure(saved.len() <= most as usize, "a search has more gates than the map")?;
    let labels = rebuild(&GateSearch::resume(layer, goal, terms, &mut Vec::new()), saved).unwrap_or_default();
    ensure(labels.len() == saved.len(), "a search does not fit the map")?;
    let mut gates: Vec<u32> = labels.iter().map(|label| label.gate.0).collect();
    gates.sort_unstable();
    ensure(gates.is_sorted_by(|a, b| a < b), "a search has a gate twice")?;
    Ok(labels)
}

fn rebuild(search: &GateSearch<'_>, saved: &[SavedLabel]) -> Option<Vec<Label>> {
    let parents = parents_of(saved);
    let (mut labels, mut waiting) = (vec![None; saved.len()], Vec::new());
    for first in 0..saved.len() as u32 {
        // A label that found a better way may stand before its parent.
        let mut next = first;
        while next != ROOT && labels.get(next as usize)?.is_none() {
            if waiting.len() == saved.len() {
                return None; // The parents go round in a circle.
            }
            waiting.push(next as usize);
            next = parents[next as usize];
        }
        while let Some(place) = waiting.pop() {
            labels[place] = Some(match saved[place] {
                SavedLabel::Root { cluster, slot, settled } => Label { settled, ..root(search, cluster, slot.into())? },
                SavedLabel::Child { slot, settled, .. } => {
                    let parent = (*labels.get(parents[place] as usize)?)?;
                    Label { settled, ..child(search, &parent, parents[place], slot.into())? }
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

fn root(search: &GateSearch<'_>, cluster: u32, slot: usize) -> Option<Label> {
    search.layer.clusters.get(cluster as usize)?.gates.get(slot)?;
    search.root(search.layer.layout.corner(cluster), slot)
}

fn child(search: &GateSearch<'_>, parent: &Label, parent_place: u32, slot: usize) -> Option<Label> {
    let layer = search.layer;
    let id = parent.gate.cluster(layer.layout, !parent.beyond);
    let home = &layer.clusters[id as usize];
    let (own, gate) = (home.slot_of(parent.gate)?, home.gates.get(slot)?);
    let (distance, node) = (home.between(own)[slot], cluster::global(layer.layout.corner(id), gate.local));
    let toll = (distance != FAR).then(|| search.tolls_from(node, Some(own)))?;
    Some(parent.extended(parent_place, gate, distance, toll)).filter(|label| parent.settled && parent.cost < label.cost)
}
