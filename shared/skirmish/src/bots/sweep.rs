//! A bot's search of the whole map, for the last buildings of an enemy.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_math::Fx;
use phalanx_nav::{Cell, Rect};
use phalanx_sim::UnitId;
use serde::{Deserialize, Serialize};

use super::perception::{Perception, Unit, has_status, select};
use crate::{Command, MoveArgs, UnitStatus};

/// The side of a block, whose cells are the bits of one word.
const SIDE: i32 = 8;
/// The most units that are given a block in one decision.
const MAX_ORDERS: usize = 12;

/// A sweep of all ground that could hold a building. Each unit takes the nearest block that has cells left to see.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct MapSweep {
    /// By block, a bit for each cell that has not been seen in this round.
    unseen: BTreeMap<u32, u64>,
    /// The block that each unit was sent to.
    assigned: BTreeMap<UnitId, u32>,
    /// Whether a round has begun. The first leaves out the ground that has been explored.
    has_begun: bool,
}

fn block_of(cell: Cell) -> u32 {
    ((cell.y / SIDE) as u32) << 16 | (cell.x / SIDE) as u32
}

fn cells_of(block: u32) -> Rect {
    Rect::new((block & 0xffff) as i32 * SIDE, (block >> 16 & 0xffff) as i32 * SIDE, SIDE, SIDE)
}

fn mask_of(block: u32, is_set: impl Fn(Cell) -> bool) -> u64 {
    cells_of(block).cells().enumerate().fold(0, |mask, (bit, cell)| mask | u64::from(is_set(cell)) << bit)
}

impl MapSweep {
    /// Ends the sweep, since an enemy has been found. The next goes on where this one stopped.
    pub(super) fn pause(&mut self) {
        self.assigned.clear();
    }

    /// Returns an attack-move for each unit that has no block to search.
    pub(super) fn command(&mut self, perception: &Perception, units: &[&Unit]) -> Vec<Command> {
        if self.unseen.is_empty() {
            self.begin_round(perception);
        }
        self.record_seen(perception, units);
        let mut assigned = BTreeMap::new();
        for unit in units {
            match self.assigned.get(&unit.id) {
                // It has got as near as it can.
                Some(block) if has_status(unit, UnitStatus::Idle) => _ = self.unseen.remove(block),
                Some(&block) if self.unseen.contains_key(&block) => _ = assigned.insert(unit.id, block),
                _ => {}
            }
        }
        self.assigned = assigned;
        let mut taken = BTreeSet::from_iter(self.assigned.values().copied());
        let is_free = |unit: &&&Unit| !self.assigned.contains_key(&unit.id) && !has_status(unit, UnitStatus::Fighting);
        let mut commands = Vec::new();
        for unit in Vec::from_iter(units.iter().filter(is_free).take(MAX_ORDERS)) {
            let open = self.unseen.iter().filter(|(block, _)| !taken.contains(block));
            let places = open.filter_map(|(&block, mask)| {
                Some((block, cells_of(block).cells().nth(mask.trailing_zeros() as usize)?))
            });
            let Some((block, cell)) = places.min_by_key(|(_, cell)| (cell.centre() - unit.at).length_squared()) else {
                break;
            };
            taken.insert(block);
            self.assigned.insert(unit.id, block);
            commands.push(Command::AttackMove(MoveArgs::new(select([*unit]), cell.centre())));
        }
        commands
    }

    fn begin_round(&mut self, perception: &Perception) {
        let grid = perception.map.grid();
        let ground = &perception.rules.classes[usize::from(perception.rules.ground.0)];
        let is_wanted = |cell: Cell| {
            grid.get(cell).is_some_and(|terrain| ground.cost(terrain).is_some())
                && (self.has_begun || !perception.lens.has_explored(cell))
        };
        let Rect { width, height, .. } = grid.bounds();
        let corners = Rect::new(0, 0, (width + SIDE - 1) / SIDE, (height + SIDE - 1) / SIDE).cells();
        let blocks = corners.map(|corner| block_of(Cell::new(corner.x * SIDE, corner.y * SIDE)));
        self.unseen = blocks.map(|block| (block, mask_of(block, is_wanted))).filter(|&(_, mask)| mask != 0).collect();
        self.has_begun = true;
    }

    /// Strikes off the cells in sight, in the blocks round the units and the bot's buildings.
    fn record_seen(&mut self, perception: &Perception, units: &[&Unit]) {
        let mut blocks = BTreeSet::new();
        for unit in units.iter().chain(&perception.buildings) {
            let kind = perception.kind(unit);
            let cell = Cell::of(unit.at);
            let area = Rect::spanning(cell, cell).grown((kind.sight + kind.extent() + Fx::ONE).ceil());
            let area = area.intersection(perception.map.grid().bounds());
            for y in area.y / SIDE..=(area.bottom() - 1) / SIDE {
                blocks.extend(
                    (area.x / SIDE..=(area.right() - 1) / SIDE).map(|x| block_of(Cell::new(x * SIDE, y * SIDE))),
                );
            }
        }
        for block in blocks {
            let Some(mask) = self.unseen.get_mut(&block) else { continue };
            *mask &= !mask_of(block, |cell| perception.lens.sees(cell));
            if *mask == 0 {
                self.unseen.remove(&block);
            }
        }
    }
}
