//! A Tiled map as its files describe it: the orientation, the tilesets and the layers.

use std::path::Path;
use std::rc::Rc;

use phalanx_nav::{Grid, Rect};

use super::data::Encoding;
use super::element::{Element, Location};
use super::files::{FileLoader, folder_of};
use super::geometry::{Projection, sum};
use super::object::Object;
use super::properties::{TerrainSetting, read_properties};
use super::tileset::Tilesets;
use crate::error::excerpt;
use crate::{MapError, Properties};

/// The tiles of all layers together: 32 layers of 1024 by 1024, or two of the largest size.
const MAX_TILES: usize = 1 << 25;
/// How far from its origin an infinite map can have tiles.
pub(super) const MAX_COORDINATE: i32 = 1 << 20;
const MAX_LAYERS: usize = 4096;
/// The property of the map, a group or a layer that makes its tiles' collision shapes count.
const COLLISION_PROPERTY: &str = "tile_collision";

#[derive(Debug)]
pub(super) struct Document {
    file: String,
    pub(super) projection: Projection,
    /// In tiles. `None` for an infinite map.
    pub(super) area: Option<Rect>,
    pub(super) properties: Properties,
    pub(super) tilesets: Tilesets,
    /// The tile layers and object layers, from the bottom up.
    pub(super) layers: Vec<Layer>,
}

#[derive(Debug)]
pub(super) struct Layer {
    pub(super) location: Location,
    pub(super) settings: LayerSettings,
    pub(super) chunks: Vec<Chunk>,
    pub(super) objects: Vec<Object>,
}

/// A layer's settings, including those that it inherits from its groups.
#[derive(Clone, Debug, Default)]
pub(super) struct LayerSettings {
    /// The names of its groups, outermost first, and then its own.
    pub(super) names: Vec<Rc<str>>,
    /// In pixels on the screen.
    pub(super) offset: [f64; 2],
    pub(super) terrain: TerrainSetting,
    pub(super) uses_collision_shapes: bool,
}

/// A rectangle of global tile ids, row by row. A finite layer is one chunk.
#[derive(Debug)]
pub(super) struct Chunk {
    pub(super) area: Rect,
    pub(super) gids: Vec<u32>,
}

impl Document {
    pub(super) fn read(path: &Path, text: &str) -> Result<Self, MapError> {
        let mut files = FileLoader::default();
        let root = files.parse(path, text, "map")?;
        let is_infinite = matches!(root.attribute("infinite"), Some("1" | "true"));
        let properties = read_properties(&root);
        let area = if is_infinite { None } else { Some(read_area(&root, [0, 0])?) };
        let projection = read_projection(&root)?;
        let tilesets = Tilesets::read(&root, folder_of(path), &mut files)?;
        let mut reader = LayerReader {
            folder: folder_of(path),
            files,
            tilesets: &tilesets,
            is_infinite,
            tiles: 0,
            layers: Vec::new(),
        };
        let uses_collision_shapes = collision_flag(&properties).unwrap_or(false);
        reader.read_group(&root, &LayerSettings { uses_collision_shapes, ..LayerSettings::default() })?;
        let layers = reader.layers;
        Ok(Self { file: path.display().to_string(), projection, area, properties, tilesets, layers })
    }

    /// An error about the file as a whole.
    pub(super) fn error(&self, cause: String) -> MapError {
        MapError::File { file: self.file.clone(), cause }
    }

    /// The names of all layers and groups, sorted.
    pub(super) fn layer_names(&self) -> Vec<&str> {
        let mut names = Vec::from_iter(self.layers.iter().flat_map(|layer| &layer.settings.names).map(|name| &**name));
        names.sort_unstable();
        names.dedup();
        names
    }
}

fn read_projection(map: &Element) -> Result<Projection, MapError> {
    let side = |key| map.integer(key, 1..=u32::MAX).map(f64::from);
    let tile_size = [side("tilewidth")?, side("tileheight")?];
    match map.attribute("orientation").unwrap_or("orthogonal") {
        "orthogonal" => Ok(Projection::orthogonal(tile_size)),
        "isometric" => Ok(Projection::isometric(tile_size)),
        "oblique" => Projection::oblique(tile_size, map.pair("skewx", "skewy")?)
            .ok_or_else(|| map.location.error("the map is so skewed that its cells have no area")),
        other => Err(map.location.error(format!(
            "the map is {}, and only orthogonal, isometric and oblique maps have a grid of rows and columns",
            excerpt(other)
        ))),
    }
}

fn read_area(element: &Element, [x, y]: [i32; 2]) -> Result<Rect, MapError> {
    let side = |key| element.integer(key, 1..=Grid::MAX_SIDE as i32);
    Ok(Rect::new(x, y, side("width")?, side("height")?))
}

fn collision_flag(properties: &Properties) -> Option<bool> {
    properties.get(COLLISION_PROPERTY)?.as_bool()
}

struct LayerReader<'a> {
    folder: &'a Path,
    files: FileLoader,
    tilesets: &'a Tilesets,
    is_infinite: bool,
    /// How many tiles the layers have so far.
    tiles: usize,
    layers: Vec<Layer>,
}

impl LayerReader<'_> {
    fn read_group(&mut self, group: &Element, inherited: &LayerSettings) -> Result<(), MapError> {
        for element in group.children.iter().filter(|it| ["layer", "objectgroup", "group"].contains(&it.name.as_str()))
        {
            let settings = read_settings(element, inherited)?;
            if element.name == "group" {
                self.read_group(element, &settings)?;
                continue;
            }
            if self.layers.len() == MAX_LAYERS {
                return Err(element.location.error(format!("a map has at most {MAX_LAYERS} layers")));
            }
            let chunks = if element.name == "layer" { self.read_chunks(element)? } else { Vec::new() };
            let mut objects = Vec::new();
            for object in element.children("object") {
                // Each object is kept with the name of its layer.
                self.files.count_object(settings.names.last().map_or(0, |name| name.len()), &object.location)?;
                objects.push(Object::read_with_template(object, Some(self.tilesets), self.folder, &mut self.files)?);
            }
            self.layers.push(Layer { location: element.location.clone(), settings, chunks, objects });
        }
        Ok(())
    }

    fn read_chunks(&mut self, layer: &Element) -> Result<Vec<Chunk>, MapError> {
        // In JSON, the layer itself holds what `<data>` does.
        let data = layer.child("data").unwrap_or(layer);
        let encoding = Encoding::named(data.attribute("encoding"), data.attribute("compression"));
        let encoding = encoding.map_err(|cause| data.location.error(cause))?;
        let position = |element: &Element| -> Result<[i32; 2], MapError> {
            let part = |key| element.optional_integer(key, -MAX_COORDINATE..=MAX_COORDINATE);
            Ok([part("x")?.unwrap_or(0), part("y")?.unwrap_or(0)])
        };
        let [x, y] = position(layer)?;
        let mut chunks = Vec::new();
        for chunk in data.children("chunk") {
            let [left, top] = position(chunk)?;
            chunks.push(self.read_chunk(chunk, read_area(chunk, [x + left, y + top])?, encoding)?);
        }
        if chunks.is_empty() && !(self.is_infinite && data.text.trim().is_empty()) {
            chunks.push(self.read_chunk(data, read_area(layer, [x, y])?, encoding)?);
        }
        Ok(chunks)
    }

    fn read_chunk(&mut self, element: &Element, area: Rect, encoding: Encoding) -> Result<Chunk, MapError> {
        let tiles = (area.width * area.height) as usize;
        self.tiles += tiles;
        if self.tiles > MAX_TILES {
            return Err(element.location.error(format!("the layers have more than {MAX_TILES} tiles in all")));
        }
        Ok(Chunk { area, gids: encoding.decode(&element.text, tiles).map_err(|cause| element.location.error(cause))? })
    }
}

fn read_settings(layer: &Element, inherited: &LayerSettings) -> Result<LayerSettings, MapError> {
    let properties = read_properties(layer);
    let mut settings = inherited.clone();
    settings.names.push(layer.attribute("name").unwrap_or_default().into());
    settings.offset = sum(settings.offset, layer.pair("offsetx", "offsety")?);
    settings.uses_collision_shapes = collision_flag(&properties).unwrap_or(settings.uses_collision_shapes);
    let terrain = TerrainSetting::of(&properties, &layer.location);
    if terrain.names_terrain() {
        settings.terrain = terrain;
    }
    Ok(settings)
}
