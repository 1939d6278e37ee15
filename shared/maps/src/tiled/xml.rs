//! The parser of Tiled's XML files: `.tmx`, `.tsx` and `.tx`.

use std::fmt::Display;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::element::{Element, Location, ParseState};
use crate::MapError;

/// Elements that only say how things look, and can be large.
const SKIPPED: [&[u8]; 3] = [b"wangsets", b"animation", b"terraintypes"];

/// The root element, or `None` for a file without any.
pub(super) fn parse(text: &str, state: &mut ParseState) -> Result<Option<Element>, MapError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Element> = Vec::new();
    let mut root = None;
    loop {
        let location = state.locate(reader.buffer_position() as usize);
        let event = reader.read_event().map_err(|error| malformed(&location, error))?;
        match (event, open.last_mut()) {
            (Event::Start(_), None) if root.is_some() => return Err(malformed(&location, "it has a second root")),
            (Event::Start(tag), _) if SKIPPED.contains(&tag.name().as_ref()) => {
                reader.read_to_end(tag.name()).map_err(|error| malformed(&location, error))?;
            }
            // A layer in the XML encoding has an element for each cell, so those become CSV and not nodes.
            (Event::Start(tag), Some(data)) if tag.name().as_ref() == b"tile" && holds_tiles(data) => {
                let gid = tag.try_get_attribute("gid").map_err(|error| malformed(&location, error))?;
                data.text.push_str(&gid.as_ref().map_or("0".into(), |gid| String::from_utf8_lossy(&gid.value)));
                data.text.push(',');
                reader.read_to_end(tag.name()).map_err(|error| malformed(&location, error))?;
            }
            (Event::Start(tag), _) => open.push(element(&tag, location, open.len(), state)?),
            (Event::End(_), _) => {
                let mut closed = open.pop();
                if let Some(closed) = &mut closed {
                    closed.children.shrink_to_fit();
                    closed.attributes.shrink_to_fit();
                }
                match open.last_mut() {
                    Some(parent) => parent.children.extend(closed),
                    None => root = closed,
                }
            }
            (Event::Text(text), Some(parent)) => parent.text.push_str(&String::from_utf8_lossy(&text)),
            (Event::CData(text), Some(parent)) => parent.text.push_str(&String::from_utf8_lossy(&text)),
            (Event::GeneralRef(name), Some(parent)) => {
                let reference = format!("&{};", String::from_utf8_lossy(&name));
                parent.text.push_str(&unescape(&reference).map_err(|error| malformed(&location, error))?);
            }
            (Event::Eof, Some(_)) => return Err(location.error("the file ends too early")),
            (Event::Eof, None) => return Ok(root),
            _ => {}
        }
    }
}

fn holds_tiles(element: &Element) -> bool {
    element.name == "data" || element.name == "chunk"
}

fn element(tag: &BytesStart, location: Location, depth: usize, state: &mut ParseState) -> Result<Element, MapError> {
    state.count(1, depth)?;
    let mut element = Element::new(&String::from_utf8_lossy(tag.name().as_ref()), location);
    for attribute in tag.attributes().with_checks(false) {
        state.count(1, depth)?;
        let attribute = attribute.map_err(|error| malformed(&element.location, error))?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0);
        let value = value.map_err(|error| malformed(&element.location, error))?;
        element.attributes.push((String::from_utf8_lossy(attribute.key.as_ref()).into_owned(), value.into_owned()));
    }
    Ok(element)
}

fn malformed(location: &Location, cause: impl Display) -> MapError {
    location.error(format!("this is not well-formed XML: {cause}"))
}
