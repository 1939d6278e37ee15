//! A* over portals. It runs backwards from the goal, so that one search serves every start, and it can be resumed.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::label::{PortalLabel, ROOT};
use super::options::{ResolvedPenalties, SearchOptions};
use crate::cluster::{self, AREA};
use crate::layer::interior::UNREACHABLE;
use crate::layer::landmark_distances::{LandmarkDistances, PortalLandmarkDistances};
use crate::layer::landmarks::LandmarkBound;
use crate::layer::portal::PortalId;
use crate::layer::{DIAGONAL, STRAIGHT};
use crate::{Cell, Layer, Rect};

/// The heuristic is inflated by one part in this many, which spares most of the paths that are nearly as good.
const INFLATION: u32 = 32;

/// The steps that it takes to begin a search in one cluster.
const GOAL_CLUSTER_STEPS: u32 = 24;

/// However low its limit, a search goes on for this many steps.
const MIN_STEPS: u32 = 16;

/// Working memory. What it holds beforehand never affects a result.
#[derive(Default)]
struct SearchScratch {
    /// The index of each portal's label. An entry counts only if the label there is that portal's.
    indices: Vec<u32>,
    open: BinaryHeap<Reverse<u64>>,
}

thread_local! {
    static SCRATCH: RefCell<SearchScratch> = RefCell::default();
}

/// The heuristic: a lower bound on the distance from a portal to the start that the search heads for.
struct PortalHeuristic<'a> {
    start: Cell,
    start_distances: LandmarkDistances,
    landmark_distances: &'a PortalLandmarkDistances,
    landmark_bound: LandmarkBound<'a>,
    min_cost: u32,
}

impl PortalHeuristic<'_> {
    /// A label's key in the open list: its estimated total, then its index.
    #[inline(always)]
    fn key(&self, node: Cell, landmark_distances: &LandmarkDistances, cost: u32, index: usize) -> Reverse<u64> {
        let straight = node.octile(self.start, STRAIGHT, DIAGONAL).wrapping_mul(self.min_cost);
        let ahead =
            straight.max(self.landmark_bound.between((self.start, &self.start_distances), (node, landmark_distances)));
        Reverse(u64::from(cost.saturating_add(ahead.wrapping_add(ahead / INFLATION))) << 32 | index as u64)
    }
}

/// A resumable A* search over a layer's portals, from the goal towards any number of starts.
pub(crate) struct PortalSearch<'a> {
    pub(crate) layer: &'a Layer,
    pub(crate) goal: Cell,
    /// Nodes that serve as well as the goal.
    pub(crate) areas: Vec<Rect>,
    pub(crate) penalties: ResolvedPenalties,
    /// The corners of the clusters with goal nodes, in order, each with the costs to those once they are needed.
    pub(super) goal_clusters: Vec<(Cell, OnceCell<Box<[u16; AREA]>>)>,
    labels: &'a mut Vec<PortalLabel>,
    scratch: SearchScratch,
    /// The steps of work done.
    pub(crate) steps: u32,
}

impl<'a> PortalSearch<'a> {
    /// Resumes the search from an open goal that left these labels, or begins one if there are none.
    pub(crate) fn resume(
        layer: &'a Layer,
        goal: Cell,
        options: &SearchOptions,
        labels: &'a mut Vec<PortalLabel>,
    ) -> Self {
        let mut scratch = SCRATCH.take();
        let ids = (layer.layout.count() * PortalId::PER_CLUSTER) as usize;
        if scratch.indices.len() < ids {
            scratch.indices = vec![0; ids];
        }
        for (index, label) in labels.iter().enumerate() {
            scratch.indices[label.portal.0 as usize] = index as u32;
        }
        let areas = options.areas(layer);
        let penalties = options.penalties(layer);
        let steps = resuming_steps(labels);
        let mut corners: Vec<Cell> = areas.iter().flat_map(|&area| cluster::corners_in(area)).collect();
        corners.push(cluster::corner_of(goal));
        corners.sort_unstable();
        corners.dedup();
        let goal_clusters = corners.into_iter().map(|corner| (corner, OnceCell::new())).collect();
        let mut search = Self { layer, goal, areas, penalties, goal_clusters, labels, scratch, steps };
        if search.labels.is_empty() {
            search.begin();
        }
        search
    }

    fn begin(&mut self) {
        for own_cluster in 0..self.goal_clusters.len() {
            let corner = self.goal_clusters[own_cluster].0;
            for slot in 0..self.layer.cluster_at(corner).portals.len() {
                let is_in_reach = |root: &PortalLabel| self.layer.connects(self.goal_side(root).node, self.goal);
                if let Some(root) = self.root(corner, slot).filter(is_in_reach) {
                    self.relax(root);
                }
            }
            self.steps += GOAL_CLUSTER_STEPS;
        }
    }

    /// The label for the path from a portal to a goal node within its cluster.
    pub(super) fn root(&self, corner: Cell, slot: usize) -> Option<PortalLabel> {
        let own_cluster = self.layer.cluster_at(corner);
        let portal = own_cluster.portals[slot];
        let distance = match self.areas.is_empty() && cluster::corner_of(self.goal) == corner {
            true => own_cluster.interior.distance(slot, cluster::local(self.goal)),
            false => self.goal_distances(corner)?[usize::from(portal.local)],
        };
        let penalties =
            (distance != UNREACHABLE).then(|| self.penalties_from(cluster::global(corner, portal.local), None))?;
        let cost = penalties.saturating_add(u32::from(distance) + u32::from(portal.border_cost));
        Some(PortalLabel { portal: portal.id, cost, penalties, parent: ROOT, beyond: portal.beyond, settled: false })
    }

    /// Stores a label and returns its index, unless its portal has one that is as good or settled.
    #[inline]
    fn relax(&mut self, label: PortalLabel) -> Option<usize> {
        let Some(index) = self.index_of(label.portal) else {
            self.scratch.indices[label.portal.0 as usize] = self.labels.len() as u32;
            self.labels.push(label);
            return Some(self.labels.len() - 1);
        };
        let old = &mut self.labels[index];
        if old.settled || label.cost >= old.cost {
            return None;
        }
        *old = label;
        Some(index)
    }

    #[inline]
    fn index_of(&self, portal: PortalId) -> Option<usize> {
        let index = self.scratch.indices[portal.0 as usize] as usize;
        self.labels.get(index).is_some_and(|label| label.portal == portal).then_some(index)
    }

    #[inline]
    pub(crate) fn label(&self, portal: PortalId) -> Option<&PortalLabel> {
        self.index_of(portal).map(|index| &self.labels[index])
    }

    pub(crate) fn parent(&self, label: &PortalLabel) -> Option<&PortalLabel> {
        self.labels.get(label.parent as usize)
    }

    /// Whether every portal that a node reaches within its cluster is settled, so that its cost is final.
    pub(crate) fn is_settled(&self, node: Cell) -> bool {
        let own_cluster = self.layer.cluster_at(node);
        own_cluster
            .exits(cluster::local(node))
            .all(|(slot, _)| self.label(own_cluster.portals[slot].id).is_some_and(|label| label.settled))
    }

    /// Searches until a node [is settled](Self::is_settled) or nothing is left. Returns false if `steps` reaches
    /// `limit` first.
    pub(crate) fn settle(&mut self, node: Cell, limit: u32) -> bool {
        if self.is_settled(node) {
            return true;
        }
        let heuristic = self.retarget(node);
        let limit = limit.max(self.steps + MIN_STEPS);
        while self.steps < limit {
            match self.expand(&heuristic) {
                Some((_, portal)) if !(self.borders(portal, node) && self.is_settled(node)) => {}
                _ => return true,
            }
        }
        false
    }

    /// Searches until the best known path from a node can't be improved. Returns false if `steps` reaches `limit`
    /// first.
    pub(crate) fn reach(&mut self, node: Cell, limit: u32) -> bool {
        let heuristic = self.retarget(node);
        let cost = |search: &Self| search.best_from(node).map_or(u32::MAX, |path| path.0);
        let mut best = cost(self);
        let limit = limit.max(self.steps + MIN_STEPS);
        while self.steps < limit {
            let Some((estimate, portal)) = self.expand(&heuristic) else { return true };
            if self.borders(portal, node) {
                best = cost(self);
            }
            if estimate >= best {
                return true;
            }
        }
        false
    }

    /// The most steps that heading for another start takes.
    pub(crate) fn retarget_steps(&self) -> u32 {
        retarget_steps(self.labels)
    }

    /// A node of each settled portal.
    pub(crate) fn settled(&self) -> impl Iterator<Item = Cell> {
        self.labels.iter().filter(|label| label.settled).map(|label| self.goal_side(label).node)
    }

    fn borders(&self, portal: PortalId, node: Cell) -> bool {
        let layout = self.layer.layout;
        [false, true].into_iter().any(|beyond| portal.cluster(layout, beyond) == layout.id_at(node))
    }

    /// Rebuilds the open list for another start, and returns the heuristic for it.
    fn retarget(&mut self, start: Cell) -> PortalHeuristic<'a> {
        let layer = self.layer;
        let landmark_distances = layer.landmark_distances();
        let min_cost = layer.min_cost;
        let heuristic = PortalHeuristic {
            start,
            start_distances: layer.landmark_distances_at(start),
            landmark_distances,
            landmark_bound: layer.landmark_bound(),
            min_cost,
        };
        let mut open = std::mem::take(&mut self.scratch.open).into_vec();
        open.clear();
        for (index, label) in self.labels.iter().enumerate().filter(|(_, label)| !label.settled) {
            let id = label.portal.cluster(layer.layout, label.beyond) as usize;
            let node = label.portal.node(layer.layout, label.beyond);
            open.extend(
                layer.clusters[id]
                    .slot_of(label.portal)
                    .map(|slot| heuristic.key(node, &landmark_distances[id][slot], label.cost, index)),
            );
        }
        self.steps += open.len() as u32 / 4;
        self.scratch.open = open.into();
        heuristic
    }

    /// Settles the most promising portal, and returns it with its estimate.
    #[inline]
    fn expand(&mut self, heuristic: &PortalHeuristic<'_>) -> Option<(u32, PortalId)> {
        let (estimate, parent) = loop {
            let Reverse(key) = self.scratch.open.pop()?;
            if !std::mem::replace(&mut self.labels[key as u32 as usize].settled, true) {
                break ((key >> 32) as u32, key as u32);
            }
        };
        self.steps += 1;
        self.relax_edges(parent, Some(heuristic)).map(|portal| (estimate, portal))
    }

    /// Relaxes again the edges of the settled labels that lead out of these clusters.
    pub(super) fn relax_again(&mut self, corners: &BTreeSet<Cell>) {
        for index in 0..self.labels.len() {
            let PortalLabel { portal, beyond, settled, .. } = self.labels[index];
            if settled && corners.contains(&cluster::corner_of(portal.node(self.layer.layout, !beyond))) {
                self.relax_edges(index as u32, None);
            }
        }
    }

    /// Relaxes the edges from a settled label to the portals behind it, and returns the label's own portal.
    #[inline(always)]
    fn relax_edges(&mut self, parent: u32, heuristic: Option<&PortalHeuristic<'_>>) -> Option<PortalId> {
        let layer = self.layer;
        let from = self.labels[parent as usize];
        // The portals on the side that it was reached from already have a better path through its parent.
        let id = from.portal.cluster(layer.layout, !from.beyond);
        let own_cluster = &layer.clusters[id as usize];
        let corner = layer.layout.corner(id);
        let heuristic = heuristic.map(|heuristic| (heuristic, &*heuristic.landmark_distances[id as usize]));
        let own = own_cluster.slot_of(from.portal)?;
        let has_penalty = self.penalties.affect_cluster(corner);
        let distances = own_cluster.portal_costs(own);
        // Most edges improve nothing, and which do is hard to predict. So they are found first, without a branch.
        const { assert!(cluster::MAX_PORTALS <= u64::BITS) };
        let mut candidate_mask = 0u64;
        for (portal, &distance) in own_cluster.portals.iter().zip(distances).rev() {
            let old = &self.labels[(self.scratch.indices[portal.id.0 as usize] as usize).min(self.labels.len() - 1)];
            let is_as_good = old.settled | (old.cost <= from.cost.saturating_add(distance.into()));
            let is_futile = (old.portal == portal.id) & is_as_good & !has_penalty;
            candidate_mask = candidate_mask << 1 | u64::from((distance != UNREACHABLE) & !is_futile);
        }
        for slot in phalanx_math::set_bits(candidate_mask) {
            let (portal, distance) = (&own_cluster.portals[slot], distances[slot]);
            let node = cluster::global(corner, portal.local);
            let penalty = if has_penalty { self.penalty_to_portal(node, own) } else { 0 };
            let label = from.extended(parent, portal, distance, penalty);
            if let Some((index, (heuristic, landmark_distances))) = self.relax(label).zip(heuristic) {
                self.scratch.open.push(heuristic.key(node, &landmark_distances[slot], label.cost, index));
            }
        }
        Some(from.portal)
    }

    #[cold]
    fn penalty_to_portal(&mut self, from: Cell, slot: usize) -> u32 {
        self.steps += 1;
        self.penalties_from(from, Some(slot))
    }
}

impl Drop for PortalSearch<'_> {
    fn drop(&mut self) {
        SCRATCH.set(std::mem::take(&mut self.scratch));
    }
}

fn resuming_steps(labels: &[PortalLabel]) -> u32 {
    16 + labels.len() as u32 / 16
}

fn retarget_steps(labels: &[PortalLabel]) -> u32 {
    labels.iter().filter(|label| !label.settled).count() as u32 / 4
}

/// The most steps that a search takes if it is resumed with a limit of zero.
pub(crate) fn unavoidable_steps(layer: &Layer, options: &SearchOptions, labels: &[PortalLabel]) -> u32 {
    // Each portal may cost a step.
    let portals = cluster::MAX_PORTALS;
    let goal_clusters = || 1 + options.areas(layer).into_iter().flat_map(cluster::corners_in).count() as u32;
    let opening =
        if labels.is_empty() { goal_clusters() * (GOAL_CLUSTER_STEPS + portals / 4) } else { retarget_steps(labels) };
    resuming_steps(labels) + opening + MIN_STEPS + portals
}
