//! The values of components and fields that an earlier version did not have.
//!
//! They come from the units of a new match with the same setup, which are called prototypes here.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_lockstep::{OldMatch, StateDump};
use serde_json::Value;

use super::schema::AMBIGUOUS;
use crate::state::is_solver_section;

/// One unit's components, by name.
pub(super) type Components = BTreeMap<String, Value>;

/// The lookup of defaults for an old match's units.
pub(super) struct UnitDefaults<'a> {
    /// The units of the new match, by id.
    prototypes: &'a BTreeMap<u32, Components>,
    /// The components that prototypes have, and the earlier version did not know.
    new_components: BTreeSet<&'a str>,
    /// For each set of the other components, what the prototypes with that set agree on.
    by_archetype: BTreeMap<Vec<&'a str>, Components>,
    /// What all prototypes that have a component agree on.
    by_component: Components,
}

impl<'a> UnitDefaults<'a> {
    pub(super) fn new(fresh: &'a StateDump, old: &OldMatch) -> Self {
        let known: BTreeSet<&String> =
            old.state.units.values().flat_map(BTreeMap::keys).chain(&old.initial_components).collect();
        let names = fresh.units.values().flat_map(BTreeMap::keys);
        let new_components = names.filter(|name| !known.contains(name) && !is_solver_section(name));
        let mut defaults = Self {
            prototypes: &fresh.units,
            new_components: new_components.map(String::as_str).collect(),
            by_archetype: BTreeMap::new(),
            by_component: BTreeMap::new(),
        };
        for prototype in fresh.units.values() {
            let agreed =
                defaults.by_archetype.entry(defaults.archetype(prototype)).or_insert_with(|| prototype.clone());
            for &name in &defaults.new_components {
                if agreed.contains_key(name) != prototype.contains_key(name) {
                    agreed.insert(name.to_owned(), AMBIGUOUS.into());
                }
            }
            for (name, value) in prototype {
                keep_common(agreed.entry(name.clone()).or_insert_with(|| value.clone()), value);
                keep_common(defaults.by_component.entry(name.clone()).or_insert_with(|| value.clone()), value);
            }
        }
        defaults
    }

    pub(super) fn is_new(&self, component: &str) -> bool {
        self.new_components.contains(component)
    }

    /// The components that an old unit takes its defaults from: its own at the start of a new match, or else those of the
    /// prototypes that share the most components with it. `None` if every prototype has one that the unit lacks.
    pub(super) fn prototype_of(&self, id: u32, unit: &Components) -> Option<&Components> {
        let fits = |archetype: &[&str]| archetype.iter().all(|&name| unit.contains_key(name));
        let same_unit = self.prototypes.get(&id).filter(|it| it.get("owner") == unit.get("owner"));
        let nearest = || {
            let candidates = self.by_archetype.iter().filter(|(archetype, _)| fits(archetype));
            candidates.max_by_key(|(archetype, _)| archetype.len()).map(|(_, agreed)| agreed)
        };
        same_unit.filter(|prototype| fits(&self.archetype(prototype))).or_else(nearest)
    }

    /// The default of a component, for a unit whose prototype lacks it.
    pub(super) fn of_component(&self, name: &str) -> Option<&Value> {
        self.by_component.get(name)
    }

    fn archetype(&self, prototype: &'a Components) -> Vec<&'a str> {
        prototype.keys().map(String::as_str).filter(|name| !self.is_new(name) && !is_solver_section(name)).collect()
    }
}

/// Marks each part of `agreed` that is otherwise in `other` as ambiguous.
fn keep_common(agreed: &mut Value, other: &Value) {
    match (agreed, other) {
        (Value::Object(fields), Value::Object(others)) if fields.keys().eq(others.keys()) => {
            for (field, other) in fields.values_mut().zip(others.values()) {
                keep_common(field, other);
            }
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            for (item, other) in items.iter_mut().zip(others) {
                keep_common(item, other);
            }
        }
        (agreed, other) => {
            if agreed != other {
                *agreed = AMBIGUOUS.into();
            }
        }
    }
}
