//! The layout at tick 0: deposits, first buildings and first units.

mod deposits;
mod placement;

use std::cmp::Reverse;

use bevy_ecs::world::World;
use phalanx_lockstep::PlayerId;
use phalanx_lockstep::text::printable;
use phalanx_maps::Map;
use phalanx_sim::{Footprint, Navigation, Position, Teams, Units};

pub(crate) use self::deposits::generate_deposits;
pub(crate) use self::placement::PlacementGrid;
use crate::economy::Deposit;
use crate::{Kind, Rules, unit};

/// The furthest walk from a start to one of its first buildings.
const BUILDING_STEPS: u32 = 64;

/// Error for a map that is too cramped for the rules.
#[derive(Debug, thiserror::Error)]
#[error("the map {} has no room near the start at {start} for {what}", printable(.map))]
pub(crate) struct NoRoom {
    map: String,
    start: phalanx_nav::Cell,
    what: String,
}

impl NoRoom {
    fn new(map: &Map, player: usize, what: &str) -> Self {
        Self { map: map.name().to_owned(), start: map.starts()[player], what: printable(what) }
    }
}

/// The positions of the deposits and buildings at tick 0.
#[derive(Debug)]
pub(crate) struct StartLayout {
    deposits: Vec<(Footprint, u32)>,
    buildings: Vec<(PlayerId, Kind, Footprint)>,
}

impl StartLayout {
    pub(crate) fn new(map: &Map, rules: &Rules) -> Result<Self, NoRoom> {
        let mut placement = PlacementGrid::new(map, rules);
        let economy = &rules.economy;
        let deposit = |deposit: &phalanx_maps::Deposit| {
            let cells =
                Footprint::around(deposit.cell.centre(), economy.deposit_size).0.intersection(map.grid().bounds());
            placement.reserve(cells);
            (Footprint(cells), deposit.amount.map_or(economy.deposit_gold, Into::into))
        };
        let mut start_layout = Self { deposits: map.deposits().iter().map(deposit).collect(), buildings: Vec::new() };

        let mut kinds: Vec<_> = rules.iter_kinds().filter(|(_, kind)| kind.is_building()).collect();
        kinds.sort_by_key(|(_, kind)| Reverse((kind.depot, kind.size)));
        for (kind, of_kind) in kinds.into_iter().flat_map(|kind| std::iter::repeat_n(kind, kind.1.at_start as usize)) {
            for (player, &start) in map.starts().iter().enumerate() {
                let squares =
                    placement.squares(start, of_kind.size.into()).take_while(|&(_, steps)| steps <= BUILDING_STEPS);
                let cells = squares
                    .map(|(cells, _)| cells)
                    .find(|&cells| placement.is_free(cells) && placement.is_clear_by(1, cells));
                let cells = cells.ok_or_else(|| NoRoom::new(map, player, &format!("its `{}`", of_kind.name)))?;
                placement.reserve(cells);
                start_layout.buildings.push((PlayerId(player as u8), kind, Footprint(cells)));
            }
        }
        Ok(start_layout)
    }

    pub(crate) fn deposit_footprints(&self) -> Vec<Footprint> {
        self.deposits.iter().map(|&(cells, _)| cells).collect()
    }

    /// All the gold in the ground.
    pub(crate) fn gold(&self) -> u64 {
        self.deposits.iter().map(|&(_, gold)| u64::from(gold)).sum()
    }

    /// Spawns everything that exists at tick 0. Each player's units are packed round its start, with the largest in the
    /// middle. The deposits come last.
    pub(crate) fn spawn_all(&self, world: &mut World, map: &Map, rules: &Rules) {
        let mut placement = PlacementGrid::new(map, rules);
        for (cells, _) in &self.deposits {
            placement.reserve(cells.0);
        }
        for (_, _, cells) in &self.buildings {
            placement.reserve(cells.0);
        }
        let mut kinds: Vec<_> =
            rules.iter_kinds().filter_map(|(kind, rules)| Some((kind, rules.body?, rules.at_start))).collect();
        kinds.sort_by_key(|(_, body, _)| Reverse(body.radius()));
        for (player, &start) in (0..).map(PlayerId).zip(map.starts()) {
            for &(_, kind, cells) in self.buildings.iter().filter(|&&(owner, ..)| owner == player) {
                let id = unit::spawn_building(world, player, kind, cells, rules.of(kind).health);
                unit::add_components(world, rules, id);
            }
            for &(kind, body, count) in &kinds {
                placement.set_class(body.class(), rules);
                let mut squares = placement.squares(start, body.size().cells()).map(|(cells, _)| cells);
                for _ in 0..count {
                    let free = squares.find(|&cells| placement.is_free(cells));
                    if let Some(cells) = free {
                        placement.reserve(cells);
                    }
                    // Units for which there is no room all start on one point, and spread out as far as they can.
                    let at = free.map_or(start.centre(), |cells| Footprint(cells).centre());
                    unit::spawn_unit(world, rules, player, kind, at);
                }
            }
        }
        for &(cells, gold) in &self.deposits {
            let mut navigation = world.resource_mut::<Navigation>();
            navigation.block(cells.0);
            navigation.reveal(cells.0, Teams::ALL);
            world.spawn_unit((Position(cells.centre()), cells, Deposit { gold }));
        }
    }
}
