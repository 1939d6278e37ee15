//! Reads a [`Vec2`] in either of its written forms.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::{Fx, Vec2};

struct Vec2Visitor;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct XyTable {
    x: Fx,
    y: Fx,
}

impl<'de> Visitor<'de> for Vec2Visitor {
    type Value = Vec2;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a point, [x, y]")
    }

    // An array type would do, but TOML lets it drop a third number in silence.
    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec2, A::Error> {
        match Vec::<Fx>::deserialize(SeqAccessDeserializer::new(list))?[..] {
            [x, y] => Ok(Vec2::new(x, y)),
            ref other => Err(Error::custom(format!("a point is two numbers, [x, y], and this has {}", other.len()))),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Vec2, A::Error> {
        XyTable::deserialize(MapAccessDeserializer::new(table)).map(|XyTable { x, y }| Vec2::new(x, y))
    }
}

impl<'de> Deserialize<'de> for Vec2 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Vec2Visitor)
    }
}
