//! Maps from the Tiled editor. docs/maps.md says how a map tells its walls, starts, resources and links.

mod data;
mod lines;
mod objects;
mod place;
mod screen;
mod terrain;
mod values;
mod write;

use std::cell::Cell;
use std::io::Cursor;
use std::path::Path;

use phalanx_nav::Terrain;
use tiled::{Layer, LayerType, Loader, Orientation, Properties, PropertyValue};

use crate::error::{excerpt, suggestion};
use crate::text::MAX_FILE_BYTES;
use crate::{Map, MapError, read_text};

/// The most tilesets and templates of one map. It also ends files that refer to each other.
const MAX_FILES: u32 = 128;

/// A layer that is no group, with what the groups around it add.
struct Placed<'a> {
    layer: Layer<'a>,
    /// In pixels.
    offset: [f32; 2],
    /// The names of its groups, outermost first.
    groups: Vec<String>,
    /// What its own properties, or else its groups', make all its tiles.
    terrain: Option<Terrain>,
}

/// Splits `walls.tmx#Rocks` into the file and what follows.
pub(crate) fn split_layers(name: &Path) -> (&Path, &str) {
    let split = name.to_str().and_then(|name| Some(name.split_at(name.to_ascii_lowercase().find(".tmx#")? + 4)));
    split.map_or((name, ""), |(file, layers)| (Path::new(file), &layers[1..]))
}

pub(crate) fn is_tiled(path: &Path, text: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tmx"))
        || text.trim_start().starts_with('<')
}

/// `named` is a list of `LAYER` or `TERRAIN=LAYER`, with commas between.
pub(crate) fn load(path: &Path, title: &str, text: &str, named: &str) -> Result<Map, MapError> {
    let file = path.display().to_string();
    let fault = |cause: String| MapError::File { file: file.clone(), cause };
    let screened = screen::screen(&file, text, "map")?;
    let (files, own) = (Cell::new(0), Cell::new(Some(screened.text)));
    let read = |other: &Path| {
        if files.replace(files.get() + 1) > MAX_FILES {
            return Err(fault(format!("it uses more than {MAX_FILES} tilesets and templates")));
        }
        let others = || Ok(screen::screen(&other.display().to_string(), &read_text(other, MAX_FILE_BYTES)?, "")?.text);
        own.take().map_or_else(others, Ok).map(Cursor::new)
    };
    let map = Loader::with_reader(read).load_tmx_map(path).map_err(|error| match error {
        tiled::Error::ResourceLoadingError { err, .. } => fault(format!("a file that it uses can't be loaded: {err}")),
        error => fault(error.to_string()),
    })?;
    if !matches!(map.orientation, Orientation::Orthogonal | Orientation::Isometric) {
        return Err(fault(format!(
            "the map is {}, and only orthogonal and isometric maps have square cells",
            map.orientation
        )));
    }
    let mut layers = Vec::new();
    flatten(map.layers(), None, &mut layers);
    let (grid, origin) = terrain::paint(&map, &layers, named).map_err(fault)?;
    let at_line = |(id, cause): (u32, String)| match screened.object_lines.get(&id) {
        Some(&line) => MapError::Syntax { file: file.clone(), line, cause },
        None => fault(cause),
    };
    let found = objects::find(&map, &layers, origin, &grid).map_err(at_line)?;
    let map = Map::new(title, grid, found.starts.into_iter().map(|(_, cell)| cell).collect())?;
    map.with_deposits(found.deposits)?.with_links(found.links)?.with_waypoints(found.waypoints)
}

/// Lists layers from the bottom up.
fn flatten<'a>(layers: impl Iterator<Item = Layer<'a>>, group: Option<&Placed<'a>>, all: &mut Vec<Placed<'a>>) {
    for layer in layers {
        let [x, y] = group.map_or([0.0; 2], |group| group.offset);
        let placed = Placed {
            layer,
            offset: place::sum([x, y], [layer.offset_x, layer.offset_y]),
            groups: group
                .map_or_else(Vec::new, |group| [&group.groups[..], std::slice::from_ref(&group.layer.name)].concat()),
            terrain: terrain_of(&layer.properties).or(group.and_then(|group| group.terrain)),
        };
        match layer.layer_type() {
            LayerType::Group(inner) => flatten(inner.layers(), Some(&placed), all),
            _ => all.push(placed),
        }
    }
}

/// A property, however its name is capitalised. Of two that differ only in that, the first in the alphabet counts.
fn property<'a>(properties: &'a Properties, name: &str) -> Option<&'a PropertyValue> {
    let found = properties.iter().filter(|(key, _)| key.trim().eq_ignore_ascii_case(name));
    found.min_by_key(|(key, _)| *key).map(|(_, value)| value)
}

/// What the properties of a tile or a layer say that it is.
fn terrain_of(properties: &Properties) -> Option<Terrain> {
    let is_set = |name: &&str| match property(properties, name) {
        Some(PropertyValue::BoolValue(value)) => *value,
        Some(PropertyValue::IntValue(value)) => *value != 0,
        Some(PropertyValue::StringValue(value)) => value.trim().eq_ignore_ascii_case("true"),
        _ => false,
    };
    match property(properties, "terrain") {
        Some(PropertyValue::StringValue(name)) if !name.trim().is_empty() => terrain_named(name).ok(),
        _ => ["wall", "collides", "solid"].iter().any(is_set).then_some(Terrain::WALL),
    }
}

fn terrain_named(name: &str) -> Result<Terrain, String> {
    let found = Terrain::NAMED.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    let unknown =
        || format!("{} is no terrain; {}", excerpt(name), suggestion(name, &Terrain::NAMED.map(|named| named.0)));
    found.map(|(_, terrain)| terrain).ok_or_else(unknown)
}
