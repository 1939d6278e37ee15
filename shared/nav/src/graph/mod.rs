//! The classic searches, on any [`Graph`]: a [`Layer`](crate::Layer), a network of [`Waypoints`], or your own.
//!
//! ```
//! use phalanx_math::Vec2;
//! use phalanx_nav::graph::{self, Waypoints};
//!
//! let mut roads = Waypoints::default();
//! let [mill, ford, hill, town] = [(0, 0), (4, 3), (4, -9), (8, 0)].map(|(x, y)| roads.add(Vec2::from_ints(x, y)));
//! for (from, to) in [(mill, ford), (mill, hill), (ford, town), (hill, town)] {
//!     roads.link(from, to);
//! }
//! let path = graph::astar(&roads, mill, town, |from| roads.distance(from, town)).unwrap();
//! assert_eq!(path.nodes, [mill, ford, town]);
//! ```

mod best_first;
mod heuristic;
mod traverse;
mod waypoints;

pub(crate) use best_first::best_first;
pub use best_first::{GraphPath, astar, dijkstra, weighted_astar};
pub use heuristic::Heuristic;
pub use traverse::{Visit, breadth_first, depth_first, regions};
pub use waypoints::{Waypoint, Waypoints};

/// A directed graph with numbered nodes and weighted edges. Equal graphs give equal results on every platform.
pub trait Graph {
    /// The type that identifies a node.
    type Node: Copy + PartialEq;

    /// The number of nodes.
    fn node_count(&self) -> u32;

    /// A node's number, or `None` if the graph has no such node.
    fn number(&self, node: Self::Node) -> Option<u32>;

    /// The node with a number that is below the [count](Self::node_count).
    fn node(&self, number: u32) -> Self::Node;

    /// Calls `visit` with the far end and the cost of each edge that leaves a node, always in the same order.
    fn edges(&self, from: Self::Node, visit: impl FnMut(Self::Node, u32));
}
