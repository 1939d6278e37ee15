//! Objects that a map's author has drawn, for a game to give meaning to.

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Terrain;

use crate::Properties;

/// The fixed size of an object in [`MapObject::memory_bytes`], without its texts, points and properties.
const OBJECT_BYTES: usize = 256;

/// An object from a map editor, with what it inherits from its template and its tile.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub struct MapObject {
    /// The editor's id, by which properties refer to it.
    pub id: u32,
    /// Its name, which may be empty.
    pub name: String,
    /// Its class, which may be empty.
    pub class: String,
    /// The name of its layer.
    pub layer: String,
    /// Its shape and position.
    pub shape: ObjectShape,
    /// Its custom properties.
    pub properties: Properties,
    pub(crate) terrain_index: Option<u8>,
}

/// The shape of a [`MapObject`], in cells. It may reach beyond the map.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum ObjectShape {
    /// A point.
    Point(Vec2),
    /// A rectangle.
    Rectangle(OrientedBox),
    /// The ellipse that fills a box.
    Ellipse(OrientedBox),
    /// A box whose two short sides are half circles.
    Capsule(OrientedBox),
    /// The ground that a tile object covers.
    Tile(OrientedBox),
    /// A label.
    Text(OrientedBox, String),
    /// The corners of a closed shape.
    Polygon(Vec<Vec2>),
    /// The corners of an open line.
    Polyline(Vec<Vec2>),
}

/// A rectangle that may be rotated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct OrientedBox {
    /// Its middle.
    pub middle: Vec2,
    /// Its width and height, before the rotation.
    pub size: Vec2,
    /// Its clockwise rotation about its middle, from 0 to below 360.
    pub degrees: Fx,
}

impl MapObject {
    /// The terrain that it has given to the cells under it, if any.
    pub fn terrain(&self) -> Option<Terrain> {
        Terrain::from_index(self.terrain_index?)
    }

    /// Whether it is of this class. Case, and spaces around the class, don't matter.
    pub fn is_a(&self, class: &str) -> bool {
        self.class.trim().eq_ignore_ascii_case(class)
    }

    /// Roughly the memory that it takes. It is the same on every platform, so that a limit on it is too.
    pub(crate) fn memory_bytes(&self) -> usize {
        let shape_bytes = match &self.shape {
            ObjectShape::Polygon(points) | ObjectShape::Polyline(points) => 8 * points.len(),
            ObjectShape::Text(_, text) => text.len(),
            _ => 0,
        };
        let text_bytes = self.name.len() + self.class.len() + self.layer.len();
        OBJECT_BYTES + shape_bytes + text_bytes + self.properties.memory_bytes()
    }
}

impl ObjectShape {
    /// The shape's middle: a polygon's centroid, and the middle of the box around a line.
    pub fn middle(&self) -> Vec2 {
        match self {
            Self::Point(point) => *point,
            Self::Rectangle(it) | Self::Ellipse(it) | Self::Capsule(it) | Self::Tile(it) | Self::Text(it, _) => {
                it.middle
            }
            Self::Polygon(points) => middle_of(points, centroid(points)),
            Self::Polyline(points) => middle_of(points, None),
        }
    }
}

fn bits(point: &Vec2) -> [i128; 2] {
    [point.x, point.y].map(|part| part.to_bits().into())
}

/// The centroid in the bits of [`Fx`], or `None` for a polygon without an area.
fn centroid(points: &[Vec2]) -> Option<[i128; 2]> {
    let mut double_area = 0;
    let mut moments = [0; 2];
    for (a, b) in points.iter().map(bits).zip(points.iter().cycle().skip(1).map(bits)) {
        let cross = a[0] * b[1] - b[0] * a[1];
        double_area += cross;
        moments = [0, 1].map(|axis| moments[axis] + (a[axis] + b[axis]) * cross);
    }
    (double_area != 0).then(|| moments.map(|moment| moment / (3 * double_area)))
}

/// The centroid of a polygon that crosses itself can lie anywhere, so it is kept within the box around the points.
fn middle_of(points: &[Vec2], centroid: Option<[i128; 2]>) -> Vec2 {
    let [x, y] = [0, 1].map(|axis| {
        let parts = points.iter().map(|point| bits(point)[axis]);
        let (low, high) = (parts.clone().min().unwrap_or(0), parts.max().unwrap_or(0));
        Fx::from_bits(centroid.map_or((low + high) / 2, |centroid| centroid[axis].clamp(low, high)) as i32)
    });
    Vec2::new(x, y)
}
