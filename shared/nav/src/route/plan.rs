//! One route: its goal, its search, and its lane or the tiles of its field.

use std::collections::{BTreeSet, VecDeque};

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::lane::Lane;
use super::tile::{Sign, Tile};
use super::{Goal, Method, Priority, RouteSample};
use crate::digest::digest_of;
use crate::error::ensure;
use crate::search::label::Label;
use crate::search::saved::{self, SavedLabel};
use crate::search::terms::Terms;
use crate::{Cell, Class, Layer, NavError, Size, cluster};

/// A tile is dropped after this many ticks, by when a group has usually passed it. It is built again if it is wanted.
const TILE_LIFE_TICKS: u32 = 600;

/// A route that is asked for from more places than this is a field, even with its goal in sight.
const FEW: usize = 8;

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
pub(super) struct Laid {
    /// The node that it was built for.
    pub(super) wanted: Cell,
    pub(super) built_tick: u32,
    /// Whether it was built before an edit that may have changed the best way.
    pub(super) stale: bool,
    pub(super) tile: Tile,
}

/// The part of a route that is saved as it is.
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
    /// `None` while its first work, or that after an edit, waits.
    pub(super) method: Option<Method>,
    /// The nodes that wait for guidance.
    pub(super) wanted: VecDeque<Cell>,
    /// A route has a lane or tiles, and never both: a walker could go round in circles between them.
    pub(super) lane: Lane,
    /// In the order of their clusters.
    pub(super) tiles: Vec<Laid>,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct SavedRoute {
    pub(super) plan: Plan,
    labels: Vec<SavedLabel>,
}

/// A plan and its search, with what is derived from them.
#[derive(Clone)]
pub(super) struct Route {
    pub(super) plan: Plan,
    pub(super) labels: Vec<Label>,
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
        let (wanted, lane, tiles) = Default::default();
        let method = (terms != Terms::default()).then_some(Method::Field);
        Self::of(Plan { key, terms, users: 0, priority, queued: None, worked_tick: 0, method, wanted, lane, tiles })
    }

    fn of(plan: Plan) -> Self {
        let clusters = plan.tiles.iter().map(|laid| cluster_of(laid.wanted)).collect();
        let tiles_digest = plan.tiles.iter().fold(0, |all, laid| all ^ digest_of(laid));
        Self { clusters, tiles_digest, labels: Vec::new(), labels_digest: digest_labels(&[]), plan }
    }

    pub(super) fn save(&self, layer: &Layer) -> SavedRoute {
        SavedRoute { plan: self.plan.clone(), labels: saved::save(layer, &self.labels) }
    }

    /// A saved route, if it fits the layer.
    pub(super) fn restored(SavedRoute { plan, labels }: SavedRoute, layer: &Layer) -> Result<Self, NavError> {
        let mut nodes = plan.wanted.iter().chain(plan.tiles.iter().map(|laid| &laid.wanted));
        ensure(nodes.all(|&node| layer.bounds().contains(node)), "a route covers a place outside the map")?;
        ensure(plan.users > 0 && plan.queued.is_some() != plan.wanted.is_empty(), "a route is miscounted")?;
        ensure(plan.terms.is_canonical(layer.bounds()), "a route's tolls or areas are misshapen")?;
        plan.tiles.iter().try_for_each(|laid| laid.tile.check(layer.bounds()))?;
        let mut route = Self::of(plan);
        ensure(route.clusters.is_sorted_by(|a, b| a < b), "a route's tiles are out of order")?;
        let Plan { method, terms, wanted, lane, tiles, .. } = &route.plan;
        let fits = tiles.is_empty() && wanted.len() <= FEW && *terms == Terms::default();
        ensure(fits || *method == Some(Method::Field), "a route does not fit its method")?;
        ensure(tiles.is_empty() || lane.start().is_none(), "a route has both a lane and tiles")?;
        lane.check(layer.bounds(), route.goal_node())?;
        match route.goal_node() {
            Some(goal) => {
                ensure(layer.is_open(goal), "a route ends in a wall")?;
                route.set_labels(saved::restore(layer, goal, &route.plan.terms, &labels)?);
            }
            None => ensure(!route.has_work() && labels.is_empty(), "a route without a goal has work")?,
        }
        Ok(route)
    }

    pub(super) fn digest(&self) -> u64 {
        let Plan { key, terms, users, priority, queued, worked_tick, method, wanted, lane, tiles: _ } = &self.plan;
        digest_of(&(
            key,
            terms,
            users,
            priority,
            queued,
            worked_tick,
            method,
            wanted,
            lane,
            self.labels_digest,
            self.tiles_digest,
        ))
    }

    pub(super) fn goal_node(&self) -> Option<Cell> {
        self.plan.key.goal.map(|goal| self.plan.key.size.node_at(goal.point))
    }

    pub(super) fn has_work(&self) -> bool {
        !self.plan.wanted.is_empty()
    }

    pub(super) fn label_count(&self) -> usize {
        self.labels.len()
    }

    #[inline]
    fn laid_at(&self, node: Cell) -> Option<&Laid> {
        self.clusters.binary_search(&cluster_of(node)).ok().map(|place| &self.plan.tiles[place])
    }

    #[inline]
    pub(super) fn guide(&self, layer: &Layer, position: Vec2) -> RouteSample {
        let size = self.plan.key.size;
        let (Some(goal), Some(node)) = (self.plan.key.goal, layer.node_of(position)) else { return RouteSample::NoWay };
        let (x, y, rest_cells) =
            match self.laid_at(node).map_or_else(|| self.plan.lane.sign(layer, node), |laid| laid.tile.sign(node)) {
                Sign::Unknown => return RouteSample::NotReady,
                Sign::NoWay => return RouteSample::NoWay,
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
        RouteSample::Go { target, remaining: Fx::from_bits(remaining as i32) }
    }

    /// Whether a node has no sign that is up to date, and none is on its way.
    pub(super) fn lacks(&self, layer: &Layer, node: Cell) -> bool {
        let is_field = self.plan.method == Some(Method::Field);
        let is_beside = |other: Cell| cluster_of(other) == cluster_of(node) && layer.part(other) == layer.part(node);
        self.is_blank_at(layer, node)
            && !self.plan.wanted.iter().any(|&other| other == node || (is_field && is_beside(other)))
    }

    fn is_blank_at(&self, layer: &Layer, node: Cell) -> bool {
        let is_on_lane =
            || self.plan.method != Some(Method::Field) && self.plan.lane.sign(layer, node) != Sign::Unknown;
        self.plan.key.goal.is_some() && !self.is_fresh_at(node) && !is_on_lane()
    }

    pub(super) fn is_fresh_at(&self, node: Cell) -> bool {
        self.laid_at(node).is_some_and(|laid| !laid.stale && laid.tile.sign(node) != Sign::Unknown)
    }

    pub(super) fn want(&mut self, layer: &Layer, node: Cell) {
        if self.lacks(layer, node) {
            self.plan.wanted.push_back(node);
            if self.plan.method.is_some() || self.plan.wanted.len() > FEW {
                self.plan.method = Some(Method::Field);
            }
        }
    }

    /// The same as wanting each node in turn, without a look through the queue for each.
    pub(super) fn want_all(&mut self, layer: &Layer, nodes: impl IntoIterator<Item = Cell>) {
        let mut nodes = nodes.into_iter();
        while self.plan.method != Some(Method::Field) {
            let Some(node) = nodes.next() else { return };
            self.want(layer, node);
        }
        let part = |node: Cell| (cluster_of(node), layer.part(node));
        let mut waiting: BTreeSet<_> = self.plan.wanted.iter().copied().map(part).collect();
        for node in nodes {
            if self.is_blank_at(layer, node) && waiting.insert(part(node)) {
                self.plan.wanted.push_back(node);
            }
        }
    }

    pub(super) fn set_labels(&mut self, mut labels: Vec<Label>) {
        labels.shrink_to_fit();
        self.labels_digest = digest_labels(&labels);
        self.labels = labels;
    }

    pub(super) fn lay(&mut self, laid: Laid) {
        self.plan.lane = Lane::default();
        self.tiles_digest ^= digest_of(&laid);
        match self.clusters.binary_search(&cluster_of(laid.wanted)) {
            Ok(place) => self.tiles_digest ^= digest_of(&std::mem::replace(&mut self.plan.tiles[place], laid)),
            Err(place) => {
                self.clusters.insert(place, cluster_of(laid.wanted));
                self.plan.tiles.insert(place, laid);
            }
        }
    }

    /// Drops the tiles that are not to be kept.
    pub(super) fn keep_tiles(&mut self, keep: impl Fn(&Laid) -> bool) {
        for laid in self.plan.tiles.extract_if(.., |laid| !keep(laid)) {
            self.tiles_digest ^= digest_of(&laid);
        }
        self.clusters = self.plan.tiles.iter().map(|laid| cluster_of(laid.wanted)).collect();
    }

    pub(super) fn mark_stale(&mut self, is_stale: impl Fn(&Laid) -> bool) {
        for laid in self.plan.tiles.iter_mut().filter(|laid| !laid.stale && is_stale(laid)) {
            self.tiles_digest ^= digest_of(laid);
            laid.stale = true;
            self.tiles_digest ^= digest_of(laid);
        }
    }

    pub(super) fn has_expired_tiles(&self, tick: u32) -> bool {
        self.plan.tiles.iter().any(|laid| tick.wrapping_sub(laid.built_tick) > TILE_LIFE_TICKS)
    }

    pub(super) fn drop_expired_tiles(&mut self, tick: u32) {
        self.keep_tiles(|laid| tick.wrapping_sub(laid.built_tick) <= TILE_LIFE_TICKS);
    }

    /// Frees the search. The tiles go with it, since those of another search might lead back into them.
    pub(super) fn forget(&mut self) {
        self.set_labels(Vec::new());
        self.keep_tiles(|_| false);
    }
}

fn digest_labels(labels: &[Label]) -> u64 {
    xxh3_64(labels.iter().copied().map(Label::to_bytes).collect::<Vec<_>>().as_flattened().as_flattened())
}
