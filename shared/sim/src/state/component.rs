//! Saves, hashes and dumps one kind of component over all units.
//!
//! Bevy stamps every write. The stamps decide nothing here but whether a hash is worked out again.

use std::any::type_name;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy_ecs::change_detection::Tick as Stamp;
use bevy_ecs::prelude::*;
use phalanx_lockstep::{StateDump, codec};

use super::{Part, State, read, readable};
use crate::workers::BATCH_UNITS;
use crate::{ComputePool, UnitId};

/// The rows that are hashed again together, when one of them has changed.
const RUN_UNITS: usize = 64;
const JOB_UNITS: usize = 4 * BATCH_UNITS;

pub(super) struct ComponentPart<C: Component> {
    /// Even reading needs to write here.
    caches: Mutex<Caches<C>>,
}

struct Caches<C: Component> {
    query: QueryState<(&'static UnitId, Ref<'static, C>)>,
    memos: Vec<Memo>,
    /// The world's change tick when the memos were made.
    made: Stamp,
}

/// The hashes of one job's rows.
#[derive(Default)]
struct Memo {
    ids: Vec<UnitId>,
    runs: [u64; JOB_UNITS / RUN_UNITS],
}

impl<C: Component> ComponentPart<C> {
    pub(super) fn new(world: &mut World) -> Self {
        Self { caches: Mutex::new(Caches { query: world.query(), memos: Vec::new(), made: Stamp::new(0) }) }
    }

    fn caches(&self) -> MutexGuard<'_, Caches<C>> {
        self.caches.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<C: Component + State> Part for ComponentPart<C> {
    fn save(&self, world: &World, units: &[(UnitId, Entity)], bytes: &mut Vec<u8>) {
        for &(_, entity) in units {
            codec::encode_into(&world.get::<C>(entity), bytes);
        }
    }

    fn load(&self, world: &mut World, units: &[(UnitId, Entity)], bytes: &mut &[u8]) -> Result<(), String> {
        for &(_, entity) in units {
            if let Some(component) = read::<Option<C>>(bytes)? {
                world.entity_mut(entity).insert(component);
            }
        }
        Ok(())
    }

    /// The sum of one hash a unit. A sum is the same in any order, so nothing has to be sorted.
    fn hash(&self, world: &World) -> u64 {
        let Caches { query, memos, made } = &mut *self.caches();
        let query = query.query(world);
        let Ok(tables) = query.contiguous_iter() else {
            return hash_sum(query.iter().map(|(id, value)| (id, value.into_inner())));
        };
        let mut jobs = Vec::new();
        for (ids, values) in tables {
            let (stamps, values) = (values.changed_ticks_slice(), values.into_inner());
            jobs.extend(ids.chunks(JOB_UNITS).zip(values.chunks(JOB_UNITS)).zip(stamps.chunks(JOB_UNITS)));
        }
        memos.resize_with(jobs.len(), Memo::default);
        let now = world.read_change_tick();
        let since = std::mem::replace(made, now).get();
        let is_new = move |stamp: &Stamp| stamp.get().wrapping_sub(since) <= now.get().wrapping_sub(since);
        let jobs = jobs.into_iter().zip(memos);
        let sums = world
            .resource::<ComputePool>()
            .map(jobs, |(((ids, values), stamps), memo)| memo.update(ids, values, stamps, is_new));
        sums.into_iter().fold(0, u64::wrapping_add)
    }

    fn dump(&self, world: &World, name: &str, dump: &mut StateDump) {
        for (id, value) in self.caches().query.iter(world) {
            dump.units.entry(id.0).or_default().insert(name.to_owned(), readable(&*value));
        }
    }
}

impl Memo {
    /// Hashes the runs that hold other units than last time, or a value that was written to since. Returns the sum.
    fn update<C: State>(
        &mut self,
        ids: &[UnitId],
        values: &[C],
        stamps: &[Stamp],
        is_new: impl Fn(&Stamp) -> bool,
    ) -> u64 {
        let are_others =
            self.ids.len() != ids.len() || self.ids.iter().zip(ids).fold(0, |bits, (a, b)| bits | (a.0 ^ b.0)) != 0;
        if are_others {
            ids.clone_into(&mut self.ids);
        }
        let runs = ids.chunks(RUN_UNITS).zip(values.chunks(RUN_UNITS)).zip(stamps.chunks(RUN_UNITS));
        runs.zip(&mut self.runs).fold(0, |sum: u64, (((ids, values), stamps), known)| {
            let fresh = || hash_sum(ids.iter().zip(values));
            if are_others || stamps.iter().fold(false, |any, stamp| any | is_new(stamp)) {
                *known = fresh();
            } else {
                debug_assert!(*known == fresh(), "{} was changed past bevy's change detection", type_name::<C>());
            }
            sum.wrapping_add(*known)
        })
    }
}

fn hash_sum<'a, C: State>(units: impl Iterator<Item = (&'a UnitId, &'a C)>) -> u64 {
    units.fold(0, |sum: u64, unit| sum.wrapping_add(codec::digest(&unit)))
}
