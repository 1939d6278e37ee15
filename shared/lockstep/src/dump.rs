//! A state in readable form, and where two states part.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Tick;

/// A simulation's whole state, by the names under which its parts are registered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StateDump {
    /// The tick that this is the state of.
    pub tick: Tick,
    /// What belongs to the match as a whole.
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
    /// The component or resource.
    pub component: String,
    /// The way to the value inside it, such as `.velocity.x`. Empty for the component as a whole.
    pub field: String,
    /// The value in the first state.
    pub first: Value,
    /// The value in the second.
    pub second: Value,
}

impl StateDump {
    /// The first value that differs: units in id order, then resources.
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        self.differences(other).next()
    }

    /// For each component and resource that differs, its first value that does: units in id order, then resources.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Difference> + 'a {
        static NONE: Parts = BTreeMap::new();
        let ids: BTreeSet<u32> = self.units.keys().chain(other.units.keys()).copied().collect();
        let of_unit = |id| parts(Some(id), self.units.get(&id).unwrap_or(&NONE), other.units.get(&id).unwrap_or(&NONE));
        ids.into_iter().flat_map(of_unit).chain(parts(None, &self.resources, &other.resources))
    }
}

type Parts = BTreeMap<String, Value>;

fn parts<'a>(unit: Option<u32>, ours: &'a Parts, theirs: &'a Parts) -> impl Iterator<Item = Difference> + 'a {
    ours.keys().chain(theirs.keys().filter(|part| !ours.contains_key(*part))).filter_map(move |part| {
        let (field, first, second) = values(ours.get(part), theirs.get(part))?;
        Some(Difference { unit, component: part.clone(), field, first, second })
    })
}

fn values(ours: Option<&Value>, theirs: Option<&Value>) -> Option<(String, Value, Value)> {
    match (ours, theirs) {
        _ if ours == theirs => None,
        (Some(Value::Object(a)), Some(Value::Object(b))) => a
            .keys()
            .chain(b.keys())
            .find_map(|key| values(a.get(key), b.get(key)).map(|(field, a, b)| (format!(".{key}{field}"), a, b))),
        (Some(Value::Array(a)), Some(Value::Array(b))) => (0..a.len().max(b.len()))
            .find_map(|at| values(a.get(at), b.get(at)).map(|(field, a, b)| (format!("[{at}]{field}"), a, b))),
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
