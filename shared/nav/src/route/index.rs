//! What is derived from all of a match's routes together.

use std::collections::BTreeSet;

use super::plan::{Key, Route};
use super::{Priority, RouteId};
use crate::digest::digest_of;

/// What the index knows of one route.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    key: Key,
    queued: Option<(Priority, u64)>,
    labels: usize,
    digest: u64,
}

impl Entry {
    pub(super) fn of(id: RouteId, route: &Route) -> Self {
        let (key, queued) = (route.plan.key, route.plan.queued);
        Self { key, queued, labels: route.label_count(), digest: digest_of(&(id, route.digest())) }
    }
}

#[derive(Clone, Default)]
pub(super) struct Index {
    /// By id.
    entries: Vec<Option<Entry>>,
    pub(super) keys: BTreeSet<(Key, RouteId)>,
    /// By owner, then by rank.
    pub(super) queue: BTreeSet<(u8, (Priority, u64), RouteId)>,
    pub(super) labels: usize,
    pub(super) digest: u64,
}

impl Index {
    /// Notes what a route is now, or that it is gone.
    pub(super) fn file(&mut self, id: RouteId, new: Option<Entry>) {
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
    pub(super) fn alike(&self, key: Key) -> impl Iterator<Item = (Key, RouteId)> {
        let key = Key { goal: None, ..key };
        self.keys.range((key, RouteId(0))..).copied().take_while(move |&(other, _)| Key { goal: None, ..other } == key)
    }
}

fn replace<T: Ord>(set: &mut BTreeSet<T>, [old, new]: [Option<T>; 2]) {
    if old != new {
        old.map(|old| set.remove(&old));
        set.extend(new);
    }
}
