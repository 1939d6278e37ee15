//! A flow field, followed by a single walker.

use std::collections::BTreeMap;

use super::field;
use super::tile::{Sign, Tile};
use crate::search::gates::GateSearch;
use crate::{Cell, Layer, cluster};

impl Layer {
    /// Builds the flow field for a goal and follows it from a start, node by node. `None` if there is no way.
    pub fn flow_path(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        self.with_search(start, goal, |search| search.follow_field(start, |_, _| ()))
    }
}

impl GateSearch<'_> {
    /// `watch` is shown each tile that is built, with its corner.
    pub(crate) fn follow_field(&mut self, start: Cell, mut watch: impl FnMut(&Tile, Cell)) -> Option<Vec<Cell>> {
        let mut tiles = BTreeMap::<Cell, Tile>::new();
        let (mut path, mut node) = (vec![start], start);
        // No path visits more nodes than there are.
        while node != self.goal && path.len() <= self.layer.bounds().area() {
            let corner = cluster::corner_of(node);
            if tiles.get(&corner).is_none_or(|tile| tile.sign(node) == Sign::Unknown) {
                self.settle(node, u32::MAX);
                tiles.insert(corner, field::build(self, corner).0);
                watch(&tiles[&corner], corner);
            }
            let target = tiles[&corner].sign(node).target()?;
            let (dx, dy) = (target.x - node.x, target.y - node.y);
            let step = |own: i32, other: i32| if 2 * own.abs() > other.abs() { own.signum() } else { 0 };
            node = node.offset(step(dx, dy), step(dy, dx));
            path.push(node);
        }
        (node == self.goal).then_some(path)
    }
}
