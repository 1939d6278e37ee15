//! Choosing a group's next link, a little at a time.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};
use phalanx_math::Fx;
use serde::Serialize;

use super::chain::Chain;
use crate::graph::Heuristic;
use crate::layer::STRAIGHT;
use crate::{Cell, Layer, LinkEdge, ResolvedLinkEdge};

/// A stage whose search takes more steps than this counts as twice the least that it could cost.
const MOST_STAGE_STEPS: u32 = 6000;
/// After this many stages the best chain so far is taken.
const MOST_STAGES: usize = 512;
/// So many looks at a stage's cost make a step.
const LOOKS_A_STEP: u32 = 4;
/// What it takes to find the nearest node of a region.
const REGION_STEPS: u32 = 64;
/// From the hierarchy's costs to those of [`Layer::path_cost`].
const SCALE: u64 = 140 / STRAIGHT as u64;

/// The search for the first link of a journey. It is plain data, to be kept in a match's state until it has a verdict.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct Choice {
    ends: [Cell; 2],
    /// What the hierarchy found for each stage, in order.
    stages: Vec<((Cell, Cell), u64)>,
}

/// What a [`Choice`] came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkSearchResult {
    /// No link helps.
    Walk,
    /// Walk to this hop. From its near end, the goal is so many cells away.
    Take(LinkEdge, Fx),
}

impl Choice {
    /// One between two nodes. A goal that can't be reached gives way to the nearest node that can.
    pub fn new(start: Cell, goal: Cell) -> Self {
        Self { ends: [start, goal], stages: Vec::new() }
    }

    /// Goes on while `steps` are left, and takes off what it spends. It may overrun them by one stage's search.
    pub fn work(&mut self, layer: &Layer, shortcuts: &[ResolvedLinkEdge], steps: &mut u32) -> Option<LinkSearchResult> {
        let nodes = shortcuts.iter().flat_map(|shortcut| [shortcut.from, shortcut.to]).chain(self.ends);
        let known = |node: Cell| Some((node, (layer.region(node)?, layer.marks_at(node))));
        let places: BTreeMap<Cell, _> = nodes.filter_map(known).collect();
        let least = |from: Cell, to: Cell| {
            let ((region, marks), (other_region, other_marks)) = (places.get(&from)?, places.get(&to)?);
            let by_landmarks = u64::from(marks.bound(*other_marks) << layer.mark_shift()) * SCALE;
            (region == other_region).then(|| by_landmarks.max(layer.estimate(Heuristic::Octile, from, to)))
        };
        while *steps > 0 {
            let mut looks = 0;
            let chain = Chain::cheapest(shortcuts, self.ends, |from, to| {
                looks += 1;
                least(from, to).map(|least| self.place_of((from, to)).map_or(least, |at| self.stages[at].1))
            });
            *steps = steps.saturating_sub(1 + looks / LOOKS_A_STEP);
            let Some(chain) = chain else {
                let nearest = self.nearest_end(layer, shortcuts, steps).filter(|&end| end != self.ends[1]);
                self.ends[1] = if let Some(end) = nearest { end } else { return Some(LinkSearchResult::Walk) };
                return self.work(layer, shortcuts, steps);
            };
            let unknown = chain.stages(self.ends).find_map(|stage| Some((stage, self.place_of(stage).err()?)));
            let Some(((from, to), at)) = unknown.filter(|_| self.stages.len() < MOST_STAGES) else {
                let Some(first) = chain.shortcuts.first() else { return Some(LinkSearchResult::Walk) };
                let walked = self.place_of((self.ends[0], first.from)).map_or(0, |at| self.stages[at].1);
                let cells = chain.cost.saturating_sub(walked) / u64::from(layer.cell_cost());
                return Some(LinkSearchResult::Take(first.hop, Fx::from_int(cells.min(8192) as i32)));
            };
            let cost = layer.with_search(from, to, |search| {
                let is_done = search.reach(from, MOST_STAGE_STEPS);
                *steps = steps.saturating_sub(search.steps);
                search.best_from(from).filter(|_| is_done).map(|(cost, _)| u64::from(cost) * SCALE)
            });
            self.stages.insert(at, ((from, to), cost.or(least(from, to).map(|least| 2 * least)).unwrap_or(0)));
        }
        None
    }

    /// Of all that can be reached, on foot or through links, the node nearest to the goal.
    fn nearest_end(&self, layer: &Layer, shortcuts: &[ResolvedLinkEdge], steps: &mut u32) -> Option<Cell> {
        let mut regions = vec![layer.region(self.ends[0])?];
        let mut crossings =
            Vec::from_iter(shortcuts.iter().filter_map(|it| layer.region(it.from).zip(layer.region(it.to))));
        while let Some(at) = crossings.iter().position(|(from, _)| regions.contains(from)) {
            let (_, to) = crossings.remove(at);
            regions.extend((!regions.contains(&to)).then_some(to));
        }
        if regions.len() == 1 {
            return None;
        }
        *steps = steps.saturating_sub(REGION_STEPS * regions.len() as u32);
        let goal = layer.size.centre_of(self.ends[1]);
        let nodes = regions.into_iter().filter_map(|region| layer.nearest_node(goal, Some(region)));
        nodes.min_by_key(|&node| (layer.size.centre_of(node) - goal).length_squared())
    }

    fn place_of(&self, stage: (Cell, Cell)) -> Result<usize, usize> {
        self.stages.binary_search_by_key(&stage, |known| known.0)
    }
}
