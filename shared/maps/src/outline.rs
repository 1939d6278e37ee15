//! A map as bots and screens get it.

use phalanx_math::Vec2;
use serde::Serialize;

use crate::Map;

#[derive(Serialize)]
struct Outline<'a> {
    name: &'a str,
    width: u32,
    height: u32,
    rows: Vec<String>,
    starts: Vec<Vec2>,
    deposits: Vec<Vec2>,
}

impl Map {
    /// Its `name`, `width`, `height`, `rows` of terrain signs, and the middles of its `starts` and `deposits`.
    pub fn outline(&self) -> impl Serialize + '_ {
        let rows = self.grid().cells().chunks(self.width() as usize);
        Outline {
            name: self.name(),
            width: self.width(),
            height: self.height(),
            rows: rows.map(|row| row.iter().map(|terrain| terrain.sign()).collect()).collect(),
            starts: self.starts().iter().map(|start| start.centre()).collect(),
            deposits: self.deposits().iter().map(|deposit| deposit.cell.centre()).collect(),
        }
    }
}
