//! Painting the grid from tiles, objects and collision shapes, and placing the objects on it.

use std::collections::btree_map::{BTreeMap, Entry};

use phalanx_nav::{Cell, Grid, Rect, Terrain};

use super::document::{Document, Layer};
use super::element::Location;
use super::geometry::Frame;
use super::object::Object;
use super::properties::{TerrainSetting, override_terrain};
use super::raster::{Rasteriser, corner_cells};
use super::role::ObjectRole;
use super::selection::LayerSelection;
use super::tileset::{TileRef, is_empty};
use crate::error::excerpt;
use crate::{Map, MapError, MapObject, ObjectShape};

/// How far from its cell a tile's collision shapes can reach.
const TILE_WINDOW: Rect = Rect::new(-256, -256, 513, 513);

/// The terrain, and all objects in the file's order.
pub(super) struct PaintedMap {
    pub(super) grid: Grid,
    pub(super) objects: Vec<(MapObject, Location)>,
}

/// Paints the layers from the bottom up, so that each replaces the terrain of those below it.
pub(super) fn paint(document: &Document, selection: &LayerSelection) -> Result<PaintedMap, MapError> {
    if let Some(area) = document.area {
        return paint_area(document, selection, area);
    }
    // An infinite map is cut to its tiles and the objects that give terrain. Only painting tells which those are.
    let tile_corners =
        corners(document.layers.iter().flat_map(|layer| tiles_of(document, layer)).map(|(cell, _)| cell));
    let first_area = tile_corners.map_or(Rect::new(0, 0, 1, 1), |[low, high]| Rect::spanning(low, high));
    let painted = paint_area(document, selection, first_area)?;
    let shapes =
        painted.objects.iter().filter(|(object, _)| object.terrain().is_some()).map(|(object, _)| &object.shape);
    let object_corners = shapes.flat_map(corner_cells).map(|cell| cell.offset(first_area.x, first_area.y));
    match corners(object_corners.chain(tile_corners.into_iter().flatten())).map(|[low, high]| Rect::spanning(low, high))
    {
        Some(area) if area != first_area => paint_area(document, selection, area),
        _ => Ok(painted),
    }
}

/// Paints the part `area` of Tiled's tiles.
fn paint_area(document: &Document, selection: &LayerSelection, area: Rect) -> Result<PaintedMap, MapError> {
    let grid = Grid::new(area.width as u32, area.height as u32).map_err(|error| document.error(error.to_string()))?;
    let mut painter = Painter { document, origin: Cell::new(area.x, area.y), grid, rasteriser: Rasteriser::default() };
    let mut objects = Vec::new();
    let mut object_bytes = 0;
    let mut names_terrain = document.tilesets.name_any_terrain();
    for layer in &document.layers {
        let terrain =
            selection.terrain_of(layer).map_or_else(|| layer.settings.terrain.terrain(), |it| Ok(Some(it)))?;
        let paint = LayerPaint {
            terrain,
            uses_collision_shapes: selection.uses_collision_shapes || layer.settings.uses_collision_shapes,
        };
        names_terrain |= paint.terrain.is_some() || paint.uses_collision_shapes;
        painter.paint_tiles(layer, paint)?;
        for object in &layer.objects {
            let placed = painter.paint_object(object, layer, paint)?;
            names_terrain |= placed.terrain().is_some();
            // A sheared ellipse has become a polygon of many points.
            object_bytes += placed.memory_bytes();
            if object_bytes > Map::MAX_OBJECT_BYTES {
                return Err(object
                    .location
                    .error(format!("the map's objects take over {} bytes", Map::MAX_OBJECT_BYTES)));
            }
            objects.push((placed, object.location.clone()));
        }
    }
    if !names_terrain {
        return Err(document.error(no_terrain_message(&document.layer_names())));
    }
    Ok(PaintedMap { grid: painter.grid, objects })
}

fn no_terrain_message(names: &[&str]) -> String {
    let layers = Vec::from_iter(names.iter().take(40).map(|name| excerpt(name))).join(", ");
    format!(
        "the map does not say what is a wall. Either give tiles, objects or a layer a property \"terrain\" with the \
         value \"wall\" in Tiled, or name a layer of walls after the file, as in MAP.tmx#LAYER, or have the tiles' \
         collision shapes count, with MAP.tmx#+collision. Its layers are: {}",
        if names.is_empty() { "none" } else { &layers }
    )
}

/// A layer's tiles and their global ids, in Tiled's coordinates and moved by the layer's offset.
fn tiles_of<'a>(document: &Document, layer: &'a Layer) -> impl Iterator<Item = (Cell, u32)> + use<'a> {
    let shift = document.projection.tile_shift(layer.settings.offset);
    let tiles = layer.chunks.iter().flat_map(|chunk| chunk.area.cells().zip(chunk.gids.iter().copied()));
    tiles.filter(|&(_, gid)| !is_empty(gid)).map(move |(cell, gid)| (cell.offset(shift.x, shift.y), gid))
}

/// The top left and bottom right corners of the smallest rectangle around some cells.
fn corners(cells: impl Iterator<Item = Cell>) -> Option<[Cell; 2]> {
    cells.map(|cell| [cell; 2]).reduce(|[low, high], [cell, _]| {
        [Cell::new(low.x.min(cell.x), low.y.min(cell.y)), Cell::new(high.x.max(cell.x), high.y.max(cell.y))]
    })
}

/// The terrain settings for a whole layer, from the selection and the layer's properties.
#[derive(Clone, Copy)]
struct LayerPaint {
    terrain: Option<Terrain>,
    uses_collision_shapes: bool,
}

impl LayerPaint {
    fn terrain_of(self, tile: Option<&TileRef>) -> Result<Option<Terrain>, MapError> {
        match tile.and_then(TileRef::tile) {
            Some(tile) if self.terrain.is_none() => tile.terrain.terrain(),
            _ => Ok(self.terrain),
        }
    }
}

struct Painter<'a> {
    document: &'a Document,
    /// The tile of Tiled's that is the grid's top left cell.
    origin: Cell,
    grid: Grid,
    rasteriser: Rasteriser,
}

impl Painter<'_> {
    fn paint_tiles(&mut self, layer: &Layer, paint: LayerPaint) -> Result<(), MapError> {
        let document = self.document;
        let origin = self.origin;
        let tiles = || tiles_of(document, layer).map(move |(cell, gid)| (cell.offset(-origin.x, -origin.y), gid));
        // Most tiles are the same as the one before.
        let mut last = (0, None);
        for (cell, gid) in tiles() {
            if gid != last.0 {
                last = (gid, paint.terrain_of(document.tilesets.get(gid).as_ref())?);
            }
            if let Some(terrain) = last.1.filter(|_| self.grid.bounds().contains(cell)) {
                self.grid.set(cell, terrain);
            }
        }
        if !paint.uses_collision_shapes {
            return Ok(());
        }
        // In a second pass, since a shape can reach into the cells of later tiles.
        let mut runs_by_gid = BTreeMap::new();
        for (cell, gid) in tiles() {
            let Some(tile) = document.tilesets.get(gid).filter(|tile| !tile.collision_shapes().is_empty()) else {
                continue;
            };
            let runs = match runs_by_gid.entry(gid) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let frame = document.projection.tile_frame(&tile);
                    new.insert(self.collision_runs(&tile, frame, paint.terrain_of(Some(&tile))?, TILE_WINDOW)?)
                }
            };
            for &(run, terrain) in runs.iter() {
                self.rasteriser.charge(run.width as u64).map_err(|error| layer.location.error(error))?;
                self.grid.fill(Rect { x: run.x + cell.x, y: run.y + cell.y, ..run }, terrain);
            }
        }
        Ok(())
    }

    /// Places an object on the grid with what it inherits from its tile, and paints its terrain if it has any.
    fn paint_object(&mut self, object: &Object, layer: &Layer, paint: LayerPaint) -> Result<MapObject, MapError> {
        let frame = self.document.projection.frame(layer.settings.offset, self.origin);
        let mut placed = MapObject {
            id: object.id,
            name: object.name.clone(),
            class: object.class.clone(),
            layer: layer.settings.names.last().map_or(String::new(), |name| name.to_string()),
            shape: object.tile().map_or_else(|| frame.shape(object), |tile| frame.tile_box(object, tile)),
            properties: object.properties.clone(),
            terrain_index: None,
        };
        if let Some(tile) = object.tile().and_then(TileRef::tile) {
            placed.properties = placed.properties.inheriting(&tile.properties);
            if placed.class.is_empty() {
                placed.class.clone_from(&tile.class);
            }
        }
        if ObjectRole::of(&placed).is_some() || matches!(placed.shape, ObjectShape::Text(..)) {
            return Ok(placed);
        }
        let terrain = match object.terrain() {
            TerrainSetting::NotWall => {
                override_terrain(&mut placed.properties, None);
                return Ok(placed);
            }
            // A point in a layer of walls is a marker.
            TerrainSetting::Unset if matches!(placed.shape, ObjectShape::Point(_)) => None,
            TerrainSetting::Unset => paint.terrain_of(object.tile())?,
            own => own.terrain()?,
        };
        override_terrain(&mut placed.properties, terrain);
        let window = self.grid.bounds();
        let runs = match (object.tile(), terrain) {
            (Some(tile), _) if paint.uses_collision_shapes && !tile.collision_shapes().is_empty() => {
                self.collision_runs(tile, frame.collision_frame(object, tile), terrain, window)?
            }
            (_, Some(terrain)) => self.runs(&frame.shape(object), terrain, window, &object.location)?,
            (_, None) => Vec::new(),
        };
        placed.terrain_index = terrain.or(runs.first().map(|&(_, terrain)| terrain)).map(Terrain::index);
        for (run, terrain) in runs {
            self.grid.fill(run, terrain);
        }
        Ok(placed)
    }

    /// The cells of a tile's collision shapes. A shape is a wall, unless it says otherwise or its tile is water.
    fn collision_runs(
        &mut self,
        tile: &TileRef,
        frame: Frame,
        of_tile: Option<Terrain>,
        window: Rect,
    ) -> Result<Vec<(Rect, Terrain)>, MapError> {
        let usual = of_tile.filter(|&terrain| terrain == Terrain::WATER).unwrap_or(Terrain::WALL);
        let mut runs = Vec::new();
        for object in tile.collision_shapes() {
            let shape = frame.shape(object);
            let setting = object.terrain();
            let is_marker = matches!(shape, ObjectShape::Point(_) | ObjectShape::Text(..));
            if is_marker || matches!(setting, TerrainSetting::NotWall) {
                self.rasteriser.charge(1).map_err(|error| object.location.error(error))?;
            } else {
                runs.extend(self.runs(&shape, setting.terrain()?.unwrap_or(usual), window, &object.location)?);
            }
        }
        Ok(runs)
    }

    fn runs(
        &mut self,
        shape: &ObjectShape,
        terrain: Terrain,
        window: Rect,
        location: &Location,
    ) -> Result<Vec<(Rect, Terrain)>, MapError> {
        let runs = self.rasteriser.cover(shape, window).map_err(|error| location.error(error))?;
        Ok(runs.into_iter().map(|run| (run, terrain)).collect())
    }
}
