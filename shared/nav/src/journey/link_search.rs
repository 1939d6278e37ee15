//! The incremental search for a group's next off-mesh link.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};
use phalanx_math::Fx;
use serde::Serialize;

use super::chain::LinkChain;
use crate::graph::Heuristic;
use crate::layer::STRAIGHT;
use crate::layer::landmark_distances::LandmarkDistances;
use crate::{Cell, Layer, LinkEdge, ResolvedLinkEdge};

/// A stage whose search takes more steps than this counts as twice the least that it could cost.
const MAX_STAGE_STEPS: u32 = 6000;
/// After this many stages the best chain so far is taken.
const MAX_STAGES: usize = 512;
/// This many lookups of a stage's cost make a step.
const LOOKUPS_PER_STEP: u32 = 4;
/// The steps charged for finding the nearest node of a region.
const REGION_STEPS: u32 = 64;
/// The factor from the hierarchy's costs to those of [`Layer::path_cost`].
const SCALE: u64 = 140 / STRAIGHT as u64;

/// An incremental search for the first off-mesh link of a journey. It is plain data, to be kept in a match's state
/// until it has a result.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Choice {
    ends: [Cell; 2],
    /// The cost that the hierarchy found for each stage, sorted by stage.
    stages: Vec<((Cell, Cell), u64)>,
}

/// The result of a link search, from [`Choice::work`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkSearchResult {
    /// No link helps.
    Walk,
    /// Walk to this link and take it. From its near end, the goal is this many cells away.
    Take(LinkEdge, Fx),
}

impl Layer {
    /// A lower bound on the cost of a path between two nodes, which may be closed or in different regions.
    pub(crate) fn lower_bound(&self, from: Cell, to: Cell) -> u64 {
        if !self.connects(from, to) {
            return self.estimate(Heuristic::Octile, from, to);
        }
        self.lower_bound_in_region((from, &self.landmark_distances_at(from)), (to, &self.landmark_distances_at(to)))
    }

    /// Like [`Self::lower_bound`], for two nodes of one region, each with its landmark distances.
    fn lower_bound_in_region(&self, from: (Cell, &LandmarkDistances), to: (Cell, &LandmarkDistances)) -> u64 {
        let by_landmarks = u64::from(self.landmark_bound().between(from, to)) * SCALE;
        by_landmarks.max(self.estimate(Heuristic::Octile, from.0, to.0))
    }
}

impl Choice {
    /// A search between two nodes. A goal that can't be reached is replaced by the nearest node that can.
    pub fn new(start: Cell, goal: Cell) -> Self {
        Self { ends: [start, goal], stages: Vec::new() }
    }

    /// Takes over the costs that another search on the same layer has found, so that they need not be searched again.
    pub fn adopt_stages(&mut self, other: &Self) {
        for &(stage, cost) in other.stages.iter().filter(|((from, _), _)| *from != other.ends[0]) {
            if let Err(at) = self.stage_index(stage) {
                self.stages.insert(at, (stage, cost));
            }
        }
    }

    /// Searches while `steps` are left, and subtracts what it spends. It may overrun them by one stage's search. `None`
    /// until it is done.
    pub fn work(&mut self, layer: &Layer, shortcuts: &[ResolvedLinkEdge], steps: &mut u32) -> Option<LinkSearchResult> {
        let nodes = shortcuts.iter().flat_map(|shortcut| [shortcut.from, shortcut.to]).chain(self.ends);
        let known = |node: Cell| Some((node, (layer.region(node)?, layer.landmark_distances_at(node))));
        let places: BTreeMap<Cell, _> = nodes.filter_map(known).collect();
        let least = |from: Cell, to: Cell| {
            let (region, distances) = places.get(&from)?;
            let (other_region, other_distances) = places.get(&to)?;
            (region == other_region).then(|| layer.lower_bound_in_region((from, distances), (to, other_distances)))
        };
        while *steps > 0 {
            let mut lookups = 0;
            let chain = LinkChain::cheapest(shortcuts, self.ends, |from, to| {
                lookups += 1;
                least(from, to).map(|least| self.stage_index((from, to)).map_or(least, |at| self.stages[at].1))
            });
            *steps = steps.saturating_sub(1 + lookups / LOOKUPS_PER_STEP);
            let Some(chain) = chain else {
                let nearest = self.nearest_end(layer, shortcuts, steps).filter(|&end| end != self.ends[1]);
                self.ends[1] = if let Some(end) = nearest { end } else { return Some(LinkSearchResult::Walk) };
                return self.work(layer, shortcuts, steps);
            };
            let unknown = chain.stages(self.ends).find_map(|stage| Some((stage, self.stage_index(stage).err()?)));
            let Some(((from, to), at)) = unknown.filter(|_| self.stages.len() < MAX_STAGES) else {
                let Some(first) = chain.shortcuts.first() else { return Some(LinkSearchResult::Walk) };
                let walked = self.stage_index((self.ends[0], first.from)).map_or(0, |at| self.stages[at].1);
                let cells = chain.cost.saturating_sub(walked) / u64::from(layer.cell_cost());
                return Some(LinkSearchResult::Take(first.hop, Fx::from_int(cells.min(8192) as i32)));
            };
            let cost = layer.with_search(from, to, |search| {
                let is_done = search.reach(from, MAX_STAGE_STEPS);
                *steps = steps.saturating_sub(search.steps);
                search.best_from(from).filter(|_| is_done).map(|(cost, _)| u64::from(cost) * SCALE)
            });
            self.stages.insert(at, ((from, to), cost.or(least(from, to).map(|least| 2 * least)).unwrap_or(0)));
        }
        None
    }

    /// Of all that can be reached, on foot or through links, the node nearest to the goal.
    fn nearest_end(&self, layer: &Layer, shortcuts: &[ResolvedLinkEdge], steps: &mut u32) -> Option<Cell> {
        let regions = layer.reachable_regions(self.ends[0], shortcuts);
        if regions.len() <= 1 {
            return None;
        }
        *steps = steps.saturating_sub(REGION_STEPS * regions.len() as u32);
        let goal = layer.size.centre_of(self.ends[1]);
        let nodes = regions.into_iter().filter_map(|region| layer.nearest_node(goal, Some(region)));
        nodes.min_by_key(|&node| (layer.size.centre_of(node) - goal).length_squared())
    }

    fn stage_index(&self, stage: (Cell, Cell)) -> Result<usize, usize> {
        self.stages.binary_search_by_key(&stage, |known| known.0)
    }
}
