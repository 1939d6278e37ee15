//! A map's JSON description, for bots and the viewer.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{LinkKind, OffMeshLink};
use serde::Serialize;

use crate::Map;

#[derive(Serialize)]
struct MapOutline<'a> {
    name: &'a str,
    width: u32,
    height: u32,
    rows: Vec<String>,
    starts: Vec<Vec2>,
    deposits: Vec<Vec2>,
    links: Vec<LinkOutline<'a>>,
    waypoints: Vec<Vec<Vec2>>,
}

#[derive(Serialize)]
struct LinkOutline<'a> {
    name: &'a str,
    kind: LinkKind,
    from: Vec2,
    to: Vec2,
    two_way: bool,
    width: Fx,
    cost: Fx,
    seconds: Fx,
    capacity: u16,
    /// The width of the largest unit that fits, in cells.
    largest: i32,
    owner: Option<u8>,
}

impl<'a> From<&'a OffMeshLink> for LinkOutline<'a> {
    fn from(link: &'a OffMeshLink) -> Self {
        let OffMeshLink { ref name, kind, from, to, two_way, width, cost, seconds, capacity, largest, owner, .. } =
            *link;
        Self { name, kind, from, to, two_way, width, cost, seconds, capacity, largest: largest.cells(), owner }
    }
}

impl Map {
    /// Returns a serializable description of the map: its `name`, `width`, `height`, `rows` of terrain characters, the
    /// centres of its `starts` and `deposits`, its `links`, and its lines of `waypoints`.
    pub fn outline(&self) -> impl Serialize + '_ {
        let rows = self.grid().cells().chunks(self.width() as usize);
        MapOutline {
            name: self.name(),
            width: self.width(),
            height: self.height(),
            rows: rows.map(|row| row.iter().map(|terrain| terrain.sign()).collect()).collect(),
            starts: self.starts().iter().map(|start| start.centre()).collect(),
            deposits: self.deposits().iter().map(|deposit| deposit.cell.centre()).collect(),
            links: self.links().iter().map(LinkOutline::from).collect(),
            waypoints: self.waypoints().iter().map(|line| line.iter().map(|cell| cell.centre()).collect()).collect(),
        }
    }
}
