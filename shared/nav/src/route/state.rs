//! One route: its goal, its search, and its polylines or the tiles of its field.

use std::collections::{BTreeSet, VecDeque};

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;

use super::polyline::{self, Polyline};
use super::tile::{FlowCell, FlowTile};
use super::{Method, Priority, ResolvedGoal, RouteSample};
use crate::error::ensure;
use crate::search::label::PortalLabel;
use crate::search::options::SearchOptions;
use crate::search::saved::{self, SavedLabel};
use crate::{Cell, Class, Layer, NavError, Size, cluster};
use phalanx_lockstep::codec;

/// A tile is dropped after this many ticks, by when a group has usually passed it. It is built again if it is wanted.
const TILE_LIFE_TICKS: u32 = 600;

/// A route that is requested from more nodes than this is a flow field, even with its goal in sight.
pub(super) const MAX_POLYLINE_STARTS: usize = 8;
/// A route that needs more polylines than this becomes a flow field.
pub(super) const MAX_POLYLINES: usize = 8;

/// The identity of a route. Requests with equal keys and search options share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize)]
pub(super) struct RouteKey {
    pub(super) owner: u8,
    pub(super) class: Class,
    pub(super) size: Size,
    /// The goal as it was requested.
    pub(super) asked: Vec2,
    /// The resolved goal. `None` if the unit fits nowhere on the map.
    pub(super) goal: Option<ResolvedGoal>,
}

/// A flow field tile that a route has built, with its age.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct CachedTile {
    /// The node that it was built for.
    pub(super) wanted: Cell,
    pub(super) built_tick: u32,
    /// Whether it was built before an edit that may have changed the best path.
    pub(super) stale: bool,
    pub(super) tile: FlowTile,
}

/// The part of a route that is saved as it is.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct RouteData {
    pub(super) key: RouteKey,
    /// The area penalties and goal areas.
    pub(super) options: SearchOptions,
    /// The reference count.
    pub(super) users: u32,
    pub(super) priority: Priority,
    /// Its rank in its owner's queue, while it has work.
    pub(super) queued: Option<(Priority, u64)>,
    /// The tick on which its search was last used.
    pub(super) worked_tick: u32,
    /// How it was computed. `None` while its first work, or that after an edit, is queued.
    pub(super) method: Option<Method>,
    /// The nodes that wait for a tile or a polyline.
    pub(super) wanted: VecDeque<Cell>,
    /// A route has these or tiles, and never both: a unit could go round in circles between them.
    pub(super) polylines: Vec<Polyline>,
    /// The flow field's tiles, in the order of their clusters.
    pub(super) tiles: Vec<CachedTile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub(super) struct SavedRoute {
    pub(super) data: RouteData,
    labels: Vec<SavedLabel>,
}

/// A route: its saved data and its search, with what is derived from them.
#[derive(Clone)]
pub(super) struct Route {
    pub(super) data: RouteData,
    pub(super) labels: Vec<PortalLabel>,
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
    pub(super) fn new(key: RouteKey, options: SearchOptions, priority: Priority) -> Self {
        let method = (options != SearchOptions::default()).then_some(Method::Field);
        Self::of(RouteData {
            key,
            options,
            users: 0,
            priority,
            queued: None,
            worked_tick: 0,
            method,
            wanted: VecDeque::new(),
            polylines: Vec::new(),
            tiles: Vec::new(),
        })
    }

    fn of(data: RouteData) -> Self {
        let clusters = data.tiles.iter().map(|cached| cluster_of(cached.wanted)).collect();
        let tiles_digest = data.tiles.iter().fold(0, |all, cached| all ^ codec::digest(cached));
        Self { clusters, tiles_digest, labels: Vec::new(), labels_digest: digest_labels(&[]), data }
    }

    pub(super) fn save(&self, layer: &Layer) -> SavedRoute {
        SavedRoute { data: self.data.clone(), labels: saved::save(layer, &self.labels) }
    }

    /// A saved route, if it fits the layer.
    pub(super) fn restored(SavedRoute { data, labels }: SavedRoute, layer: &Layer) -> Result<Self, NavError> {
        let mut nodes = data.wanted.iter().chain(data.tiles.iter().map(|cached| &cached.wanted));
        ensure(nodes.all(|&node| layer.bounds().contains(node)), "a route covers a place outside the map")?;
        ensure(data.users > 0 && data.queued.is_some() != data.wanted.is_empty(), "a route is miscounted")?;
        ensure(data.options.is_canonical(layer.bounds()), "a route's penalties or areas are misshapen")?;
        data.tiles.iter().try_for_each(|cached| cached.tile.check(layer.bounds()))?;
        let mut route = Self::of(data);
        ensure(route.clusters.is_sorted_by(|a, b| a < b), "a route's tiles are out of order")?;
        let RouteData { method, options, wanted, polylines, tiles, .. } = &route.data;
        let fits = tiles.is_empty() && wanted.len() <= MAX_POLYLINE_STARTS && *options == SearchOptions::default();
        ensure(fits || *method == Some(Method::Field), "a route does not fit its method")?;
        ensure(polylines.len() <= if tiles.is_empty() { MAX_POLYLINES } else { 0 }, "a route has too many polylines")?;
        polylines.iter().try_for_each(|polyline| polyline.check(layer.bounds(), route.goal_node()))?;
        match route.goal_node() {
            Some(goal) => {
                ensure(layer.is_open(goal), "a route ends in a wall")?;
                route.set_labels(saved::restore(layer, goal, &route.data.options, &labels)?);
            }
            None => ensure(!route.has_work() && labels.is_empty(), "a route without a goal has work")?,
        }
        Ok(route)
    }

    pub(super) fn digest(&self) -> u64 {
        let RouteData { key, options, users, priority, queued, worked_tick, method, wanted, polylines, tiles: _ } =
            &self.data;
        codec::digest(&(
            key,
            options,
            users,
            priority,
            queued,
            worked_tick,
            method,
            wanted,
            polylines,
            self.labels_digest,
            self.tiles_digest,
        ))
    }

    pub(super) fn goal_node(&self) -> Option<Cell> {
        self.data.key.goal.map(|goal| self.data.key.size.node_at(goal.point))
    }

    pub(super) fn has_work(&self) -> bool {
        !self.data.wanted.is_empty()
    }

    pub(super) fn label_count(&self) -> usize {
        self.labels.len()
    }

    #[inline]
    fn cached_tile_at(&self, node: Cell) -> Option<&CachedTile> {
        self.clusters.binary_search(&cluster_of(node)).ok().map(|index| &self.data.tiles[index])
    }

    #[inline]
    pub(super) fn guide(&self, layer: &Layer, position: Vec2) -> RouteSample {
        let size = self.data.key.size;
        let (Some(goal), Some(node)) = (self.data.key.goal, layer.node_of(position)) else { return RouteSample::NoWay };
        let (x, y, rest_cells) = match self
            .cached_tile_at(node)
            .map_or_else(|| polyline::flow_at(&self.data.polylines, layer, node), |cached| cached.tile.flow_at(node))
        {
            FlowCell::Unknown => return RouteSample::NotReady,
            FlowCell::NoWay => return RouteSample::NoWay,
            FlowCell::Towards { x, y, rest_cells } => (x, y, rest_cells),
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

    /// Whether a node has no flow cell that is up to date, and none is queued.
    pub(super) fn needs_work_at(&self, layer: &Layer, node: Cell) -> bool {
        let is_field = self.data.method == Some(Method::Field);
        let is_beside =
            |other: Cell| cluster_of(other) == cluster_of(node) && layer.component(other) == layer.component(node);
        self.is_uncovered_at(layer, node)
            && !self.data.wanted.iter().any(|&other| other == node || (is_field && is_beside(other)))
    }

    fn is_uncovered_at(&self, layer: &Layer, node: Cell) -> bool {
        let is_on_polyline = || self.data.method != Some(Method::Field) && self.is_near_polyline(layer, node);
        self.data.key.goal.is_some() && !self.is_fresh_at(node) && !is_on_polyline()
    }

    pub(super) fn is_near_polyline(&self, layer: &Layer, node: Cell) -> bool {
        polyline::flow_at(&self.data.polylines, layer, node) != FlowCell::Unknown
    }

    pub(super) fn is_fresh_at(&self, node: Cell) -> bool {
        self.cached_tile_at(node).is_some_and(|cached| !cached.stale && cached.tile.flow_at(node) != FlowCell::Unknown)
    }

    /// Queues a node unless it is covered or queued already. That may turn the route into a flow field.
    pub(super) fn want(&mut self, layer: &Layer, node: Cell) {
        if self.needs_work_at(layer, node) {
            self.enqueue(node);
        }
    }

    /// Queues a node, covered or not.
    pub(super) fn enqueue(&mut self, node: Cell) {
        self.data.wanted.push_back(node);
        let is_field = self.data.method == Some(Method::Field) || self.data.wanted.len() > MAX_POLYLINE_STARTS;
        self.data.method = is_field.then_some(Method::Field);
    }

    /// Equivalent to [`Self::want`] for each node in turn, without scanning the queue for each.
    pub(super) fn want_all(&mut self, layer: &Layer, nodes: impl IntoIterator<Item = Cell>) {
        let mut nodes = nodes.into_iter();
        while self.data.method != Some(Method::Field) {
            let Some(node) = nodes.next() else { return };
            self.want(layer, node);
        }
        let component = |node: Cell| (cluster_of(node), layer.component(node));
        let mut waiting: BTreeSet<_> = self.data.wanted.iter().copied().map(component).collect();
        for node in nodes {
            if self.is_uncovered_at(layer, node) && waiting.insert(component(node)) {
                self.data.wanted.push_back(node);
            }
        }
    }

    pub(super) fn set_labels(&mut self, mut labels: Vec<PortalLabel>) {
        labels.shrink_to_fit();
        self.labels_digest = digest_labels(&labels);
        self.labels = labels;
    }

    /// Adds or replaces a tile, and drops the polylines.
    pub(super) fn insert_tile(&mut self, cached: CachedTile) {
        self.data.polylines.clear();
        self.tiles_digest ^= codec::digest(&cached);
        match self.clusters.binary_search(&cluster_of(cached.wanted)) {
            Ok(index) => self.tiles_digest ^= codec::digest(&std::mem::replace(&mut self.data.tiles[index], cached)),
            Err(index) => {
                self.clusters.insert(index, cluster_of(cached.wanted));
                self.data.tiles.insert(index, cached);
            }
        }
    }

    /// Drops the tiles that are not to be kept.
    pub(super) fn keep_tiles(&mut self, keep: impl Fn(&CachedTile) -> bool) {
        for cached in self.data.tiles.extract_if(.., |cached| !keep(cached)) {
            self.tiles_digest ^= codec::digest(&cached);
        }
        self.clusters = self.data.tiles.iter().map(|cached| cluster_of(cached.wanted)).collect();
    }

    pub(super) fn mark_stale(&mut self, is_stale: impl Fn(&CachedTile) -> bool) {
        for cached in self.data.tiles.iter_mut().filter(|cached| !cached.stale && is_stale(cached)) {
            self.tiles_digest ^= codec::digest(cached);
            cached.stale = true;
            self.tiles_digest ^= codec::digest(cached);
        }
    }

    pub(super) fn has_expired_tiles(&self, tick: u32) -> bool {
        self.data.tiles.iter().any(|cached| tick.wrapping_sub(cached.built_tick) > TILE_LIFE_TICKS)
    }

    pub(super) fn drop_expired_tiles(&mut self, tick: u32) {
        self.keep_tiles(|cached| tick.wrapping_sub(cached.built_tick) <= TILE_LIFE_TICKS);
    }

    /// Frees the search. The tiles go with it, since those of another search might lead back into them.
    pub(super) fn drop_search(&mut self) {
        self.set_labels(Vec::new());
        self.keep_tiles(|_| false);
    }
}

/// Each label is hashed by itself, with its position, so that the compiler can work out the hash's keys.
fn digest_labels(labels: &[PortalLabel]) -> u64 {
    (0u32..)
        .zip(labels)
        .fold(0, |sum, (position, label)| sum.wrapping_add(codec::digest(&(position, label.to_words()))))
}
