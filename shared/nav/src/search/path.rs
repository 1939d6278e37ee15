//! Whole paths from the portal hierarchy, and string pulling.

use super::options::SearchOptions;
use super::portal_search::PortalSearch;
use super::smoothing::CostedPath;
use crate::{Cell, Layer, Rect};

/// On a path with fewer nodes than this, a detour through a portal would show, so it is searched again exactly.
pub(crate) const SHORT_PATH: usize = 24;

impl Layer {
    /// A path that is nearly the cheapest, found through the hierarchy, with both ends. `None` if there is no path.
    pub fn path(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        self.with_search(start, goal, |search| {
            search.reach(start, u32::MAX);
            search.path_from(start, |_| ())
        })
    }

    /// Runs `work` on a new search from the goal, if there is a path.
    pub(crate) fn with_search<T>(
        &self,
        start: Cell,
        goal: Cell,
        work: impl FnOnce(&mut PortalSearch<'_>) -> Option<T>,
    ) -> Option<T> {
        self.connects(start, goal).then(|| {
            work(&mut PortalSearch::resume(self, goal, &SearchOptions::default(), &mut Vec::with_capacity(1024)))
        })?
    }

    /// Smooths a path through portals, or searches a short one again. Calls `on_expand` with each node that A* expands.
    pub(crate) fn finish_path(&self, mut path: CostedPath, on_expand: impl FnMut(Cell)) -> Option<Vec<Cell>> {
        if path.nodes().len() < SHORT_PATH {
            let area = path.nodes().fold(Rect::default(), |area, node| area.union(Rect::spanning(node, node)));
            let start = path.nodes().next()?;
            return self.search_within(area.grown(4).intersection(self.bounds()), start, path.end(), true, on_expand);
        }
        path.smooth(self);
        Some(path.nodes().collect())
    }

    /// String-pulls a path: returns some of its nodes, with both ends, between which the unit can walk straight at no
    /// more cost.
    pub fn corners(&self, path: &[Cell]) -> Vec<Cell> {
        let corners = self.string_pull(path, &mut 0, u32::MAX).unwrap_or_default();
        corners.into_iter().map(|(node, _)| node).collect()
    }

    /// The corners of a string-pulled path, each with the cost of the rest. `None` if that takes more than
    /// `max_ray_steps`.
    pub(crate) fn string_pull(
        &self,
        path: &[Cell],
        ray_steps: &mut u32,
        max_ray_steps: u32,
    ) -> Option<Vec<(Cell, u64)>> {
        let mut rest = vec![0; path.len()];
        for at in (1..path.len()).rev() {
            rest[at - 1] = rest[at] + u64::from(self.hierarchy_step_cost(path[at - 1], path[at]));
        }
        let mut corners = vec![(*path.first()?, rest[0])];
        let mut from = 0;
        while from + 1 < path.len() {
            // Exponential, then binary search. The node at `seen` is in sight, and that at `hidden` is not.
            let mut seen = from + 1;
            let mut hidden = path.len();
            let mut stride = 8;
            while seen + 1 < hidden {
                if *ray_steps > max_ray_steps {
                    return None;
                }
                let probe = (seen + stride).min(if hidden == path.len() { hidden - 1 } else { (seen + hidden) / 2 });
                let cost = self.line_cost(path[from], path[probe], 0, ray_steps);
                if cost.is_some_and(|cost| u64::from(cost) <= rest[from] - rest[probe]) {
                    seen = probe;
                    stride *= 2;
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

impl PortalSearch<'_> {
    /// The finished path from a start that has been [reached](Self::reach). Calls `on_expand` with each node that A*
    /// expands.
    pub(crate) fn path_from(&self, start: Cell, on_expand: impl FnMut(Cell)) -> Option<Vec<Cell>> {
        self.layer.finish_path(self.costed_path_from(start)?, on_expand)
    }
}
