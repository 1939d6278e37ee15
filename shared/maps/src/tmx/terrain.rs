//! From tile layers to terrain.

use phalanx_nav::{Cell, Grid, Rect, Terrain};
use tiled::{ChunkData, TileLayer};

use super::{Placed, terrain_named, terrain_of};
use crate::error::{excerpt, suggestion};

/// The grid, and the tile of Tiled's that is its top left cell. A layer's terrain replaces that of those below it.
pub(super) fn paint(map: &tiled::Map, layers: &[Placed], named: &str) -> Result<(Grid, Cell), String> {
    let layers: Vec<(&Placed, TileLayer)> =
        layers.iter().filter_map(|placed| Some((placed, placed.layer.as_tile_layer()?))).collect();
    let mut names: Vec<&str> = layers.iter().flat_map(|(placed, _)| names_of(placed)).collect();
    names.sort_unstable();
    names.dedup();
    let named = parse(named, &names)?;
    let area =
        if map.infinite() { painted_area(&layers) } else { Rect::new(0, 0, map.width as i32, map.height as i32) };
    let mut grid = Grid::new(area.width as u32, area.height as u32).map_err(|error| error.to_string())?;

    let mut is_told =
        map.tilesets().iter().any(|tileset| tileset.tiles().any(|(_, tile)| terrain_of(&tile.properties).is_some()));
    for (placed, tiles) in &layers {
        let by_name = named.iter().rev().find(|(name, _)| names_of(placed).any(|own| own == *name));
        let of_layer = by_name.map(|&(_, terrain)| terrain).or(placed.terrain);
        is_told |= of_layer.is_some();
        // Looking up a tile's properties is slow, and most tiles are the same as the one before.
        let mut last = None;
        for cell in area.cells() {
            let Some(tile) = tiles.get_tile(cell.x, cell.y) else { continue };
            let key = (tile.tileset_index(), tile.id());
            let of_tile = last
                .filter(|&(known, _)| known == key)
                .map_or_else(|| tile.get_tile().and_then(|tile| terrain_of(&tile.properties)), |(_, terrain)| terrain);
            last = Some((key, of_tile));
            if let Some(terrain) = of_layer.or(of_tile) {
                grid.set(cell.offset(-area.x, -area.y), terrain);
            }
        }
    }
    if is_told { Ok((grid, Cell::new(area.x, area.y))) } else { Err(untold(&names)) }
}

fn names_of<'a>(placed: &'a Placed) -> impl Iterator<Item = &'a str> {
    placed.groups.iter().chain([&placed.layer.name]).map(String::as_str)
}

fn untold(names: &[&str]) -> String {
    let layers = Vec::from_iter(names.iter().take(40).map(|name| excerpt(name))).join(", ");
    format!(
        "the map does not say what is a wall. Either give the tiles, or a layer, a property \"terrain\" with the value \
         \"wall\" in Tiled, or name a layer of walls after the file, as in MAP.tmx#LAYER. Its tile layers are: {}",
        if names.is_empty() { "none" } else { &layers }
    )
}

/// The layers that the user named, and the terrain of each.
fn parse<'a>(named: &'a str, names: &[&str]) -> Result<Vec<(&'a str, Terrain)>, String> {
    let one = |entry: &'a str| {
        let (terrain, name) = match entry.split_once('=').filter(|_| !names.contains(&entry)) {
            Some((terrain, name)) => (terrain_named(terrain)?, name),
            None => (Terrain::WALL, entry),
        };
        let unknown = || format!("there is no tile layer {}; {}", excerpt(name), suggestion(name, names));
        [name, name.trim()]
            .into_iter()
            .find(|name| names.contains(name))
            .map(|name| (name, terrain))
            .ok_or_else(unknown)
    };
    // A layer's own name may have commas.
    if names.contains(&named) && !named.is_empty() {
        return Ok(vec![(named, Terrain::WALL)]);
    }
    named.split(',').filter(|entry| !entry.trim().is_empty()).map(one).collect()
}

/// The smallest rectangle around the tiles of an infinite map.
fn painted_area(layers: &[(&Placed, TileLayer)]) -> Rect {
    let chunk = Rect::new(0, 0, ChunkData::WIDTH as i32, ChunkData::HEIGHT as i32);
    let mut corners: Option<(Cell, Cell)> = None;
    for (_, tiles) in layers {
        let TileLayer::Infinite(tiles) = tiles else { continue };
        for ((x, y), data) in tiles.chunk_data() {
            for cell in chunk.cells().filter(|cell| data.get_tile_data(cell.x, cell.y).is_some()) {
                let cell = cell.offset(x * chunk.width, y * chunk.height);
                let (low, high) = corners.unwrap_or((cell, cell));
                corners = Some((
                    Cell::new(low.x.min(cell.x), low.y.min(cell.y)),
                    Cell::new(high.x.max(cell.x), high.y.max(cell.y)),
                ));
            }
        }
    }
    corners.map_or(Rect::new(0, 0, 1, 1), |(low, high)| Rect::spanning(low, high))
}
