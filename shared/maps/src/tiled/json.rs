//! The parser of Tiled's JSON files: `.tmj`, `.tsj`, `.tj` and `.json`. It gives the elements that their XML form has.
//!
//! Values stay unparsed slices of the text until they are needed. So each element knows its line, and a layer's tiles
//! never become a tree of values.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::element::{Element, Location, MAX_NODES, ParseState};
use crate::MapError;

/// The root element. It is named after its `type`, or `expected` in an old file without one.
pub(super) fn parse(text: &str, expected: &str, state: &mut ParseState) -> Result<Element, MapError> {
    let root: &RawValue = serde_json::from_str(text).map_err(|error| {
        let location = state.at_line(error.line());
        location.error(if error.is_eof() { "the file ends too early".to_owned() } else { malformed(&error) })
    })?;
    let mut root = Parser { text, state }.element(expected, root, 0)?;
    if let Some(kind) = root.attribute("type") {
        root.name = kind.to_owned();
    }
    Ok(root)
}

fn malformed(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!("this is not well-formed JSON: {}", message.split(" at line ").next().unwrap_or_default())
}

/// An object's members, or an array's items with empty keys.
struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Entries<'de> {
    fn push<E: Error>(&mut self, key: String, value: &'de RawValue) -> Result<(), E> {
        self.0.push((key, value));
        if self.0.len() > MAX_NODES { Err(E::custom(format!("it has over {MAX_NODES} entries"))) } else { Ok(()) }
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = members.next_entry()? {
            self.push(key, value)?;
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(value) = items.next_element()? {
            self.push(String::new(), value)?;
        }
        Ok(self)
    }
}

/// The first character of a value, which tells its type.
fn first_byte(value: &RawValue) -> u8 {
    value.get().bytes().next().unwrap_or_default()
}

struct Parser<'a, 'b> {
    text: &'a str,
    state: &'a mut ParseState<'b>,
}

impl<'a> Parser<'a, '_> {
    fn element(&mut self, name: &str, value: &'a RawValue, depth: usize) -> Result<Element, MapError> {
        let mut element = Element::new(name, self.locate(value));
        for (key, value) in self.entries(value, depth)? {
            self.add_member(&mut element, key, value, depth + 1)?;
        }
        Ok(element)
    }

    fn add_member(
        &mut self,
        parent: &mut Element,
        key: String,
        value: &'a RawValue,
        depth: usize,
    ) -> Result<(), MapError> {
        let children = &mut parent.children;
        match (key.as_str(), first_byte(value)) {
            (_, b'n') => {}
            ("properties", _) => children.push(self.properties(value, depth)?),
            ("layers", _) => {
                for (_, layer) in self.entries(value, depth)? {
                    let mut layer = self.element("layer", layer, depth)?;
                    if let Some(kind) = layer.attribute("type").filter(|&kind| kind != "tilelayer") {
                        layer.name = kind.to_owned();
                    }
                    children.push(layer);
                }
            }
            // Before Tiled 1.2, tiles and their properties were two objects with the tiles' ids as keys.
            ("tiles" | "tileproperties", b'{') => {
                for (id, value) in self.entries(value, depth)? {
                    let mut tile = Element::new("tile", self.locate(value));
                    match key.as_str() {
                        "tiles" => tile = self.element("tile", value, depth)?,
                        _ => tile.children.push(self.properties(value, depth)?),
                    }
                    tile.attributes.push(("id".to_owned(), id));
                    children.push(tile);
                }
            }
            ("tilesets" | "tiles" | "objects" | "chunks", _) => {
                for (_, item) in self.entries(value, depth)? {
                    children.push(self.element(&key[..key.len() - 1], item, depth)?);
                }
            }
            ("objectgroup" | "object" | "tileset" | "tileoffset" | "grid" | "text", b'{') => {
                children.push(self.element(&key, value, depth)?);
            }
            ("polygon" | "polyline", _) => children.push(self.points(&key, value, depth)?),
            ("ellipse" | "point" | "capsule", b't') => children.push(Element::new(&key, self.locate(value))),
            ("data", b'[') => value.get()[1..value.get().len() - 1].clone_into(&mut parent.text),
            ("data" | "text", b'"') => parent.text = self.scalar(value)?,
            (_, b'{' | b'[') => {}
            _ => parent.attributes.push((key, self.scalar(value)?)),
        }
        Ok(())
    }

    fn points(&mut self, name: &str, value: &'a RawValue, depth: usize) -> Result<Element, MapError> {
        let mut element = Element::new(name, self.locate(value));
        let mut points = String::new();
        for (_, point) in self.entries(value, depth)? {
            let [x, y] = self.element("point", point, depth)?.pair("x", "y")?;
            points.push_str(&format!("{x:?},{y:?} "));
        }
        element.attributes.push(("points".to_owned(), points));
        Ok(element)
    }

    /// An array of typed properties, or an object of bare values, as in a class and before Tiled 1.2.
    fn properties(&mut self, value: &'a RawValue, depth: usize) -> Result<Element, MapError> {
        let mut properties = Element::new("properties", self.locate(value));
        let is_typed = first_byte(value) == b'[';
        for (name, value) in self.entries(value, depth)? {
            let mut property = Element::new("property", self.locate(value));
            if is_typed {
                self.read_typed(&mut property, value, depth + 1)?;
            } else {
                property.attributes.push(("name".to_owned(), name));
                self.read_value(&mut property, value, depth + 1)?;
            }
            properties.children.push(property);
        }
        Ok(properties)
    }

    fn read_typed(&mut self, property: &mut Element, value: &'a RawValue, depth: usize) -> Result<(), MapError> {
        let mut content = None;
        for (key, value) in self.entries(value, depth)? {
            match key.as_str() {
                "value" => content = Some(value),
                _ => property.attributes.push((key, self.scalar(value)?)),
            }
        }
        content.map_or(Ok(()), |content| self.read_value(property, content, depth))
    }

    /// Adds a value, and the type that it seems to have. A type that the property has stated comes first, and wins.
    fn read_value(&mut self, property: &mut Element, value: &'a RawValue, depth: usize) -> Result<(), MapError> {
        let kind = match first_byte(value) {
            b'{' => "class",
            b'[' => "list",
            b'"' | b'n' => "string",
            b't' | b'f' => "bool",
            _ if value.get().parse::<i64>().is_ok() => "int",
            _ => "float",
        };
        property.attributes.push(("type".to_owned(), kind.to_owned()));
        match kind {
            "class" => property.children.push(self.properties(value, depth + 1)?),
            "list" => {
                for (_, value) in self.entries(value, depth)? {
                    let mut item = Element::new("item", self.locate(value));
                    match first_byte(value) {
                        b'{' => self.read_typed(&mut item, value, depth + 1)?,
                        _ => self.read_value(&mut item, value, depth + 1)?,
                    }
                    property.children.push(item);
                }
            }
            _ => property.attributes.push(("value".to_owned(), self.scalar(value)?)),
        }
        Ok(())
    }

    fn entries(&mut self, value: &'a RawValue, depth: usize) -> Result<Vec<(String, &'a RawValue)>, MapError> {
        let location = self.locate(value);
        let Entries(entries) = serde_json::from_str(value.get()).map_err(|error| location.error(malformed(&error)))?;
        self.state.count(entries.len(), depth)?;
        Ok(entries)
    }

    /// A string's content, or the text of a number or a boolean.
    fn scalar(&mut self, value: &'a RawValue) -> Result<String, MapError> {
        match first_byte(value) {
            b'"' => serde_json::from_str(value.get()).map_err(|error| self.locate(value).error(malformed(&error))),
            b'n' => Ok(String::new()),
            _ => Ok(value.get().to_owned()),
        }
    }

    fn locate(&mut self, value: &'a RawValue) -> Location {
        self.state.locate(value.get().as_ptr().addr() - self.text.as_ptr().addr())
    }
}
