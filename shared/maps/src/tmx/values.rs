//! The values of objects' properties. Each may also be typed as a string, which is what Tiled offers first.

use phalanx_math::Fx;
use phalanx_nav::Size;
use tiled::{Object, PropertyValue};

use super::property;

const SIZES: [&str; 3] = ["small", "medium", "large"];

/// A property as `read` makes it out. If it can't, the error says what the value `must_be`.
fn value<T>(
    object: &Object,
    key: &str,
    must_be: &str,
    read: impl FnOnce(&PropertyValue) -> Option<T>,
) -> Result<Option<T>, String> {
    let wrong = || format!("the property {key:?} must be {must_be}");
    property(&object.properties, key).map(|value| read(value).ok_or_else(wrong)).transpose()
}

fn as_whole(value: &PropertyValue) -> Option<u32> {
    match value {
        PropertyValue::IntValue(value) => u32::try_from(*value).ok(),
        PropertyValue::FloatValue(value) => {
            (value.fract() == 0.0 && (0.0..4e9).contains(value)).then_some(*value as u32)
        }
        PropertyValue::StringValue(value) => value.trim().parse().ok(),
        _ => None,
    }
}

pub(super) fn whole(object: &Object, key: &str) -> Result<Option<u32>, String> {
    value(object, key, "a whole number, and not below 0", as_whole)
}

pub(super) fn count(object: &Object, key: &str) -> Result<Option<u16>, String> {
    let read = |value: &PropertyValue| i16::try_from(as_whole(value)?).ok().map(i16::unsigned_abs);
    value(object, key, "a whole number from 1 to 4096", read)
}

pub(super) fn decimal(object: &Object, key: &str) -> Result<Option<Fx>, String> {
    value(object, key, "a number such as 2.5, and below 32768", |value| match value {
        PropertyValue::IntValue(value) => Fx::from_f64((*value).into()),
        PropertyValue::FloatValue(value) => Fx::from_f64((*value).into()),
        PropertyValue::StringValue(value) => Fx::from_f64(value.trim().parse().ok()?),
        _ => None,
    })
}

pub(super) fn flag(object: &Object, key: &str) -> Result<Option<bool>, String> {
    value(object, key, "true or false", |value| match value {
        PropertyValue::BoolValue(value) => Some(*value),
        PropertyValue::StringValue(value) => value.trim().to_ascii_lowercase().parse().ok(),
        _ => as_whole(value).filter(|&number| number <= 1).map(|number| number == 1),
    })
}

pub(super) fn size(object: &Object, key: &str) -> Result<Option<Size>, String> {
    value(object, key, "1, 2 or 3 cells, or small, medium or large", |value| {
        let is_named =
            |name: &&str| matches!(value, PropertyValue::StringValue(text) if text.trim().eq_ignore_ascii_case(name));
        let place = SIZES.iter().position(is_named).or_else(|| (as_whole(value)? as usize).checked_sub(1))?;
        Size::ALL.get(place).copied()
    })
}
