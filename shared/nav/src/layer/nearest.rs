//! Queries for the nearest position where a unit fits.

use phalanx_math::{Vec2, WideFx};

use super::interior::NO_COMPONENT;
use crate::cluster::{self, SIDE};
use crate::{Cell, Layer, Rect, Region};

impl Layer {
    /// The open node nearest to a point, within a region if one is given. Ties are decided alike on a map that is rotated.
    pub fn nearest_node(&self, point: Vec2, region: Option<Region>) -> Option<Cell> {
        let own = self.size.node_at(point);
        let suits = |found: Region| region.is_none_or(|region| region == found);
        if self.region(own).is_some_and(suits) {
            return Some(own);
        }
        let own = self.bounds().clamp(own);
        let point = if own == self.size.node_at(point) { point } else { self.size.centre_of(own) };
        let distance = |node: Cell| (self.size.centre_of(node) - point).length_squared();
        let inwards = Vec2::from_ints(self.bounds().width, self.bounds().height) / 2 - point;
        let tie_break = |node: Cell| {
            let offset = self.size.centre_of(node) - point;
            (offset.dot(inwards), offset.cross(inwards), node)
        };
        let mut best: Option<(WideFx, Cell)> = None;
        for ring in 0..=self.bounds().width.max(self.bounds().height) / SIDE {
            if best.is_some_and(|(_, node)| (ring - 1) * SIDE > 3 * node.steps_to(own) as i32 / 2) {
                break;
            }
            for corner in ring_of(cluster::corner_of(own), ring).filter(|&corner| self.bounds().contains(corner)) {
                // A cluster has at most 128 components, as on a chessboard.
                let regions = self.regions_in(self.layout.id_at(corner)).enumerate();
                let components = regions
                    .fold(0u128, |components, (component, region)| components | u128::from(suits(region)) << component);
                if components != 0
                    && best.is_none_or(|(least, _)| distance(cluster::rect_at(corner).clamp(own)) <= least)
                {
                    for (y, row) in (0..).zip(self.cluster_at(corner).interior.components.chunks(SIDE as usize)) {
                        let column = (own.x - corner.x).clamp(0, SIDE - 1);
                        if best.is_some_and(|(least, _)| distance(corner.offset(column, y)) > least) {
                            continue;
                        }
                        let suits =
                            |&x: &i32| row[x as usize] != NO_COMPONENT && components >> row[x as usize] & 1 != 0;
                        let nodes = (0..column).rfind(suits).into_iter().chain((column..SIDE).find(suits));
                        let nodes = nodes.map(|x| corner.offset(x, y)).map(|node| (distance(node), node)).chain(best);
                        best = nodes.min_by(|a, b| a.0.cmp(&b.0).then_with(|| tie_break(a.1).cmp(&tie_break(b.1))));
                    }
                }
            }
        }
        best.map(|(_, node)| node)
    }

    /// The node of a unit that stands at a point. Round a corner, a disc fits where its square does not, and then it
    /// belongs to the nearest open node beside it.
    #[inline]
    pub fn node_of(&self, point: Vec2) -> Option<Cell> {
        let own = self.size.node_at(point);
        if self.is_open(own) { Some(own) } else { self.node_beside(own, point) }
    }

    #[cold]
    fn node_beside(&self, own: Cell, point: Vec2) -> Option<Cell> {
        let near = Rect::spanning(own, own).grown(self.size.cells() / 2 + 1).cells().filter(|&node| self.is_open(node));
        near.min_by_key(|&node| (self.size.centre_of(node) - point).length_squared())
    }

    /// The place on an open node that is nearest to a point, and where the unit's square touches nothing.
    pub(crate) fn place_on(&self, node: Cell, point: Vec2) -> Vec2 {
        let centre = self.size.centre_of(node);
        if self.size.node_at(point) != node {
            return centre;
        }
        let (dx, dy) = (point.x.cmp(&centre.x) as i32, point.y.cmp(&centre.y) as i32);
        let options = [(dx, dy, point), (dx, 0, Vec2::new(point.x, centre.y)), (0, dy, Vec2::new(centre.x, point.y))];
        options.into_iter().find(|&(dx, dy, _)| self.can_step(node, dx, dy)).map_or(centre, |(.., place)| place)
    }
}

/// The corners of the clusters that are `ring` clusters away from the one at `centre`.
fn ring_of(centre: Cell, ring: i32) -> impl Iterator<Item = Cell> {
    (-ring..=ring).flat_map(move |y| {
        let stride = if y.abs() == ring { 1 } else { 2 * ring as usize };
        (-ring..=ring).step_by(stride).map(move |x| centre.offset(x * SIDE, y * SIDE))
    })
}
