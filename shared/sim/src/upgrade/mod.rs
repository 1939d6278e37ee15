//! Rebuilding a match of an earlier version from its named data.
//!
//! Each section of game facts is encoded from the data of the same name, and then loaded as from a snapshot. So all that
//! a restore checks is checked here too. Solver sections start empty.

mod defaults;
mod layout;
mod release_1;
mod schema;
#[cfg(test)]
mod tests;

use bevy_ecs::prelude::*;
use phalanx_lockstep::{OldMatch, StateDump};
use serde_json::Value;

use self::defaults::{Components, UnitDefaults};
pub(crate) use self::release_1::rename_engine_state;
pub(crate) use self::schema::Schema;
use self::schema::excerpt;
pub use self::schema::{ConversionError, encode_named, variant_names};
use crate::state::{Section, StateRegistry, is_solver_section, spawn_units};
use crate::{StateError, UnitId};

/// What an upgrade can't convert.
#[derive(Debug, thiserror::Error)]
pub(crate) enum UpgradeError {
    #[error("this version has no {kind} `{name}`")]
    Unregistered { kind: &'static str, name: String },
    #[error("{}`{name}{}`: {}", unit.map_or(String::new(), |unit| format!("unit {unit}: ")), error.path, error.cause)]
    Value { unit: Option<u32>, name: String, error: ConversionError },
    #[error("unit {unit}: `{name}` is new, and no unit of a new match shows whether this one should have it")]
    NoPrototype { unit: u32, name: String },
    #[error("`{0}`: {1}")]
    Refused(String, String),
    #[error(transparent)]
    State(#[from] StateError),
}

/// A new match of this version with the upgraded setup, at tick 0.
pub(crate) struct FreshMatch {
    dump: StateDump,
    /// The encoding of each section, in the registry's order.
    sections: Vec<Vec<u8>>,
}

impl FreshMatch {
    pub(crate) fn new(registry: &StateRegistry, world: &World, dump: StateDump) -> Self {
        let encode = |section: &Section| {
            let mut bytes = Vec::new();
            section.part.save(world, &[], &mut bytes);
            bytes
        };
        Self { dump, sections: registry.sections().iter().map(encode).collect() }
    }
}

/// Fills a world that has no units yet with the old match's game facts.
pub(crate) fn import(
    registry: &StateRegistry,
    world: &mut World,
    mut old: OldMatch,
    fresh: &FreshMatch,
) -> Result<(), UpgradeError> {
    check_names(registry, &old.state)?;
    // A patch may turn the fog on or off. Without fog it is an empty list.
    let has_fog = |dump: &StateDump| dump.resources.get("fog").is_some_and(|fog| fog.get(0).is_some());
    if has_fog(&old.state) != has_fog(&fresh.dump) {
        old.remove("fog");
    }
    let defaults = UnitDefaults::new(&fresh.dump, &old);
    let old_units: Vec<OldUnit> = old
        .state
        .units
        .iter()
        .map(|(&id, components)| OldUnit { id, components, prototype: defaults.prototype_of(id, components) })
        .collect();
    let units = spawn_units(world, &Vec::from_iter(old_units.iter().map(|unit| UnitId(unit.id))))?;
    for (section, fresh_bytes) in registry.sections().iter().zip(&fresh.sections) {
        let name = &section.name;
        let bytes = match old.state.resources.get(name) {
            _ if is_solver_section(name) => continue,
            _ if section.is_component => encode_component(section, &old_units, &defaults)?,
            Some(value) => match section.part.schema().encode(value, fresh.dump.resources.get(name)) {
                Ok(bytes) => bytes,
                // Past events only inform readers, so a changed kind of event must not cost the match.
                Err(_) if name == "events" => fresh_bytes.clone(),
                Err(error) => return Err(UpgradeError::Value { unit: None, name: name.clone(), error }),
            },
            None => fresh_bytes.clone(),
        };
        section.load(world, &units, &bytes).map_err(|cause| UpgradeError::Refused(name.clone(), cause))?;
    }
    Ok(())
}

struct OldUnit<'a> {
    id: u32,
    components: &'a Components,
    prototype: Option<&'a Components>,
}

/// Checks that each of the old match's game facts has a section. One that has become solver state is dropped.
fn check_names(registry: &StateRegistry, old: &StateDump) -> Result<(), UpgradeError> {
    let components = old.units.values().flat_map(|unit| unit.keys()).map(|name| (name, true));
    for (name, is_component) in components.chain(old.resources.keys().map(|name| (name, false))) {
        let fits = |section: &Section| section.base_name() == name && section.is_component == is_component;
        if !is_solver_section(name) && !registry.sections().iter().any(fits) {
            let kind = if is_component { "component" } else { "resource" };
            return Err(UpgradeError::Unregistered { kind, name: excerpt(name) });
        }
    }
    Ok(())
}

/// Encodes a component's section: for each unit, whether it has the component, and then its value.
fn encode_component(section: &Section, units: &[OldUnit], defaults: &UnitDefaults) -> Result<Vec<u8>, UpgradeError> {
    let name = &section.name;
    let schema = section.part.schema();
    let mut bytes = Vec::new();
    for unit in units {
        let default = unit.prototype.and_then(|prototype| prototype.get(name));
        let value: Option<&Value> = match (defaults.is_new(name), unit.prototype) {
            (true, None) => return Err(UpgradeError::NoPrototype { unit: unit.id, name: name.clone() }),
            (true, Some(_)) => default,
            (false, _) => unit.components.get(name),
        };
        bytes.push(value.is_some().into());
        if let Some(value) = value {
            let encoded = schema.encode(value, default.or(defaults.of_component(name)));
            bytes.extend(encoded.map_err(|error| UpgradeError::Value {
                unit: Some(unit.id),
                name: name.clone(),
                error,
            })?);
        }
    }
    Ok(bytes)
}
