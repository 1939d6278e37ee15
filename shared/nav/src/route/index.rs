//! The index over a match's routes: lookup by key, the work queue, and running totals.

use std::collections::BTreeSet;

use super::state::{Route, RouteKey};
use super::{Priority, RouteId};
use phalanx_lockstep::codec;

/// The indexed properties of one route.
#[derive(Clone, Copy)]
pub(super) struct IndexEntry {
    key: RouteKey,
    queued: Option<(Priority, u64)>,
    labels: usize,
    digest: u64,
}

impl IndexEntry {
    pub(super) fn of(id: RouteId, route: &Route) -> Self {
        let key = route.data.key;
        let queued = route.data.queued;
        Self { key, queued, labels: route.label_count(), digest: codec::digest(&(id, route.digest())) }
    }
}

/// Lookup tables and totals that are derived from all routes.
#[derive(Clone, Default)]
pub(super) struct RouteIndex {
    /// The entry of each route, by id.
    entries: Vec<Option<IndexEntry>>,
    pub(super) keys: BTreeSet<(RouteKey, RouteId)>,
    /// The routes that have work, by owner and then by rank.
    pub(super) queue: BTreeSet<(u8, (Priority, u64), RouteId)>,
    pub(super) labels: usize,
    pub(super) digest: u64,
}

impl RouteIndex {
    /// Records a route's new entry, or with `None` its removal.
    pub(super) fn set(&mut self, id: RouteId, new: Option<IndexEntry>) {
        self.entries.resize(self.entries.len().max(id.0 as usize + 1), None);
        let old = std::mem::replace(&mut self.entries[id.0 as usize], new);
        let both = [old, new];
        replace(&mut self.keys, both.map(|entry| Some((entry?.key, id))));
        replace(&mut self.queue, both.map(|entry| Some((entry?.key.owner, entry?.queued?, id))));
        let [old, new] = both.map(|entry| entry.map_or((0, 0), |entry| (entry.labels, entry.digest)));
        self.labels = self.labels - old.0 + new.0;
        self.digest ^= old.1 ^ new.1;
    }

    /// The most urgent route of the first owner from `owner` on who has work.
    pub(super) fn next_from(&self, owner: u8) -> Option<(u8, RouteId)> {
        self.queue.range((owner, (Priority::Order, 0), RouteId(0))..).next().map(|&(owner, _, id)| (owner, id))
    }

    /// The routes whose keys differ from this one in nothing but the goal that was found.
    pub(super) fn with_same_request(&self, key: RouteKey) -> impl Iterator<Item = (RouteKey, RouteId)> {
        let key = RouteKey { goal: None, ..key };
        self.keys
            .range((key, RouteId(0))..)
            .copied()
            .take_while(move |&(other, _)| RouteKey { goal: None, ..other } == key)
    }
}

fn replace<T: Ord>(set: &mut BTreeSet<T>, [old, new]: [Option<T>; 2]) {
    if old != new {
        if let Some(old) = old {
            set.remove(&old);
        }
        if let Some(new) = new {
            set.insert(new);
        }
    }
}
