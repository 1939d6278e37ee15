//! From polylines to links and waypoints.

use phalanx_nav::{Cell, Grid, Link, LinkKind, Terrain};
use tiled::{Object, ObjectShape};

use super::place::Frame;
use super::values::{count, decimal, flag, size, whole};
use crate::Map;
use crate::error::{excerpt, suggestion};

const PROPERTIES: [&str; 7] = ["two_way", "width", "cost", "seconds", "capacity", "largest", "player"];

/// `starts` are all of the map's, in order. An error names the link.
pub(super) fn link(
    object: &Object,
    kind: LinkKind,
    frame: Frame,
    grid: &Grid,
    starts: &[(Option<u32>, Cell)],
) -> Result<Link, String> {
    let name = if object.name.is_empty() { format!("{} {}", kind.name(), object.id()) } else { object.name.clone() };
    let title = format!("the {} {}", kind.name(), excerpt(&name));
    let ends = match &object.shape {
        ObjectShape::Polyline { points } if points.len() == 2 => [points[0], points[1]],
        _ => return Err(format!("{title} must be a polyline of two points, from one mouth to the other")),
    };
    let [from, to] = ends.map(|end| frame.place(object, end));
    let link = with_properties(Link::new(&name, kind, from, to), object, starts);
    let link = link.map_err(|cause| format!("in {title}, {cause}"))?;
    link.check(grid).map_err(|error| error.to_string())?;
    Ok(link)
}

fn with_properties(mut link: Link, object: &Object, starts: &[(Option<u32>, Cell)]) -> Result<Link, String> {
    // A misspelt property would leave a gate open to all. Those that begin with an underscore are for other programs.
    let is_known = |key: &str| key.starts_with('_') || PROPERTIES.iter().any(|known| known.eq_ignore_ascii_case(key));
    if let Some(key) = object.properties.keys().map(|key| key.trim()).filter(|key| !is_known(key)).min() {
        return Err(format!("there is no property {}; {}", excerpt(key), suggestion(key, &PROPERTIES)));
    }
    link.two_way = flag(object, "two_way")?.unwrap_or(link.two_way);
    link.width = decimal(object, "width")?.unwrap_or(link.width);
    link.cost = decimal(object, "cost")?.unwrap_or(link.cost);
    link.seconds = decimal(object, "seconds")?.unwrap_or(link.seconds);
    link.capacity = count(object, "capacity")?.unwrap_or(link.capacity);
    link.largest = size(object, "largest")?.unwrap_or(link.largest);
    link.owner = whole(object, "player")?.map(|player| seat(player, starts)).transpose()?;
    Ok(link)
}

/// The seat of the start with this `player`. Unless the starts are numbered otherwise, players count from 1.
fn seat(player: u32, starts: &[(Option<u32>, Cell)]) -> Result<u8, String> {
    if let Some(seat) = starts.iter().position(|start| start.0 == Some(player)) {
        return Ok(seat as u8);
    }
    if !starts.iter().zip(1..).all(|(start, number)| start.0.is_none_or(|own| own == number)) {
        return Err(format!("the property \"player\" is {player}, and no start has that"));
    }
    let seat = player.checked_sub(1).filter(|&seat| seat < Map::MAX_STARTS as u32);
    seat.map(|seat| seat as u8).ok_or_else(|| format!("the property \"player\" must be from 1 to {}", Map::MAX_STARTS))
}

/// A polygon is a line that ends where it began.
pub(super) fn waypoints(object: &Object, frame: Frame, grid: &Grid) -> Result<Vec<Cell>, String> {
    let named = if object.name.is_empty() { String::new() } else { format!(" {}", excerpt(&object.name)) };
    let (points, last) = match &object.shape {
        ObjectShape::Polyline { points } if points.len() >= 2 => (points, None),
        ObjectShape::Polygon { points } if points.len() >= 2 => (points, points.first()),
        _ => return Err(format!("the waypoints{named} must be a polyline or a polygon, of two points or more")),
    };
    let checked = |cell: Cell| match grid.get(cell) {
        None => Err(format!("the waypoints{named} have a point at {cell}, off the map")),
        Some(Terrain::WALL) => Err(format!("the waypoints{named} have a point in a wall, at {cell}")),
        Some(_) => Ok(cell),
    };
    points.iter().chain(last).map(|&point| checked(frame.cell(object, point))).collect()
}
