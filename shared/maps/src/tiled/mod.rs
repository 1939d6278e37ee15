//! Maps from the Tiled editor, in XML or JSON. docs/maps.md says how a map gives its walls, starts, resources and links.
//!
//! A file is parsed once, by [`xml`] or [`json`], into a tree of [`element`]s. [`document`] reads that, and the
//! [`tileset`]s and templates that it refers to. [`geometry`] turns pixels into cells. [`terrain`] then paints the
//! grid, and [`features`] finds the starts, resources, links and waypoints.

mod data;
mod document;
mod element;
mod features;
mod files;
mod geometry;
mod json;
mod links;
mod object;
mod properties;
mod raster;
mod role;
mod selection;
mod terrain;
mod tileset;
mod write;
mod xml;

use std::path::Path;

use self::document::Document;
pub(crate) use self::role::ObjectRole;
use self::selection::LayerSelection;
use crate::{Map, MapError};

const EXTENSIONS: [&str; 3] = ["tmx", "tmj", "json"];

/// Splits `walls.tmx#Rocks` into the file and the selection of layers.
pub(crate) fn split_selection(name: &Path) -> (&Path, &str) {
    let Some(text) = name.to_str() else { return (name, "") };
    let lower = text.to_ascii_lowercase();
    let ends = EXTENSIONS.iter().filter_map(|it| Some(lower.find(&format!(".{it}#"))? + 1 + it.len()));
    ends.min().map_or((name, ""), |end| (Path::new(&text[..end]), &text[end + 1..]))
}

pub(crate) fn is_tiled(path: &Path, text: &str) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it)))
        || text.trim_start().starts_with(['<', '{'])
}

/// Reads the map whose file at `path` has this text. `selection` is what follows the `#` in its name.
pub(crate) fn load(path: &Path, title: &str, text: &str, selection: &str) -> Result<Map, MapError> {
    let document = Document::read(path, text)?;
    let selection = LayerSelection::parse(selection, &document).map_err(|cause| document.error(cause))?;
    let painted = terrain::paint(&document, &selection)?;
    let found = features::find(&painted.grid, painted.objects)?;
    let map = Map::new(title, painted.grid, found.starts)?;
    let map = map.with_deposits(found.deposits)?.with_links(found.links)?.with_waypoints(found.waypoints)?;
    map.with_objects(found.objects, document.properties)
}
