//! A network of points, such as roads or sea lanes.

use std::collections::BTreeMap;

use phalanx_math::Vec2;

use super::{Graph, astar};
use crate::Cell;

/// A point of a network. The network's methods panic on one that came from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Waypoint(u32);

/// A waypoint graph: points, and links between them. Costs are in the units of
/// [`Fx::to_bits`](phalanx_math::Fx::to_bits).
#[derive(Clone, Debug, Default)]
pub struct Waypoints {
    places: Vec<Vec2>,
    links: Vec<Vec<(Waypoint, u32)>>,
}

impl Waypoints {
    /// The network of some lines through the middles of cells. Lines that have a corner in one cell join there.
    pub fn of_lines(lines: &[Vec<Cell>]) -> Self {
        let mut network = Self::default();
        let mut known = BTreeMap::new();
        for line in lines {
            let points = line.iter().map(|&cell| *known.entry(cell).or_insert_with(|| network.add(cell.centre())));
            for pair in Vec::from_iter(points).windows(2) {
                network.link(pair[0], pair[1]);
            }
        }
        network
    }

    /// The positions to visit between `from` and `to`, ending with `to`: the shortest path between the points that are
    /// nearest to each. `None` if there are no points, or those two are not connected.
    pub fn way(&self, from: Vec2, to: Vec2) -> Option<Vec<Vec2>> {
        let (first, last) = (self.nearest(from)?, self.nearest(to)?);
        let path = astar(self, first, last, |point| self.distance(point, last))?;
        let mut places = Vec::from_iter(path.nodes.into_iter().map(|point| self.place(point)));
        // An end that lies between two points needs no visit to the one behind it.
        let is_between = |end: Vec2, outer: Vec2, inner: Vec2| (end - outer).dot(inner - outer).to_bits() >= 0;
        if matches!(places[..], [outer, inner, ..] if is_between(from, outer, inner)) {
            places.remove(0);
        }
        if matches!(places[..], [.., inner, outer] if is_between(to, outer, inner)) {
            places.pop();
        }
        places.push(to);
        Some(places)
    }

    /// Adds a point without links.
    pub fn add(&mut self, place: Vec2) -> Waypoint {
        self.places.push(place);
        self.links.push(Vec::new());
        Waypoint(self.node_count() - 1)
    }

    /// Links two points both ways, at the cost of their distance.
    pub fn link(&mut self, a: Waypoint, b: Waypoint) {
        // Rounded up, so that a distance is never above the cost of a path.
        let cost = self.distance(a, b) as u32 + 1;
        self.link_one_way(a, b, cost);
        self.link_one_way(b, a, cost);
    }

    /// Links one point to another at any cost.
    pub fn link_one_way(&mut self, from: Waypoint, to: Waypoint, cost: u32) {
        self.links[from.0 as usize].push((to, cost));
    }

    /// Where a point is.
    pub fn place(&self, point: Waypoint) -> Vec2 {
        self.places[point.0 as usize]
    }

    /// The distance between two points, which is A*'s estimate as long as no link is cheaper than it is long.
    pub fn distance(&self, a: Waypoint, b: Waypoint) -> u64 {
        (self.place(a) - self.place(b)).length_squared().to_bits().unsigned_abs().isqrt()
    }

    /// The point nearest to a place. `None` if there are no points.
    pub fn nearest(&self, place: Vec2) -> Option<Waypoint> {
        (0..self.node_count()).map(Waypoint).min_by_key(|&point| (self.place(point) - place).length_squared())
    }
}

impl Graph for Waypoints {
    type Node = Waypoint;

    fn node_count(&self) -> u32 {
        self.places.len() as u32
    }

    fn number(&self, node: Waypoint) -> Option<u32> {
        (node.0 < self.node_count()).then_some(node.0)
    }

    fn node(&self, number: u32) -> Waypoint {
        Waypoint(number)
    }

    fn edges(&self, from: Waypoint, mut visit: impl FnMut(Waypoint, u32)) {
        for &(to, cost) in &self.links[from.0 as usize] {
            visit(to, cost);
        }
    }
}
