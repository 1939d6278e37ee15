//! The tree that a Tiled file is parsed into. It has the shape of Tiled's XML format, also for a JSON file.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::rc::Rc;

use crate::MapError;
use crate::error::excerpt;

pub(super) const MAX_DEPTH: usize = 64;
/// The most elements and attributes in all files of one map. It allows 100,000 objects with three properties each.
pub(super) const MAX_NODES: usize = 1 << 21;

/// A line of a file, for errors.
#[derive(Clone, Debug, Default)]
pub(super) struct Location {
    file: Rc<str>,
    line: usize,
}

impl Location {
    pub(super) fn error(&self, cause: impl Display) -> MapError {
        MapError::Syntax { file: self.file.to_string(), line: self.line, cause: cause.to_string() }
    }
}

/// An XML element, or a JSON object.
#[derive(Debug)]
pub(super) struct Element {
    pub(super) name: String,
    pub(super) location: Location,
    pub(super) attributes: Vec<(String, String)>,
    pub(super) children: Vec<Element>,
    pub(super) text: String,
}

impl Element {
    pub(super) fn new(name: &str, location: Location) -> Self {
        Self { name: name.to_owned(), location, attributes: Vec::new(), children: Vec::new(), text: String::new() }
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    pub(super) fn children<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub(super) fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    /// The class of an object or a tile. Tiled 1.9 calls it `class`, and the other versions `type`.
    pub(super) fn class(&self) -> Option<&str> {
        ["type", "class"].into_iter().find_map(|key| self.attribute(key).filter(|class| !class.is_empty()))
    }

    pub(super) fn decimal(&self, key: &str) -> Result<Option<f64>, MapError> {
        let Some(text) = self.attribute(key) else { return Ok(None) };
        let wrong = |_| self.location.error(format!("the {key} must be a number, and is {}", excerpt(text)));
        text.trim().parse().map(Some).map_err(wrong)
    }

    /// Two decimal attributes, each 0 if it is missing.
    pub(super) fn pair(&self, x: &str, y: &str) -> Result<[f64; 2], MapError> {
        Ok([self.decimal(x)?.unwrap_or(0.0), self.decimal(y)?.unwrap_or(0.0)])
    }

    /// A whole number that has to be there.
    pub(super) fn integer<T>(&self, key: &str, limits: RangeInclusive<T>) -> Result<T, MapError>
    where
        T: std::str::FromStr + PartialOrd + Display,
    {
        let text = self.attribute(key);
        text.and_then(|text| text.trim().parse().ok()).filter(|number| limits.contains(number)).ok_or_else(|| {
            let least = limits.start();
            let most = limits.end();
            let found = text.map_or("missing".to_owned(), excerpt);
            self.location.error(format!("the {key} must be a whole number from {least} to {most}, and is {found}"))
        })
    }

    pub(super) fn optional_integer<T>(&self, key: &str, limits: RangeInclusive<T>) -> Result<Option<T>, MapError>
    where
        T: std::str::FromStr + PartialOrd + Display,
    {
        self.attribute(key).map(|_| self.integer(key, limits)).transpose()
    }
}

/// State common to the XML and JSON parsers: line numbers, and the limits on the tree's size.
pub(super) struct ParseState<'a> {
    text: &'a str,
    /// The location of the byte at `offset`.
    location: Location,
    offset: usize,
    /// How many nodes all files of the map have so far.
    nodes: &'a mut usize,
}

impl<'a> ParseState<'a> {
    pub(super) fn new(file: &str, text: &'a str, nodes: &'a mut usize) -> Self {
        Self { text, location: Location { file: file.into(), line: 1 }, offset: 0, nodes }
    }

    /// The location of a byte. Lines are counted once, so an offset before the last one gives the last location.
    pub(super) fn locate(&mut self, offset: usize) -> Location {
        if let Some(passed) = self.text.as_bytes().get(self.offset..offset) {
            self.location.line += passed.iter().filter(|&&byte| byte == b'\n').count();
            self.offset = offset;
        }
        self.location.clone()
    }

    pub(super) fn at_line(&self, line: usize) -> Location {
        Location { line, ..self.location.clone() }
    }

    /// Counts new nodes, which have `depth` ancestors.
    pub(super) fn count(&mut self, nodes: usize, depth: usize) -> Result<(), MapError> {
        *self.nodes += nodes;
        if depth >= MAX_DEPTH {
            return Err(self.location.error(format!("elements are nested more than {MAX_DEPTH} deep")));
        }
        if *self.nodes > MAX_NODES {
            return Err(self.location.error(format!("the map has more than {MAX_NODES} elements and attributes")));
        }
        Ok(())
    }
}
