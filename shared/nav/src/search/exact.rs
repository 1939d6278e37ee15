//! A layer as a [`Graph`], and cheapest paths over it, node by node.

use crate::cell::STEPS;
use crate::graph::{Graph, Heuristic, best_first};
use crate::{Cell, Layer, Rect};

/// Step lengths whose ratio is within one part in 19,000 of √2.
pub(crate) const STRAIGHT: u32 = 70;
pub(crate) const DIAGONAL: u32 = 99;

impl Layer {
    /// A cheapest path, found by A*, with both ends. `None` if there is no path.
    pub fn astar(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        self.connects(start, goal).then(|| self.search_within(self.bounds(), start, goal, true, |_| ()))?
    }

    /// A cheapest path, found by Dijkstra's algorithm, with both ends. `None` if there is no path.
    pub fn dijkstra(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        (self.is_open(start) && self.is_open(goal))
            .then(|| self.search_within(self.bounds(), start, goal, false, |_| ()))?
    }

    /// An estimate of the cost between two nodes, for the searches in [`graph`](crate::graph).
    #[inline]
    pub fn estimate(&self, heuristic: Heuristic, from: Cell, to: Cell) -> u64 {
        heuristic.distance(from, to, 2 * STRAIGHT * self.min_cost)
    }

    /// What a cell of plain ground costs, in the units of [`Self::path_cost`].
    pub fn cell_cost(&self) -> u32 {
        2 * STRAIGHT * self.usual_cost
    }

    /// What a path costs, in 140ths of a straight step at a cost of 1. `None` if one of its steps is not allowed.
    pub fn path_cost(&self, path: &[Cell]) -> Option<u64> {
        let step = |pair: &[Cell]| {
            let allowed = self.is_open(pair[0]) && pair[0].steps_to(pair[1]) == 1;
            let allowed = allowed && self.can_step(pair[0], pair[1].x - pair[0].x, pair[1].y - pair[0].y);
            allowed.then(|| u64::from(self.step_cost(pair[0], pair[1])))
        };
        path.windows(2).map(step).sum()
    }

    #[inline]
    pub(crate) fn step_cost(&self, from: Cell, to: Cell) -> u32 {
        from.octile(to, STRAIGHT, DIAGONAL) * u32::from(self.cost(from) + self.cost(to))
    }

    /// The cheapest path that stays in `area`, by A* if `use_heuristic`. Calls `on_expand` with each node that is
    /// expanded.
    pub(crate) fn search_within(
        &self,
        area: Rect,
        start: Cell,
        goal: Cell,
        use_heuristic: bool,
        mut on_expand: impl FnMut(Cell),
    ) -> Option<Vec<Cell>> {
        let assumed_cost = if use_heuristic { 2 * self.min_cost } else { 0 };
        let is_goal = |node| {
            on_expand(node);
            node == goal
        };
        let estimate = |node: Cell| u64::from(node.octile(goal, STRAIGHT, DIAGONAL) * assumed_cost);
        best_first(&LayerWindow { layer: self, area }, start, is_goal, estimate).map(|path| path.nodes)
    }
}

/// A rectangle of a layer, as a graph.
struct LayerWindow<'a> {
    layer: &'a Layer,
    area: Rect,
}

impl Graph for LayerWindow<'_> {
    type Node = Cell;

    fn node_count(&self) -> u32 {
        self.area.area() as u32
    }

    #[inline]
    fn number(&self, node: Cell) -> Option<u32> {
        self.area.contains(node).then(|| self.area.index(node) as u32)
    }

    #[inline]
    fn node(&self, number: u32) -> Cell {
        Cell::new(self.area.x + number as i32 % self.area.width, self.area.y + number as i32 / self.area.width)
    }

    #[inline]
    fn edges(&self, from: Cell, visit: impl FnMut(Cell, u32)) {
        self.layer.edges(from, visit);
    }
}

/// Every cell is a node, and a closed one has no edges. Costs are in the units of [`Layer::path_cost`].
impl Graph for Layer {
    type Node = Cell;

    fn node_count(&self) -> u32 {
        self.bounds().area() as u32
    }

    #[inline]
    fn number(&self, node: Cell) -> Option<u32> {
        LayerWindow { layer: self, area: self.bounds() }.number(node)
    }

    #[inline]
    fn node(&self, number: u32) -> Cell {
        LayerWindow { layer: self, area: self.bounds() }.node(number)
    }

    #[inline]
    fn edges(&self, from: Cell, mut visit: impl FnMut(Cell, u32)) {
        let here = self.node_info.get(from);
        for (step, (dx, dy)) in STEPS.into_iter().enumerate() {
            if here.clearance > 1 {
                visit(from.offset(dx, dy), if step < 4 { STRAIGHT } else { DIAGONAL } * 2 * u32::from(here.cost));
            } else if here.cost > 0 && self.can_step(from, dx, dy) {
                visit(from.offset(dx, dy), self.step_cost(from, from.offset(dx, dy)));
            }
        }
    }
}
