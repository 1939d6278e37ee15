//! What a scenario adds to its map: links and waypoints.

use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_maps::{Map, TomlError, TomlFile};
use phalanx_math::Vec2;
use phalanx_nav::{Cell, LinkKind, OffMeshLink, Size};
use toml::Spanned;

use super::file::{self, File};

/// The map with the scenario's links and waypoints after its own.
pub(super) fn furnish(mut map: Map, written: &File, file: &TomlFile) -> Result<Map, TomlError> {
    for entry in &written.link {
        let links = [map.links(), &[link(entry.get_ref(), file)?]].concat();
        map = map.with_links(links).map_err(|error| file.error(entry.span(), error))?;
    }
    let Some(lines) = &written.waypoints else { return Ok(map) };
    let cells = |line: &Vec<Spanned<Vec2>>| line.iter().map(|point| Cell::of(*point.get_ref())).collect();
    let all = map.waypoints().iter().cloned().chain(lines.get_ref().iter().map(cells)).collect();
    map.with_waypoints(all).map_err(|error| file.error(lines.span(), error))
}

fn link(written: &file::OffMeshLink, file: &TomlFile) -> Result<OffMeshLink, TomlError> {
    let Some(&(_, kind)) = LinkKind::NAMED.iter().find(|(name, _)| name == written.kind.get_ref()) else {
        return Err(file.unknown(
            written.kind.span(),
            "link",
            written.kind.get_ref(),
            LinkKind::NAMED.iter().map(|named| named.0),
        ));
    };
    let mut link = OffMeshLink::new(&written.name, kind, written.from, written.to);
    link.two_way = written.two_way.unwrap_or(link.two_way);
    link.width = written.width.unwrap_or(link.width);
    link.cost = written.cost.unwrap_or(link.cost);
    link.seconds = written.seconds.unwrap_or(link.seconds);
    link.capacity = written.capacity.unwrap_or(link.capacity);
    link.owner = written.player.as_ref().map(|player| file.within(player, 0..=MAX_PLAYERS as u8 - 1)).transpose()?;
    if let Some(cells) = &written.largest {
        link.largest = Size::ALL[usize::from(file.within(cells, 1..=3)?) - 1];
    }
    Ok(link)
}
