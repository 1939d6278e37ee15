//! Saves, hashes and dumps one kind of component over all units.
//!
//! Bevy records the change tick of every write. Here those ticks only decide whether a hash is recomputed.

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy_ecs::change_detection::Tick as ChangeTick;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use phalanx_lockstep::{StateDump, codec};

use super::{SplitState, State, StatePart, read, to_json};
use crate::compute_pool::BATCH_UNITS;
use crate::upgrade::Schema;
use crate::{ComputePool, UnitId};

/// The number of rows that are hashed again together, when one of them has changed.
const RUN_UNITS: usize = 16;
/// The number of rows in one hashing job.
const JOB_UNITS: usize = 4 * BATCH_UNITS;

/// The part of a component that one section of a snapshot holds.
pub(crate) trait ComponentSection: 'static {
    type Component: Component + State;
    type Saved: State;
    /// Whether this section's hash stands for the whole component. That of any other section is 0.
    const IS_HASHED: bool;

    fn save<T>(component: &Self::Component, visit: impl FnOnce(&Self::Saved) -> T) -> T;
    /// Gives a unit its part of the section, which is `None` if it lacks the component.
    fn load(unit: EntityWorldMut, saved: Option<Self::Saved>) -> Result<(), &'static str>;
}

/// The section of a whole component.
pub(crate) struct Whole<C>(PhantomData<C>);
/// The section of a split component's game facts.
pub(crate) struct FactsOf<C>(PhantomData<C>);
/// The section of a split component's solver state.
pub(crate) struct SolverOf<C>(PhantomData<C>);

impl<C: Component + State> ComponentSection for Whole<C> {
    type Component = C;
    type Saved = C;
    const IS_HASHED: bool = true;

    fn save<T>(component: &C, visit: impl FnOnce(&C) -> T) -> T {
        visit(component)
    }

    fn load(mut unit: EntityWorldMut, saved: Option<C>) -> Result<(), &'static str> {
        if let Some(component) = saved {
            unit.insert(component);
        }
        Ok(())
    }
}

impl<C: Component + State + SplitState> ComponentSection for FactsOf<C> {
    type Component = C;
    type Saved = C::Facts;
    const IS_HASHED: bool = true;

    fn save<T>(component: &C, visit: impl FnOnce(&C::Facts) -> T) -> T {
        visit(&component.facts())
    }

    fn load(unit: EntityWorldMut, saved: Option<C::Facts>) -> Result<(), &'static str> {
        Whole::<C>::load(unit, saved.map(C::from_facts))
    }
}

impl<C: Component<Mutability = Mutable> + State + SplitState> ComponentSection for SolverOf<C> {
    type Component = C;
    type Saved = C::Solver;
    const IS_HASHED: bool = false;

    fn save<T>(component: &C, visit: impl FnOnce(&C::Solver) -> T) -> T {
        visit(&component.solver())
    }

    fn load(mut unit: EntityWorldMut, saved: Option<C::Solver>) -> Result<(), &'static str> {
        match (unit.get_mut::<C>(), saved) {
            (Some(mut component), Some(solver)) => component.set_solver(solver),
            (None, None) => {}
            _ => return Err("it has only one of the component's two sections"),
        }
        Ok(())
    }
}

/// The [`StatePart`] for a section of a component.
pub(super) struct ComponentPart<S: ComponentSection> {
    /// Behind a mutex because hashing and dumping take `&self`, but update the cache.
    cache: Mutex<HashCache<S::Component>>,
}

/// The query and the last hashes of one component type.
struct HashCache<C: Component> {
    query: QueryState<(&'static UnitId, Ref<'static, C>)>,
    job_hashes: Vec<JobHashes>,
    /// The world's change tick when the hashes were last updated.
    hashed_at: ChangeTick,
}

/// The cached hashes of one job's rows.
#[derive(Default)]
struct JobHashes {
    ids: Vec<UnitId>,
    runs: Vec<u64>,
}

impl<S: ComponentSection> ComponentPart<S> {
    pub(super) fn new(world: &mut World) -> Self {
        Self {
            cache: Mutex::new(HashCache {
                query: world.query(),
                job_hashes: Vec::new(),
                hashed_at: ChangeTick::new(0),
            }),
        }
    }

    fn cache(&self) -> MutexGuard<'_, HashCache<S::Component>> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S: ComponentSection> StatePart for ComponentPart<S> {
    fn save(&self, world: &World, units: &[(UnitId, Entity)], bytes: &mut Vec<u8>) {
        for &(_, entity) in units {
            let component = world.get::<S::Component>(entity);
            bytes.push(component.is_some().into());
            if let Some(component) = component {
                S::save(component, |saved| codec::encode_into(saved, bytes));
            }
        }
    }

    fn load(&self, world: &mut World, units: &[(UnitId, Entity)], bytes: &mut &[u8]) -> Result<(), String> {
        for &(id, entity) in units {
            S::load(world.entity_mut(entity), read(bytes)?).map_err(|cause| format!("unit {id}: {cause}"))?;
        }
        Ok(())
    }

    /// The sum of one hash a unit. A sum is the same in any order, so nothing has to be sorted.
    fn hash(&self, world: &World, pool: Option<&ComputePool>) -> u64 {
        if !S::IS_HASHED {
            return 0;
        }
        let HashCache { query, job_hashes, hashed_at } = &mut *self.cache();
        let query = query.query(world);
        let Ok(tables) = query.contiguous_iter() else {
            return hash_sum(query.iter().map(|(id, value)| (id, value.into_inner())));
        };
        let jobs = tables.flat_map(|(ids, values)| {
            let change_ticks = values.changed_ticks_slice().chunks(JOB_UNITS);
            ids.chunks(JOB_UNITS).zip(values.into_inner().chunks(JOB_UNITS)).zip(change_ticks)
        });
        let now = world.read_change_tick();
        let since = std::mem::replace(hashed_at, now).get();
        let is_new =
            move |change_tick: &ChangeTick| change_tick.get().wrapping_sub(since) <= now.get().wrapping_sub(since);
        if let Some(pool) = pool {
            let jobs = Vec::from_iter(jobs);
            job_hashes.resize_with(jobs.len(), JobHashes::default);
            let sums = pool.map(jobs.into_iter().zip(job_hashes), |(((ids, values), change_ticks), hashes)| {
                hashes.update(ids, values, change_ticks, is_new)
            });
            return sums.into_iter().fold(0, u64::wrapping_add);
        }
        let (mut count, mut sum) = (0, 0u64);
        jobs.for_each(|((ids, values), change_ticks)| {
            if count == job_hashes.len() {
                job_hashes.push(JobHashes::default());
            }
            sum = sum.wrapping_add(job_hashes[count].update(ids, values, change_ticks, is_new));
            count += 1;
        });
        job_hashes.truncate(count);
        sum
    }

    fn schema(&self) -> Schema {
        Schema::of::<S::Saved>()
    }

    fn dump(&self, world: &World, name: &str, dump: &mut StateDump) {
        for (id, value) in self.cache().query.iter(world) {
            dump.units.entry(id.0).or_default().insert(name.to_owned(), S::save(&value, to_json));
        }
    }
}

impl JobHashes {
    /// Hashes the runs that hold other units than last time, or a value that was written to since. Returns the sum.
    fn update<C: State>(
        &mut self,
        ids: &[UnitId],
        values: &[C],
        change_ticks: &[ChangeTick],
        is_new: impl Fn(&ChangeTick) -> bool,
    ) -> u64 {
        let ids_changed =
            self.ids.len() != ids.len() || self.ids.iter().zip(ids).fold(0, |bits, (a, b)| bits | (a.0 ^ b.0)) != 0;
        if ids_changed {
            ids.clone_into(&mut self.ids);
            self.runs.resize(ids.len().div_ceil(RUN_UNITS), 0);
        }
        let runs = ids.chunks(RUN_UNITS).zip(values.chunks(RUN_UNITS)).zip(change_ticks.chunks(RUN_UNITS));
        runs.zip(&mut self.runs).fold(0, |sum: u64, (((ids, values), change_ticks), known)| {
            let fresh = || hash_sum(ids.iter().zip(values));
            if ids_changed || change_ticks.iter().fold(false, |any, change_tick| any | is_new(change_tick)) {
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
