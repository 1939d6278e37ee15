//! From polylines to links and waypoints.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Grid, LinkKind, OffMeshLink, Size, Terrain};

use super::properties::{value_of, whole_number};
use super::role::ObjectRole;
use crate::error::{excerpt, suggestion};
use crate::{Map, MapObject, ObjectShape, Properties, Property};

/// A link's ends are kept to this fraction of a cell. Tiled's numbers hold that exactly, even on the largest map.
pub(super) const PARTS_A_CELL: i32 = 256;
const SIZES: [&str; 3] = ["small", "medium", "large"];

/// Reads a link. `players` has the `player` of each start, by seat. An error names the link.
pub(super) fn read_link(
    object: &MapObject,
    kind: LinkKind,
    grid: &Grid,
    players: &[Option<u32>],
) -> Result<OffMeshLink, String> {
    let name = if object.name.is_empty() { format!("{} {}", kind.name(), object.id) } else { object.name.clone() };
    let title = format!("the {} {}", kind.name(), excerpt(&name));
    let ends = match &object.shape {
        ObjectShape::Polyline(points) if points.len() == 2 => [points[0], points[1]],
        _ => return Err(format!("{title} must be a polyline of two points, from one mouth to the other")),
    };
    let step = Fx::ONE.to_bits() / PARTS_A_CELL;
    let round = |part: Fx| Fx::from_bits((part.to_bits() + step / 2) & -step);
    let [from, to] = ends.map(|end| Vec2::new(round(end.x), round(end.y)));
    let link = with_properties(OffMeshLink::new(&name, kind, from, to), &object.properties, players);
    let link = link.map_err(|cause| format!("in {title}, {cause}"))?;
    link.check(grid).map_err(|error| error.to_string())?;
    Ok(link)
}

fn with_properties(
    mut link: OffMeshLink,
    properties: &Properties,
    players: &[Option<u32>],
) -> Result<OffMeshLink, String> {
    // A misspelt property would leave a gate open to all. Those that begin with an underscore are for other programs.
    let known = ObjectRole::Link(link.kind).properties();
    let is_known = |it: &Property| it.name.trim().starts_with('_') || known.iter().any(|name| it.is_named(name));
    if let Some(key) = properties.iter().find(|property| !is_known(property)).map(|property| property.name.trim()) {
        return Err(format!("there is no property {}; {}", excerpt(key), suggestion(key, known)));
    }
    let decimal = |key| value_of(properties, key, "a number such as 2.5, and below 32768", Property::as_fixed);
    let count = |property: &Property| u16::try_from(property.as_int()?).ok();
    let sizes = "1, 2 or 3 cells, or small, medium or large";
    link.two_way = value_of(properties, "two_way", "true or false", Property::as_bool)?.unwrap_or(link.two_way);
    link.width = decimal("width")?.unwrap_or(link.width);
    link.cost = decimal("cost")?.unwrap_or(link.cost);
    link.seconds = decimal("seconds")?.unwrap_or(link.seconds);
    link.capacity = value_of(properties, "capacity", "a whole number from 1 to 4096", count)?.unwrap_or(link.capacity);
    link.largest = value_of(properties, "largest", sizes, size)?.unwrap_or(link.largest);
    link.owner = whole_number(properties, "player")?.map(|player| seat(player, players)).transpose()?;
    Ok(link)
}

fn size(property: &Property) -> Option<Size> {
    let named = SIZES.iter().position(|name| property.value.trim().eq_ignore_ascii_case(name));
    let index = named.or_else(|| usize::try_from(property.as_int()?).ok()?.checked_sub(1))?;
    Size::ALL.get(index).copied()
}

/// The seat of the start with this `player`. Unless the starts are numbered otherwise, players count from 1.
fn seat(player: u32, players: &[Option<u32>]) -> Result<u8, String> {
    if let Some(seat) = players.iter().position(|&own| own == Some(player)) {
        return Ok(seat as u8);
    }
    if !players.iter().zip(1..).all(|(own, number)| own.is_none_or(|own| own == number)) {
        return Err(format!("the property \"player\" is {player}, and no start has that"));
    }
    let seat = player.checked_sub(1).filter(|&seat| seat < Map::MAX_STARTS as u32);
    seat.map(|seat| seat as u8).ok_or_else(|| format!("the property \"player\" must be from 1 to {}", Map::MAX_STARTS))
}

/// Reads a line of waypoints. A polygon is a line that ends where it began.
pub(super) fn read_waypoints(object: &MapObject, grid: &Grid) -> Result<Vec<Cell>, String> {
    let named = if object.name.is_empty() { String::new() } else { format!(" {}", excerpt(&object.name)) };
    let (points, last) = match &object.shape {
        ObjectShape::Polyline(points) if points.len() >= 2 => (points, None),
        ObjectShape::Polygon(points) if points.len() >= 2 => (points, points.first()),
        _ => return Err(format!("the waypoints{named} must be a polyline or a polygon, of two points or more")),
    };
    let checked = |cell: Cell| match grid.get(cell) {
        None => Err(format!("the waypoints{named} have a point at {cell}, off the map")),
        Some(Terrain::WALL) => Err(format!("the waypoints{named} have a point in a wall, at {cell}")),
        Some(_) => Ok(cell),
    };
    points.iter().chain(last).map(|&point| checked(Cell::of(point))).collect()
}
