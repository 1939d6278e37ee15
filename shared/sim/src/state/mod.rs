//! The state registry: one registration gives a component or resource its snapshot, its hash and its dump.
//!
//! A snapshot is the units' ids and then a list of sections, each with its name and its length. The game facts come
//! first. The names of the others begin with `solver.`, and an upgrade rebuilds what is in them.

mod component;
mod json;
mod resource;
mod split;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use self::component::{ComponentPart, ComponentSection};
pub(crate) use self::component::{FactsOf, SolverOf, Whole};
pub(crate) use self::json::to_json;
pub use self::resource::CustomSnapshot;
pub(crate) use self::resource::PlainSnapshot;
use self::resource::ResourcePart;
pub(crate) use self::split::{SplitState, split_state};
use crate::units::spawn_with_id;
use crate::upgrade::Schema;
use crate::{ComputePool, MAX_UNITS, UnitId, Units};
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use bincode::{Decode, Encode};
use phalanx_lockstep::StateDump;
use phalanx_lockstep::codec::{self, DecodeError};
use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::text::sanitize;
use serde::Serialize;

const SOLVER_PREFIX: &str = "solver.";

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
        part: String,
        /// The description of the damage.
        cause: String,
    },
    /// The state holds a value that no match should reach. The message names the unit or resource, and the field.
    #[error("the state is invalid: {0}")]
    Invalid(String),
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
    pub(crate) fn damaged(part: &str, cause: impl ToString) -> Self {
        Self::Damaged { part: part.to_owned(), cause: cause.to_string() }
    }
}

/// Saves, loads, hashes and dumps one registered component or resource type.
pub(crate) trait StatePart: Send + Sync {
    fn save(&self, world: &World, units: &[(UnitId, Entity)], bytes: &mut Vec<u8>);
    fn load(&self, world: &mut World, units: &[(UnitId, Entity)], bytes: &mut &[u8]) -> Result<(), String>;
    /// There is a `pool` if the world is large enough for threads to help.
    fn hash(&self, world: &World, pool: Option<&ComputePool>) -> u64;
    fn dump(&self, world: &World, name: &str, dump: &mut StateDump);
    fn schema(&self) -> Schema;
}

/// One named section of a snapshot.
pub(crate) struct Section {
    pub(crate) name: String,
    pub(crate) is_component: bool,
    pub(crate) part: Box<dyn StatePart>,
}

impl Section {
    /// The name as it was registered.
    pub(crate) fn base_name(&self) -> &str {
        self.name.strip_prefix(SOLVER_PREFIX).unwrap_or(&self.name)
    }

    /// Loads the section from all of its bytes.
    pub(crate) fn load(&self, world: &mut World, units: &[(UnitId, Entity)], mut bytes: &[u8]) -> Result<(), String> {
        self.part.load(world, units, &mut bytes)?;
        if bytes.is_empty() { Ok(()) } else { Err(DecodeError::Trailing(bytes.len()).to_string()) }
    }
}

/// The name of a section of solver state.
pub(crate) fn solver_section(name: &str) -> String {
    format!("{SOLVER_PREFIX}{name}")
}

pub(crate) fn is_solver_section(name: &str) -> bool {
    name.starts_with(SOLVER_PREFIX)
}

/// The types that a simulation's world may hold, and how to save those that are state.
#[derive(Default)]
pub(crate) struct StateRegistry {
    /// The game facts and then the solver state, each in the order of registration.
    sections: Vec<Section>,
    /// Every type that is registered as state or declared derived.
    known: Vec<TypeId>,
    /// By archetype: whether its types have been found to be known.
    checked: Mutex<Vec<bool>>,
}

impl StateRegistry {
    pub(crate) fn add_component<S: ComponentSection>(&mut self, world: &mut World, name: String) {
        self.add::<S::Component>(Section { name, is_component: true, part: Box::new(ComponentPart::<S>::new(world)) });
    }

    pub(crate) fn add_resource<S: CustomSnapshot>(&mut self, name: String) {
        self.add::<S::Resource>(Section { name, is_component: false, part: Box::new(ResourcePart::<S>::new()) });
    }

    pub(crate) fn add_derived<T: 'static>(&mut self) {
        self.known.push(TypeId::of::<T>());
    }

    fn add<T: 'static>(&mut self, section: Section) {
        let name = &section.name;
        assert!(self.sections.iter().all(|other| other.name != *name), "two kinds of state are named {name:?}");
        self.sections.push(section);
        self.sections.sort_by_key(|section| is_solver_section(&section.name));
        self.known.push(TypeId::of::<T>());
    }

    pub(crate) fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// Appends the units' ids, and then each section.
    pub(crate) fn save(&self, world: &World, bytes: &mut Vec<u8>) {
        let units = world.units();
        codec::encode_into(&units.iter().map(|&(id, _)| id).collect::<Vec<_>>(), bytes);
        let mut content = Vec::new();
        for section in &self.sections {
            content.clear();
            section.part.save(world, &units, &mut content);
            codec::encode_into(&(&section.name, &content), bytes);
        }
    }

    /// Fills a world that has no units yet.
    pub(crate) fn load(&self, world: &mut World, mut bytes: &[u8]) -> Result<(), StateError> {
        let ids: Vec<UnitId> = read(&mut bytes).map_err(|cause| StateError::damaged("list of units", cause))?;
        let units = spawn_units(world, &ids)?;
        for section in &self.sections {
            let damaged = |cause: String| StateError::damaged(&format!("section `{}`", section.name), cause);
            let mut next = || codec::decode_slice(&mut bytes).map_err(|error| damaged(error.to_string()));
            let name = next()?;
            if name != section.name.as_bytes() {
                return Err(damaged(format!("`{}` is in its place", sanitize(&String::from_utf8_lossy(name), 64))));
            }
            section.load(world, &units, next()?).map_err(damaged)?;
        }
        if bytes.is_empty() { Ok(()) } else { Err(StateError::damaged("end", DecodeError::Trailing(bytes.len()))) }
    }

    pub(crate) fn hash(&self, world: &World, seed: u64) -> u64 {
        let pool = Some(world.resource::<ComputePool>()).filter(|pool| pool.active_threads() > 1);
        self.sections.iter().fold(seed, |hash, section| codec::digest(&(hash, section.part.hash(world, pool))))
    }

    /// A hash of the sections' names and encodings.
    pub(crate) fn layout_digest(&self) -> u64 {
        self.sections.iter().fold(0, |hash, it| codec::digest(&(hash, &it.name, it.part.schema().digest())))
    }

    pub(crate) fn dump(&self, world: &World, dump: &mut StateDump) {
        dump.units = world.units().into_iter().map(|(id, _)| (id.0, BTreeMap::new())).collect();
        for section in &self.sections {
            section.part.dump(world, &section.name, dump);
        }
    }

    /// Checks that a snapshot would hold everything in the world. Each combination of types is looked at once.
    pub(crate) fn check_registered(&self, world: &World) -> Result<(), StateError> {
        let mut checked = self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        checked.resize(world.archetypes().len(), false);
        let archetypes = world.archetypes().iter().zip(&mut *checked);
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

/// Spawns the units of a state that is being loaded, without components.
pub(crate) fn spawn_units(world: &mut World, ids: &[UnitId]) -> Result<Vec<(UnitId, Entity)>, StateError> {
    if ids.len() > MAX_UNITS || !ids.is_sorted_by(|a, b| a < b) {
        return Err(StateError::damaged("list of units", format!("it must hold at most {MAX_UNITS} ids, in order")));
    }
    Ok(ids.iter().map(|&id| (id, spawn_with_id(world, id, ()))).collect())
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
