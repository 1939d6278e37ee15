//! A map as a Tiled file.

use std::fmt::Display;

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Link, Terrain};
use quick_xml::escape::escape;

use super::place::PARTS_A_CELL;
use crate::Map;

impl Map {
    /// The side of a tile in [`Self::to_tiled`], in pixels.
    pub const TILE_PIXELS: u32 = 16;

    /// The map as the text of a `.tmx` file. Its tileset is the picture `image`: a row of one tile for each of
    /// [`Terrain::NAMED`]. Other terrain becomes ground, and links' ends are cut to a 256th of a cell.
    pub fn to_tiled(&self, image: &str) -> String {
        let (width, height, side, kinds) =
            (self.width(), self.height(), Self::TILE_PIXELS, Terrain::NAMED.len() as u32);
        let size = format!(r#"tilewidth="{side}" tileheight="{side}""#);
        let objects = self.objects();
        let mut lines = vec![
            r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
            format!(
                r#"<map version="1.10" orientation="orthogonal" renderorder="right-down" width="{width}" height="{height}" {size} infinite="0" nextlayerid="3" nextobjectid="{}">"#,
                objects.len() + 1
            ),
            format!(r#" <tileset firstgid="1" name="terrain" {size} tilecount="{kinds}" columns="{kinds}">"#),
            format!(r#"  <image source="{}" width="{}" height="{side}"/>"#, escape(image), kinds * side),
        ];
        for (id, (name, _)) in Terrain::NAMED.iter().enumerate() {
            lines.push(format!(
                r#"  <tile id="{id}"><properties><property name="terrain" value="{name}"/></properties></tile>"#
            ));
        }
        lines.push(" </tileset>".to_owned());
        lines.push(format!(r#" <layer id="1" name="Terrain" width="{width}" height="{height}">"#));
        lines.push(format!("  <data encoding=\"csv\">\n{}\n</data>\n </layer>", self.tile_numbers()));
        lines.push(r#" <objectgroup id="2" name="Places">"#.to_owned());
        lines.extend(objects.iter().zip(1..).map(|(object, id)| format!(r#"  <object id="{id}" {object}</object>"#)));
        lines.push(" </objectgroup>\n</map>\n".to_owned());
        lines.join("\n")
    }

    /// Each from after its id to before its closing tag.
    fn objects(&self) -> Vec<String> {
        let starts = (1..).zip(self.starts()).map(|(player, &cell)| point("start", cell, Some(("player", player))));
        let deposits = self
            .deposits()
            .iter()
            .map(|deposit| point("resource", deposit.cell, deposit.amount.map(|amount| ("amount", amount.get()))));
        let waypoints = self
            .waypoints()
            .iter()
            .map(|line| polyline("waypoints", &Vec::from_iter(line.iter().map(|cell| cell.centre())), Vec::new()));
        starts.chain(deposits).chain(self.links().iter().map(link)).chain(waypoints).collect()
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

fn point(role: &str, cell: Cell, number: Option<(&str, u32)>) -> String {
    let properties = Vec::from_iter(number.map(|(name, value)| property(name, "int", value)));
    object(role, cell.centre(), properties) + "<point/>"
}

/// Only what differs from the defaults is written, so that a cost follows the line when somebody moves it.
fn link(link: &Link) -> String {
    let cut = |part: Fx| Fx::from_bits(part.to_bits() & -(Fx::ONE.to_bits() / PARTS_A_CELL));
    let [from, to] = [link.from, link.to].map(|end| Vec2::new(cut(end.x), cut(end.y)));
    let usual = Link::new("", link.kind, from, to);
    let properties = [
        (link.two_way != usual.two_way).then(|| property("two_way", "bool", link.two_way)),
        (link.width != usual.width).then(|| decimal("width", link.width)),
        (link.cost != usual.cost).then(|| decimal("cost", link.cost)),
        (link.seconds != usual.seconds).then(|| decimal("seconds", link.seconds)),
        (link.capacity != usual.capacity).then(|| property("capacity", "int", link.capacity)),
        (link.largest != usual.largest).then(|| property("largest", "int", link.largest.cells())),
        link.owner.map(|seat| property("player", "int", u32::from(seat) + 1)),
    ];
    let line = polyline(link.kind.name(), &[from, to], properties.into_iter().flatten().collect());
    format!(r#"name="{}" {line}"#, escape(&link.name))
}

fn polyline(role: &str, places: &[Vec2], properties: Vec<String>) -> String {
    let points = places.iter().map(|&place| pixels(place - places[0]).map(|part| part.to_string()).join(","));
    format!(r#"{}<polyline points="{}"/>"#, object(role, places[0], properties), Vec::from_iter(points).join(" "))
}

fn object(role: &str, place: Vec2, properties: Vec<String>) -> String {
    let [x, y] = pixels(place);
    let list =
        if properties.is_empty() { String::new() } else { format!("<properties>{}</properties>", properties.concat()) };
    format!(r#"type="{role}" x="{x}" y="{y}">{list}"#)
}

#[allow(clippy::float_arithmetic, reason = "it is exact, and only for the file")]
fn pixels(place: Vec2) -> [f64; 2] {
    [place.x, place.y].map(|part| part.to_f64() * f64::from(Map::TILE_PIXELS))
}

/// A float is read with 24 bits, so a value that needs more is written as a string.
fn decimal(name: &str, value: Fx) -> String {
    let read = value.to_string().parse::<f32>().ok().and_then(|read| Fx::from_f64(read.into()));
    property(name, if read == Some(value) { "float" } else { "string" }, value)
}

fn property(name: &str, kind: &str, value: impl Display) -> String {
    format!(r#"<property name="{name}" type="{kind}" value="{value}"/>"#)
}
