//! A first pass over a Tiled file, before the `tiled` crate sees it.
//!
//! That crate unpacks layers without a limit, panics on one that is too short, does not read the XML encoding, and names
//! no lines. So this pass checks sizes and names, and writes every layer again as plain Base64.

use std::collections::BTreeMap;

use phalanx_nav::Grid;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{data, terrain_named};
use crate::MapError;
use crate::error::excerpt;

/// The tiles of all layers together: 32 layers of 1024 by 1024, or two of the largest size.
const MAX_TILES: u64 = 1 << 25;
const MAX_DEPTH: usize = 64;
/// How far from its origin an infinite map can have tiles.
const MAX_COORDINATE: i64 = 1 << 20;

pub(super) struct Screened {
    pub text: String,
    /// By id.
    pub object_lines: BTreeMap<u32, usize>,
}

#[derive(Default)]
struct Screen {
    text: String,
    object_lines: BTreeMap<u32, usize>,
    /// The names of the elements that are open.
    open: Vec<Vec<u8>>,
    is_infinite: bool,
    all_tiles: u64,
    /// The layer or chunk that is being read: its form, its size in tiles, and its content so far.
    form: data::Form,
    tiles: u64,
    content: String,
}

/// `root` is the element that the file must begin with, or empty for any.
pub(super) fn screen(file: &str, text: &str, root: &str) -> Result<Screened, MapError> {
    let (mut reader, mut screen, mut line, mut start) = (Reader::from_str(text), Screen::default(), 1, 0);
    // An error in a layer's data is reported where the data begins.
    let mut tag_line = 1;
    loop {
        let fault = |line: usize, cause: String| MapError::Syntax { file: file.to_owned(), line, cause };
        let event =
            reader.read_event().map_err(|error| fault(line, format!("this is not well-formed XML: {error}")))?;
        // After text, the reader has already taken the `<` that ends it.
        let end = if let Event::Text(content) = &event { start + content.len() } else { reader.buffer_position() };
        let source = text.get(start..end).unwrap_or_default();
        let is_first = screen.open.is_empty() && screen.text.is_empty();
        match &event {
            Event::Start(tag) | Event::Empty(tag)
                if is_first && !root.is_empty() && tag.name().as_ref() != root.as_bytes() =>
            {
                return Err(fault(line, format!("expected a Tiled <{root}>, and found {}", excerpt(source))));
            }
            Event::Start(tag) | Event::Empty(tag) => {
                tag_line = if screen.is_in_data() { tag_line } else { line };
                screen.begin(tag, source, line).map_err(|cause| fault(line, cause))?;
                if matches!(event, Event::Empty(_)) {
                    screen.end("").map_err(|cause| fault(line, cause))?;
                }
            }
            Event::End(_) => screen.end(source).map_err(|cause| fault(tag_line, cause))?,
            Event::Text(_) if screen.is_in_data() => screen.content.push_str(source),
            Event::CData(content) if screen.is_in_data() => screen.content.push_str(&String::from_utf8_lossy(content)),
            Event::Text(_) | Event::CData(_) if !screen.open.is_empty() => screen.text.push_str(source),
            Event::Eof if is_first => {
                return Err(fault(line, "there is no Tiled map or tileset in the file".to_owned()));
            }
            Event::Eof if !screen.open.is_empty() => return Err(fault(line, "the file ends too early".to_owned())),
            Event::Eof => return Ok(Screened { text: screen.text, object_lines: screen.object_lines }),
            _ => {}
        }
        (line, start) = (line + source.matches('\n').count(), end);
    }
}

impl Screen {
    fn is_in_data(&self) -> bool {
        let holder: &[u8] = if self.is_infinite { b"chunk" } else { b"data" };
        self.open.iter().any(|name| name == holder) && self.open.iter().any(|name| name == b"layer")
    }

    fn begin(&mut self, tag: &BytesStart, source: &str, line: usize) -> Result<(), String> {
        let (name, was_in_data) = (tag.name().as_ref().to_vec(), self.is_in_data());
        let in_layer = self.open.iter().any(|name| name == b"layer");
        self.open.push(name.clone());
        if self.open.len() > MAX_DEPTH {
            return Err(format!("elements are nested more than {MAX_DEPTH} deep"));
        }
        match &name[..] {
            _ if was_in_data => {
                self.content.push_str(&attribute(tag, "gid")?.unwrap_or("0".to_owned()));
                self.content.push(',');
                return Ok(());
            }
            b"map" => {
                self.is_infinite = attribute(tag, "infinite")?.is_some_and(|value| value == "1");
                if !self.is_infinite {
                    area(tag)?;
                }
            }
            b"layer" if !self.is_infinite => self.tiles = area(tag)?,
            b"chunk" => {
                for key in ["x", "y"] {
                    number(tag, key, -MAX_COORDINATE, MAX_COORDINATE)?;
                }
                self.tiles = area(tag)?;
            }
            b"data" if in_layer => {
                self.form = data::Form::named(attribute(tag, "encoding")?, attribute(tag, "compression")?)?;
                self.text.push_str("<data encoding=\"base64\">");
                return Ok(());
            }
            b"object" => {
                self.object_lines.extend(attribute(tag, "id")?.and_then(|id| id.parse().ok()).map(|id| (id, line)))
            }
            b"property" if attribute(tag, "name")?.is_some_and(|name| name.trim().eq_ignore_ascii_case("terrain")) => {
                let value = attribute(tag, "value")?.filter(|value| !value.trim().is_empty());
                value
                    .map(|value| terrain_named(&value))
                    .transpose()
                    .map_err(|cause| format!("in the property \"terrain\", {cause}"))?;
            }
            _ => {}
        }
        self.text.push_str(source);
        Ok(())
    }

    /// `source` is empty for an element that ends itself.
    fn end(&mut self, source: &str) -> Result<(), String> {
        let was_in_data = self.is_in_data();
        let name = self.open.pop().unwrap_or_default();
        if self.is_in_data() {
            return Ok(());
        }
        if was_in_data {
            // The crate keeps an infinite layer in squares of 256 tiles, however small its chunks are.
            self.all_tiles += self.tiles.max(256);
            if self.all_tiles > MAX_TILES {
                return Err(format!("the layers have more than {MAX_TILES} tiles in all"));
            }
            self.text.push_str(&self.form.to_base64(&std::mem::take(&mut self.content), self.tiles as usize)?);
        }
        let is_rewritten = name == b"data" && self.open.iter().any(|name| name == b"layer");
        self.text.push_str(if is_rewritten { "</data>" } else { source });
        Ok(())
    }
}

fn attribute(tag: &BytesStart, key: &str) -> Result<Option<String>, String> {
    let value = tag
        .try_get_attribute(key)
        .and_then(|found| found.map(|found| Ok(found.unescape_value()?.into_owned())).transpose());
    value.map_err(|error| format!("this is not well-formed XML: {error}"))
}

fn number(tag: &BytesStart, key: &str, least: i64, most: i64) -> Result<i64, String> {
    let value = attribute(tag, key)?.unwrap_or_default();
    let number = value.parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("the {key} must be a whole number from {least} to {most}, and is {}", excerpt(&value)))
}

fn area(tag: &BytesStart) -> Result<u64, String> {
    let side = |key| number(tag, key, 1, Grid::MAX_SIDE.into());
    Ok((side("width")? * side("height")?) as u64)
}
