//! A whole path from the hierarchy, and the corners of a path.

use super::gates::GateSearch;
use super::terms::Terms;
use crate::{Cell, Layer, Rect};

/// On a path with fewer nodes than this, a detour through a gate would show, so it is searched again exactly.
pub(crate) const SHORT_PATH: usize = 24;

impl Layer {
    /// A path that is nearly the cheapest, found through the hierarchy, with both ends. `None` if there is no way.
    pub fn path(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        self.with_search(start, goal, |search| {
            search.reach(start, u32::MAX);
            search.path_from(start, |_| ())
        })
    }

    /// Runs `work` on a new search from the goal, if there is a way.
    pub(crate) fn with_search<T>(
        &self,
        start: Cell,
        goal: Cell,
        work: impl FnOnce(&mut GateSearch<'_>) -> Option<T>,
    ) -> Option<T> {
        self.connects(start, goal)
            .then(|| work(&mut GateSearch::resume(self, goal, &Terms::default(), &mut Vec::with_capacity(1024))))?
    }

    /// Pulls a path taut: some of its nodes, with both ends, between which the unit can walk straight at no more cost.
    pub fn corners(&self, path: &[Cell]) -> Vec<Cell> {
        let corners = self.pull_taut(path, &mut 0, u32::MAX).unwrap_or_default();
        corners.into_iter().map(|(node, _)| node).collect()
    }

    /// The corners, each with the cost of the rest of the path. `None` if it takes more than `most_leaps` to find them.
    pub(crate) fn pull_taut(&self, path: &[Cell], leaps: &mut u32, most_leaps: u32) -> Option<Vec<(Cell, u64)>> {
        let mut rest = vec![0; path.len()];
        for at in (1..path.len()).rev() {
            rest[at - 1] = rest[at] + u64::from(self.stride_cost(path[at - 1], path[at]));
        }
        let (mut corners, mut from) = (vec![(*path.first()?, rest[0])], 0);
        while from + 1 < path.len() {
            // Gallops, then halves. The node at `seen` is in sight, and that at `hidden` is not.
            let (mut seen, mut hidden, mut stride) = (from + 1, path.len(), 8);
            while seen + 1 < hidden {
                if *leaps > most_leaps {
                    return None;
                }
                let probe = (seen + stride).min(if hidden == path.len() { hidden - 1 } else { (seen + hidden) / 2 });
                let cost = self.line_cost(path[from], path[probe], 0, leaps);
                if cost.is_some_and(|cost| u64::from(cost) <= rest[from] - rest[probe]) {
                    (seen, stride) = (probe, stride * 2);
                } else {
                    hidden = probe;
                }
            }
            corners.push((path[seen], rest[seen]));
            from = seen;
        }
        Some(corners)
    }
}

impl GateSearch<'_> {
    /// The finished path from a start that has been [reached](Self::reach). `watch` is shown each node that A* expands.
    pub(crate) fn path_from(&self, start: Cell, watch: impl FnMut(Cell)) -> Option<Vec<Cell>> {
        let (layer, mut track) = (self.layer, self.track_from(start)?);
        if track.nodes().len() < SHORT_PATH {
            let area = track.nodes().fold(Rect::default(), |area, node| area.union(Rect::spanning(node, node)));
            return layer.search_within(area.grown(4).intersection(layer.bounds()), start, self.goal, true, watch);
        }
        track.smooth(layer);
        Some(track.nodes().collect())
    }
}
