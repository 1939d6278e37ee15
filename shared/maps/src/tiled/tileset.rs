//! Tilesets: the classes, properties, sizes and collision shapes of tiles. Their pictures are never read.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::element::Element;
use super::files::FileLoader;
use super::object::Object;
use super::properties::{TerrainSetting, read_properties};
use crate::error::excerpt;
use crate::{MapError, Properties};

const FLIPPED_HORIZONTALLY: u32 = 1 << 31;
const FLIPPED_VERTICALLY: u32 = 1 << 30;
const FLIPPED_DIAGONALLY: u32 = 1 << 29;
/// The bits of a global tile id that are not flags. The fourth flag is for hexagonal maps.
const ID_MASK: u32 = (1 << 28) - 1;

/// Where a tile object's position lies in its picture, as fractions of the width and the height.
const ALIGNMENTS: [(&str, [f64; 2]); 9] = [
    ("topleft", [0.0, 0.0]),
    ("top", [0.5, 0.0]),
    ("topright", [1.0, 0.0]),
    ("left", [0.0, 0.5]),
    ("center", [0.5, 0.5]),
    ("right", [1.0, 0.5]),
    ("bottomleft", [0.0, 1.0]),
    ("bottom", [0.5, 1.0]),
    ("bottomright", [1.0, 1.0]),
];

#[derive(Debug, Default)]
pub(super) struct Tileset {
    /// In pixels, like all sizes here.
    tile_size: [f64; 2],
    /// How far the pictures are moved when they are drawn.
    pub(super) offset: [f64; 2],
    /// One of [`ALIGNMENTS`], or `None` for the default of the map's orientation.
    pub(super) alignment: Option<[f64; 2]>,
    /// Whether a tile layer scales the pictures to the map's cells.
    pub(super) is_drawn_at_grid_size: bool,
    /// Whether a scaled picture keeps its proportions.
    pub(super) preserves_aspect: bool,
    /// The size of the isometric cell that the collision shapes are drawn on, if they are.
    pub(super) isometric_grid: Option<[f64; 2]>,
    /// Only the tiles that the file says something about, by id.
    tiles: BTreeMap<u32, Tile>,
}

#[derive(Debug, Default)]
pub(super) struct Tile {
    pub(super) class: String,
    pub(super) properties: Properties,
    pub(super) terrain: TerrainSetting,
    pub(super) collision_shapes: Vec<Object>,
    /// Its own size, in a collection of images.
    size: Option<[f64; 2]>,
}

impl Tileset {
    pub(super) fn read(element: &Element, folder: &Path, files: &mut FileLoader) -> Result<Self, MapError> {
        let alignment = match element.attribute("objectalignment").unwrap_or_default() {
            "" | "unspecified" => None,
            name => {
                let unknown = || element.location.error(format!("Tiled has no object alignment {}", excerpt(name)));
                Some(ALIGNMENTS.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?.1)
            }
        };
        let grid = element.child("grid").filter(|grid| grid.attribute("orientation") == Some("isometric"));
        let mut tileset = Self {
            tile_size: element.pair("tilewidth", "tileheight")?,
            offset: element.child("tileoffset").map_or(Ok([0.0; 2]), |offset| offset.pair("x", "y"))?,
            alignment,
            is_drawn_at_grid_size: element.attribute("tilerendersize") == Some("grid"),
            preserves_aspect: element.attribute("fillmode") == Some("preserve-aspect-fit"),
            isometric_grid: grid.and_then(|grid| size_of(grid, "width", "height")),
            tiles: BTreeMap::new(),
        };
        for tile in element.children("tile") {
            tileset.tiles.entry(tile.integer("id", 0..=u32::MAX)?).or_default().read(tile, folder, files)?;
        }
        Ok(tileset)
    }
}

impl Tile {
    /// Adds what a `<tile>` says. An old JSON file has two for each tile.
    fn read(&mut self, element: &Element, folder: &Path, files: &mut FileLoader) -> Result<(), MapError> {
        if let Some(class) = element.class() {
            class.clone_into(&mut self.class);
        }
        if element.child("properties").is_some() {
            self.properties = read_properties(element);
            self.terrain = TerrainSetting::of(&self.properties, &element.location);
        }
        let image_size = element.child("image").and_then(|image| size_of(image, "width", "height"));
        let image_size = image_size.or_else(|| size_of(element, "imagewidth", "imageheight"));
        self.size = size_of(element, "width", "height").or(image_size).or(self.size);
        for shape in element.children("objectgroup").flat_map(|group| group.children("object")) {
            self.collision_shapes.push(Object::read_with_template(shape, None, folder, files)?);
        }
        Ok(())
    }
}

/// A size, if the element gives a usable one.
fn size_of(element: &Element, width: &str, height: &str) -> Option<[f64; 2]> {
    element.pair(width, height).ok().filter(|size| size.iter().all(|&side| side > 0.0))
}

/// The tilesets of a map or a template, by their first global tile ids.
#[derive(Debug, Default)]
pub(super) struct Tilesets(BTreeMap<u32, Rc<Tileset>>);

impl Tilesets {
    pub(super) fn read(parent: &Element, folder: &Path, files: &mut FileLoader) -> Result<Self, MapError> {
        let mut tilesets = BTreeMap::new();
        for element in parent.children("tileset") {
            tilesets.insert(element.integer("firstgid", 1..=ID_MASK)?, files.tileset(element, folder)?);
        }
        Ok(Self(tilesets))
    }

    /// The tile with a global id, or `None` for an empty cell. One that is in no tileset has no properties.
    pub(super) fn get(&self, gid: u32) -> Option<TileRef> {
        if is_empty(gid) {
            return None;
        }
        let id = gid & ID_MASK;
        let found = self.0.range(..=id).next_back();
        let (first, tileset) = found.map(|(first, tileset)| (*first, Rc::clone(tileset))).unwrap_or_default();
        Some(TileRef { tileset, id: id - first, gid })
    }

    pub(super) fn name_any_terrain(&self) -> bool {
        self.0
            .values()
            .flat_map(|tileset| tileset.tiles.values())
            .any(|tile| matches!(tile.terrain, TerrainSetting::Set(_)))
    }
}

pub(super) fn is_empty(gid: u32) -> bool {
    gid & ID_MASK == 0
}

/// A tile of a tileset, as a cell or an object shows it.
#[derive(Clone, Debug)]
pub(super) struct TileRef {
    pub(super) tileset: Rc<Tileset>,
    id: u32,
    gid: u32,
}

impl TileRef {
    pub(super) fn tile(&self) -> Option<&Tile> {
        self.tileset.tiles.get(&self.id)
    }

    pub(super) fn collision_shapes(&self) -> &[Object] {
        self.tile().map_or(&[], |tile| &tile.collision_shapes)
    }

    /// The size of its picture, which is never 0.
    pub(super) fn size(&self) -> [f64; 2] {
        self.tile().and_then(|tile| tile.size).unwrap_or(self.tileset.tile_size).map(|side| side.max(1.0))
    }

    /// Whether it is flipped horizontally, vertically and diagonally.
    pub(super) fn flips(&self) -> [bool; 3] {
        [FLIPPED_HORIZONTALLY, FLIPPED_VERTICALLY, FLIPPED_DIAGONALLY].map(|flag| self.gid & flag != 0)
    }
}
