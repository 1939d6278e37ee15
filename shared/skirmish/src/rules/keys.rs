//! The tables and optional keys of a rules file.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use phalanx_maps::{TomlError, TomlFile};
use toml::Spanned;

/// Entries in the order of their names, so that the order of the file changes no number.
pub(super) type Table<T> = BTreeMap<Spanned<String>, T>;

/// A key that may be left out.
pub(super) type Key<T> = Option<Spanned<T>>;

/// A key's value, if that is within its limits, or else the default where it is left out.
pub(super) fn or<T: PartialOrd + Copy + Display>(
    file: &TomlFile,
    key: &Key<T>,
    limits: RangeInclusive<T>,
    default: T,
) -> Result<T, TomlError> {
    key.as_ref().map_or(Ok(default), |value| file.within(value, limits))
}

pub(super) fn at_most<'a, T>(file: &TomlFile, table: &'a Table<T>, most: usize) -> Result<&'a Table<T>, TomlError> {
    let too_many =
        |name: &Spanned<String>| Err(file.error(name.span(), format_args!("there can be at most {most} of these")));
    table.keys().nth(most).map_or(Ok(table), too_many)
}
