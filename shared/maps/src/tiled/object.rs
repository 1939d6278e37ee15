//! Objects as Tiled stores them, in pixels, with their templates applied.

use std::path::Path;

use super::element::{Element, Location};
use super::files::FileLoader;
use super::properties::{TerrainSetting, read_properties};
use super::tileset::{TileRef, Tilesets};
use crate::error::excerpt;
use crate::{MapError, Properties};

/// The fixed size of an object in the limit on objects' memory, without its texts, points and properties.
const OBJECT_BYTES: usize = 256;

#[derive(Clone, Debug)]
pub(super) struct Object {
    pub(super) location: Location,
    /// 0 in a file from before objects had ids.
    pub(super) id: u32,
    pub(super) name: String,
    /// Its own or its template's, like `properties`. Those of its tile are not merged in yet.
    pub(super) class: String,
    pub(super) properties: Properties,
    pub(super) position: [f64; 2],
    pub(super) size: [f64; 2],
    /// Clockwise about its position.
    pub(super) degrees: f64,
    pub(super) kind: ObjectKind,
}

#[derive(Clone, Debug)]
pub(super) enum ObjectKind {
    Rectangle,
    Ellipse,
    Capsule,
    Point,
    /// The points are relative to the object's position.
    Polygon(Vec<[f64; 2]>),
    Polyline(Vec<[f64; 2]>),
    Text(String),
    Tile(TileRef),
}

impl Object {
    /// Reads an `<object>` of a file in `folder`. A collision shape has no `tilesets`.
    pub(super) fn read_with_template(
        element: &Element,
        tilesets: Option<&Tilesets>,
        folder: &Path,
        files: &mut FileLoader,
    ) -> Result<Self, MapError> {
        let source = element.attribute("template").filter(|source| !source.is_empty());
        let template = source.map(|source| files.template(folder.join(source), tilesets.is_some(), &element.location));
        let object = Self::read(element, template.transpose()?.as_deref(), tilesets.unwrap_or(&Tilesets::default()))?;
        files.count_object(object.memory_bytes(), &element.location)?;
        Ok(object)
    }

    /// Reads an `<object>`. What it leaves out is its template's.
    pub(super) fn read(element: &Element, template: Option<&Self>, tilesets: &Tilesets) -> Result<Self, MapError> {
        let mut object = template.cloned().unwrap_or_else(|| Self {
            location: element.location.clone(),
            id: 0,
            name: String::new(),
            class: String::new(),
            properties: Properties::default(),
            position: [0.0; 2],
            size: [0.0; 2],
            degrees: 0.0,
            kind: ObjectKind::Rectangle,
        });
        object.location = element.location.clone();
        object.id = element.optional_integer("id", 0..=u32::MAX)?.unwrap_or(0);
        object.position = element.pair("x", "y")?;
        object.size =
            [element.decimal("width")?.unwrap_or(object.size[0]), element.decimal("height")?.unwrap_or(object.size[1])];
        object.degrees = element.decimal("rotation")?.unwrap_or(object.degrees);
        object.properties = read_properties(element).inheriting(&object.properties);
        if let Some(name) = element.attribute("name").filter(|name| !name.is_empty()) {
            name.clone_into(&mut object.name);
        }
        if let Some(class) = element.class() {
            class.clone_into(&mut object.class);
        }
        if let Some(kind) = read_kind(element, tilesets)? {
            object.kind = kind;
        }
        Ok(object)
    }

    pub(super) fn tile(&self) -> Option<&TileRef> {
        if let ObjectKind::Tile(tile) = &self.kind { Some(tile) } else { None }
    }

    /// The terrain setting that its own properties give.
    pub(super) fn terrain(&self) -> TerrainSetting {
        TerrainSetting::of(&self.properties, &self.location)
    }

    fn memory_bytes(&self) -> usize {
        let kind_bytes = match &self.kind {
            ObjectKind::Polygon(points) | ObjectKind::Polyline(points) => 16 * points.len(),
            ObjectKind::Text(text) => text.len(),
            ObjectKind::Tile(tile) => tile.tile().map_or(0, |tile| tile.class.len() + tile.properties.memory_bytes()),
            _ => 0,
        };
        OBJECT_BYTES + kind_bytes + self.name.len() + self.class.len() + self.properties.memory_bytes()
    }
}

/// The kind that the element itself names, if it does.
fn read_kind(element: &Element, tilesets: &Tilesets) -> Result<Option<ObjectKind>, MapError> {
    if let Some(tile) = element.optional_integer("gid", 0..=u32::MAX)?.and_then(|gid| tilesets.get(gid)) {
        return Ok(Some(ObjectKind::Tile(tile)));
    }
    for child in &element.children {
        return Ok(Some(match child.name.as_str() {
            "ellipse" => ObjectKind::Ellipse,
            "capsule" => ObjectKind::Capsule,
            "point" => ObjectKind::Point,
            "polygon" => ObjectKind::Polygon(read_points(child)?),
            "polyline" => ObjectKind::Polyline(read_points(child)?),
            "text" => ObjectKind::Text(child.text.clone()),
            _ => continue,
        }));
    }
    Ok(None)
}

fn read_points(element: &Element) -> Result<Vec<[f64; 2]>, MapError> {
    let read = |point: &str| {
        let parsed = point.split_once(',').and_then(|(x, y)| Some([x.parse().ok()?, y.parse().ok()?]));
        parsed.ok_or_else(|| element.location.error(format!("{} is no point such as 16,32.5", excerpt(point))))
    };
    element.attribute("points").unwrap_or_default().split_whitespace().map(read).collect()
}
