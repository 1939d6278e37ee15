//! The tables and optional keys of a rules file.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use phalanx_maps::{TomlError, TomlFile};
use toml::Spanned;

/// A TOML table. Its entries are sorted by name, so that the order of the file changes no index.
pub(super) type Table<T> = BTreeMap<Spanned<String>, T>;

/// A key that may be left out.
pub(super) type OptionalKey<T> = Option<Spanned<T>>;

/// Returns a key's value, or `default` if it is left out. A value outside `limits` is an error.
pub(super) fn value_or<T: PartialOrd + Copy + Display>(
    file: &TomlFile,
    key: &OptionalKey<T>,
    limits: RangeInclusive<T>,
    default: T,
) -> Result<T, TomlError> {
    key.as_ref().map_or(Ok(default), |value| file.within(value, limits))
}

/// Returns the table, or an error if it has more than `most` entries.
pub(super) fn at_most<'a, T>(file: &TomlFile, table: &'a Table<T>, most: usize) -> Result<&'a Table<T>, TomlError> {
    let too_many =
        |name: &Spanned<String>| Err(file.error(name.span(), format_args!("there can be at most {most} of these")));
    table.keys().nth(most).map_or(Ok(table), too_many)
}
