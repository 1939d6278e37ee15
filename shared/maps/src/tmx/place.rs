//! Where objects lie on the grid.
#![allow(clippy::float_arithmetic, reason = "Tiled places objects in pixels; a match only ever sees the cells")]

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;
use tiled::{Object, ObjectShape, Orientation};

/// A link's ends are kept to this fraction of a cell. Tiled's numbers hold that exactly, even on the largest map.
pub(super) const PARTS_A_CELL: i32 = 256;

pub(super) fn sum(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

/// How the pixels of one layer become places on the grid.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub map: &'a tiled::Map,
    /// The layer's, in pixels.
    pub offset: [f32; 2],
    /// The tile of Tiled's that is the grid's top left cell.
    pub origin: Cell,
}

impl Frame<'_> {
    /// The cell of an object's middle.
    pub(super) fn middle(self, object: &Object) -> Cell {
        let (is_image, half) = (object.get_tile().is_some(), self.map.tile_height as f32 / 2.0);
        let point = match object.shape {
            // An image stands on its place: with its corner on an orthogonal map, and with its foot on an isometric one.
            ObjectShape::Rect { .. } if is_image && self.is_isometric() => (-half, -half),
            ObjectShape::Rect { width, height } if is_image => (width / 2.0, -height / 2.0),
            ObjectShape::Rect { width, height }
            | ObjectShape::Ellipse { width, height }
            | ObjectShape::Capsule { width, height } => (width / 2.0, height / 2.0),
            _ => (0.0, 0.0),
        };
        self.cell(object, point)
    }

    /// The cell of one of an object's points.
    pub(super) fn cell(self, object: &Object, point: (f32, f32)) -> Cell {
        let [x, y] = self.tiles(object, point).map(|part| whole(part.floor(), 1e8));
        Cell::new(x - self.origin.x, y - self.origin.y)
    }

    /// The place of one of an object's points. One that is very far off the map comes nearer, and stays off it.
    pub(super) fn place(self, object: &Object, point: (f32, f32)) -> Vec2 {
        let along = |tiles: f32, origin: i32| {
            let parts = (tiles - origin as f32) * PARTS_A_CELL as f32;
            Fx::ratio(whole(parts.round(), 30_000.0 * PARTS_A_CELL as f32), PARTS_A_CELL)
        };
        let [x, y] = self.tiles(object, point);
        Vec2::new(along(x, self.origin.x), along(y, self.origin.y))
    }

    fn is_isometric(self) -> bool {
        self.map.orientation == Orientation::Isometric
    }

    fn tiles(self, object: &Object, (x, y): (f32, f32)) -> [f32; 2] {
        let (sine, cosine) = object.rotation.to_radians().sin_cos();
        let at = [object.x + x * cosine - y * sine, object.y + x * sine + y * cosine];
        let (width, height) = (self.map.tile_width.max(1) as f32, self.map.tile_height.max(1) as f32);
        let (right, down) = (self.offset[0] / width, self.offset[1] / height);
        // On an isometric map, places count in tile heights along both axes, but a layer's offset is on the screen.
        if self.is_isometric() {
            sum(at.map(|part| part / height), [down + right, down - right])
        } else {
            sum([at[0] / width, at[1] / height], [right, down])
        }
    }
}

/// What is not a number counts as far away, and not as 0.
fn whole(value: f32, most: f32) -> i32 {
    if value.is_nan() { most as i32 } else { value.clamp(-most, most) as i32 }
}
