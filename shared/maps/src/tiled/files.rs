//! Opening the files of one map, within limits on all of them together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::element::{Element, Location, ParseState};
use super::object::Object;
use super::tileset::{Tileset, Tilesets};
use super::{json, xml};
use crate::error::excerpt;
use crate::text::MAX_FILE_BYTES;
use crate::{Map, MapError, read_text};

/// The most tilesets and templates.
const MAX_FILES: usize = 1024;
const MAX_TOTAL_BYTES: usize = 256 << 20;

/// The loader of a map's tilesets and templates. It reads each once.
#[derive(Default)]
pub(super) struct FileLoader {
    tilesets: BTreeMap<PathBuf, Rc<Tileset>>,
    /// By path, and by whether the template's tile was looked up.
    templates: BTreeMap<(PathBuf, bool), Rc<Object>>,
    opened: usize,
    text_bytes: usize,
    nodes: usize,
    object_bytes: usize,
}

impl FileLoader {
    /// Parses a file's text, whose root has to be the element `root_name`.
    pub(super) fn parse(&mut self, path: &Path, text: &str, root_name: &str) -> Result<Element, MapError> {
        let mut state = ParseState::new(&path.display().to_string(), text, &mut self.nodes);
        let root = match text.trim_start().starts_with('{') {
            true => Some(json::parse(text, root_name, &mut state)?),
            false => xml::parse(text, &mut state)?,
        };
        let root = root.ok_or_else(|| state.at_line(1).error(format!("there is no Tiled {root_name} in the file")))?;
        if root.name != root_name {
            return Err(root
                .location
                .error(format!("expected a Tiled <{root_name}>, and found {}", excerpt(&root.name))));
        }
        Ok(root)
    }

    /// The tileset that a `<tileset>` in a file in `folder` holds or refers to.
    pub(super) fn tileset(&mut self, element: &Element, folder: &Path) -> Result<Rc<Tileset>, MapError> {
        // A source that starts with `:/` is built into the editor, and has only the tiles of automapping rules.
        let Some(source) = element.attribute("source").filter(|source| !source.starts_with(":/")) else {
            return Ok(Rc::new(Tileset::read(element, folder, self)?));
        };
        let path = folder.join(source);
        if let Some(tileset) = self.tilesets.get(&path) {
            return Ok(Rc::clone(tileset));
        }
        let root = self.open(&path, "tileset", &element.location)?;
        let tileset = Rc::new(Tileset::read(&root, folder_of(&path), self)?);
        self.tilesets.insert(path, Rc::clone(&tileset));
        Ok(tileset)
    }

    /// A template's object. A collision shape asks for it without its tile, so files can't refer to each other for ever.
    pub(super) fn template(&mut self, path: PathBuf, with_tile: bool, user: &Location) -> Result<Rc<Object>, MapError> {
        let key = (path, with_tile);
        if let Some(object) = self.templates.get(&key) {
            return Ok(Rc::clone(object));
        }
        let root = self.open(&key.0, "template", user)?;
        let tilesets = if with_tile { Tilesets::read(&root, folder_of(&key.0), self)? } else { Tilesets::default() };
        let element = root.child("object").ok_or_else(|| root.location.error("the template has no object"))?;
        let object = Rc::new(Object::read(element, None, &tilesets)?);
        self.templates.insert(key, Rc::clone(&object));
        Ok(object)
    }

    /// Counts an object's memory. What objects inherit is copied, so small files could otherwise take any amount.
    pub(super) fn count_object(&mut self, bytes: usize, location: &Location) -> Result<(), MapError> {
        self.object_bytes += bytes;
        if self.object_bytes > Map::MAX_OBJECT_BYTES {
            return Err(location.error(format!("the map's objects take over {} bytes", Map::MAX_OBJECT_BYTES)));
        }
        Ok(())
    }

    fn open(&mut self, path: &Path, root_name: &str, user: &Location) -> Result<Element, MapError> {
        self.opened += 1;
        if self.opened > MAX_FILES {
            return Err(user.error(format!("the map uses more than {MAX_FILES} tilesets and templates")));
        }
        let unreadable = |error| user.error(format!("the {root_name} can't be loaded: {error}"));
        let text = read_text(path, MAX_FILE_BYTES).map_err(unreadable)?;
        self.text_bytes += text.len();
        if self.text_bytes > MAX_TOTAL_BYTES {
            return Err(user.error(format!("the map's tilesets and templates are over {MAX_TOTAL_BYTES} bytes long")));
        }
        self.parse(path, &text, root_name)
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}
