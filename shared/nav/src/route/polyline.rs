//! Polyline routes, for a few units. They are far cheaper than flow field tiles.

use bincode::{Decode, Encode};
use serde::Serialize;

use super::tile::FlowCell;
use super::tile_builder::{self, RAY_STEPS_PER_STEP};
use crate::error::ensure;
use crate::layer::{DIAGONAL, STRAIGHT};
use crate::search::options::crosses;
use crate::search::portal_search::PortalSearch;
use crate::{Cell, Grid, Layer, NavError, Rect};

/// How far from its polyline a unit is still guided by it, in cells.
const WIDTH: i32 = 3;
/// A longer path gets a field, whose work comes in pieces.
const MAX_NODES: u32 = 4096;
/// Finding a path takes a step for this many of its nodes.
const NODES_PER_STEP: u32 = 4;
/// No polyline takes more steps than a tile may.
const MAX_RAY_STEPS: u32 = (tile_builder::MAX_STEPS - MAX_NODES / NODES_PER_STEP) * RAY_STEPS_PER_STEP - Grid::MAX_SIDE;

/// The most nodes round a straight line that are searched for cheaper ground. It is low because sampling a route off its
/// polylines does that too, without a budget.
const MAX_SURVEYED_NODES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
struct PolylineCorner {
    node: Cell,
    /// The cost from here to the goal.
    rest: u32,
}

/// A string-pulled path: its corners, from the start to the goal. There are at least two.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct Polyline(Vec<PolylineCorner>);

/// The cost of the straight line, if that is open and as cheap as any path can be.
pub(super) fn straight_cost(layer: &Layer, from: Cell, to: Cell, ray_steps: &mut u32) -> Option<u32> {
    let cost = layer.line_cost(from, to, 0, ray_steps)?;
    let slack = cost.saturating_sub(lower_bound_between(layer, from, to));
    if slack == 0 {
        return Some(cost);
    }
    // A road elsewhere on the map is no reason to search. A path that strays further than this from the line's bounds
    // would cost more than the line even on the cheapest ground.
    let margin = slack / (2 * (DIAGONAL - STRAIGHT) * layer.min_cost);
    let around = Rect::spanning(from, to).grown(margin.min(Grid::MAX_SIDE) as i32);
    let own = layer.cost(from);
    if around.area() > MAX_SURVEYED_NODES || cost > from.octile(to, STRAIGHT, DIAGONAL) * u32::from(own) {
        return None;
    }
    *ray_steps += around.area() as u32 / 8;
    (!layer.has_cheaper_node(around, own)).then_some(cost)
}

fn lower_bound_between(layer: &Layer, from: Cell, to: Cell) -> u32 {
    from.octile(to, STRAIGHT, DIAGONAL) * layer.min_cost
}

impl Polyline {
    pub(super) fn straight(start: Cell, goal: Cell, cost: u32) -> Self {
        Self(vec![PolylineCorner { node: start, rest: cost }, PolylineCorner { node: goal, rest: 0 }])
    }

    /// The polyline from a start that a search has reached, and whether A* found it. `None` if that is too much work.
    pub(super) fn of(search: &mut PortalSearch<'_>, start: Cell) -> Option<(Self, bool)> {
        let layer = search.layer;
        let mut expanded = 0;
        let mut ray_steps = 0;
        search.best_from(start).filter(|path| path.0 / (STRAIGHT * layer.min_cost) < MAX_NODES)?;
        let path = search.path_from(start, |_| expanded += 1)?;
        let corners = layer.string_pull(&path, &mut ray_steps, MAX_RAY_STEPS);
        search.steps += path.len() as u32 / NODES_PER_STEP + expanded / 2 + ray_steps / RAY_STEPS_PER_STEP;
        let corners = corners?.into_iter().map(|(node, rest)| PolylineCorner { node, rest: rest as u32 });
        Some((Self(corners.collect()), expanded > 0))
    }

    pub(super) fn start(&self) -> Cell {
        self.0[0].node
    }

    /// The cost of the whole polyline.
    pub(super) fn cost(&self) -> u32 {
        self.0[0].rest
    }

    /// The target for a node that is near the polyline. The later of two segments wins, which cuts the corner between
    /// them.
    #[inline]
    fn target_for(&self, layer: &Layer, node: Cell) -> Option<PolylineCorner> {
        self.0.windows(2).rev().find_map(|pair| target_near_segment(layer, node, pair[0], pair[1]))
    }

    /// Whether a unit on the polyline might touch an area.
    pub(super) fn touches(&self, area: Rect) -> bool {
        self.0.windows(2).any(|pair| crosses(pair[0].node, pair[1].node, area.grown(1)))
    }

    pub(super) fn check(&self, bounds: Rect, goal: Option<Cell>) -> Result<(), NavError> {
        let is_whole = self.0.len() > 1 && self.0.last().map(|last| last.node) == goal;
        ensure(is_whole && self.0.iter().all(|corner| bounds.contains(corner.node)), "a polyline is misshapen")
    }
}

/// The flow cell at an open node, by the polylines of one route.
///
/// Of those that are near, the one with the least cost to the goal wins. That cost falls as a unit walks on, so it can't
/// go round in circles between them.
pub(super) fn flow_at(polylines: &[Polyline], layer: &Layer, node: Cell) -> FlowCell {
    let Some(goal) = polylines.first().and_then(|polyline| polyline.0.last()).map(|corner| corner.node) else {
        return FlowCell::Unknown;
    };
    let mut best: Option<(u32, PolylineCorner)> = None;
    for target in polylines.iter().filter_map(|polyline| polyline.target_for(layer, node)) {
        if target.node == goal {
            return FlowCell::towards(layer, goal, 0);
        }
        let cost = target.rest.saturating_add(lower_bound_between(layer, node, target.node));
        if best.is_none_or(|(least, _)| cost < least) {
            best = Some((cost, target));
        }
    }
    match best {
        Some((_, target)) => FlowCell::towards(layer, target.node, target.rest.into()),
        None if !layer.connects(node, goal) => FlowCell::NoWay,
        None if straight_cost(layer, node, goal, &mut 0).is_some() => FlowCell::towards(layer, goal, 0),
        None => FlowCell::Unknown,
    }
}

/// The target for a node that is near one segment: its end, or failing that, a node ahead on it.
#[inline]
fn target_near_segment(layer: &Layer, node: Cell, from: PolylineCorner, to: PolylineCorner) -> Option<PolylineCorner> {
    let span = Rect::spanning(from.node, to.node);
    if !span.grown(WIDTH).contains(node) {
        return None;
    }
    let dx = to.node.x - from.node.x;
    let dy = to.node.y - from.node.y;
    let long = span.width.max(span.height) - 1;
    let aside = ((node.x - from.node.x) * dy - (node.y - from.node.y) * dx).abs();
    if aside > WIDTH * long {
        return None;
    }
    // The nodes that the line touches were found open when the polyline was made.
    let sees = |target: Cell| layer.line_cost(node, target, 0, &mut 0).is_some();
    if (aside < long && span.contains(node)) || sees(to.node) {
        return Some(to);
    }
    let done = (from.node.steps_to(span.clamp(node)) as i32 + 2).min(long);
    let part = |whole: i32| (2 * whole.abs() * done + long) / (2 * long.max(1)) * whole.signum();
    let ahead = from.node.offset(part(dx), part(dy));
    sees(ahead).then(|| PolylineCorner {
        node: ahead,
        rest: to.rest.saturating_add(lower_bound_between(layer, ahead, to.node)),
    })
}
