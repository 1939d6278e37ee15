//! Short paths to one of several goals, round walls and round units that stand.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use phalanx_math::{Fx, Vec2};

use super::Navigator;
use crate::cell::STEPS;
use crate::{Cell, Class, Layer, Rect, Size};

const DIAGONAL: Fx = Fx::ratio(1414, 1000);
/// The share of its radius that a unit needs free of other units. Crowds are a little soft.
const SQUEEZE: Fx = Fx::ratio(7, 8);

/// An area that a [`LocalQuery`] leads into: all points within `reach` of a square.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalGoal {
    /// The square's centre.
    pub centre: Vec2,
    /// Half of the square's side. It is zero for a point.
    pub half_side: Fx,
    /// The distance from the square at which the goal is reached.
    pub reach: Fx,
    /// The distance that is added to a path to this goal, when goals are compared.
    pub penalty: Fx,
}

impl LocalGoal {
    /// The points within `reach` of a point.
    pub fn around(centre: Vec2, reach: Fx) -> Self {
        Self { centre, half_side: Fx::ZERO, reach, penalty: Fx::ZERO }
    }

    /// Makes it the points within reach of a square.
    #[must_use]
    pub fn with_half_side(self, half_side: Fx) -> Self {
        Self { half_side, ..self }
    }

    /// Sets the penalty.
    #[must_use]
    pub fn with_penalty(self, penalty: Fx) -> Self {
        Self { penalty, ..self }
    }

    /// The vector from a point to the nearest point of the square.
    fn offset_from(&self, point: Vec2) -> Vec2 {
        let beyond = |part: Fx| part - part.clamp(-self.half_side, self.half_side);
        Vec2::new(beyond(self.centre.x - point.x), beyond(self.centre.y - point.y))
    }

    /// The octile distance from a point to the goal.
    fn estimate_from(&self, point: Vec2) -> Fx {
        let offset = self.offset_from(point);
        let (x, y) = (offset.x.abs(), offset.y.abs());
        (x.max(y) + x.min(y) * (DIAGONAL - Fx::ONE) - self.reach).max(Fx::ZERO)
    }
}

/// The input of [`Navigator::local_path`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LocalQuery<'a> {
    /// How the unit moves.
    pub class: Class,
    /// The unit's radius.
    pub radius: Fx,
    /// The unit's position.
    pub from: Vec2,
    /// The goals. Each adds to the cost of every step, so there should be few.
    pub goals: &'a [LocalGoal],
    /// The centres and radii of the discs that the path goes round.
    pub obstacles: &'a [(Vec2, Fx)],
    /// The length limit of the path, up to [`Self::MAX_LENGTH`].
    pub max_length: Fx,
}

impl<'a> LocalQuery<'a> {
    /// The longest path that is searched for, in cells.
    pub const MAX_LENGTH: Fx = Fx::from_int(64);

    /// A query without obstacles.
    pub fn new(class: Class, radius: Fx, from: Vec2, goals: &'a [LocalGoal], max_length: Fx) -> Self {
        Self { class, radius, from, goals, obstacles: &[], max_length }
    }

    /// Sets the obstacles.
    #[must_use]
    pub fn with_obstacles(self, obstacles: &'a [(Vec2, Fx)]) -> Self {
        Self { obstacles, ..self }
    }
}

/// The result of [`Navigator::local_path`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalPath {
    /// The index of the goal that it leads to.
    pub goal: usize,
    /// Each place where it turns, and its end. The start is left out.
    pub corners: Vec<Vec2>,
}

/// Local paths.
impl Navigator {
    /// The shortest path to any of the goals, by A* on the grid. It ignores the ground's cost and links.
    ///
    /// It expands at most `steps` nodes, and subtracts those that it does. `None` if it finds no path.
    pub fn local_path(&self, query: &LocalQuery<'_>, steps: &mut u32) -> Option<LocalPath> {
        let size = Size::of_radius(query.radius)?;
        let layer = self.layer(query.class, size);
        let start = layer.node_of(query.from)?;
        let max_length = query.max_length.clamp(Fx::ZERO, LocalQuery::MAX_LENGTH);
        let window = Rect::spanning(start, start).grown(max_length.ceil()).intersection(layer.bounds());
        let nodes = vec![NodeLabel::UNSEEN; window.area()];
        let half_window = Rect::new(2 * window.x, 2 * window.y, 2 * window.width, 2 * window.height);
        let occupied = Vec::new();
        let mut search =
            LocalSearch { navigator: self, layer, query, window, half_window, max_length, nodes, occupied };
        search.mark_obstacles();
        let (goal, end) = search.run(start, steps)?;
        Some(LocalPath { goal, corners: search.corners(start, end) })
    }
}

#[derive(Clone, Copy)]
struct NodeLabel {
    distance: Fx,
    /// The index of the step that led here.
    step: u8,
}

impl NodeLabel {
    const UNSEEN: Self = Self { distance: Fx::MAX, step: 0 };
}

/// The state of one search, for a window of nodes round its start.
struct LocalSearch<'a> {
    navigator: &'a Navigator,
    layer: &'a Layer,
    query: &'a LocalQuery<'a>,
    window: Rect,
    /// The window on the grid of half cells.
    half_window: Rect,
    max_length: Fx,
    nodes: Vec<NodeLabel>,
    /// Which points of a grid of half cells obstacles cover. It has the nodes, and the middle of every step between
    /// two. It is empty if there are no obstacles.
    occupied: Vec<bool>,
}

impl LocalSearch<'_> {
    /// The nearest point of the grid of half cells.
    fn half_point_at(&self, at: Vec2) -> Cell {
        Cell::of((at - self.layer.size.centre_of(Cell::new(0, 0))) * 2 + Vec2::new(Fx::HALF, Fx::HALF))
    }

    fn mark_obstacles(&mut self) {
        if self.query.obstacles.is_empty() {
            return;
        }
        let (window, origin) = (self.half_window, self.layer.size.centre_of(Cell::new(0, 0)));
        self.occupied = vec![false; window.area()];
        for &(at, radius) in self.query.obstacles {
            let reach = radius + self.query.radius * SQUEEZE;
            let corner = Vec2::new(reach, reach);
            let covered = Rect::spanning(self.half_point_at(at - corner), self.half_point_at(at + corner));
            let covered = covered.intersection(window);
            let place = |point: i32, origin: Fx| origin + Fx::ratio(point, 2);
            for y in covered.y..covered.bottom() {
                let max_dx_squared = reach.squared() - (place(y, origin.y) - at.y).squared();
                for x in covered.x..covered.right() {
                    self.occupied[window.index(Cell::new(x, y))] |=
                        (place(x, origin.x) - at.x).squared() <= max_dx_squared;
                }
            }
        }
    }

    #[inline(always)]
    fn is_occupied(&self, half_point: Cell) -> bool {
        let window = self.half_window;
        !self.occupied.is_empty() && window.contains(half_point) && self.occupied[window.index(half_point)]
    }

    /// Whether walls and obstacles allow a step from an open node to one in the window. The unit is not right on its first
    /// node, and may touch an obstacle there.
    fn can_step(&self, from: Cell, to: Cell, is_first: bool) -> bool {
        self.layer.can_step(from, to.x - from.x, to.y - from.y)
            && !self.is_occupied(half_point(to, to))
            && (is_first && self.is_occupied(half_point(from, from)) || !self.is_occupied(half_point(from, to)))
    }

    /// Returns the best goal, and the node at which it is reached.
    fn run(&mut self, start: Cell, steps: &mut u32) -> Option<(usize, Cell)> {
        let mut best: Option<(Fx, usize, Cell)> = None;
        // Of equal estimates the longer path goes first, since it is nearer to its goal.
        let mut open = BinaryHeap::from([(Reverse(Fx::ZERO), Fx::ZERO, start)]);
        self.nodes[self.window.index(start)].distance = Fx::ZERO;
        while let Some((Reverse(estimate), distance, node)) = open.pop() {
            if *steps == 0 || best.is_some_and(|(total, ..)| total <= estimate) {
                break;
            }
            if distance > self.nodes[self.window.index(node)].distance {
                continue;
            }
            *steps -= 1;
            for (number, goal) in self.query.goals.iter().enumerate() {
                let total = distance + goal.penalty;
                if best.is_none_or(|(least, ..)| total < least) && self.reaches(node, goal) {
                    best = Some((total, number, node));
                }
            }
            for (step, (dx, dy)) in (0..).zip(STEPS) {
                let next = node.offset(dx, dy);
                let is_straight = dx == 0 || dy == 0;
                let distance = distance + if is_straight { Fx::ONE } else { DIAGONAL };
                let is_allowed = self.window.contains(next)
                    && distance < self.nodes[self.window.index(next)].distance
                    && self.can_step(node, next, node == start);
                if is_allowed && let Some(estimate) = self.estimate(next, distance) {
                    self.nodes[self.window.index(next)] = NodeLabel { distance, step };
                    open.push((Reverse(estimate), distance, next));
                }
            }
        }
        best.map(|(_, goal, node)| (goal, node))
    }

    /// The least total of a path through a node. `None` if every such path is too long.
    fn estimate(&self, node: Cell, distance: Fx) -> Option<Fx> {
        let at = self.layer.size.centre_of(node);
        let lengths = self.query.goals.iter().map(|goal| (distance + goal.estimate_from(at), goal.penalty));
        lengths.filter(|&(length, _)| length <= self.max_length).map(|(length, penalty)| length + penalty).min()
    }

    /// Whether a unit on a node is at the goal, or can step into it. It is smaller than its square, and so gets nearer.
    fn reaches(&self, node: Cell, goal: &LocalGoal) -> bool {
        let LocalQuery { class, radius, .. } = *self.query;
        let at = self.layer.size.centre_of(node);
        let offset = goal.offset_from(at);
        let slack = self.layer.size.radius() - radius + Fx::ratio(1, 8);
        if !offset.is_within(goal.reach + slack, Vec2::ZERO) || self.is_occupied(half_point(node, node)) {
            return false;
        }
        let (direction, distance) = offset.direction_and_length();
        let inside = at + direction * (distance - goal.reach);
        let covers = |&(centre, other): &(Vec2, Fx)| inside.is_within(other + radius * SQUEEZE, centre);
        distance <= goal.reach
            || (self.navigator.can_walk(class, at, inside, radius * SQUEEZE)
                && !self.query.obstacles.iter().any(covers))
    }

    /// String-pulls the path that the search found.
    fn corners(&self, start: Cell, end: Cell) -> Vec<Vec2> {
        let before = |&node: &Cell| {
            let (dx, dy) = STEPS[usize::from(self.nodes[self.window.index(node)].step)];
            Some(node.offset(-dx, -dy)).filter(|&before| node != start && before != start)
        };
        let mut points =
            Vec::from_iter(std::iter::successors(Some(end), before).map(|it| self.layer.size.centre_of(it)));
        let mut corners = Vec::new();
        let mut from = self.query.from;
        while let Some(mut corner) = points.pop() {
            while let Some(further) = points.pop_if(|further| self.is_clear(from, *further)) {
                corner = further;
            }
            corners.push(corner);
            from = corner;
        }
        corners
    }

    fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        let samples = 3 * Cell::of(from).steps_to(Cell::of(to)) as i32 + 1;
        let mut points = (1..samples).map(|it| self.half_point_at(from + (to - from) * Fx::ratio(it, samples)));
        (self.occupied.is_empty() || !points.any(|point| self.is_occupied(point)))
            && self.navigator.can_walk(self.query.class, from, to, self.query.radius)
    }
}

/// The point of the grid of half cells that is midway between two nodes.
fn half_point(a: Cell, b: Cell) -> Cell {
    a.offset(b.x, b.y)
}
