//! The fog and the changed terrain, for drawing.

use std::collections::BTreeSet;

use bevy_ecs::world::World;
use phalanx_nav::{Cell, Rect, Terrain};
use phalanx_scene::{CellRect, FogTiles};

use crate::{Footprint, Lens, Navigation, Observer};

/// The most tiles of fog along a side: of the window, and of the whole map.
const MAX_TILES: [i32; 2] = [256, 128];

pub(super) fn within_map(area: CellRect, world: &World) -> Rect {
    let cells = Rect::new(area.x.into(), area.y.into(), area.width.into(), area.height.into());
    cells.intersection(world.resource::<Navigation>().bounds())
}

/// The observer's fog for the window and for the whole map. Empty for a spectator.
pub(super) fn fog(lens: &Lens<'_>, window: Rect, world: &World) -> Vec<FogTiles> {
    if lens.observer() == Observer::All {
        return Vec::new();
    }
    let bounds = world.resource::<Navigation>().bounds();
    [window, bounds].into_iter().zip(MAX_TILES).map(|(area, most)| tiles(lens, area, bounds, most)).collect()
}

/// Samples the fog of `area` in at most about `most` tiles a side, run-length encoded.
fn tiles(lens: &Lens<'_>, area: Rect, bounds: Rect, most: i32) -> FogTiles {
    let side = ((area.width.max(area.height) + most - 1) as u32 / most as u32).next_power_of_two() as i32;
    // Tiles keep to one lattice, or they would flicker as the window moves.
    let (left, top) = (area.x / side * side, area.y / side * side);
    let size = [area.right() - left, area.bottom() - top].map(|cells| (cells.max(0) + side - 1) / side);
    let mut runs: Vec<u32> = Vec::new();
    for tile in Rect::new(0, 0, size[0], size[1]).cells() {
        let centre = |corner: i32, number: i32, end: i32| (corner + number * side + side / 2).min(end - 1);
        let cell = Cell::new(centre(left, tile.x, bounds.width), centre(top, tile.y, bounds.height));
        let state = if lens.sees(cell) { 2 } else { u32::from(lens.has_explored(cell)) };
        match runs.last_mut() {
            Some(run) if *run % 4 == state => *run += 4,
            _ => runs.push(4 + state),
        }
    }
    FogTiles { corner: [left as u16, top as u16], side: side as u16, size: size.map(|tiles| tiles as u16), runs }
}

/// The visible cells whose terrain differs from the original map. A blocked cell counts as a wall, unless a building
/// stands on it, which has its own sprite.
pub(super) fn changes(lens: &Lens<'_>, world: &World) -> Vec<(u16, u16, char)> {
    let navigation = world.resource::<Navigation>();
    let mut built_on = BTreeSet::new();
    if let Some(mut footprints) = world.try_query::<&Footprint>() {
        built_on.extend(footprints.iter(world).flat_map(|footprint| footprint.0.cells()));
    }
    let change = |(cell, original): (Cell, Terrain)| {
        let is_wall = navigation.is_blocked(cell) && !built_on.contains(&cell);
        let now = if is_wall { Terrain::WALL } else { navigation.terrain(cell)? };
        (now != original && lens.sees(cell)).then(|| (cell.x as u16, cell.y as u16, now.sign()))
    };
    navigation.edited_cells().filter_map(change).collect()
}
