//! The search over gates. It spreads from the goal, so that one search serves every start, and it can be resumed.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::sync::Arc;

use super::label::{Label, ROOT};
use super::terms::{Terms, Tolls};
use crate::cluster::{self, AREA};
use crate::layer::gate::GateId;
use crate::layer::interior::FAR;
use crate::layer::marks::Marks;
use crate::layer::{DIAGONAL, STRAIGHT};
use crate::{Cell, Layer, Rect};

/// The heuristic is inflated by one part in this many, which spares most of the ways that are nearly as good.
const INFLATION: u32 = 32;

/// The steps that it takes to begin a search in one cluster.
const HOME_STEPS: u32 = 24;

/// However low its limit, a search goes on for this many steps.
const LEAST_STEPS: u32 = 16;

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

/// The heuristic: how far a gate is at least from the start that the search heads for.
struct Aim<'a> {
    start: Cell,
    start_marks: Marks,
    marks: &'a [Arc<[Marks]>],
    mark_shift: u32,
    least_cost: u32,
}

impl Aim<'_> {
    /// A label's rank in the open list: its estimated total, then its place.
    #[inline(always)]
    fn key(&self, node: Cell, marks: &Marks, cost: u32, place: usize) -> Reverse<u64> {
        let straight = node.octile(self.start, STRAIGHT, DIAGONAL).wrapping_mul(self.least_cost);
        let ahead = straight.max(self.start_marks.bound(*marks) << self.mark_shift);
        Reverse(u64::from(cost.saturating_add(ahead.wrapping_add(ahead / INFLATION))) << 32 | place as u64)
    }
}

pub(crate) struct GateSearch<'a> {
    pub(crate) layer: &'a Layer,
    pub(crate) goal: Cell,
    /// Nodes that serve as well as the goal.
    pub(crate) areas: Vec<Rect>,
    pub(crate) tolls: Tolls,
    /// The corners of the clusters with goal nodes, in order, each with the costs to those once they are needed.
    pub(super) homes: Vec<(Cell, OnceCell<Box<[u16; AREA]>>)>,
    labels: &'a mut Vec<Label>,
    scratch: Scratch,
    /// The steps of work done.
    pub(crate) steps: u32,
}

impl<'a> GateSearch<'a> {
    /// Takes up the search from an open goal that left these labels, or begins one if there are none.
    pub(crate) fn resume(layer: &'a Layer, goal: Cell, terms: &Terms, labels: &'a mut Vec<Label>) -> Self {
        let mut scratch = SCRATCH.take();
        let ids = (layer.layout.count() * GateId::PER_CLUSTER) as usize;
        if scratch.places.len() < ids {
            scratch.places = vec![0; ids];
        }
        for (place, label) in labels.iter().enumerate() {
            scratch.places[label.gate.0 as usize] = place as u32;
        }
        let (areas, tolls, steps) = (terms.areas(layer), terms.tolls(layer), resuming_steps(labels));
        let mut corners: Vec<Cell> = areas.iter().flat_map(|&area| cluster::corners_in(area)).collect();
        corners.push(cluster::corner_of(goal));
        corners.sort_unstable();
        corners.dedup();
        let homes = corners.into_iter().map(|corner| (corner, OnceCell::new())).collect();
        let mut search = Self { layer, goal, areas, tolls, homes, labels, scratch, steps };
        if search.labels.is_empty() {
            search.begin();
        }
        search
    }

    fn begin(&mut self) {
        for home in 0..self.homes.len() {
            let corner = self.homes[home].0;
            for slot in 0..self.layer.cluster_at(corner).gates.len() {
                let is_in_reach = |root: &Label| self.layer.connects(self.past(root).node, self.goal);
                if let Some(root) = self.root(corner, slot).filter(is_in_reach) {
                    self.offer(root);
                }
            }
            self.steps += HOME_STEPS;
        }
    }

    /// The label for the way from a gate to a goal node within its cluster.
    pub(super) fn root(&self, corner: Cell, slot: usize) -> Option<Label> {
        let home = self.layer.cluster_at(corner);
        let gate = home.gates[slot];
        let distance = match self.areas.is_empty() && cluster::corner_of(self.goal) == corner {
            true => home.interior.distance(slot, cluster::local(self.goal)),
            false => self.near_goal(corner)?[usize::from(gate.local)],
        };
        let tolls = (distance != FAR).then(|| self.tolls_from(cluster::global(corner, gate.local), None))?;
        let cost = tolls.saturating_add(u32::from(distance) + u32::from(gate.half));
        Some(Label { gate: gate.id, cost, tolls, parent: ROOT, beyond: gate.beyond, settled: false })
    }

    /// Takes a label, and returns its place, unless its gate has one that is as good or settled.
    #[inline]
    fn offer(&mut self, label: Label) -> Option<usize> {
        let Some(place) = self.place_of(label.gate) else {
            self.scratch.places[label.gate.0 as usize] = self.labels.len() as u32;
            self.labels.push(label);
            return Some(self.labels.len() - 1);
        };
        let old = &mut self.labels[place];
        (!old.settled && label.cost < old.cost).then(|| {
            *old = label;
            place
        })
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
        let aim = self.head_for(node);
        let limit = limit.max(self.steps + LEAST_STEPS);
        while self.steps < limit {
            match self.expand(&aim) {
                Some((_, gate)) if !(self.borders(gate, node) && self.is_settled(node)) => {}
                _ => return true,
            }
        }
        false
    }

    /// Searches until no better way from a node is in sight, and says so, or until `steps` is `limit`.
    pub(crate) fn reach(&mut self, node: Cell, limit: u32) -> bool {
        let aim = self.head_for(node);
        let cost = |search: &Self| search.best_from(node).map_or(u32::MAX, |way| way.0);
        let (mut best, limit) = (cost(self), limit.max(self.steps + LEAST_STEPS));
        while self.steps < limit {
            let Some((estimate, gate)) = self.expand(&aim) else { return true };
            if self.borders(gate, node) {
                best = cost(self);
            }
            if estimate >= best {
                return true;
            }
        }
        false
    }

    /// The most steps that heading for another start takes.
    pub(crate) fn turning_steps(&self) -> u32 {
        turning_steps(self.labels)
    }

    /// A node of each settled gate.
    pub(crate) fn settled(&self) -> impl Iterator<Item = Cell> {
        self.labels.iter().filter(|label| label.settled).map(|label| self.past(label).node)
    }

    fn borders(&self, gate: GateId, node: Cell) -> bool {
        let layout = self.layer.layout;
        [false, true].into_iter().any(|beyond| gate.cluster(layout, beyond) == layout.id_at(node))
    }

    fn head_for(&mut self, start: Cell) -> Aim<'a> {
        let layer = self.layer;
        let (marks, mark_shift, least_cost) = (layer.marks(), layer.mark_shift(), layer.least_cost);
        let aim = Aim { start, start_marks: layer.marks_at(start), marks, mark_shift, least_cost };
        let mut open = std::mem::take(&mut self.scratch.open).into_vec();
        open.clear();
        for (place, label) in self.labels.iter().enumerate().filter(|(_, label)| !label.settled) {
            let id = label.gate.cluster(layer.layout, label.beyond) as usize;
            let node = label.gate.node(layer.layout, label.beyond);
            open.extend(
                layer.clusters[id].slot_of(label.gate).map(|slot| aim.key(node, &marks[id][slot], label.cost, place)),
            );
        }
        self.steps += open.len() as u32 / 4;
        self.scratch.open = open.into();
        aim
    }

    /// Settles the most promising gate, and returns it with its estimate.
    #[inline]
    fn expand(&mut self, aim: &Aim<'_>) -> Option<(u32, GateId)> {
        let (estimate, parent) = loop {
            let Reverse(key) = self.scratch.open.pop()?;
            if !std::mem::replace(&mut self.labels[key as u32 as usize].settled, true) {
                break ((key >> 32) as u32, key as u32);
            }
        };
        self.steps += 1;
        self.offer_onwards(parent, Some(aim)).map(|gate| (estimate, gate))
    }

    /// Has the settled labels that lead out of these clusters make their offers again.
    pub(super) fn offer_again(&mut self, corners: &BTreeSet<Cell>) {
        for place in 0..self.labels.len() {
            let Label { gate, beyond, settled, .. } = self.labels[place];
            if settled && corners.contains(&cluster::corner_of(gate.node(self.layer.layout, !beyond))) {
                self.offer_onwards(place as u32, None);
            }
        }
    }

    /// Offers the way through a settled label to the gates behind it, and returns its own gate.
    #[inline(always)]
    fn offer_onwards(&mut self, parent: u32, aim: Option<&Aim<'_>>) -> Option<GateId> {
        let (layer, from) = (self.layer, self.labels[parent as usize]);
        // The gates on the side that it was reached from have had a better offer from its parent.
        let id = from.gate.cluster(layer.layout, !from.beyond);
        let (home, corner) = (&layer.clusters[id as usize], layer.layout.corner(id));
        let aim = aim.map(|aim| (aim, &*aim.marks[id as usize]));
        let (own, is_tolled) = (home.slot_of(from.gate)?, self.tolls.concern(corner));
        for (slot, (gate, &distance)) in home.gates.iter().zip(home.between(own)).enumerate() {
            if distance == FAR {
                continue;
            }
            let node = cluster::global(corner, gate.local);
            let toll = if is_tolled { self.tolled_way(node, own) } else { 0 };
            let label = from.extended(parent, gate, distance, toll);
            if let Some((place, (aim, marks))) = self.offer(label).zip(aim) {
                self.scratch.open.push(aim.key(node, &marks[slot], label.cost, place));
            }
        }
        Some(from.gate)
    }

    #[cold]
    fn tolled_way(&mut self, from: Cell, slot: usize) -> u32 {
        self.steps += 1;
        self.tolls_from(from, Some(slot))
    }
}

impl Drop for GateSearch<'_> {
    fn drop(&mut self) {
        SCRATCH.set(std::mem::take(&mut self.scratch));
    }
}

fn resuming_steps(labels: &[Label]) -> u32 {
    16 + labels.len() as u32 / 16
}

fn turning_steps(labels: &[Label]) -> u32 {
    labels.iter().filter(|label| !label.settled).count() as u32 / 4
}

/// The most steps that a search takes if it is taken up with a limit of none.
pub(crate) fn least_steps(layer: &Layer, terms: &Terms, labels: &[Label]) -> u32 {
    // A cluster has at most one gate for each node of its sides, and each may cost a step.
    let gates = 4 * cluster::SIDE as u32;
    let homes = || 1 + terms.areas(layer).into_iter().flat_map(cluster::corners_in).count() as u32;
    let opening = if labels.is_empty() { homes() * (HOME_STEPS + gates / 4) } else { turning_steps(labels) };
    resuming_steps(labels) + opening + LEAST_STEPS + gates
}
