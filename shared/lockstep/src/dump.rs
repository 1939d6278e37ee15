//! Readable state dumps, and the differences between two of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Tick;

/// A simulation's whole state as JSON, keyed by the registered names of its components and resources.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateDump {
    /// The tick of the state.
    pub tick: Tick,
    /// The resources, which are the state that belongs to no unit.
    pub resources: BTreeMap<String, Value>,
    /// Each unit's components, by unit id.
    pub units: BTreeMap<u32, BTreeMap<String, Value>>,
}

/// One value in which two states differ. A value that one side lacks is `null` there.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The unit, or `None` for a resource.
    pub unit: Option<u32>,
    /// The name of the component or resource.
    pub component: String,
    /// The path to the value inside it, such as `.velocity.x`. Empty for the component as a whole.
    pub field: String,
    /// The value in the first state.
    pub first: Value,
    /// The value in the second state.
    pub second: Value,
}

impl StateDump {
    /// The first value that differs: units in id order, then resources.
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        self.differences(other).next()
    }

    /// The first differing value of each component and resource: units in id order, then resources.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Difference> + 'a {
        static NONE: ComponentMap = BTreeMap::new();
        let ids: BTreeSet<u32> = self.units.keys().chain(other.units.keys()).copied().collect();
        let of_unit = |id| {
            component_differences(Some(id), self.units.get(&id).unwrap_or(&NONE), other.units.get(&id).unwrap_or(&NONE))
        };
        ids.into_iter().flat_map(of_unit).chain(component_differences(None, &self.resources, &other.resources))
    }
}

/// Components or resources, by name.
type ComponentMap = BTreeMap<String, Value>;

fn component_differences<'a>(
    unit: Option<u32>,
    ours: &'a ComponentMap,
    theirs: &'a ComponentMap,
) -> impl Iterator<Item = Difference> + 'a {
    ours.keys().chain(theirs.keys().filter(|name| !ours.contains_key(*name))).filter_map(move |name| {
        let (field, first, second) = first_differing_leaf(ours.get(name), theirs.get(name))?;
        Some(Difference { unit, component: name.clone(), field, first, second })
    })
}

/// The path of the first leaf that differs, and its value on each side.
fn first_differing_leaf(ours: Option<&Value>, theirs: Option<&Value>) -> Option<(String, Value, Value)> {
    match (ours, theirs) {
        _ if ours == theirs => None,
        (Some(Value::Object(a)), Some(Value::Object(b))) => a.keys().chain(b.keys()).find_map(|key| {
            first_differing_leaf(a.get(key), b.get(key)).map(|(field, a, b)| (format!(".{key}{field}"), a, b))
        }),
        (Some(Value::Array(a)), Some(Value::Array(b))) => (0..a.len().max(b.len())).find_map(|at| {
            first_differing_leaf(a.get(at), b.get(at)).map(|(field, a, b)| (format!("[{at}]{field}"), a, b))
        }),
        _ => Some((String::new(), ours.cloned().unwrap_or_default(), theirs.cloned().unwrap_or_default())),
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(unit) = self.unit {
            write!(f, "unit {unit}: ")?;
        }
        write!(f, "{}{} is {} against {}", self.component, self.field, self.first, self.second)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_unit(motion: Value) -> StateDump {
        StateDump { units: [(7, [("motion".to_owned(), motion)].into())].into(), ..StateDump::default() }
    }

    #[test]
    fn names_the_unit_part_and_field() {
        let ours = with_unit(json!({"path": [{"x": 1}, {"x": 2}]}));
        let theirs = with_unit(json!({"path": [{"x": 1}, {"x": 3}]}));
        assert_eq!(ours.first_difference(&ours), None);
        assert_eq!(ours.first_difference(&theirs).unwrap().to_string(), "unit 7: motion.path[1].x is 2 against 3");
    }

    #[test]
    fn finds_a_unit_that_only_one_side_has() {
        let found = StateDump::default().first_difference(&with_unit(json!(5))).unwrap();
        assert_eq!(found.to_string(), "unit 7: motion is null against 5");
    }
}
