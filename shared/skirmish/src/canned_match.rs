//! The match from which the build's fingerprint is computed.

use phalanx_lockstep::{GameError, MatchOptions, MatchSetup};
use phalanx_maps::Map;
use phalanx_math::Vec2;
use phalanx_nav::{Cell, Grid, LinkKind, OffMeshLink, Rect, Terrain};

use crate::{Rules, Skirmish};

/// Long enough for bots to gather, build, train and fight.
const TICKS: u32 = 600;
const GOLD: u32 = 2000;

/// Two bases close together, with a wall and a teleporter between them. Each starts with one of every building and an army
/// of every unit.
pub(crate) fn setup(game: &Skirmish) -> Result<MatchSetup, GameError> {
    let (width, height) = (64, 40);
    let wall = Rect::new(31, 10, 2, 20);
    let terrain = |cell| if wall.contains(cell) { Terrain::WALL } else { Terrain::GROUND };
    let cells = Rect::new(0, 0, width, height).cells().map(terrain).collect();
    let grid = Grid::from_cells(width as u32, height as u32, cells).map_err(GameError::invalid)?;
    let teleporter = OffMeshLink::new("pad", LinkKind::Teleporter, Vec2::from_ints(28, 20), Vec2::from_ints(36, 20));
    let map = Map::new("canned", grid, vec![Cell::new(14, 20), Cell::new(49, 20)]);
    let map = map.and_then(|map| map.with_links(vec![teleporter])).map_err(GameError::invalid)?;

    let mut rules = Rules::default();
    rules.economy.gold = GOLD;
    rules.economy.far_deposits = 0;
    for kind in &mut rules.kinds {
        kind.at_start = kind.at_start.max(if kind.is_building() { 1 } else { 2 });
    }
    game.setup_with(&map, &rules, &MatchOptions::default().with_max_ticks(TICKS))
}
