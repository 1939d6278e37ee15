//! Tick 0: deposits, first buildings and first units.

mod deposits;
mod plot;

use std::cmp::Reverse;

use bevy_ecs::world::World;
use phalanx_lockstep::PlayerId;
use phalanx_lockstep::text::printable;
use phalanx_maps::Map;
use phalanx_sim::{Footprint, Navigation, Position, Units};

pub(crate) use self::deposits::scatter;
pub(crate) use self::plot::Plot;
use crate::economy::Deposit;
use crate::{Kind, Rules, unit};

/// The furthest walk from a start to one of its first buildings.
const BUILDING_STEPS: u32 = 64;

/// A map is too cramped for the rules.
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

/// Where everything that does not move stands at first.
#[derive(Debug)]
pub(crate) struct Opening {
    deposits: Vec<(Footprint, u32)>,
    buildings: Vec<(PlayerId, Kind, Footprint)>,
}

impl Opening {
    pub(crate) fn new(map: &Map, rules: &Rules) -> Result<Self, NoRoom> {
        let (mut plot, economy) = (Plot::new(map, rules), &rules.economy);
        let deposit = |deposit: &phalanx_maps::Deposit| {
            let cells =
                Footprint::around(deposit.cell.centre(), economy.deposit_size).0.intersection(map.grid().bounds());
            plot.take(cells);
            (Footprint(cells), deposit.amount.map_or(economy.deposit_gold, Into::into))
        };
        let mut opening = Self { deposits: map.deposits().iter().map(deposit).collect(), buildings: Vec::new() };

        let mut kinds: Vec<_> = rules.each().filter(|(_, kind)| kind.is_building()).collect();
        kinds.sort_by_key(|(_, kind)| Reverse((kind.depot, kind.size)));
        for (kind, of_kind) in kinds.into_iter().flat_map(|kind| std::iter::repeat_n(kind, kind.1.at_start as usize)) {
            for (player, &start) in map.starts().iter().enumerate() {
                let squares =
                    plot.squares(start, of_kind.size.into()).take_while(|&(_, steps)| steps <= BUILDING_STEPS);
                let cells =
                    squares.map(|(cells, _)| cells).find(|&cells| plot.is_free(cells) && plot.is_clear_by(1, cells));
                let cells = cells.ok_or_else(|| NoRoom::new(map, player, &format!("its `{}`", of_kind.name)))?;
                plot.take(cells);
                opening.buildings.push((PlayerId(player as u8), kind, Footprint(cells)));
            }
        }
        Ok(opening)
    }

    pub(crate) fn lodes(&self) -> Vec<Footprint> {
        self.deposits.iter().map(|&(cells, _)| cells).collect()
    }

    /// All the gold in the ground.
    pub(crate) fn gold(&self) -> u64 {
        self.deposits.iter().map(|&(_, gold)| u64::from(gold)).sum()
    }

    /// Each player's units are packed round its start, with the largest in the middle. The deposits come last.
    pub(crate) fn deploy(&self, world: &mut World, map: &Map, rules: &Rules) {
        let mut plot = Plot::new(map, rules);
        self.deposits.iter().for_each(|(cells, _)| plot.take(cells.0));
        self.buildings.iter().for_each(|(_, _, cells)| plot.take(cells.0));
        let mut kinds: Vec<_> =
            rules.each().filter_map(|(kind, rules)| Some((kind, rules.body?, rules.at_start))).collect();
        kinds.sort_by_key(|(_, body, _)| Reverse(body.radius()));
        for (player, &start) in (0..).map(PlayerId).zip(map.starts()) {
            for &(_, kind, cells) in self.buildings.iter().filter(|&&(owner, ..)| owner == player) {
                let id = unit::spawn_building(world, player, kind, cells, rules.of(kind).health);
                unit::equip(world, rules, id);
            }
            for &(kind, body, count) in &kinds {
                plot.walk_as(body.class(), rules);
                let mut squares = plot.squares(start, body.size().cells()).map(|(cells, _)| cells);
                for _ in 0..count {
                    let free = squares.find(|&cells| plot.is_free(cells)).inspect(|&cells| plot.take(cells));
                    // Those for whom there is no room start in a heap, and spread out as far as they can.
                    let at = free.map_or(start.centre(), |cells| Footprint(cells).centre());
                    unit::spawn_unit(world, rules, player, kind, at);
                }
            }
        }
        for &(cells, gold) in &self.deposits {
            world.resource_mut::<Navigation>().block(cells.0);
            world.spawn_unit((Position(cells.centre()), cells, Deposit { gold }));
        }
    }
}
