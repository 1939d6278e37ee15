//! A match of an earlier simulation version as named data, which is the input of an upgrade.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::{Game, GameError, MatchSetup, Simulation, StateDump};

/// A match of an earlier version at its last tick. [`Game::upgrade`] builds the current version's state from it.
///
/// Its methods edit the data for what can't be matched by name. Each takes the registered name of a component or a
/// resource, and does nothing if the match has none of that name.
#[derive(Clone, Debug, PartialEq)]
pub struct OldMatch {
    /// The match's setup, which names the earlier version.
    pub setup: MatchSetup,
    /// The state.
    pub state: StateDump,
    /// The components that units had at tick 0. So one that every unit has lost since is not taken for a new one.
    pub initial_components: BTreeSet<String>,
}

impl OldMatch {
    /// Reads a match's state. `game` is the version that `sim` runs in.
    pub fn capture<G: Game + ?Sized>(game: &G, setup: &MatchSetup, sim: &G::Sim) -> Result<Self, GameError> {
        let initial = game.create(setup)?.dump();
        let initial_components = initial.units.into_values().flat_map(|unit| unit.into_keys()).collect();
        Ok(Self { setup: setup.clone(), state: sim.dump(), initial_components })
    }

    /// The earlier version.
    pub fn version(&self) -> u32 {
        self.setup.version
    }

    /// A resource's value, or a component's value on each unit that has it.
    pub fn values_mut<'a>(&'a mut self, name: &'a str) -> impl Iterator<Item = &'a mut Value> {
        let StateDump { resources, units, .. } = &mut self.state;
        units.values_mut().chain([resources]).filter_map(move |values| values.get_mut(name))
    }

    /// Renames a component or a resource. It replaces one that has the new name.
    pub fn rename(&mut self, from: &str, to: &str) {
        for values in self.state.units.values_mut().chain([&mut self.state.resources]) {
            if let Some(value) = values.remove(from) {
                values.insert(to.to_owned(), value);
            }
        }
        if self.initial_components.remove(from) {
            self.initial_components.insert(to.to_owned());
        }
    }

    /// Drops a component or a resource.
    pub fn remove(&mut self, name: &str) {
        for values in self.state.units.values_mut().chain([&mut self.state.resources]) {
            values.remove(name);
        }
        self.initial_components.remove(name);
    }

    /// Renames a field, at any depth of a component or a resource.
    pub fn rename_field(&mut self, name: &str, from: &str, to: &str) {
        for value in self.values_mut(name) {
            visit_objects(value, &|fields| {
                if let Some(field) = fields.remove(from) {
                    fields.insert(to.to_owned(), field);
                }
            });
        }
    }

    /// Drops a field, at any depth of a component or a resource.
    pub fn remove_field(&mut self, name: &str, field: &str) {
        for value in self.values_mut(name) {
            visit_objects(value, &|fields| {
                fields.remove(field);
            });
        }
    }

    /// Keeps the upgrade from giving a new component to any unit. The game then adds it where it belongs.
    pub fn skip_defaults(&mut self, component: &str) {
        self.initial_components.insert(component.to_owned());
    }
}

fn visit_objects(value: &mut Value, visit: &impl Fn(&mut Map<String, Value>)) {
    match value {
        Value::Object(fields) => {
            visit(fields);
            for field in fields.values_mut() {
                visit_objects(field, visit);
            }
        }
        Value::Array(items) => {
            for item in items {
                visit_objects(item, visit);
            }
        }
        _ => {}
    }
}
