//! The state registry: one registration gives a component or resource its snapshot, its hash and its dump.

mod component;
mod resource;

use std::any::TypeId;
use std::collections::BTreeMap;

use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use bincode::{Decode, Encode};
use phalanx_lockstep::StateDump;
use phalanx_lockstep::codec::{self, DecodeError};
use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::component::ComponentPart;
pub use self::resource::CustomSnapshot;
use self::resource::{PlainSnapshot, ResourcePart};
use crate::units::{NextUnitId, spawn_with_id};
use crate::{MAX_UNITS, UnitId, Units};

/// Bound for types that are simulation state: derive bincode's `Encode` and `Decode`, and serde's `Serialize`.
pub trait State: Encode + Decode<()> + Serialize + Send + Sync + 'static {}

impl<T: Encode + Decode<()> + Serialize + Send + Sync + 'static> State for T {}

/// Why a state can't be restored, or can't be saved whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// A part of a snapshot can't be read, or holds what no match can.
    #[error("the snapshot's {part} is damaged: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// The component or resource.
        part: &'static str,
        /// The description of the damage.
        cause: String,
    },
    /// The snapshot was taken in a match with another setup.
    #[error("the snapshot belongs to a match with another map, seed, rules or players")]
    OtherMatch,
    /// The world holds a type that a snapshot would lose.
    #[error("{0} is in the world, but is neither registered as state nor declared derived in `Logic::build`")]
    Unregistered(String),
    /// An entity holds state but has no id to save it under.
    #[error("an entity with {0} has no UnitId: add it with `spawn_unit`")]
    NotAUnit(String),
}

impl StateError {
    pub(crate) fn damaged(part: &'static str, cause: impl ToString) -> Self {
        Self::Damaged { part, cause: cause.to_string() }
    }
}

/// Saves, loads, hashes and dumps one registered component or resource type.
trait StatePart: Send + Sync {
    fn save(&self, world: &World, units: &[(UnitId, Entity)], bytes: &mut Vec<u8>);
    fn load(&self, world: &mut World, units: &[(UnitId, Entity)], bytes: &mut &[u8]) -> Result<(), String>;
    fn hash(&self, world: &World) -> u64;
    fn dump(&self, world: &World, name: &str, dump: &mut StateDump);
}

/// The types that a simulation's world may hold, and how to save those that are state.
#[derive(Default)]
pub(crate) struct StateRegistry {
    /// The state types with their names, in the order of registration.
    parts: Vec<(&'static str, Box<dyn StatePart>)>,
    /// Every type that is registered as state or declared derived.
    known: Vec<TypeId>,
    /// By archetype: whether its types have been found to be known.
    checked: Vec<bool>,
}

impl StateRegistry {
    pub(crate) fn add_component<C: Component + State>(&mut self, world: &mut World, name: &'static str) {
        self.add::<C>(name, ComponentPart::<C>::new(world));
    }

    pub(crate) fn add_resource<R: Resource + State>(&mut self, name: &'static str) {
        self.add::<R>(name, ResourcePart::<PlainSnapshot<R>>::new());
    }

    pub(crate) fn add_custom_resource<S: CustomSnapshot>(&mut self, name: &'static str) {
        self.add::<S::Resource>(name, ResourcePart::<S>::new());
    }

    pub(crate) fn add_derived<T: 'static>(&mut self) {
        self.known.push(TypeId::of::<T>());
    }

    fn add<T: 'static>(&mut self, name: &'static str, part: impl StatePart + 'static) {
        assert!(self.parts.iter().all(|(taken, _)| *taken != name), "two kinds of state are named {name:?}");
        self.parts.push((name, Box::new(part)));
        self.known.push(TypeId::of::<T>());
    }

    /// Appends the units' ids, then each part in the order of registration.
    pub(crate) fn save(&self, world: &World, bytes: &mut Vec<u8>) {
        let units = world.units();
        codec::encode_into(&units.iter().map(|&(id, _)| id).collect::<Vec<_>>(), bytes);
        for (_, part) in &self.parts {
            part.save(world, &units, bytes);
        }
    }

    /// Fills a world that has no units yet.
    pub(crate) fn load(&self, world: &mut World, mut bytes: &[u8]) -> Result<(), StateError> {
        let bad_ids = |cause: String| StateError::damaged("list of units", cause);
        let ids: Vec<UnitId> = read(&mut bytes).map_err(bad_ids)?;
        if ids.len() > MAX_UNITS || !ids.is_sorted_by(|a, b| a < b) {
            return Err(bad_ids(format!("it must hold at most {MAX_UNITS} ids, in order")));
        }
        let units: Vec<_> = ids.iter().map(|&id| (id, spawn_with_id(world, id, ()))).collect();
        for (name, part) in &self.parts {
            part.load(world, &units, &mut bytes).map_err(|cause| StateError::damaged(name, cause))?;
        }
        if ids.last().is_some_and(|last| last.0 >= world.resource::<NextUnitId>().0) {
            return Err(bad_ids("it holds an id that has not been given out".to_owned()));
        }
        if bytes.is_empty() { Ok(()) } else { Err(StateError::damaged("end", DecodeError::Trailing(bytes.len()))) }
    }

    pub(crate) fn hash(&self, world: &World, seed: u64) -> u64 {
        self.parts.iter().fold(seed, |hash, (_, part)| xxh3_64_with_seed(&part.hash(world).to_le_bytes(), hash))
    }

    pub(crate) fn dump(&self, world: &World, dump: &mut StateDump) {
        dump.units = world.units().into_iter().map(|(id, _)| (id.0, BTreeMap::new())).collect();
        for (name, part) in &self.parts {
            part.dump(world, name, dump);
        }
    }

    /// Checks that a snapshot would hold everything in the world. Each combination of types is looked at once.
    pub(crate) fn check_registered(&mut self, world: &World) -> Result<(), StateError> {
        self.checked.resize(world.archetypes().len(), false);
        let archetypes = world.archetypes().iter().zip(&mut self.checked);
        for (archetype, checked) in archetypes.filter(|(archetype, checked)| !**checked && !archetype.is_empty()) {
            let types = || archetype.components().iter().filter_map(|&id| world.components().get_info(id));
            let has = |wanted| types().any(|info| info.type_id() == Some(wanted));
            let is_saved = has(TypeId::of::<UnitId>()) || has(TypeId::of::<IsResource>());
            for info in types() {
                if info.type_id().is_some_and(is_bevy_bookkeeping) {
                    continue;
                }
                let name = info.name().to_string();
                if !info.type_id().is_some_and(|id| self.known.contains(&id)) {
                    return Err(StateError::Unregistered(name));
                }
                if !is_saved {
                    return Err(StateError::NotAUnit(name));
                }
            }
            *checked = true;
        }
        Ok(())
    }
}

/// Whether a type is one of those that bevy puts into every world, and so into a restored one too.
///
/// Its other types, such as `Disabled` and `ChildOf`, change what systems do, and a snapshot would lose them.
fn is_bevy_bookkeeping(id: TypeId) -> bool {
    [TypeId::of::<IsResource>(), TypeId::of::<DefaultQueryFilters>(), TypeId::of::<Schedules>()].contains(&id)
}

fn read<T: Decode<()>>(bytes: &mut &[u8]) -> Result<T, String> {
    codec::decode_next::<T, MAX_SNAPSHOT_BYTES>(bytes).map_err(|error| error.to_string())
}

fn to_json(value: &impl Serialize) -> serde_json::Value {
    serde_json::to_value(value).unwrap_or_else(|error| format!("unreadable: {error}").into())
}
