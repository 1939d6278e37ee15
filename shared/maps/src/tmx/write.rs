//! A map as a Tiled file.

use std::fmt::Write;

use phalanx_nav::{Cell, Terrain};

use crate::Map;

impl Map {
    /// The side of a tile in [`Self::to_tiled`], in pixels.
    pub const TILE_PIXELS: u32 = 16;

    /// The map as the text of a `.tmx` file. Its tileset is the picture `image`: a row of one tile for each of
    /// [`Terrain::NAMED`]. Other terrain becomes ground.
    pub fn to_tiled(&self, image: &str) -> String {
        let (width, height, side, kinds) =
            (self.width(), self.height(), Self::TILE_PIXELS, Terrain::NAMED.len() as u32);
        let size = format!(r#"tilewidth="{side}" tileheight="{side}""#);
        let mut lines = vec![
            r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
            format!(
                r#"<map version="1.10" orientation="orthogonal" renderorder="right-down" width="{width}" height="{height}" {size} infinite="0" nextlayerid="3" nextobjectid="{}">"#,
                self.starts().len() + self.deposits().len() + 1
            ),
            format!(r#" <tileset firstgid="1" name="terrain" {size} tilecount="{kinds}" columns="{kinds}">"#),
            format!(
                r#"  <image source="{}" width="{}" height="{side}"/>"#,
                quick_xml::escape::escape(image),
                kinds * side
            ),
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
        let starts = (1..).zip(self.starts()).map(|(player, &cell)| ("start", cell, Some(("player", player))));
        let deposits = self
            .deposits()
            .iter()
            .map(|deposit| ("resource", deposit.cell, deposit.amount.map(|amount| ("amount", amount.get()))));
        lines.extend(
            (1..).zip(starts.chain(deposits)).map(|(id, (role, cell, property))| point(id, role, cell, property)),
        );
        lines.push(" </objectgroup>\n</map>\n".to_owned());
        lines.join("\n")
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

fn point(id: u32, role: &str, cell: Cell, property: Option<(&str, u32)>) -> String {
    let [x, y] = [cell.x, cell.y].map(|part| part as u32 * Map::TILE_PIXELS + Map::TILE_PIXELS / 2);
    let mut text = format!(r#"  <object id="{id}" type="{role}" x="{x}" y="{y}">"#);
    if let Some((name, value)) = property {
        let _ = write!(text, r#"<properties><property name="{name}" type="int" value="{value}"/></properties>"#);
    }
    text + "<point/></object>"
}
