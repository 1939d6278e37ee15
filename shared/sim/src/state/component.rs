//! Saves, hashes and dumps one kind of component over all units.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::*;
use phalanx_lockstep::{StateDump, codec};

use super::{Part, State, read, readable};
use crate::workers::BATCH_UNITS;
use crate::{UnitId, Workers};

pub(super) struct ComponentPart<C: Component> {
    /// A query caches which tables match it, so even reading needs to write here.
    query: Mutex<QueryState<(&'static UnitId, &'static C)>>,
}

impl<C: Component> ComponentPart<C> {
    pub(super) fn new(world: &mut World) -> Self {
        Self { query: Mutex::new(world.query()) }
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
        let mut query = self.query.lock().unwrap_or_else(PoisonError::into_inner);
        let query = query.query(world);
        let Ok(tables) = query.contiguous_iter() else { return hash_sum(query.iter()) };
        let batches = tables.flat_map(|(ids, values)| ids.chunks(4 * BATCH_UNITS).zip(values.chunks(4 * BATCH_UNITS)));
        let sums = world.resource::<Workers>().map(batches, |(ids, values)| hash_sum(ids.iter().zip(values)));
        sums.into_iter().fold(0, u64::wrapping_add)
    }

    fn dump(&self, world: &World, name: &str, dump: &mut StateDump) {
        for (id, value) in self.query.lock().unwrap_or_else(PoisonError::into_inner).iter(world) {
            dump.units.entry(id.0).or_default().insert(name.to_owned(), readable(value));
        }
    }
}

fn hash_sum<'a, C: State>(units: impl Iterator<Item = (&'a UnitId, &'a C)>) -> u64 {
    units.fold(0, |sum: u64, unit| sum.wrapping_add(codec::digest(&unit)))
}
