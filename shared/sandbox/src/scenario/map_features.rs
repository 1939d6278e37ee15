//! The links and waypoints that a scenario adds to its map.

use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_maps::{Map, TomlError, TomlFile};
use phalanx_math::Vec2;
use phalanx_nav::{Cell, LinkKind, OffMeshLink, Size};
use toml::Spanned;

use super::file::{self, ScenarioFile};

/// Appends the scenario's links and waypoints to the map's own.
pub(super) fn add_features(mut map: Map, parsed: &ScenarioFile, file: &TomlFile) -> Result<Map, TomlError> {
    for entry in &parsed.link {
        let links = [map.links(), &[link(entry.get_ref(), file)?]].concat();
        map = map.with_links(links).map_err(|error| file.error(entry.span(), error))?;
    }
    let Some(lines) = &parsed.waypoints else { return Ok(map) };
    let cells = |line: &Vec<Spanned<Vec2>>| line.iter().map(|point| Cell::of(*point.get_ref())).collect();
    let all = map.waypoints().iter().cloned().chain(lines.get_ref().iter().map(cells)).collect();
    map.with_waypoints(all).map_err(|error| file.error(lines.span(), error))
}

fn link(parsed: &file::OffMeshLink, file: &TomlFile) -> Result<OffMeshLink, TomlError> {
    let Some(&(_, kind)) = LinkKind::NAMED.iter().find(|(name, _)| name == parsed.kind.get_ref()) else {
        return Err(file.unknown(
            parsed.kind.span(),
            "link",
            parsed.kind.get_ref(),
            LinkKind::NAMED.iter().map(|named| named.0),
        ));
    };
    let mut link = OffMeshLink::new(&parsed.name, kind, parsed.from, parsed.to);
    link.two_way = parsed.two_way.unwrap_or(link.two_way);
    link.width = parsed.width.unwrap_or(link.width);
    link.cost = parsed.cost.unwrap_or(link.cost);
    link.seconds = parsed.seconds.unwrap_or(link.seconds);
    link.capacity = parsed.capacity.unwrap_or(link.capacity);
    link.owner = parsed.player.as_ref().map(|player| file.within(player, 0..=MAX_PLAYERS as u8 - 1)).transpose()?;
    if let Some(cells) = &parsed.largest {
        link.largest = Size::ALL[usize::from(file.within(cells, 1..=3)?) - 1];
    }
    Ok(link)
}
