//! The navigation mesh: the open ground as rectangles, in tiles, and any-angle searches over it.

mod agent_shape;
mod corridor;
mod cut;
mod funnel;
mod open_list;
mod point;
mod polyanya;
mod query;
mod tile;

use std::fmt;
use std::sync::Arc;

use phalanx_math::Vec2;

pub use self::agent_shape::AgentShape;
use self::agent_shape::SIDE;
use self::point::{CELL, Point, to_mesh_point, to_vec2};
pub use self::query::{MeshPath, MeshSearch};
use self::tile::{MeshTile, Polygon, PolygonId};
use crate::{Cell, Layer, Rect};

/// A navigation mesh: convex polygons that cover every position of the centre of one [`AgentShape`]. It knows no costs.
///
/// A tile's polygons depend on its own ground alone, so a mesh is the same however it came about.
#[derive(Clone)]
pub struct Mesh {
    shape: AgentShape,
    /// The map, in cells and in tiles.
    bounds: Rect,
    layout: Rect,
    /// Each tile's rectangles, in strips.
    cuts: Vec<Arc<[Rect]>>,
    tiles: Vec<Arc<MeshTile>>,
}

impl Mesh {
    /// Builds the mesh from the layer of the shape's size.
    pub(crate) fn build(layer: &Layer, shape: AgentShape) -> Self {
        let bounds = layer.bounds();
        let layout = shape.tiles_over(layer.bounds());
        let cuts = layout.cells().map(|at| cut::rectangles(shape.open_rows(layer, at)).into()).collect();
        let mut mesh = Self { shape, bounds, layout, cuts, tiles: Vec::new() };
        mesh.tiles = layout.cells().map(|at| Arc::new(mesh.join(at))).collect();
        mesh
    }

    /// Cuts the tiles of some nodes again. Those round them keep their polygons, and only have their portal edges
    /// renewed.
    ///
    /// A tile that has become as it was is shared with the `original` again.
    pub(crate) fn repair(&mut self, original: &Self, layer: &Layer, changed: impl IntoIterator<Item = Rect>) {
        let tiles = changed.into_iter().flat_map(|nodes| self.shape.tiles_over(nodes).cells());
        let mut to_join = Vec::new();
        for at in distinct(tiles.collect()) {
            let number = self.layout.index(at);
            let cut = cut::rectangles(self.shape.open_rows(layer, at));
            if *self.cuts[number] != cut {
                let first = &original.cuts[number];
                self.cuts[number] = if **first == cut { first.clone() } else { cut.into() };
                to_join.extend(Rect::spanning(at, at).grown(1).intersection(self.layout).cells());
            }
        }
        for at in distinct(to_join) {
            let number = self.layout.index(at);
            let tile = self.join(at);
            let known = [&original.tiles[number], &self.tiles[number]].into_iter().find(|known| ***known == tile);
            self.tiles[number] = known.cloned().unwrap_or_else(|| Arc::new(tile));
        }
    }

    fn join(&self, at: Cell) -> MeshTile {
        MeshTile::join(self.shape, at, |at| {
            self.layout.contains(at).then(|| self.layout.index(at)).map(|number| (number, &*self.cuts[number]))
        })
    }

    /// The corners, in order, of each polygon that overlaps a window.
    pub fn polygons(&self, window: Rect) -> impl Iterator<Item = Vec<Vec2>> {
        let window = window.intersection(self.bounds);
        let window = if window.is_empty() { Rect::default() } else { window };
        let [least, most] = [[window.x, window.y], [window.right(), window.bottom()]].map(|at| at.map(|it| it * CELL));
        let tiles = Rect::spanning(self.tile_at(least), self.tile_at(most)).intersection(self.layout);
        let all = tiles.cells().flat_map(|at| &self.tiles[self.layout.index(at)].polygons).map(|it| it.bounds);
        all.filter(move |[low, high]| (0..2).all(|axis| low[axis] < most[axis] && high[axis] > least[axis]))
            .map(|[low, high]| [low, [high[0], low[1]], high, [low[0], high[1]]].map(to_vec2).into())
    }

    /// The number of polygons.
    pub fn polygon_count(&self) -> usize {
        self.tiles.iter().map(|tile| tile.polygons.len()).sum()
    }

    /// The memory that it holds, including what it shares with other matches.
    pub fn bytes(&self) -> usize {
        self.tiles.iter().zip(&self.cuts).map(|(tile, cut)| tile.bytes() + size_of_val(&**cut)).sum()
    }

    /// Whether a place is in a polygon or on its border, to the nearest 1/1024 of a cell.
    pub fn contains(&self, position: Vec2) -> bool {
        self.polygon_at(to_mesh_point(position)).is_some()
    }

    fn tile_at(&self, point: Point) -> Cell {
        let [x, y] = point.map(|part| self.shape.strip_at(part).div_euclid(SIDE));
        Cell::new(x, y)
    }

    fn polygon_at(&self, point: Point) -> Option<PolygonId> {
        QUADRANTS.into_iter().find_map(|signs| self.polygon_towards(point, signs))
    }

    /// The polygon that a unit is in once it has left a point for the quadrant with these signs.
    fn polygon_towards(&self, point: Point, signs: Point) -> Option<PolygonId> {
        let point = [0, 1].map(|axis| point[axis] + signs[axis].min(0));
        let number = self.layout.index(Some(self.tile_at(point)).filter(|&at| self.layout.contains(at))?);
        let holds = |it: &Polygon| (0..2).all(|axis| (it.bounds[0][axis]..it.bounds[1][axis]).contains(&point[axis]));
        Some(PolygonId::new(number, self.tiles[number].polygons.iter().position(holds)?))
    }

    #[inline]
    fn polygon(&self, id: PolygonId) -> (&MeshTile, &Polygon) {
        let tile = &*self.tiles[id.tile()];
        (tile, &tile.polygons[id.index()])
    }
}

const QUADRANTS: [Point; 4] = [[1, 1], [-1, 1], [1, -1], [-1, -1]];

fn distinct(mut tiles: Vec<Cell>) -> Vec<Cell> {
    tiles.sort_unstable();
    tiles.dedup();
    tiles
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mesh").field("footprint", &self.shape).field("bounds", &self.bounds).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Class, Grid, MoveClass, Navigator};

    #[test]
    fn a_building_renews_its_own_tile_and_the_portal_edges_into_it() {
        let original = Navigator::new(&Grid::new(320, 320).unwrap(), &[MoveClass::ground()]).unwrap();
        for shape in AgentShape::ALL {
            let (mut nav, site) = (original.clone(), Rect::new(140, 140, 3, 3));
            let renewed = |nav: &Navigator| {
                let [old, new] = [&original, nav].map(|nav| nav.mesh(Class(0), shape));
                let cuts = old.cuts.iter().zip(&new.cuts).filter(|(old, new)| !Arc::ptr_eq(old, new));
                let tiles = old.tiles.iter().zip(&new.tiles).filter(|(old, new)| !Arc::ptr_eq(old, new));
                (cuts.count(), tiles.count())
            };
            assert_eq!(renewed(&nav), (0, 0));
            nav.block(site);
            assert!(matches!(renewed(&nav), (1, 1..=5)));
            nav.unblock(site);
            assert_eq!(renewed(&nav), (0, 0));
        }
    }
}
