//! The custom properties that a map's author gives to the map and its objects.

use bincode::de::Decoder;
use bincode::error::DecodeError;
use bincode::{Decode, Encode};
use phalanx_math::Fx;

/// The fixed size of a property in [`Properties::memory_bytes`], without its texts.
const PROPERTY_BYTES: usize = 128;

/// A list of custom properties.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode)]
pub struct Properties(pub(crate) Vec<Property>);

/// A custom property. Its value is kept as the text that the editor saved, so that no precision is lost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode)]
#[non_exhaustive]
pub struct Property {
    /// Its name, which is empty for an item of a list.
    pub name: String,
    /// Tiled's type: `string`, `int`, `float`, `bool`, `color`, `file`, `object`, `class` or `list`.
    pub kind: String,
    /// The name of its custom class or enum, if it has one.
    pub custom_type: String,
    /// Its value. For the type `object`, that is an [id](crate::MapObject::id).
    pub value: String,
    /// The members of a class, or the items of a list.
    pub members: Properties,
}

impl Properties {
    /// How deeply classes and lists can be nested.
    pub const MAX_DEPTH: usize = 32;

    /// The first property with this name. Case, and spaces around the name, don't matter.
    pub fn get(&self, name: &str) -> Option<&Property> {
        self.iter().find(|property| property.is_named(name))
    }

    /// The properties in the order of their names, or a list's items in their own order.
    pub fn iter(&self) -> impl Iterator<Item = &Property> {
        self.0.iter()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sorts named properties. Of two with one name, the first stays.
    pub(crate) fn from_named(mut properties: Vec<Property>) -> Self {
        properties.sort_by(|a, b| a.name.cmp(&b.name));
        properties.dedup_by(|a, b| a.name == b.name);
        Self(properties)
    }

    /// These properties, and those of `defaults` that they don't override.
    pub(crate) fn inheriting(self, defaults: &Self) -> Self {
        let own = std::collections::BTreeSet::from_iter(self.iter().map(|it| it.name.trim().to_ascii_lowercase()));
        let inherited = defaults.iter().filter(|it| !own.contains(&it.name.trim().to_ascii_lowercase()));
        Self::from_named(self.0.into_iter().chain(inherited.cloned()).collect())
    }

    /// Roughly the memory that they take. It is the same on every platform, so that a limit on it is too.
    pub(crate) fn memory_bytes(&self) -> usize {
        let text_bytes = |it: &Property| it.name.len() + it.kind.len() + it.custom_type.len() + it.value.len();
        self.iter().map(|property| PROPERTY_BYTES + text_bytes(property) + property.members.memory_bytes()).sum()
    }

    /// How many levels of properties there are.
    pub(crate) fn depth(&self) -> usize {
        self.iter().map(|property| 1 + property.members.depth()).max().unwrap_or(0)
    }

    /// Decodes one level of nesting. A derived decoder would recurse without a limit on untrusted bytes.
    fn decode_level<D: Decoder>(decoder: &mut D, depth: usize) -> Result<Self, DecodeError> {
        let mut properties = Vec::new();
        for _ in 0..u64::decode(decoder)? {
            if depth == Self::MAX_DEPTH {
                return Err(DecodeError::Other("properties that are nested too deeply"));
            }
            decoder.claim_bytes_read(PROPERTY_BYTES)?;
            let (name, kind, custom_type, value) = Decode::decode(decoder)?;
            let members = Self::decode_level(decoder, depth + 1)?;
            properties.push(Property { name, kind, custom_type, value, members });
        }
        Ok(Self(properties))
    }
}

impl<Context> Decode<Context> for Properties {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        Self::decode_level(decoder, 0)
    }
}

bincode::impl_borrow_decode!(Properties);

impl Property {
    /// The value as a boolean: `true`, `false`, 1 or 0, of any type.
    pub fn as_bool(&self) -> Option<bool> {
        let named = self.value.trim().to_ascii_lowercase().parse().ok();
        named.or_else(|| self.as_int().filter(|number| (0..=1).contains(number)).map(|number| number == 1))
    }

    /// The value as a whole number, of any type.
    pub fn as_int(&self) -> Option<i64> {
        let text = self.value.trim();
        let from_float = || text.parse::<f64>().ok().filter(|it| it.fract() == 0.0 && it.abs() < 9e15);
        text.parse().ok().or_else(|| Some(from_float()? as i64))
    }

    /// The value as the nearest fixed-point number, of any type.
    pub fn as_fixed(&self) -> Option<Fx> {
        Fx::from_f64(self.value.trim().parse().ok()?)
    }

    pub(crate) fn new(name: &str, kind: &str, value: impl ToString) -> Self {
        Self { name: name.to_owned(), kind: kind.to_owned(), value: value.to_string(), ..Self::default() }
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name.trim().eq_ignore_ascii_case(name)
    }
}

#[cfg(test)]
mod tests {
    use phalanx_lockstep::codec;

    use super::*;

    #[test]
    fn the_decoder_limits_the_depth() {
        let nested = |depth| {
            (0..depth).fold(Properties::default(), |members, _| {
                Properties(vec![Property { name: "a".into(), members, ..Property::default() }])
            })
        };
        let decode = |properties| codec::decode::<Properties, { 1 << 20 }>(&codec::encode(&properties));
        assert_eq!(decode(nested(Properties::MAX_DEPTH)), Ok(nested(Properties::MAX_DEPTH)));
        assert!(decode(nested(Properties::MAX_DEPTH + 1)).unwrap_err().to_string().contains("nested too deeply"));
    }
}
