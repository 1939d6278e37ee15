//! The cheapest way through buildings that shut a goal in.
//!
//! The search is A* on a graph whose vertices are the layer's regions and the nodes that only breakable buildings close.
//! So its work depends on the number of buildings, and not on the size of the map.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use phalanx_math::Vec2;

use super::Navigator;
use crate::cell::STEPS;
use crate::{Cell, Class, Layer, Rect, Region, ResolvedLinkEdge, Size};

/// A building that a unit could break through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breakable {
    /// The cells that it blocks.
    pub cells: Rect,
    /// The effort of breaking it, as the number of cells that the unit would walk in that time.
    pub cost: u32,
}

impl Breakable {
    /// A building on these cells that costs so much to break.
    pub const fn new(cells: Rect, cost: u32) -> Self {
        Self { cells, cost }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BreachNode {
    Region(Region),
    Wall(Cell),
}

/// Breaches.
impl Navigator {
    /// The index of the first building to break on the cheapest way to a goal, which may lie in one of them.
    ///
    /// `None` if that way breaks nothing, or if there is no way. The ends of the `shortcuts` may be built over.
    pub fn first_breach(
        &self,
        (class, size): (Class, Size),
        [from, goal]: [Vec2; 2],
        buildings: &[Breakable],
        shortcuts: &[ResolvedLinkEdge],
    ) -> Option<usize> {
        let layer = self.layer(class, size);
        let graph = BreachGraph::new(self, class, layer, buildings, shortcuts);
        let start = layer.node_of(from)?;
        let goal = Some(size.node_at(goal))
            .filter(|node| graph.walls.contains_key(node))
            .or_else(|| layer.nearest_node(goal, None))?;
        let end = graph.vertex(goal)?;
        let mut settled = BTreeSet::new();
        let mut open = BinaryHeap::from([Reverse((0, 0, start, None))]);
        while let Some(Reverse((_, cost, node, first))) = open.pop() {
            let vertex = graph.vertex(node)?;
            if vertex == end {
                return first;
            }
            if !settled.insert(vertex) {
                continue;
            }
            let broken = graph.buildings_on(node);
            for &(exit, next, length) in graph.edges.get(&vertex).into_iter().flatten() {
                let mut cost = cost + layer.lower_bound(node, exit) + length;
                let mut first = first;
                for &building in graph.buildings_on(next).iter().filter(|building| !broken.contains(building)) {
                    cost += u64::from(buildings[building].cost) * u64::from(layer.cell_cost());
                    first = first.or(Some(building));
                }
                open.push(Reverse((cost + layer.lower_bound(next, goal), cost, next, first)));
            }
        }
        None
    }
}

struct BreachGraph<'a> {
    layer: &'a Layer,
    /// The nodes that only breakable buildings close, each with those buildings.
    walls: BTreeMap<Cell, Vec<usize>>,
    /// The edges of each vertex: the node at which one leaves it, the node that it leads to, and its cost.
    edges: BTreeMap<BreachNode, Vec<(Cell, Cell, u64)>>,
}

impl<'a> BreachGraph<'a> {
    fn new(
        navigator: &Navigator,
        class: Class,
        layer: &'a Layer,
        buildings: &[Breakable],
        shortcuts: &[ResolvedLinkEdge],
    ) -> Self {
        let mut walls: BTreeMap<Cell, Vec<usize>> = BTreeMap::new();
        for (number, building) in buildings.iter().enumerate() {
            for node in layer.nodes_over(building.cells).cells().filter(|&node| !layer.is_open(node)) {
                walls.entry(node).or_default().push(number);
            }
        }
        let move_class = &navigator.classes()[usize::from(class.0)];
        let side = layer.size.cells();
        walls.retain(|node, covering| {
            Rect::new(node.x, node.y, side, side).cells().all(|cell| {
                navigator.terrain(cell).is_some_and(|terrain| move_class.cost(terrain).is_some())
                    && (!navigator.is_blocked(cell) || covering.iter().any(|&it| buildings[it].cells.contains(cell)))
            })
        });

        let mut graph = Self { layer, walls, edges: BTreeMap::new() };
        let step = u64::from(layer.cell_cost());
        let mut edges = Vec::from_iter(shortcuts.iter().map(|link| (link.from, link.to, u64::from(link.cost))));
        for &node in graph.walls.keys() {
            for next in STEPS[..4].iter().map(|&(dx, dy)| node.offset(dx, dy)) {
                edges.push((node, next, step));
                if layer.is_open(next) {
                    edges.push((next, node, step));
                }
            }
        }
        for edge @ (from, to, _) in edges {
            if let Some((vertex, _)) = graph.vertex(from).zip(graph.vertex(to)) {
                graph.edges.entry(vertex).or_default().push(edge);
            }
        }
        graph
    }

    fn vertex(&self, node: Cell) -> Option<BreachNode> {
        self.layer
            .region(node)
            .map(BreachNode::Region)
            .or_else(|| self.walls.get(&node).map(|_| BreachNode::Wall(node)))
    }

    fn buildings_on(&self, node: Cell) -> &[usize] {
        self.walls.get(&node).map_or(&[], Vec::as_slice)
    }
}
