//! Encoding an earlier version's named data as a type of this version.

use std::fmt;

use bincode::Decode;
use phalanx_lockstep::codec;
use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::text::sanitize;
use phalanx_math::Fx;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::layout::{Field, Layout, LayoutBranch};
use crate::Selection;
use crate::state::to_json;

/// Placeholder in a default, where the units of a new match differ. No state holds such a string.
pub(super) const AMBIGUOUS: &str = "\0ambiguous";
/// How many options, lists and enums deep a layout is hashed.
const DIGEST_DEPTH: u32 = 6;

/// A value of an earlier version that does not fit its type in this one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ConversionError {
    /// The path to the value, such as `.jobs[2].near`. Empty for the value as a whole.
    pub(super) path: String,
    pub(super) cause: String,
}

impl ConversionError {
    fn new(cause: impl ToString) -> Self {
        Self { path: String::new(), cause: cause.to_string() }
    }

    fn within(self, place: impl fmt::Display) -> Self {
        Self { path: format!("{}{}", excerpt(&place), self.path), ..self }
    }
}

impl fmt::Display for ConversionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.cause),
            path => write!(f, "`{}`: {}", path.trim_start_matches('.'), self.cause),
        }
    }
}

/// Encodes named data as a `T`. Fields and variants are matched by name, and a new field is zero, `None` or empty.
///
/// ```
/// # use bincode::{Decode, Encode};
/// # use phalanx_lockstep::codec;
/// #[derive(Encode, Decode, serde::Serialize)]
/// struct Mana {
///     spent: u32,
///     points: u16,
/// }
///
/// let bytes = phalanx_sim::encode_named::<Mana>(&serde_json::json!({"points": 7}))?;
/// assert_eq!(bytes, codec::encode(&Mana { spent: 0, points: 7 }));
/// # Ok::<(), phalanx_sim::ConversionError>(())
/// ```
pub fn encode_named<T: Decode<()> + Serialize>(data: &Value) -> Result<Vec<u8>, ConversionError> {
    Schema::of::<T>().encode(data, None)
}

/// The names of an enum's variants as serde writes them. An encoded value starts with its variant's index in this list. It
/// is empty for any other type.
pub fn variant_names<T: Decode<()> + Serialize>() -> Vec<String> {
    let Ok(Layout::Enum(_, variants)) = Layout::of::<T>() else { return Vec::new() };
    variants.alternatives().into_iter().flatten().map(|variant| variant.name.clone()).collect()
}

/// A type's layout, with the means to check a value that was encoded by it.
pub(crate) struct Schema {
    layout: Result<Layout, String>,
    decode: fn(&[u8]) -> Result<Value, codec::DecodeError>,
}

impl Schema {
    pub(crate) fn of<T: Decode<()> + Serialize>() -> Self {
        let decode = |bytes: &[u8]| codec::decode::<T, MAX_SNAPSHOT_BYTES>(bytes).map(|value| to_json(&value));
        Self { layout: Layout::of::<T>(), decode }
    }

    /// A hash of the type's encoding.
    pub(crate) fn digest(&self) -> u64 {
        self.layout.as_ref().map_or(0, |layout| layout.digest(DIGEST_DEPTH))
    }

    /// Encodes `old`. A field that it lacks is taken from the same place of `default`, if that has one.
    pub(super) fn encode(&self, old: &Value, default: Option<&Value>) -> Result<Vec<u8>, ConversionError> {
        let mut bytes = Vec::new();
        encode(self.layout.as_ref().map_err(ConversionError::new)?, old, default, &mut bytes)?;
        // A hand-written `Serialize` may give a number another meaning than its layout suggests.
        if !contains_all(&(self.decode)(&bytes).map_err(ConversionError::new)?, old) {
            return Err(ConversionError::new("it does not read back as it was"));
        }
        Ok(bytes)
    }
}

fn encode(layout: &Layout, old: &Value, default: Option<&Value>, bytes: &mut Vec<u8>) -> Result<(), ConversionError> {
    let mismatch = |kind: &str| ConversionError::new(format!("{} is not {kind}", excerpt(old)));
    match (layout, old) {
        _ if old == AMBIGUOUS => {
            return Err(ConversionError::new("it is new, and differs between the units of a new match"));
        }
        (Layout::Bool, _) => codec::encode_into(&old.as_bool().ok_or_else(|| mismatch("a boolean"))?, bytes),
        (Layout::Integer(name, encode), _) => {
            if !integer_of(old).is_some_and(|number| encode(number, bytes)) {
                return Err(mismatch(&format!("of the type {name}")));
            }
        }
        (Layout::Fixed, _) => codec::encode_into(&Fx::deserialize(old).map_err(|_| mismatch("an Fx"))?, bytes),
        (Layout::Text, _) => codec::encode_into(old.as_str().ok_or_else(|| mismatch("a string"))?, bytes),
        (Layout::Selection, _) => {
            codec::encode_into(&Selection::deserialize(old).map_err(|_| mismatch("a list of units"))?, bytes);
        }
        (Layout::Tuple(fields), _) => encode_tuple(fields, old, default, bytes)?,
        (Layout::Struct(fields), Value::Object(old)) => encode_struct(fields, old, default, bytes)?,
        // A struct or a variant that had no fields.
        (Layout::Struct(fields), Value::Null) => encode_struct(fields, &Map::new(), default, bytes)?,
        (Layout::Struct(_), _) => return Err(mismatch("a struct with named fields")),
        (Layout::Option(_), Value::Null) => bytes.push(0),
        (Layout::Option(branch), _) => {
            bytes.push(1);
            encode(branch.content().map_err(ConversionError::new)?, old, default, bytes)?;
        }
        (Layout::List(branch) | Layout::Map(branch), Value::Array(items)) => {
            encode_list(branch, items, default, bytes)?
        }
        (Layout::Map(branch), Value::Object(entries)) => encode_map(branch, entries, default, bytes)?,
        (Layout::List(_) | Layout::Map(_), _) => return Err(mismatch("a list")),
        (Layout::Enum(tag, branch), _) => {
            let (name, content) = variant_of(tag.as_deref(), old).ok_or_else(|| mismatch("a variant"))?;
            let variants = branch.alternatives().map_err(ConversionError::new)?;
            let unknown = || ConversionError::new(format!("this version has no variant `{}`", excerpt(&name)));
            let index = variants.iter().position(|variant| variant.name == name).ok_or_else(unknown)?;
            bytes.push(index as u8);
            let default = default.and_then(|it| variant_of(tag.as_deref(), it)).filter(|(other, _)| *other == name);
            let encoded = encode(&variants[index].layout, &content, default.as_ref().map(|it| &it.1), bytes);
            encoded.map_err(|error| error.within(format_args!(".{name}")))?;
        }
    }
    Ok(())
}

fn encode_struct(
    fields: &[Field],
    old: &Map<String, Value>,
    default: Option<&Value>,
    bytes: &mut Vec<u8>,
) -> Result<(), ConversionError> {
    if let Some(name) = old.keys().find(|&name| fields.iter().all(|field| field.name != *name)) {
        return Err(ConversionError::new("this version has no such field").within(format_args!(".{name}")));
    }
    for field in fields {
        encode_field(field, old.get(&field.name), default.and_then(|default| default.get(&field.name)), bytes)?;
    }
    Ok(())
}

fn encode_tuple(
    fields: &[Field],
    old: &Value,
    default: Option<&Value>,
    bytes: &mut Vec<u8>,
) -> Result<(), ConversionError> {
    let items = tuple_items(old);
    if items.len() > fields.len() {
        let cause = format!("it has {} values, and this version has room for {}", items.len(), fields.len());
        return Err(ConversionError::new(cause));
    }
    for (position, field) in fields.iter().enumerate() {
        encode_field(field, items.get(position), default.and_then(|default| default.get(position)), bytes)?;
    }
    Ok(())
}

/// The values of a tuple, which may have had none or one in the earlier version.
fn tuple_items(tuple: &Value) -> &[Value] {
    match tuple {
        Value::Array(items) => items,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

fn encode_field(
    field: &Field,
    old: Option<&Value>,
    default: Option<&Value>,
    bytes: &mut Vec<u8>,
) -> Result<(), ConversionError> {
    let Some(value) = old.or(default) else {
        bytes.extend(&field.smallest);
        return Ok(());
    };
    encode(&field.layout, value, default, bytes).map_err(|error| error.within(format_args!(".{}", field.name)))
}

fn encode_list(
    branch: &LayoutBranch,
    items: &[Value],
    default: Option<&Value>,
    bytes: &mut Vec<u8>,
) -> Result<(), ConversionError> {
    codec::encode_into(&items.len(), bytes);
    for (position, item) in items.iter().enumerate() {
        let default = default.and_then(|default| default.get(position));
        let encoded = encode(branch.content().map_err(ConversionError::new)?, item, default, bytes);
        encoded.map_err(|error| error.within(format_args!("[{position}]")))?;
    }
    Ok(())
}

fn encode_map(
    branch: &LayoutBranch,
    entries: &Map<String, Value>,
    default: Option<&Value>,
    bytes: &mut Vec<u8>,
) -> Result<(), ConversionError> {
    codec::encode_into(&entries.len(), bytes);
    for (key, value) in entries {
        let Layout::Tuple(entry) = branch.content().map_err(ConversionError::new)? else { continue };
        let [key_field, value_field] = entry.as_slice() else { continue };
        // JSON quotes every key, also a number.
        let unquoted = serde_json::from_str(key).ok().filter(|_| !matches!(key_field.layout, Layout::Text));
        encode(&key_field.layout, &unquoted.unwrap_or_else(|| key.as_str().into()), None, bytes)
            .and_then(|()| encode(&value_field.layout, value, default.and_then(|default| default.get(key)), bytes))
            .map_err(|error| error.within(format_args!("[{key}]")))?;
    }
    Ok(())
}

/// The name and the content of an enum's value.
fn variant_of<'a>(tag: Option<&str>, value: &'a Value) -> Option<(&'a str, Value)> {
    match (value, tag) {
        (Value::String(name), None) => Some((name, Value::Null)),
        (Value::Object(entry), None) if entry.len() == 1 => {
            entry.iter().next().map(|(name, content)| (name.as_str(), content.clone()))
        }
        (Value::Object(fields), Some(tag)) => {
            let mut content = fields.clone();
            content.remove(tag);
            Some((fields.get(tag)?.as_str()?, content.into()))
        }
        _ => None,
    }
}

fn integer_of(value: &Value) -> Option<i128> {
    let whole = || value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i128);
    value.as_number()?.as_i128().or_else(whole)
}

/// Whether `new` holds all of `old`.
fn contains_all(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(name, old)| new.get(name).is_some_and(|new| contains_all(new, old)))
        }
        (Value::Object(new), Value::String(variant)) => new.contains_key(variant),
        // A map that is a list of pairs in only one of the versions.
        (Value::Object(new), Value::Array(old)) => new.len() == old.len(),
        (Value::Array(new), Value::Object(old)) if new.len() == old.len() && new.iter().all(Value::is_array) => true,
        (Value::Array(new), _) => {
            let old = tuple_items(old);
            new.len() >= old.len() && new.iter().zip(old).all(|(new, old)| contains_all(new, old))
        }
        (Value::Number(new), Value::Number(old)) => {
            new == old || Fx::deserialize(new).is_ok_and(|new| Fx::deserialize(old).is_ok_and(|old| new == old))
        }
        _ => new == old || old.is_null(),
    }
}

/// Text from a file, short and safe enough for a message.
pub(super) fn excerpt(text: &impl ToString) -> String {
    sanitize(&text.to_string(), 64)
}
