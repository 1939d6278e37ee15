//! One route: its goal, its search, and the tiles of its field.

use std::collections::VecDeque;

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::tile::{Sign, Tile};
use super::{Goal, Guidance, Priority, field};
use crate::digest::digest_of;
use crate::error::ensure;
use crate::layer::{Repair, cluster};
use crate::search::gates::{self, GateSearch, Label};
use crate::search::terms::Terms;
use crate::{Cell, Class, Layer, NavError, Size};

/// A tile is dropped after this many ticks, by when a group has usually passed it. It is built again if it is wanted.
const TILE_LIFE_TICKS: u32 = 600;

/// Requests with equal keys and terms share a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize)]
pub(super) struct Key {
    pub(super) owner: u8,
    pub(super) class: Class,
    pub(super) size: Size,
    pub(super) asked: Vec2,
    /// `None` if the unit fits nowhere on the map.
    pub(super) goal: Option<Goal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
struct Laid {
    /// The node that it was built for.
    wanted: Cell,
    built_tick: u32,
    /// Whether it was built before an edit that may have changed the best way.
    stale: bool,
    tile: Tile,
}

/// The saved part of a route.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct Plan {
    pub(super) key: Key,
    pub(super) terms: Terms,
    pub(super) users: u32,
    pub(super) priority: Priority,
    /// Its rank in its owner's queue, while it has work.
    pub(super) queued: Option<(Priority, u64)>,
    /// When its search was last used.
    pub(super) worked_tick: u32,
    /// The nodes that wait for a tile.
    wanted: VecDeque<Cell>,
    labels: Vec<Label>,
    /// In the order of their clusters.
    tiles: Vec<Laid>,
}

/// A plan, with what is derived from it.
#[derive(Clone)]
pub(super) struct Route {
    pub(super) plan: Plan,
    /// For each tile, its cluster. Dense, so that finding a tile touches little memory.
    clusters: Vec<u32>,
    tiles_digest: u64,
    labels_digest: u64,
}

/// A number for the cluster of a node on the map, whatever the map's size.
#[inline]
fn cluster_of(node: Cell) -> u32 {
    let corner = cluster::corner_of(node);
    (corner.y as u32) << 16 | corner.x as u32
}

impl Route {
    pub(super) fn new(key: Key, terms: Terms, priority: Priority) -> Self {
        let (wanted, labels, tiles) = Default::default();
        Self::of(Plan { key, terms, users: 0, priority, queued: None, worked_tick: 0, wanted, labels, tiles })
    }

    fn of(plan: Plan) -> Self {
        let clusters = plan.tiles.iter().map(|laid| cluster_of(laid.wanted)).collect();
        let tiles_digest = plan.tiles.iter().fold(0, |all, laid| all ^ digest_of(laid));
        Self { clusters, tiles_digest, labels_digest: digest_labels(&plan.labels), plan }
    }

    /// The route of a saved plan, if that fits the layer.
    pub(super) fn restored(plan: Plan, layer: &Layer) -> Result<Self, NavError> {
        let mut nodes = plan.wanted.iter().chain(plan.tiles.iter().map(|laid| &laid.wanted));
        ensure(nodes.all(|&node| layer.bounds().contains(node)), "a route covers a place outside the map")?;
        ensure(plan.users > 0 && plan.queued.is_some() != plan.wanted.is_empty(), "a route is miscounted")?;
        ensure(plan.terms.is_canonical(layer.bounds()), "a route's tolls or areas are misshapen")?;
        plan.tiles.iter().try_for_each(|laid| laid.tile.check(layer.bounds()))?;
        let route = Self::of(plan);
        ensure(route.clusters.is_sorted_by(|a, b| a < b), "a route's tiles are out of order")?;
        match route.goal_node() {
            Some(goal) => {
                ensure(layer.is_open(goal), "a route ends in a wall")?;
                gates::check(layer, goal, &route.plan.terms, &route.plan.labels)?;
            }
            None => ensure(!route.has_work() && route.label_count() == 0, "a route without a goal has work")?,
        }
        Ok(route)
    }

    pub(super) fn digest(&self) -> u64 {
        let Plan { key, terms, users, priority, queued, worked_tick, wanted, labels: _, tiles: _ } = &self.plan;
        digest_of(&(key, terms, users, priority, queued, worked_tick, wanted, self.labels_digest, self.tiles_digest))
    }

    fn goal_node(&self) -> Option<Cell> {
        self.plan.key.goal.map(|goal| self.plan.key.size.node_at(goal.point))
    }

    pub(super) fn has_work(&self) -> bool {
        !self.plan.wanted.is_empty()
    }

    pub(super) fn label_count(&self) -> usize {
        self.plan.labels.len()
    }

    #[inline]
    fn laid_at(&self, node: Cell) -> Option<&Laid> {
        self.clusters.binary_search(&cluster_of(node)).ok().map(|place| &self.plan.tiles[place])
    }

    #[inline]
    pub(super) fn guide(&self, layer: &Layer, position: Vec2) -> Guidance {
        let size = self.plan.key.size;
        let (Some(goal), Some(node)) = (self.plan.key.goal, layer.node_of(position)) else { return Guidance::NoWay };
        let (x, y, rest_cells) = match self.laid_at(node).map_or(Sign::Unknown, |laid| laid.tile.sign(node)) {
            Sign::Unknown => return Guidance::NotReady,
            Sign::NoWay => return Guidance::NoWay,
            Sign::Towards { x, y, rest_cells } => (x, y, rest_cells),
        };
        let target = Cell::new(x.into(), y.into());
        let target = if target == size.node_at(goal.point) { goal.point } else { size.centre_of(target) };
        // Within 3% of the length, without a root.
        let (dx, dy) =
            (target.x.to_bits().abs_diff(position.x.to_bits()), target.y.to_bits().abs_diff(position.y.to_bits()));
        let (long, short) = (dx.max(dy), dx.min(dy));
        let ahead = long.max(long - long / 8 + short / 2);
        let remaining = ahead.saturating_add(u32::from(rest_cells) << Fx::FRACTION_BITS).min(i32::MAX as u32);
        Guidance::Go { target, remaining: Fx::from_bits(remaining as i32) }
    }

    /// Whether a node has no sign that is up to date, and none is on its way.
    pub(super) fn lacks(&self, layer: &Layer, node: Cell) -> bool {
        let is_beside = |&other: &Cell| cluster_of(other) == cluster_of(node) && layer.part(other) == layer.part(node);
        self.plan.key.goal.is_some() && !self.is_fresh_at(node) && !self.plan.wanted.iter().any(is_beside)
    }

    fn is_fresh_at(&self, node: Cell) -> bool {
        self.laid_at(node).is_some_and(|laid| !laid.stale && laid.tile.sign(node) != Sign::Unknown)
    }

    pub(super) fn want(&mut self, layer: &Layer, node: Cell) {
        if self.lacks(layer, node) {
            self.plan.wanted.push_back(node);
        }
    }

    /// Builds wanted tiles until about `limit` steps are spent, and returns how many were.
    pub(super) fn work(&mut self, layer: &Layer, limit: u32, tick: u32) -> u32 {
        let Some(goal) = self.goal_node() else { return 1 };
        let mut labels = std::mem::take(&mut self.plan.labels);
        let mut search = GateSearch::resume(layer, goal, &self.plan.terms, &mut labels);
        while let Some(&node) = self.plan.wanted.front() {
            if !self.is_fresh_at(node) {
                if layer.connects(node, goal) && !search.settle(node, limit) {
                    break;
                }
                let (tile, steps) = field::build(&search, cluster::corner_of(node));
                search.steps += steps;
                self.lay(Laid { wanted: node, built_tick: tick, stale: false, tile });
            }
            self.plan.wanted.pop_front();
            if search.steps >= limit {
                break;
            }
        }
        let steps = search.steps;
        drop(search);
        self.set_labels(labels);
        self.plan.worked_tick = tick;
        steps
    }

    fn set_labels(&mut self, labels: Vec<Label>) {
        self.labels_digest = digest_labels(&labels);
        self.plan.labels = labels;
    }

    fn lay(&mut self, laid: Laid) {
        self.tiles_digest ^= digest_of(&laid);
        match self.clusters.binary_search(&cluster_of(laid.wanted)) {
            Ok(place) => self.tiles_digest ^= digest_of(&std::mem::replace(&mut self.plan.tiles[place], laid)),
            Err(place) => {
                self.clusters.insert(place, cluster_of(laid.wanted));
                self.plan.tiles.insert(place, laid);
            }
        }
    }

    /// Passes every tile through `keep`, which may change or drop it.
    fn revise(&mut self, keep: impl Fn(Laid) -> Option<Laid>) {
        self.clusters.clear();
        self.tiles_digest = 0;
        std::mem::take(&mut self.plan.tiles).into_iter().filter_map(keep).for_each(|laid| self.lay(laid));
    }

    pub(super) fn has_expired_tiles(&self, tick: u32) -> bool {
        self.plan.tiles.iter().any(|laid| tick.wrapping_sub(laid.built_tick) > TILE_LIFE_TICKS)
    }

    pub(super) fn drop_expired_tiles(&mut self, tick: u32) {
        self.revise(|laid| (tick.wrapping_sub(laid.built_tick) <= TILE_LIFE_TICKS).then_some(laid));
    }

    /// Frees the search. The tiles go with it, since those of another search might lead back into them.
    pub(super) fn forget(&mut self) {
        self.set_labels(Vec::new());
        self.revise(|_| None);
    }

    /// Follows a repair of the layer: moves the goal if need be, and asks again for the tiles that may be wrong.
    pub(super) fn follow(&mut self, layer: &Layer, repair: &Repair) {
        let (key, old_node) = (self.plan.key, self.goal_node());
        let newest = self.plan.tiles.iter().max_by_key(|laid| laid.built_tick).map(|laid| laid.wanted);
        // While the old goal is open it says which region is meant. Otherwise the group's last known place does.
        let anchor =
            old_node.filter(|&node| layer.is_open(node)).or(self.plan.wanted.back().copied()).or(newest).or(old_node);
        self.plan.key.goal = Goal::nearest(
            layer,
            anchor.map_or(key.asked, |node| key.size.centre_of(node)),
            key.asked,
            &self.plan.terms,
        );
        let Some(goal) = self.goal_node() else {
            self.plan.wanted.clear();
            return self.forget();
        };

        let moved = old_node != Some(goal);
        let touches = |label: &Label| {
            [false, true].iter().any(|&side| repair.clusters.contains(label.gate.node(layer.layout, side)))
        };
        let in_area = self.plan.terms.areas(layer).iter().any(|area| area.overlaps(repair.clusters));
        let restart =
            moved || repair.eased || repair.clusters.contains(goal) || in_area || self.plan.labels.iter().any(touches);
        let is_unsafe = |laid: &Laid| {
            let reopened = repair.eased
                && laid.tile.wrongly_refuses(cluster::corner_of(laid.wanted), |node| layer.connects(node, goal));
            moved || reopened || laid.tile.looks_across(cluster::corner_of(laid.wanted), repair.nodes)
        };
        let again: Vec<Cell> =
            self.plan.tiles.iter().filter(|laid| restart || is_unsafe(laid)).map(|laid| laid.wanted).collect();
        if restart {
            self.set_labels(Vec::new());
        }
        if !again.is_empty() {
            self.revise(|laid| (!is_unsafe(&laid)).then_some(Laid { stale: laid.stale || restart, ..laid }));
            again.into_iter().for_each(|node| self.want(layer, node));
        }
    }
}

fn digest_labels(labels: &[Label]) -> u64 {
    xxh3_64(labels.iter().copied().map(Label::to_bytes).collect::<Vec<_>>().as_flattened().as_flattened())
}
