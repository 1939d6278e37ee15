//! All of a match's routes, and the queue that shares work fairly between their owners.

use std::collections::BTreeSet;

use bincode::{Decode, Encode};
use phalanx_math::Vec2;
use serde::Serialize;

use super::index::{IndexEntry, RouteIndex};
use super::state::{Route, RouteKey, SavedRoute};
use super::{Method, Priority, ResolvedGoal, RouteId, RouteRequest, RouteSample};
use crate::error::ensure;
use crate::layer::LayerChange;
use crate::match_terrain::MatchTerrain;
use crate::search::options::SearchOptions;
use crate::{Class, Layer, NavError, Size};
use phalanx_lockstep::codec;

/// The most labels that all searches keep, at 20 bytes each. Beyond it, those unused for longest are forgotten.
const MAX_LABELS: usize = 1 << 21;
/// Each route is checked for expired tiles once in this many ticks.
const SWEEP_TICKS: u32 = 64;
/// The least work worth resuming a search for.
const MIN_SHARE_STEPS: u32 = 1024;
/// The steps that a request, and an edit of one cluster, take off the next budget. Their real work depends on what
/// happens to be prepared, which must not decide the tick of any answer.
const REQUEST_STEPS: u32 = 8;
const EDIT_STEPS: u32 = 2000;

/// The state of the round-robin scheduler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
struct SchedulerState {
    /// The number of calls to `advance`.
    tick: u32,
    /// The next rank in a queue.
    ticket: u64,
    /// The owner who is served first next time.
    turn: u8,
    /// The steps charged for requests and edits since the last call to `advance`.
    charged: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub(crate) struct SavedRoutes {
    counters: SchedulerState,
    slots: Vec<Option<SavedRoute>>,
}

/// All routes of a match, and the scheduler of their work.
#[derive(Clone, Default)]
pub(crate) struct RouteTable {
    counters: SchedulerState,
    /// The routes by id. The last slot is never empty.
    slots: Vec<Option<Route>>,
    free: BTreeSet<RouteId>,
    index: RouteIndex,
}

fn layer_of<'a>(match_terrain: &'a MatchTerrain, route: &Route) -> &'a Layer {
    match_terrain.layer(route.data.key.class, route.data.key.size)
}

impl RouteTable {
    #[inline]
    fn get(&self, id: RouteId) -> Option<&Route> {
        self.slots.get(id.0 as usize)?.as_ref()
    }

    fn iter(&self) -> impl Iterator<Item = (RouteId, &Route)> {
        self.slots.iter().zip(0..).filter_map(|(slot, id)| Some((RouteId(id), slot.as_ref()?)))
    }

    /// Changes a route, keeps the index in step, and queues any work left with at least this priority. Every change
    /// goes through here.
    fn update<T>(&mut self, id: RouteId, priority: Priority, change: impl FnOnce(&mut Route) -> T) -> Option<T> {
        let route = self.slots.get_mut(id.0 as usize)?.as_mut()?;
        let result = change(route);
        if !route.has_work() {
            route.data.queued = None;
        } else if route.data.queued.is_none_or(|(queued, _)| priority < queued) {
            route.data.queued = Some((priority, self.counters.ticket));
            self.counters.ticket = self.counters.ticket.wrapping_add(1);
        }
        self.index.set(id, Some(IndexEntry::of(id, route)));
        Some(result)
    }

    pub(crate) fn request(
        &mut self,
        match_terrain: &MatchTerrain,
        request: RouteRequest,
        starts: &[Vec2],
        options: SearchOptions,
    ) -> RouteId {
        let RouteRequest { owner, priority, class, size, goal: asked } = request;
        let layer = match_terrain.layer(class, size);
        let from = *starts.first().unwrap_or(&asked);
        let key = RouteKey { owner, class, size, asked, goal: None };
        // A route's goal is the nearest in its region, so a group in that region need not look for it again.
        let start = layer.node_of(from).or_else(|| layer.nearest_node(from, None));
        let shared = self.index.with_same_request(key).find(|&(other, id)| {
            other.goal.zip(start).is_none_or(|(goal, start)| layer.connects(start, size.node_at(goal.point)))
                && self.get(id).is_some_and(|route| route.data.options == options)
        });
        let id = shared.map(|(_, id)| id).unwrap_or_else(|| {
            self.insert(Route::new(
                RouteKey { goal: ResolvedGoal::nearest(layer, from, asked, &options), ..key },
                options,
                priority,
            ))
        });
        self.counters.charged = self.counters.charged.saturating_add(REQUEST_STEPS);
        self.update(id, priority, |route| {
            route.data.users = route.data.users.saturating_add(1);
            route.data.priority = route.data.priority.min(priority);
            route.want_all(layer, starts.iter().filter_map(|&start| layer.node_of(start)));
        });
        id
    }

    fn insert(&mut self, route: Route) -> RouteId {
        let id = self.free.pop_first().unwrap_or_else(|| {
            self.slots.push(None);
            RouteId(self.slots.len() as u32 - 1)
        });
        self.slots[id.0 as usize] = Some(route);
        id
    }

    pub(crate) fn retain(&mut self, id: RouteId) {
        self.update(id, Priority::Refresh, |route| route.data.users = route.data.users.saturating_add(1));
    }

    pub(crate) fn release(&mut self, id: RouteId) {
        if self.get(id).is_some_and(|route| route.data.users > 1) {
            self.update(id, Priority::Refresh, |route| route.data.users -= 1);
        } else if self.slots.get_mut(id.0 as usize).and_then(Option::take).is_some() {
            self.index.set(id, None);
            self.free.insert(id);
            while self.slots.pop_if(|slot| slot.is_none()).is_some() {
                self.free.pop_last();
            }
        }
    }

    pub(crate) fn want(&mut self, match_terrain: &MatchTerrain, id: RouteId, position: Vec2) {
        let Some(route) = self.get(id) else { return };
        let layer = layer_of(match_terrain, route);
        if let Some(node) = layer.node_of(position).filter(|&node| route.needs_work_at(layer, node)) {
            self.update(id, route.data.priority, |route| route.want(layer, node));
        }
    }

    pub(crate) fn want_all(&mut self, match_terrain: &MatchTerrain, id: RouteId, positions: &[Vec2]) {
        if let &[position] = positions {
            return self.want(match_terrain, id, position);
        }
        let Some(route) = self.get(id) else { return };
        let layer = layer_of(match_terrain, route);
        let nodes = positions.iter().filter_map(|&position| layer.node_of(position));
        self.update(id, route.data.priority, |route| route.want_all(layer, nodes));
    }

    #[inline]
    pub(crate) fn guide(&self, match_terrain: &MatchTerrain, id: RouteId, position: Vec2) -> RouteSample {
        self.get(id).map_or(RouteSample::NoWay, |route| route.guide(layer_of(match_terrain, route), position))
    }

    #[inline]
    pub(crate) fn goal(&self, id: RouteId) -> Option<ResolvedGoal> {
        self.get(id)?.data.key.goal
    }

    pub(crate) fn method(&self, id: RouteId) -> Option<Method> {
        self.get(id)?.data.method
    }

    pub(crate) fn contains(&self, id: RouteId) -> bool {
        self.get(id).is_some()
    }

    pub(crate) fn count(&self) -> usize {
        self.index.keys.len()
    }

    pub(crate) fn waiting(&self) -> usize {
        self.index.queue.len()
    }

    /// Gives the owners who have work equal shares in turn, until the budget or the work runs out.
    pub(crate) fn advance(&mut self, match_terrain: &MatchTerrain, budget_steps: u32) -> u32 {
        self.counters.tick = self.counters.tick.wrapping_add(1);
        let charged = std::mem::take(&mut self.counters.charged).min(budget_steps / 2);
        let spent = self.run_round_robin(match_terrain, budget_steps - charged);
        self.evict();
        charged.saturating_add(spent)
    }

    fn run_round_robin(&mut self, match_terrain: &MatchTerrain, budget: u32) -> u32 {
        let tick = self.counters.tick;
        let mut spent = 0u32;
        let owners =
            std::iter::successors(self.index.next_from(0), |(owner, _)| self.index.next_from(owner.checked_add(1)?));
        let share = (budget / owners.count().max(1) as u32).max(MIN_SHARE_STEPS);
        while spent < budget
            && let Some((owner, _)) = self.index.next_from(self.counters.turn).or_else(|| self.index.next_from(0))
        {
            let until = spent.saturating_add(share).min(budget);
            while spent < until
                && let Some((_, id)) = self.index.next_from(owner).filter(|next| next.0 == owner)
            {
                let overshoot = self.get(id).map_or(0, |route| route.overshoot(layer_of(match_terrain, route)));
                // Work that might not fit waits for the next call, unless it would wait there too.
                let Some(safe) = (budget - spent).checked_sub(overshoot).or((spent == 0).then_some(budget)) else {
                    return spent;
                };
                let work =
                    |route: &mut Route| route.work(layer_of(match_terrain, route), safe.min(until - spent), tick);
                spent = spent.saturating_add(self.update(id, Priority::Refresh, work).unwrap_or(1));
                self.counters.turn = owner.wrapping_add(1);
            }
        }
        spent
    }

    /// Drops expired tiles and idle searches, to bound their memory.
    fn evict(&mut self) {
        let tick = self.counters.tick;
        for id in (tick % SWEEP_TICKS..self.slots.len() as u32).step_by(SWEEP_TICKS as usize).map(RouteId) {
            if self.get(id).is_some_and(|route| route.has_expired_tiles(tick)) {
                self.update(id, Priority::Refresh, |route| route.drop_expired_tiles(tick));
            }
        }
        if self.index.labels > MAX_LABELS {
            let idle = self.iter().filter(|(_, route)| !route.has_work() && route.label_count() > 0);
            let mut idle: Vec<_> = idle.map(|(id, route)| (tick.wrapping_sub(route.data.worked_tick), id)).collect();
            idle.sort_unstable();
            while self.index.labels > MAX_LABELS / 8 * 7
                && let Some((_, id)) = idle.pop()
            {
                self.update(id, Priority::Refresh, Route::drop_search);
            }
        }
    }

    pub(crate) fn charge_edit(&mut self, clusters: u32) {
        self.counters.charged = self.counters.charged.saturating_add(clusters.saturating_mul(EDIT_STEPS));
    }

    pub(crate) fn apply_change(&mut self, layer: &Layer, class: Class, size: Size, change: &LayerChange) {
        let on_layer = self.iter().filter(|(_, route)| (route.data.key.class, route.data.key.size) == (class, size));
        let affected = on_layer.filter(|(_, route)| route.is_affected(layer, change));
        for id in affected.map(|(id, _)| id).collect::<Vec<_>>() {
            self.update(id, Priority::Refresh, |route| route.apply_change(layer, change));
        }
    }

    pub(crate) fn digest(&self) -> u64 {
        codec::digest(&(self.counters, self.index.digest))
    }

    pub(crate) fn save(&self, match_terrain: &MatchTerrain) -> SavedRoutes {
        let slots = self.slots.iter().map(|slot| slot.as_ref().map(|route| route.save(layer_of(match_terrain, route))));
        SavedRoutes { counters: self.counters, slots: slots.collect() }
    }

    pub(crate) fn restored(saved: SavedRoutes, match_terrain: &MatchTerrain) -> Result<Self, NavError> {
        ensure(saved.slots.last().is_none_or(Option::is_some), "the list of routes ends in a gap")?;
        let mut routes = Self { counters: saved.counters, ..Self::default() };
        for (slot, id) in saved.slots.into_iter().zip((0..).map(RouteId)) {
            let Some(saved) = slot else {
                routes.free.insert(id);
                routes.slots.push(None);
                continue;
            };
            let RouteKey { class, size, .. } = saved.data.key;
            ensure(
                usize::from(class.0) < match_terrain.original.classes.len(),
                "a route has an unknown movement class",
            )?;
            let route = Route::restored(saved, match_terrain.layer(class, size))?;
            routes.index.set(id, Some(IndexEntry::of(id, &route)));
            routes.slots.push(Some(route));
        }
        Ok(routes)
    }
}
