//! Following a flow field from one start, to give a single path.

use std::collections::BTreeMap;

use super::tile::{FlowCell, FlowTile};
use super::tile_builder;
use crate::search::portal_search::PortalSearch;
use crate::{Cell, Layer, cluster};

impl Layer {
    /// Builds the flow field for a goal and follows it from a start, node by node. `None` if there is no path.
    pub fn flow_path(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        self.with_search(start, goal, |search| search.follow_field(start, |_, _| ()))
    }
}

impl PortalSearch<'_> {
    /// Follows the flow field from a start, and calls `on_tile` with each tile that is built and its corner.
    pub(crate) fn follow_field(&mut self, start: Cell, mut on_tile: impl FnMut(&FlowTile, Cell)) -> Option<Vec<Cell>> {
        let mut tiles = BTreeMap::<Cell, FlowTile>::new();
        let mut path = vec![start];
        let mut node = start;
        // No path visits more nodes than there are.
        while node != self.goal && path.len() <= self.layer.bounds().area() {
            let corner = cluster::corner_of(node);
            if tiles.get(&corner).is_none_or(|tile| tile.flow_at(node) == FlowCell::Unknown) {
                self.settle(node, u32::MAX);
                tiles.insert(corner, tile_builder::build(self, corner).0);
                on_tile(&tiles[&corner], corner);
            }
            let target = tiles[&corner].flow_at(node).target()?;
            let (dx, dy) = (target.x - node.x, target.y - node.y);
            let step = |own: i32, other: i32| if 2 * own.abs() > other.abs() { own.signum() } else { 0 };
            node = node.offset(step(dx, dy), step(dy, dx));
            path.push(node);
        }
        (node == self.goal).then_some(path)
    }
}
