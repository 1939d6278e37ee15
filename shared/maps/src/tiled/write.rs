//! Writing a map as a `.tmx` file.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{OffMeshLink, Terrain};
use quick_xml::escape::escape;

use super::geometry::{Affine, Point, to_point};
use super::links::PARTS_A_CELL;
use super::properties::names_terrain;
use super::raster::Rasteriser;
use super::role::ObjectRole;
use crate::{Map, MapObject, ObjectShape, OrientedBox, Properties, Property};

/// The global id of the tile that stands in for the picture of every tile object.
const PLACEHOLDER_GID: usize = Terrain::NAMED.len() + 1;

impl Map {
    /// The side of a tile in [`Self::to_tiled`], in pixels.
    pub const TILE_PIXELS: u32 = 16;

    /// The map as the text of a `.tmx` file. Its tileset is the picture `image`: a row of one tile for each of
    /// [`Terrain::NAMED`]. Other terrain becomes ground, and links' ends are cut to a 256th of a cell.
    pub fn to_tiled(&self, image: &str) -> String {
        let (with_roles, objects): (Vec<_>, Vec<_>) =
            self.objects().iter().partition(|it| ObjectRole::of(it).is_some());
        let features = self.feature_objects(with_roles);
        let (below, above) = objects.split_at(self.first_above_tiles(&objects));
        let width = self.width();
        let height = self.height();
        let side = Self::TILE_PIXELS;
        let mut layers = Vec::from_iter(object_layers(below));
        layers.push((
            "layer",
            format!(
                "name=\"Terrain\" width=\"{width}\" height=\"{height}\">\n  <data encoding=\"csv\">\n{}\n</data>",
                self.tile_numbers()
            ),
        ));
        layers.extend(object_layers(above));
        layers.push(object_layer("Places", None, features.iter()));

        let last_id = objects.iter().copied().chain(&features).map(|object| object.id).max().unwrap_or(0);
        let mut lines = vec![
            r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
            format!(
                r#"<map version="1.10" orientation="orthogonal" renderorder="right-down" width="{width}" height="{height}" tilewidth="{side}" tileheight="{side}" infinite="0" nextlayerid="{}" nextobjectid="{}">{}"#,
                layers.len() + 1,
                last_id.saturating_add(1),
                properties_element(self.properties()),
            ),
        ];
        lines.extend(tilesets(image, objects.iter().any(|object| matches!(object.shape, ObjectShape::Tile(_)))));
        lines.extend(layers.iter().zip(1..).map(|((tag, rest), id)| format!(" <{tag} id=\"{id}\" {rest}\n </{tag}>")));
        lines.push("</map>\n".to_owned());
        lines.join("\n")
    }

    /// The index of the first object that may lie above the tile layer. Some before it would change the terrain there.
    fn first_above_tiles(&self, objects: &[&MapObject]) -> usize {
        let mut rasteriser = Rasteriser::default();
        let mut would_repaint = |object: &MapObject| {
            let own = names_terrain(&object.properties);
            let Some(terrain) = object.terrain() else { return own };
            let Ok(runs) = rasteriser.cover(&object.shape, self.grid().bounds()) else { return true };
            runs.into_iter().flat_map(|run| run.cells()).any(|cell| self.grid().get(cell) != Some(terrain))
        };
        objects.iter().rposition(|object| would_repaint(object)).map_or(0, |last| last + 1)
    }

    /// An object for each start, deposit, link and line of waypoints, with the name and properties of its match in `with_roles`.
    fn feature_objects(&self, mut with_roles: Vec<&MapObject>) -> Vec<MapObject> {
        let starts = (1..).zip(self.starts()).map(|(player, cell)| {
            (ObjectRole::Start, "", ObjectShape::Point(cell.centre()), vec![Property::new("player", "int", player)])
        });
        let deposits = self.deposits().iter().map(|deposit| {
            let amount = deposit.amount.map(|amount| Property::new("amount", "int", amount));
            (ObjectRole::Resource, "", ObjectShape::Point(deposit.cell.centre()), Vec::from_iter(amount))
        });
        let links = self.links().iter().map(|link| {
            let cut = |part: Fx| Fx::from_bits(part.to_bits() & -(Fx::ONE.to_bits() / PARTS_A_CELL));
            let ends = [link.from, link.to].map(|end| Vec2::new(cut(end.x), cut(end.y)));
            (
                ObjectRole::Link(link.kind),
                link.name.as_str(),
                ObjectShape::Polyline(ends.into()),
                link_properties(link, ends),
            )
        });
        let waypoints = self.waypoints().iter().map(|line| {
            (
                ObjectRole::Waypoints,
                "",
                ObjectShape::Polyline(line.iter().map(|cell| cell.centre()).collect()),
                Vec::new(),
            )
        });
        let mut last_id = self.objects().iter().map(|object| object.id).max().unwrap_or(0);
        let mut objects = Vec::new();
        for (role, name, shape, properties) in starts.chain(deposits).chain(links).chain(waypoints) {
            let properties = Properties::from_named(properties);
            let found = with_roles.iter().position(|it| it.shape == shape && ObjectRole::of(it) == Some(role));
            objects.push(match found.map(|index| with_roles.remove(index)) {
                Some(it) => MapObject { properties: properties.inheriting(&it.properties), ..it.clone() },
                None => {
                    last_id = last_id.saturating_add(1);
                    let name = name.to_owned();
                    let class = role.class().to_owned();
                    MapObject { id: last_id, name, class, layer: String::new(), shape, properties, terrain_index: None }
                }
            });
        }
        objects
    }

    fn tile_numbers(&self) -> String {
        let digit = |terrain: &Terrain| {
            char::from(b'1' + Terrain::NAMED.iter().position(|named| named.1 == *terrain).unwrap_or(0) as u8)
        };
        let rows = self.grid().cells().chunks(self.width() as usize);
        let text =
            String::from_iter(rows.flat_map(|row| row.iter().flat_map(|terrain| [digit(terrain), ',']).chain(['\n'])));
        text.trim_end_matches([',', '\n']).to_owned()
    }
}

fn tilesets(image: &str, has_placeholder: bool) -> Vec<String> {
    let side = Map::TILE_PIXELS;
    let kinds = Terrain::NAMED.len() as u32;
    let size = format!(r#"tilewidth="{side}" tileheight="{side}" tilecount="{kinds}" columns="{kinds}""#);
    let image = format!(r#"<image source="{}" width="{}" height="{side}"/>"#, escaped(image), kinds * side);
    let mut lines = vec![format!(r#" <tileset firstgid="1" name="terrain" {size}>"#), format!("  {image}")];
    for (id, (name, _)) in Terrain::NAMED.iter().enumerate() {
        lines.push(format!(r#"  <tile id="{id}">{}</tile>"#, terrain_element(name)));
    }
    lines.push(" </tileset>".to_owned());
    if has_placeholder {
        lines.push(format!(
            r#" <tileset firstgid="{PLACEHOLDER_GID}" name="objects" {size} objectalignment="topleft">{image}</tileset>"#
        ));
    }
    lines
}

/// Only what differs from the defaults is written, so that a cost follows the line when somebody moves it.
fn link_properties(link: &OffMeshLink, [from, to]: [Vec2; 2]) -> Vec<Property> {
    let usual = OffMeshLink::new("", link.kind, from, to);
    let properties = [
        (link.two_way != usual.two_way).then(|| Property::new("two_way", "bool", link.two_way)),
        (link.width != usual.width).then(|| Property::new("width", "float", link.width)),
        (link.cost != usual.cost).then(|| Property::new("cost", "float", link.cost)),
        (link.seconds != usual.seconds).then(|| Property::new("seconds", "float", link.seconds)),
        (link.capacity != usual.capacity).then(|| Property::new("capacity", "int", link.capacity)),
        (link.largest != usual.largest).then(|| Property::new("largest", "int", link.largest.cells())),
        link.owner.map(|seat| Property::new("player", "int", u32::from(seat) + 1)),
    ];
    properties.into_iter().flatten().collect()
}

/// A layer's tag, and its text from after its id to before its closing tag.
type LayerText = (&'static str, String);

/// A layer for each run of objects that had the same layer and the same terrain.
fn object_layers<'a>(objects: &'a [&MapObject]) -> impl Iterator<Item = LayerText> + 'a {
    // An object that names its own terrain needs none from the layer.
    let inherited = |it: &MapObject| it.terrain().filter(|_| !names_terrain(&it.properties));
    let runs = objects.chunk_by(move |a, b| a.layer == b.layer && inherited(a) == inherited(b));
    runs.map(move |run| object_layer(&run[0].layer, inherited(run[0]), run.iter().copied()))
}

fn object_layer<'a>(name: &str, terrain: Option<Terrain>, objects: impl Iterator<Item = &'a MapObject>) -> LayerText {
    let terrain = Terrain::NAMED.iter().find(|named| Some(named.1) == terrain);
    let properties = terrain.map_or(String::new(), |(name, _)| terrain_element(name));
    let objects = String::from_iter(objects.map(|object| format!("\n  {}", object_element(object))));
    ("objectgroup", format!(r#"name="{}">{properties}{objects}"#, escaped(name)))
}

fn object_element(object: &MapObject) -> String {
    let line = |tag: &str, places: &[Vec2]| {
        let points = Vec::from_iter(places.iter().map(|&place| pixels(to_point(place))));
        let first = points.first().copied().unwrap_or_default();
        let from_first = Affine::translation(Affine::scale([-1.0; 2]).point(first));
        let points = points.iter().map(|&point| from_first.point(point).map(|part| part.to_string()).join(","));
        (position(first), format!(r#"<{tag} points="{}"/>"#, Vec::from_iter(points).join(" ")))
    };
    let (place, content) = match &object.shape {
        ObjectShape::Point(point) => (position(pixels(to_point(*point))), "<point/>".to_owned()),
        ObjectShape::Rectangle(bounds) => (box_attributes(bounds), String::new()),
        ObjectShape::Ellipse(bounds) => (box_attributes(bounds), "<ellipse/>".to_owned()),
        ObjectShape::Capsule(bounds) => (box_attributes(bounds), "<capsule/>".to_owned()),
        ObjectShape::Tile(bounds) => (format!(r#"gid="{PLACEHOLDER_GID}" {}"#, box_attributes(bounds)), String::new()),
        ObjectShape::Text(bounds, text) => (box_attributes(bounds), format!("<text>{}</text>", escaped(text))),
        ObjectShape::Polygon(places) => line("polygon", places),
        ObjectShape::Polyline(places) => line("polyline", places),
    };
    let names = [attribute("name", &object.name), attribute("type", &object.class)].concat();
    format!(r#"<object id="{}"{names} {place}>{}{content}</object>"#, object.id, properties_element(&object.properties))
}

fn box_attributes(bounds: &OrientedBox) -> String {
    let size @ [width, height] = pixels(to_point(bounds.size));
    let degrees = bounds.degrees.to_f64();
    let to_map = Affine::rotation(degrees).then(Affine::translation(pixels(to_point(bounds.middle))));
    let corner = Affine::scale([-0.5; 2]).then(to_map).point(size);
    format!(r#"{} width="{width}" height="{height}" rotation="{degrees}""#, position(corner))
}

fn position([x, y]: Point) -> String {
    format!(r#"x="{x}" y="{y}""#)
}

fn pixels(cells: Point) -> Point {
    Affine::scale([Map::TILE_PIXELS.into(); 2]).point(cells)
}

fn terrain_element(name: &str) -> String {
    format!(r#"<properties><property name="terrain" value="{name}"/></properties>"#)
}

fn properties_element(properties: &Properties) -> String {
    let list = String::from_iter(properties.iter().map(|property| property_element("property", property)));
    if list.is_empty() { list } else { format!("<properties>{list}</properties>") }
}

fn property_element(tag: &str, property: &Property) -> String {
    let Property { name, kind, custom_type, value, members } = property;
    let names = [attribute("name", name), attribute("type", kind), attribute("propertytype", custom_type)].concat();
    let content = match kind.as_str() {
        "class" => properties_element(members),
        "list" => String::from_iter(members.iter().map(|item| property_element("item", item))),
        _ => return format!(r#"<{tag}{names} value="{}"/>"#, escaped(value)),
    };
    format!("<{tag}{names}>{content}</{tag}>")
}

/// An attribute with a space before it, or nothing for an empty value.
fn attribute(key: &str, value: &str) -> String {
    if value.is_empty() { String::new() } else { format!(r#" {key}="{}""#, escaped(value)) }
}

/// An XML reader turns tabs and line ends in an attribute into spaces, and XML has no other control characters.
fn escaped(text: &str) -> String {
    let text = escape(text).replace('\t', "&#9;").replace('\n', "&#10;").replace('\r', "&#13;");
    text.replace(|character| matches!(character, ..' ' | '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
