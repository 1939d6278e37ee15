//! The search over gates. It spreads from the goal, so that one search serves every start, and it can be resumed.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::error::ensure;
use crate::layer::cluster::{self, AREA, Cluster};
use crate::layer::gate::GateId;
use crate::layer::interior::FAR;
use crate::layer::landmarks::{self, Marks, UNMARKED};
use crate::layer::{DIAGONAL, STRAIGHT};
use crate::{Cell, Layer, NavError};

/// The heuristic is inflated by one part in this many, which spares most of the ways that are nearly as good.
const INFLATION: u32 = 32;

/// The parent of a gate that the goal reaches within its own cluster.
const ROOT: u32 = u32::MAX;

/// The best known way from the middle of a gate to the goal. A list of these is a search's whole state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct Label {
    pub(crate) gate: GateId,
    pub(crate) cost: u32,
    /// The label of the next gate on the way.
    parent: u32,
    /// The side of the gate on which the way goes on.
    pub(crate) beyond: bool,
    /// A settled label never changes again.
    settled: bool,
}

impl Label {
    /// Its fields, for hashing: a long search has thousands of labels, and this is far quicker than encoding them.
    pub(crate) fn to_bytes(self) -> [u8; 16] {
        let Self { gate, cost, parent, beyond, settled } = self;
        let words = [gate.0, cost, parent, u32::from(beyond) << 1 | u32::from(settled)];
        words.into_iter().fold(0u128, |all, word| all << 32 | u128::from(word)).to_le_bytes()
    }
}

/// Working memory. What it holds beforehand never affects a result.
#[derive(Default)]
struct Scratch {
    /// Where each gate's label is. An entry counts only if the label there is that gate's.
    places: Vec<u32>,
    open: BinaryHeap<Reverse<u64>>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

pub(crate) struct GateSearch<'a> {
    pub(crate) layer: &'a Layer,
    pub(crate) goal: Cell,
    /// The costs to the goal within its cluster.
    pub(crate) near_goal: [u16; AREA],
    labels: &'a mut Vec<Label>,
    scratch: Scratch,
    /// The start that the search heads for, with its marks if the landmarks hold.
    aim: Option<(Cell, Option<Marks>)>,
    /// The steps of work done.
    pub(crate) steps: u32,
}

impl<'a> GateSearch<'a> {
    /// Takes up the search from an open goal that left these labels, or begins one if there are none.
    pub(crate) fn resume(layer: &'a Layer, goal: Cell, labels: &'a mut Vec<Label>) -> Self {
        let mut scratch = SCRATCH.take();
        let ids = (layer.layout.count() * GateId::PER_CLUSTER) as usize;
        if scratch.places.len() < ids {
            scratch.places = vec![0; ids];
        }
        let home = layer.cluster_at(goal);
        if labels.is_empty() {
            labels.extend(home.exits(cluster::local(goal)).map(|(slot, cost)| Label {
                gate: home.gates[slot].id,
                cost,
                parent: ROOT,
                beyond: home.gates[slot].beyond,
                settled: false,
            }));
        }
        for (place, label) in labels.iter().enumerate() {
            scratch.places[label.gate.0 as usize] = place as u32;
        }
        let (near_goal, steps) = (home.interior.distances_from(cluster::local(goal)), 32 + labels.len() as u32 / 16);
        Self { layer, goal, near_goal, labels, scratch, aim: None, steps }
    }

    #[inline]
    fn place_of(&self, gate: GateId) -> Option<usize> {
        let place = self.scratch.places[gate.0 as usize] as usize;
        self.labels.get(place).is_some_and(|label| label.gate == gate).then_some(place)
    }

    #[inline]
    pub(crate) fn label(&self, gate: GateId) -> Option<&Label> {
        self.place_of(gate).map(|place| &self.labels[place])
    }

    pub(crate) fn parent(&self, label: &Label) -> Option<&Label> {
        self.labels.get(label.parent as usize)
    }

    /// The cost of the best known way from a node on the map, and its first gate unless it stays in the goal's cluster.
    pub(crate) fn best_from(&self, node: Cell) -> Option<(u32, Option<&Label>)> {
        let (home, local) = (self.layer.cluster_at(node), cluster::local(node));
        let direct = self.near_goal[usize::from(local)];
        let is_near = cluster::corner_of(node) == cluster::corner_of(self.goal) && direct != FAR;
        let through = home.exits(local).filter_map(|(slot, cost)| {
            let label = self.label(home.gates[slot].id)?;
            Some((label.cost.saturating_add(cost), Some(label)))
        });
        is_near.then_some((direct.into(), None)).into_iter().chain(through).min_by_key(|way| way.0)
    }

    /// Whether every gate that a node reaches within its cluster is settled, so that its cost is final.
    pub(crate) fn is_settled(&self, node: Cell) -> bool {
        let home = self.layer.cluster_at(node);
        home.exits(cluster::local(node))
            .all(|(slot, _)| self.label(home.gates[slot].id).is_some_and(|label| label.settled))
    }

    /// Searches until a node [is settled](Self::is_settled) or nothing is left, and says so, or until `steps` is `limit`.
    pub(crate) fn settle(&mut self, node: Cell, limit: u32) -> bool {
        if self.is_settled(node) {
            return true;
        }
        self.head_for(node);
        // However small the limit, some progress is made.
        let limit = limit.max(self.steps + 16);
        while self.steps < limit {
            match self.expand() {
                Some((_, gate)) if !(self.borders(gate, node) && self.is_settled(node)) => {}
                _ => return true,
            }
        }
        false
    }

    /// Searches until no better way from a node is in sight.
    pub(crate) fn reach(&mut self, node: Cell) {
        self.head_for(node);
        let cost = |search: &Self| search.best_from(node).map_or(u32::MAX, |way| way.0);
        let mut best = cost(self);
        while let Some((estimate, gate)) = self.expand() {
            if self.borders(gate, node) {
                best = cost(self);
            }
            if estimate >= best {
                break;
            }
        }
    }

    fn borders(&self, gate: GateId, node: Cell) -> bool {
        let layout = self.layer.layout;
        [false, true].into_iter().any(|beyond| gate.cluster(layout, beyond) == layout.id_at(node))
    }

    fn head_for(&mut self, node: Cell) {
        let layer = self.layer;
        let marks = layer.cluster_at(node).marks_at(cluster::local(node), layer.mark_shift);
        self.aim = Some((node, (layer.eased.is_empty() && marks != UNMARKED).then_some(marks)));
        let mut open = std::mem::take(&mut self.scratch.open).into_vec();
        open.clear();
        for (place, label) in self.labels.iter().enumerate().filter(|(_, label)| !label.settled) {
            let id = label.gate.cluster(layer.layout, label.beyond);
            let home = &layer.clusters[id as usize];
            open.extend(
                home.slot_of(label.gate).map(|slot| self.key(home, layer.layout.corner(id), slot, label.cost, place)),
            );
        }
        self.steps += open.len() as u32 / 4;
        self.scratch.open = open.into();
    }

    /// A label's rank in the open list: its estimated total, then its place.
    #[inline]
    fn key(&self, home: &Cluster, corner: Cell, slot: usize, cost: u32, place: usize) -> Reverse<u64> {
        let ahead = self.aim.as_ref().map_or(0, |(aim, marks)| {
            let straight = cluster::global(corner, home.gates[slot].local).octile(*aim, STRAIGHT, DIAGONAL);
            let marked = marks.as_ref().map_or(0, |marks| landmarks::bound(marks, &home.marks[slot]));
            (straight * self.layer.least_cost).max(marked << self.layer.mark_shift)
        });
        Reverse(u64::from(cost.saturating_add(ahead).saturating_add(ahead / INFLATION)) << 32 | place as u64)
    }

    /// Settles the most promising gate, and returns it with its estimate.
    fn expand(&mut self) -> Option<(u32, GateId)> {
        let (estimate, parent) = loop {
            let Reverse(key) = self.scratch.open.pop()?;
            if !std::mem::replace(&mut self.labels[key as u32 as usize].settled, true) {
                break ((key >> 32) as u32, key as u32);
            }
        };
        self.steps += 1;
        let (layer, from) = (self.layer, self.labels[parent as usize]);
        // The gates on the side that it was reached from have had a better offer from its parent.
        let id = from.gate.cluster(layer.layout, !from.beyond);
        let (home, corner) = (&*layer.clusters[id as usize], layer.layout.corner(id));
        let costs = home.interior.between(home.slot_of(from.gate)?);
        for (slot, (gate, &cost)) in home.gates.iter().zip(costs).enumerate().filter(|(_, (_, cost))| **cost != FAR) {
            let cost = from.cost.saturating_add(cost.into());
            let label = Label { gate: gate.id, cost, parent, beyond: gate.beyond, settled: false };
            let place = match self.place_of(gate.id) {
                Some(place) if self.labels[place].settled || self.labels[place].cost <= cost => continue,
                Some(place) => {
                    self.labels[place] = label;
                    place
                }
                None => {
                    self.scratch.places[gate.id.0 as usize] = self.labels.len() as u32;
                    self.labels.push(label);
                    self.labels.len() - 1
                }
            };
            let key = self.key(home, corner, slot, cost, place);
            self.scratch.open.push(key);
        }
        Some((estimate, from.gate))
    }

    /// Walks the known way from a node through its `first` gate, for as long as `visit` returns true.
    ///
    /// `visit` is given each node after `from`, with its cost to the goal.
    pub(crate) fn walk(&self, mut from: Cell, first: Option<&Label>, mut visit: impl FnMut(Cell, u32) -> bool) {
        let layout = self.layer.layout;
        for label in std::iter::successors(first, |label| self.parent(label)) {
            let (home, corner) = (self.layer.cluster_at(from), cluster::corner_of(from));
            let Some(slot) = home.slot_of(label.gate) else { return };
            let (gate, mut local) = (home.gates[slot], cluster::local(from));
            let distance = |local| u32::from(home.interior.distance(slot, local));
            while let Some(next) = home.interior.downhill(local, distance) {
                local = next;
                if !visit(
                    cluster::global(corner, local),
                    label.cost.saturating_add(distance(local) + u32::from(gate.half)),
                ) {
                    return;
                }
            }
            from = label.gate.node(layout, label.beyond);
            if !visit(from, self.cost_past(label)) {
                return;
            }
        }
        let (interior, mut local) = (&self.layer.cluster_at(self.goal).interior, cluster::local(from));
        let distance = |local| u32::from(self.near_goal[usize::from(local)]);
        while let Some(next) = interior.downhill(local, distance) {
            local = next;
            if !visit(cluster::global(cluster::corner_of(self.goal), local), distance(local)) {
                return;
            }
        }
    }

    /// The cost from the node on the goal's side of a gate.
    pub(crate) fn cost_past(&self, label: &Label) -> u32 {
        let node = label.gate.node(self.layer.layout, label.beyond);
        label.cost.saturating_sub(u32::from(self.layer.cost(node)) * STRAIGHT / 2)
    }
}

impl Drop for GateSearch<'_> {
    fn drop(&mut self) {
        SCRATCH.set(std::mem::take(&mut self.scratch));
    }
}

/// Checks that every label of a saved search is a real way from a real gate to the goal.
pub(crate) fn check(layer: &Layer, goal: Cell, labels: &[Label]) -> Result<(), NavError> {
    let cost_of = |label: &Label| {
        let id = label.gate.cluster(layer.layout, label.beyond);
        let home = layer.clusters.get(id as usize)?;
        let slot = home.slot_of(label.gate)?;
        if label.parent == ROOT {
            let exit = home.exits(cluster::local(goal)).find(|exit| exit.0 == slot && id == layer.layout.id_at(goal));
            return exit.map(|(_, cost)| cost);
        }
        let parent = labels.get(label.parent as usize).filter(|parent| parent.settled)?;
        let from = home.slot_of(parent.gate).filter(|&from| home.gates[from].beyond != parent.beyond)?;
        parent.cost.checked_add(Some(home.interior.between(from)[slot]).filter(|&cost| cost != FAR)?.into())
    };
    ensure(labels.iter().all(|label| cost_of(label) == Some(label.cost)), "a search does not fit the map")?;
    let mut gates: Vec<u32> = labels.iter().map(|label| label.gate.0).collect();
    gates.sort_unstable();
    ensure(gates.is_sorted_by(|a, b| a < b), "a search has a gate twice")
}
