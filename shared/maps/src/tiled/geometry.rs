//! From Tiled's pixels to shapes in cells.
//!
//! Tiled has two kinds of pixels. Objects' positions and sizes are in *map pixels*, which run along the grid's axes.
//! Rotations, layers' offsets and tiles' pictures are in *screen pixels*. On an orthogonal map the two are the same.
#![allow(clippy::float_arithmetic, reason = "a map is read once, by the host; a match only ever sees the result")]

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;

use super::document::MAX_COORDINATE;
use super::object::{Object, ObjectKind};
use super::raster::outline;
use super::tileset::TileRef;
use crate::{ObjectShape, OrientedBox};

/// How far from the origin a shape is kept, in cells. The distance between two such places still fits an [`Fx`].
const MAX_CELLS: f64 = 16_000.0;

pub(super) type Point = [f64; 2];

pub(super) fn sum(a: Point, b: Point) -> Point {
    [a[0] + b[0], a[1] + b[1]]
}

pub(super) fn to_point(place: Vec2) -> Point {
    [place.x.to_f64(), place.y.to_f64()]
}

/// The nearest place. One that is very far off the map, or not a number, comes nearer and stays off it.
fn to_place(point: Point) -> Vec2 {
    let [x, y] = point.map(|part| if part.is_nan() { MAX_CELLS } else { part.clamp(-MAX_CELLS, MAX_CELLS) });
    Vec2::new(Fx::from_f64(x).unwrap_or_default(), Fx::from_f64(y).unwrap_or_default())
}

/// An affine transformation of the plane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Affine {
    /// The images of the two unit vectors.
    x_axis: Point,
    y_axis: Point,
    origin: Point,
}

impl Affine {
    fn linear(x_axis: Point, y_axis: Point) -> Self {
        Self { x_axis, y_axis, origin: [0.0; 2] }
    }

    pub(super) fn scale([x, y]: Point) -> Self {
        Self::linear([x, 0.0], [0.0, y])
    }

    pub(super) fn translation(origin: Point) -> Self {
        Self { origin, ..Self::scale([1.0; 2]) }
    }

    pub(super) fn rotation(degrees: f64) -> Self {
        let (sine, cosine) = degrees.to_radians().sin_cos();
        Self::linear([cosine, sine], [-sine, cosine])
    }

    /// This transformation, and then `next`.
    pub(super) fn then(self, next: Self) -> Self {
        Self { x_axis: next.vector(self.x_axis), y_axis: next.vector(self.y_axis), origin: next.point(self.origin) }
    }

    pub(super) fn point(self, point: Point) -> Point {
        sum(self.vector(point), self.origin)
    }

    fn vector(self, [x, y]: Point) -> Point {
        [0, 1].map(|axis| self.x_axis[axis] * x + self.y_axis[axis] * y)
    }

    fn determinant(self) -> f64 {
        self.x_axis[0] * self.y_axis[1] - self.y_axis[0] * self.x_axis[1]
    }

    /// The inverse of a linear transformation.
    fn inverse(self) -> Self {
        let [a, b] = self.x_axis;
        let [c, d] = self.y_axis;
        let determinant = self.determinant();
        Self::linear([d, -b].map(|part| part / determinant), [-c, a].map(|part| part / determinant))
    }
}

/// How a map's orientation relates map pixels, screen pixels and cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct Projection {
    tile_size: Point,
    is_isometric: bool,
    map_to_screen: Affine,
    screen_to_cells: Affine,
}

impl Projection {
    pub(super) fn orthogonal(tile_size: Point) -> Self {
        let screen_to_cells = Affine::scale(tile_size).inverse();
        Self { tile_size, is_isometric: false, map_to_screen: Affine::scale([1.0; 2]), screen_to_cells }
    }

    /// Map pixels count in tile heights along both axes.
    pub(super) fn isometric(tile_size @ [width, height]: Point) -> Self {
        let cells_to_screen = Affine::linear([width / 2.0, height / 2.0], [-width / 2.0, height / 2.0]);
        let map_to_screen = Affine::scale([1.0 / height; 2]).then(cells_to_screen);
        Self { tile_size, is_isometric: true, map_to_screen, screen_to_cells: cells_to_screen.inverse() }
    }

    /// `skew` is how far each row lies to the right of the last, and each column below the last.
    pub(super) fn oblique(tile_size @ [width, height]: Point, skew: Point) -> Option<Self> {
        let cells_to_screen = Affine::linear([width, skew[1]], [skew[0], height]);
        let map_to_screen = Affine::scale(tile_size).inverse().then(cells_to_screen);
        let screen_to_cells = cells_to_screen.inverse();
        let projection = Self { tile_size, is_isometric: false, map_to_screen, screen_to_cells };
        cells_to_screen.determinant().is_normal().then_some(projection)
    }

    /// How many whole cells a layer's offset moves its tiles. Half a cell moves them by none.
    pub(super) fn tile_shift(self, offset: Point) -> Cell {
        let limit = f64::from(MAX_COORDINATE);
        let nearest = |cells: f64| (cells.abs() - 0.500_001).ceil().min(limit).copysign(cells) as i32;
        let [x, y] = self.screen_to_cells.vector(offset).map(nearest);
        Cell::new(x, y)
    }

    /// The frame of a layer with this offset, on a grid whose top left cell is Tiled's tile `origin`.
    pub(super) fn frame(self, offset: Point, origin: Cell) -> Frame {
        let to_grid = Affine::translation([-f64::from(origin.x), -f64::from(origin.y)]);
        Frame {
            projection: self,
            screen_to_cells: Affine::translation(offset).then(self.screen_to_cells).then(to_grid),
        }
    }

    /// The frame of the collision shapes of a tile in a tile layer, with the tile's cell at (0, 0).
    pub(super) fn tile_frame(self, tile: &TileRef) -> Frame {
        let [width, height] = if tile.tileset.is_drawn_at_grid_size { self.tile_size } else { tile.size() };
        // A picture stands on the bottom left of the box around its cell, also when a flip swaps its sides.
        let [cell_width, cell_height] = self.tile_size;
        let foot = if self.is_isometric {
            [-cell_width / 2.0, cell_height]
        } else {
            self.map_to_screen.point([0.0, cell_height])
        };
        let [across, up] = if tile.flips()[2] { [height, width] } else { [width, height] };
        let middle = sum(sum(foot, [across / 2.0, -up / 2.0]), scaled_offset(tile, [width, height]));
        collision_frame(tile, [width, height], Affine::translation(middle).then(self.screen_to_cells))
    }
}

/// The coordinates that objects are in: those of an object layer, or of a tile's collision shapes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    projection: Projection,
    screen_to_cells: Affine,
}

impl Frame {
    pub(super) fn shape(self, object: &Object) -> ObjectShape {
        let to_cells = self.projection.map_to_screen.then(self.anchored(object));
        let places = |points: &[Point]| points.iter().map(|&point| to_place(to_cells.point(point))).collect();
        let bounds = Affine::scale(object.size).then(to_cells);
        match &object.kind {
            ObjectKind::Tile(tile) => box_shape(self.tile_bounds(object, tile), ObjectShape::Tile),
            ObjectKind::Polygon(points) => ObjectShape::Polygon(places(points)),
            ObjectKind::Polyline(points) => ObjectShape::Polyline(places(points)),
            ObjectKind::Text(text) => ObjectShape::Text(oriented_box(bounds), text.clone()),
            ObjectKind::Point => ObjectShape::Point(to_place(to_cells.origin)),
            // Before Tiled had points, a rectangle without a size stood for one.
            _ if object.size == [0.0; 2] => ObjectShape::Point(to_place(to_cells.origin)),
            ObjectKind::Rectangle => box_shape(bounds, ObjectShape::Rectangle),
            ObjectKind::Ellipse => box_shape(bounds, ObjectShape::Ellipse),
            ObjectKind::Capsule => box_shape(bounds, ObjectShape::Capsule),
        }
    }

    /// A tile object's shape as a box, also where the ground that it covers is sheared.
    pub(super) fn tile_box(self, object: &Object, tile: &TileRef) -> ObjectShape {
        ObjectShape::Tile(oriented_box(self.tile_bounds(object, tile)))
    }

    /// The frame of the collision shapes of a tile object.
    pub(super) fn collision_frame(self, object: &Object, tile: &TileRef) -> Self {
        let size = picture_size(object, tile);
        let middle = sum(self.picture_middle(tile, size), scaled_offset(tile, size));
        collision_frame(tile, size, Affine::translation(middle).then(self.anchored(object)))
    }

    /// From screen pixels that start at the object's position and rotate with it, to cells.
    fn anchored(self, object: &Object) -> Affine {
        let position = self.projection.map_to_screen.point(object.position);
        Affine::rotation(object.degrees).then(Affine::translation(position)).then(self.screen_to_cells)
    }

    fn alignment(self, tile: &TileRef) -> Point {
        tile.tileset.alignment.unwrap_or([if self.projection.is_isometric { 0.5 } else { 0.0 }, 1.0])
    }

    /// The middle of a tile object's picture, from the object's position.
    fn picture_middle(self, tile: &TileRef, size: Point) -> Point {
        [0, 1].map(|axis| (0.5 - self.alignment(tile)[axis]) * size[axis])
    }

    /// From the unit square to the ground that a tile object covers.
    fn tile_bounds(self, object: &Object, tile: &TileRef) -> Affine {
        let size = picture_size(object, tile);
        let mut middle = self.picture_middle(tile, size);
        let centred = Affine::translation([-0.5; 2]);
        if !self.projection.is_isometric {
            let middle = sum(middle, scaled_offset(tile, size));
            return centred.then(Affine::scale(size)).then(Affine::translation(middle)).then(self.anchored(object));
        }
        // An isometric picture is of something upright. It covers a square of ground as wide as itself, at its foot.
        // The drawing offset is left out, since it serves to put that ground at the foot.
        let side = size[0] / self.projection.tile_size[0];
        if self.alignment(tile)[1] == 1.0 {
            middle[1] = -side * self.projection.tile_size[1] / 2.0;
        }
        centred.then(Affine::scale([side; 2])).then(Affine::translation(self.anchored(object).point(middle)))
    }
}

/// The size of a tile object, which an old file leaves to the tile.
fn picture_size(object: &Object, tile: &TileRef) -> Point {
    [0, 1].map(|axis| if object.size[axis] == 0.0 { tile.size()[axis] } else { object.size[axis] })
}

/// The tileset's drawing offset, for a picture that is scaled to `size`.
fn scaled_offset(tile: &TileRef, size: Point) -> Point {
    [0, 1].map(|axis| tile.tileset.offset[axis] * size[axis] / tile.size()[axis])
}

/// The frame of a tile's collision shapes, when its picture is drawn at `size` around the origin of `to_cells`.
fn collision_frame(tile: &TileRef, size: Point, to_cells: Affine) -> Frame {
    let [width, height] = tile.size();
    let mut scale = [size[0] / width, size[1] / height];
    if tile.tileset.preserves_aspect {
        scale = [scale[0].min(scale[1]); 2];
    }
    let (projection, top_corner) = match tile.tileset.isometric_grid {
        Some(grid) => (Projection::isometric(grid), [grid[0] / 2.0, height - grid[1]]),
        None => (Projection::orthogonal([width, height]), [0.0; 2]),
    };
    let [horizontally, vertically, diagonally] = tile.flips();
    let mut to_picture = Affine::translation(sum(top_corner, [-width / 2.0, -height / 2.0])).then(Affine::scale(scale));
    if diagonally {
        to_picture = to_picture.then(Affine::linear([0.0, 1.0], [1.0, 0.0]));
    }
    let mirror = Affine::scale([horizontally, vertically].map(|is_flipped| if is_flipped { -1.0 } else { 1.0 }));
    Frame { projection, screen_to_cells: to_picture.then(mirror).then(to_cells) }
}

/// The box that is nearest to the image of the unit square.
fn oriented_box(bounds: Affine) -> OrientedBox {
    let size = to_place([bounds.x_axis, bounds.y_axis].map(|[x, y]| x.hypot(y)));
    let [x, y] = if size.x == Fx::ZERO { [bounds.y_axis[1], -bounds.y_axis[0]] } else { bounds.x_axis };

    let degrees = Fx::from_f64(y.atan2(x).to_degrees()).unwrap_or_default().to_bits();
    let degrees = Fx::from_bits(degrees.rem_euclid(Fx::from_int(360).to_bits()));
    OrientedBox { middle: to_place(bounds.point([0.5; 2])), size, degrees }
}

/// The shape that fills the image of the unit square. It is a polygon if that image is sheared, or too large for a box.
fn box_shape(bounds: Affine, shape: fn(OrientedBox) -> ObjectShape) -> ObjectShape {
    let Affine { x_axis, y_axis, .. } = bounds;
    let nearest = oriented_box(bounds);
    let is_rectangle = (x_axis[0] * y_axis[0] + x_axis[1] * y_axis[1]).abs() <= 1e-9 * bounds.determinant().abs();
    let is_small = [x_axis, y_axis].iter().all(|axis| axis[0].hypot(axis[1]) < MAX_CELLS);
    if is_rectangle && is_small {
        return shape(nearest);
    }
    let size = to_point(nearest.size).map(|side| side.max(1e-3));
    let upright = shape(OrientedBox { middle: Vec2::ZERO, size: to_place(size), degrees: Fx::ZERO });
    let to_cells = Affine::scale(size).inverse().then(Affine::translation([0.5; 2])).then(bounds);
    ObjectShape::Polygon(outline(&upright).into_iter().map(|point| to_place(to_cells.point(point))).collect())
}
