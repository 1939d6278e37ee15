//! The elimination-tree query: both ends relax the upward edges of their ancestors in order, without a queue.

use fearless_simd::{Level, dispatch};

use super::front::{FrontalMatrix, INFINITE, relax};
use super::{ContractionHierarchy, DissectionContent};
use crate::layer::portal::PortalId;
use crate::{Cell, Layer, cluster};

/// The upward search from one end.
struct UpwardSearch<'a> {
    hierarchy: &'a ContractionHierarchy,
    /// Each part that it has climbed to, from its cluster's on, with the start of that part's costs.
    levels: Vec<(usize, usize)>,
    /// Level by level, the cost to each portal of the front.
    costs: Vec<u32>,
}

impl<'a> UpwardSearch<'a> {
    fn new(hierarchy: &'a ContractionHierarchy, layer: &Layer, end: Cell) -> Self {
        let own = layer.cluster_at(end);
        let (mut levels, mut costs) = (Vec::with_capacity(24), Vec::with_capacity(1024));
        levels.push((hierarchy.leaves[layer.layout.id_at(end) as usize], 0));
        costs.resize(own.portals.len(), INFINITE);
        for (slot, cost) in own.exits(cluster::local(end)) {
            costs[slot] = cost;
        }
        Self { hierarchy, levels, costs }
    }

    fn top(&self) -> (usize, usize) {
        self.levels[self.levels.len() - 1]
    }

    fn parent(&self) -> Option<usize> {
        self.hierarchy.parts[self.top().0].parent
    }

    /// Enters the parent part with the costs to the present one's boundary. Returns the costs to the parent's portals.
    #[inline(always)]
    fn climb(&mut self, parent: usize) -> &mut [u32] {
        let (half, half_start) = self.top();
        let front = &self.hierarchy.parts[parent].front;
        let start = self.costs.len();
        self.levels.push((parent, start));
        self.costs.resize(start + front.portals.len(), INFINITE);
        let (below, costs) = self.costs.split_at_mut(start);
        let boundary = &below[half_start + self.hierarchy.parts[half].front.separator_len..];
        for (&index, &cost) in front.from_half[self.hierarchy.side_of(half, parent)].iter().zip(boundary) {
            costs[index as usize] = cost;
        }
        costs
    }

    /// Appends the portals of the path from one of a level's portals back to the search's end, without that first one.
    fn trace_back(&self, mut level: usize, mut portal: usize, path: &mut Vec<PortalId>) -> Option<()> {
        while level > 0 {
            let [(half, half_start), (part, start)] = [self.levels[level - 1], self.levels[level]];
            let (front, costs) = (&self.hierarchy.parts[part].front, &self.costs[start..]);
            let in_half = front.in_halves[portal][self.hierarchy.side_of(half, part)].map(|at| at as usize);
            if let Some(at) = in_half.filter(|at| self.costs[half_start + at] == costs[portal]) {
                (level, portal) = (level - 1, at);
                continue;
            }
            let mut earlier = 0..portal.min(front.separator_len);
            let before = earlier
                .find(|&at| costs[at] < costs[portal] && costs[at] + front.weight([at, portal]) == costs[portal])?;
            self.hierarchy.unpack(part, [portal, before], path)?;
            portal = before;
        }
        Some(())
    }
}

/// The cheapest portal at which the two searches have met.
struct MeetingPortal {
    cost: u32,
    /// The level in each search, and the portal's index in that level's front.
    levels: [usize; 2],
    portal: usize,
}

impl ContractionHierarchy {
    /// The cost and the portals of a cheapest path between nodes of two different clusters.
    pub(super) fn shortest_path(&self, layer: &Layer, start: Cell, goal: Cell) -> Option<(u32, Vec<PortalId>)> {
        let mut searches = [start, goal].map(|end| UpwardSearch::new(self, layer, end));
        let MeetingPortal { cost, levels, portal } = dispatch!(Level::new(), _simd => self.meet(&mut searches))?;
        let mut path = Vec::with_capacity(128);
        path.push(self.parts[searches[0].levels[levels[0]].0].front.portals[portal]);
        searches[0].trace_back(levels[0], portal, &mut path)?;
        path.reverse();
        searches[1].trace_back(levels[1], portal, &mut path)?;
        Some((cost, path))
    }

    #[inline(always)]
    fn meet(&self, searches: &mut [UpwardSearch<'_>; 2]) -> Option<MeetingPortal> {
        // A part comes after its halves, so the search whose next part is earlier can't be about to meet the other.
        while let [Some(first), Some(second)] = [searches[0].parent(), searches[1].parent()]
            && first != second
        {
            let part = first.min(second);
            let (front, costs) = (&self.parts[part].front, searches[usize::from(second < first)].climb(part));
            for portal in 0..front.separator_len {
                relax_upward(front, costs, portal);
            }
        }
        let mut best: Option<MeetingPortal> = None;
        let [forward, backward] = searches;
        while let Some(part) = forward.parent() {
            let (front, levels) = (&self.parts[part].front, [forward.levels.len(), backward.levels.len()]);
            let mut both = [forward.climb(part), backward.climb(part)];
            for portal in 0..front.separator_len {
                let least = best.as_ref().map_or(INFINITE, |meeting| meeting.cost);
                let cost = both[0][portal] + both[1][portal];
                if cost < least {
                    best = Some(MeetingPortal { cost, levels, portal });
                }
                for costs in &mut both {
                    if costs[portal] < least {
                        relax_upward(front, costs, portal);
                    }
                }
            }
        }
        best
    }

    /// Appends the portals that an edge of a part's front stands for, without its first end.
    fn unpack(&self, part: usize, [from, to]: [usize; 2], path: &mut Vec<PortalId>) -> Option<()> {
        let front = &self.parts[part].front;
        let DissectionContent::Halves(halves) = self.parts[part].content else {
            path.push(front.portals[to]);
            return Some(());
        };
        let weight = front.weight([from, to]);
        for (side, half) in halves.into_iter().enumerate() {
            if let [Some(from), Some(to)] = [from, to].map(|end| front.in_halves[end][side].map(|at| at as usize))
                && self.parts[half].front.weight([from, to]) == weight
            {
                return self.unpack(half, [from, to], path);
            }
        }
        let mut earlier = 0..from.min(to).min(front.separator_len);
        let middle = earlier.find(|&at| front.weight([at, from]) + front.weight([at, to]) == weight)?;
        self.unpack(part, [from, middle], path)?;
        self.unpack(part, [middle, to], path)
    }

    /// Which of its parent's halves a part is.
    fn side_of(&self, half: usize, parent: usize) -> usize {
        matches!(self.parts[parent].content, DissectionContent::Halves([_, second]) if second == half).into()
    }
}

#[inline(always)]
fn relax_upward(front: &FrontalMatrix, costs: &mut [u32], portal: usize) {
    let before = costs[portal];
    relax(&mut costs[portal + 1..], before, front.row(portal));
}
