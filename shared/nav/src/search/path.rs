//! A whole path from the hierarchy.

use super::gates::GateSearch;
use super::smooth::smooth;
use super::terms::Terms;
use crate::{Cell, Layer, Rect};

/// On a path with fewer nodes than this, a detour through a gate would show, so it is searched again exactly.
const SHORT_PATH: usize = 24;

impl Layer {
    /// A path that is nearly the cheapest, found through the hierarchy, with both ends. `None` if there is no way.
    pub fn path(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        if !self.connects(start, goal) {
            return None;
        }
        let mut labels = Vec::with_capacity(512);
        let mut search = GateSearch::resume(self, goal, &Terms::default(), &mut labels);
        search.reach(start);
        let path = search.nodes_from(start)?;
        if path.len() < SHORT_PATH {
            let area = path.iter().fold(Rect::default(), |area, &node| area.union(Rect::spanning(node, node)));
            return self.search_within(area.grown(4).intersection(self.bounds()), start, goal, self.least_cost);
        }
        Some(smooth(self, path))
    }
}
