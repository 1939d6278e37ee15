//! A flow field, followed by a single walker.

use std::collections::BTreeMap;

use super::field;
use super::tile::{Sign, Tile};
use crate::layer::cluster;
use crate::search::gates::GateSearch;
use crate::search::terms::Terms;
use crate::{Cell, Layer};

impl Layer {
    /// Builds the flow field for a goal and follows it from a start, node by node. `None` if there is no way.
    pub fn flow_path(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        if !self.connects(start, goal) {
            return None;
        }
        let mut labels = Vec::new();
        let mut search = GateSearch::resume(self, goal, &Terms::default(), &mut labels);
        let mut tiles = BTreeMap::<Cell, Tile>::new();
        let (mut path, mut node) = (vec![start], start);
        // No path visits more nodes than there are.
        while node != goal && path.len() <= self.bounds().area() {
            let corner = cluster::corner_of(node);
            if tiles.get(&corner).is_none_or(|tile| tile.sign(node) == Sign::Unknown) {
                search.settle(node, u32::MAX);
                tiles.insert(corner, field::build(&search, corner).0);
            }
            let target = tiles[&corner].sign(node).target()?;
            let (dx, dy) = (target.x - node.x, target.y - node.y);
            let step = |own: i32, other: i32| if 2 * own.abs() > other.abs() { own.signum() } else { 0 };
            node = node.offset(step(dx, dy), step(dy, dx));
            path.push(node);
        }
        (node == goal).then_some(path)
    }
}
