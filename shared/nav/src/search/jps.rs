//! Jump point search (Harabor and Grastien), over blocks of bits and without nodes for the turns of diagonals.
//!
//! On uniform ground a cheapest path needs to turn only beside the end of a wall. So the search scans for such places,
//! diagonal steps first, and only they enter the open list.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use ahash::AHashMap;

use super::exact::{DIAGONAL, STRAIGHT};
use crate::cell::STEPS;
use crate::layer::jump_bitmaps::BitLines;
use crate::{Cell, Layer};

impl Layer {
    /// A cheapest path, with both ends, found by jump point search. `None` if there is no path.
    ///
    /// Jumping needs ground that all costs the same. On any other this is [A*](Self::astar).
    pub fn jps(&self, start: Cell, goal: Cell) -> Option<Vec<Cell>> {
        self.jump(start, goal, |_| ())
    }

    /// Jump point search that calls `on_expand` with each node that is expanded.
    pub(crate) fn jump(&self, start: Cell, goal: Cell, mut on_expand: impl FnMut(Cell)) -> Option<Vec<Cell>> {
        if !self.connects(start, goal) {
            return None;
        }
        if !self.is_uniform() {
            return self.search_within(self.bounds(), start, goal, true, on_expand);
        }
        let [rows, columns] = &self.jump_bitmaps().0;
        let capacity = 16 * start.steps_to(goal) as usize;
        let points = Vec::with_capacity(capacity);
        let indices = AHashMap::with_capacity(capacity);
        let mut search = JumpSearch { rows, columns, goal, points, indices, open: BinaryHeap::new(), parent: 0 };
        search.relax(start, 0, (0, 0));
        while let Some(Reverse(key)) = search.open.pop() {
            search.parent = !key as u32;
            let point = search.points[search.parent as usize];
            if point.total != (key >> 32) as u32 {
                continue;
            }
            on_expand(point.node);
            if point.node == goal {
                return Some(search.path());
            }
            search.expand(point);
        }
        None
    }
}

/// A jump point, with the best known path to it.
#[derive(Clone, Copy)]
struct JumpPoint {
    node: Cell,
    cost: u32,
    /// The cost plus the heuristic.
    total: u32,
    parent: u32,
    /// The last step of the path here.
    heading: (i8, i8),
}

struct JumpSearch<'a> {
    rows: &'a BitLines,
    columns: &'a BitLines,
    goal: Cell,
    points: Vec<JumpPoint>,
    indices: AHashMap<u32, u32>,
    open: BinaryHeap<Reverse<u64>>,
    /// The index of the jump point that is being expanded.
    parent: u32,
}

impl JumpSearch<'_> {
    fn expand(&mut self, JumpPoint { node, cost, heading, .. }: JumpPoint) {
        let (dx, dy) = (i32::from(heading.0), i32::from(heading.1));
        if heading == (0, 0) {
            for step in STEPS {
                self.jump_towards(node, cost, step);
            }
            return;
        }
        self.jump_towards(node, cost, (dx, dy));
        for (sx, sy) in [(dy, dx), (-dy, -dx)] {
            if self.is_open(node.offset(sx, sy)) && !self.is_open(node.offset(sx - dx, sy - dy)) {
                self.jump_towards(node, cost, (sx, sy));
                self.jump_towards(node, cost, (sx + dx, sy + dy));
            }
        }
    }

    #[inline]
    fn is_open(&self, node: Cell) -> bool {
        self.rows.is_open(self.rows.bit(node.y, node.x))
    }

    #[inline]
    fn jump_towards(&mut self, from: Cell, cost: u32, step: (i32, i32)) {
        match step {
            (1, 0) => _ = self.straight::<false, false>(from, cost),
            (-1, 0) => _ = self.straight::<false, true>(from, cost),
            (0, 1) => _ = self.straight::<true, false>(from, cost),
            (0, _) => _ = self.straight::<true, true>(from, cost),
            (1, 1) => self.diagonal::<false, false>(from, cost),
            (1, _) => self.diagonal::<false, true>(from, cost),
            (_, 1) => self.diagonal::<true, false>(from, cost),
            _ => self.diagonal::<true, true>(from, cost),
        }
    }

    /// Scans along a row or a column, and returns whether its first step is open.
    #[inline(always)]
    fn straight<const VERTICAL: bool, const BACKWARDS: bool>(&mut self, from: Cell, cost: u32) -> bool {
        let lines = if VERTICAL { self.columns } else { self.rows };
        let split = |node: Cell| if VERTICAL { (node.x, node.y) } else { (node.y, node.x) };
        let (line, along) = split(from);
        let goal = split(self.goal);
        let sign = if BACKWARDS { -1 } else { 1 };
        let bit = lines.bit(line, along);
        let mut steps = lines.scan::<BACKWARDS>(bit) as i32;
        if goal.0 == line && (1..steps).contains(&((goal.1 - along) * sign)) {
            steps = (goal.1 - along) * sign;
        }
        if !lines.is_open(bit.wrapping_add_signed(steps.wrapping_mul(sign) as isize)) {
            return steps > 1;
        }
        let (dx, dy) = if VERTICAL { (0, sign) } else { (sign, 0) };
        self.relax(from.offset(dx * steps, dy * steps), cost + STRAIGHT * steps as u32, (dx as i8, dy as i8));
        true
    }

    fn diagonal<const LEFT: bool, const UP: bool>(&mut self, mut node: Cell, mut cost: u32) {
        let (dx, dy) = (if LEFT { -1 } else { 1 }, if UP { -1 } else { 1 });
        let mut sides_open = self.is_open(node.offset(dx, 0)) & self.is_open(node.offset(0, dy));
        while sides_open & self.is_open(node.offset(dx, dy)) {
            node = node.offset(dx, dy);
            cost += DIAGONAL;
            if node == self.goal {
                return self.relax(node, cost, (0, 0));
            }
            sides_open = self.straight::<false, LEFT>(node, cost) & self.straight::<true, UP>(node, cost);
        }
    }

    fn relax(&mut self, node: Cell, cost: u32, heading: (i8, i8)) {
        let total = cost + node.octile(self.goal, STRAIGHT, DIAGONAL);
        let point = JumpPoint { node, cost, total, parent: self.parent, heading };
        let index = match self.indices.entry((node.y << 16 | node.x) as u32) {
            Entry::Occupied(entry) if self.points[*entry.get() as usize].cost <= cost => return,
            Entry::Occupied(entry) => {
                self.points[*entry.get() as usize] = point;
                *entry.get()
            }
            Entry::Vacant(entry) => {
                self.points.push(point);
                *entry.insert(self.points.len() as u32 - 1)
            }
        };
        // Of equal totals the newest goes first, which is usually the one nearest the goal.
        self.open.push(Reverse(u64::from(total) << 32 | u64::from(!index)));
    }

    /// Every node of the path to the point that is being expanded.
    fn path(&self) -> Vec<Cell> {
        let back = std::iter::successors(Some(self.parent), |&at| (at > 0).then(|| self.points[at as usize].parent));
        let turns: Vec<Cell> = back.map(|at| self.points[at as usize].node).collect();
        let mut node = self.points[0].node;
        let mut path = Vec::with_capacity((self.points[self.parent as usize].cost / STRAIGHT + 1) as usize);
        path.push(node);
        for &turn in turns.iter().rev() {
            while node != turn {
                node = node.offset((turn.x - node.x).signum(), (turn.y - node.y).signum());
                path.push(node);
            }
        }
        path
    }
}
