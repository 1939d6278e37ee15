//! Puts deposits on a map that has none.

use phalanx_maps::{Deposit, Map};
use phalanx_math::{Fx, Vec2, WideFx};
use phalanx_nav::{Cell, Rect};
use phalanx_sim::Footprint;

use super::{NoRoom, PlacementGrid, StartLayout};
use crate::Rules;

/// How far behind a start its deposits lie, if there is room.
const HOME_OFFSET: i32 = 9;
/// No deposit is nearer to a start.
const MIN_START_DISTANCE: Fx = Fx::from_int(7);
/// The furthest walk to a home deposit, and the nearest and furthest to a far one.
const HOME_STEPS: u32 = 24;
const FAR_STEPS: (u32, u32) = (28, 44);

/// Generates deposits: some behind each start, and some more at a distance where the map has room for every player's.
pub(crate) fn generate_deposits(map: &Map, rules: &Rules) -> Result<Vec<Deposit>, NoRoom> {
    let mut placer =
        DepositPlacer { map, placement: PlacementGrid::new(map, rules), side: rules.economy.deposit_size.into() };
    for (_, _, cells) in StartLayout::new(map, rules)?.buildings {
        placer.placement.reserve(cells.0);
    }
    let middle = Footprint(map.grid().bounds()).centre();
    let mut found = Vec::new();
    for _ in 0..rules.economy.home_deposits {
        for (player, &start) in map.starts().iter().enumerate() {
            let ideal = start.centre() + (start.centre() - middle).normalized() * HOME_OFFSET;
            let site = placer.find(start, (0, HOME_STEPS), |at| (at - ideal).length_squared().to_bits());
            found.push(site.ok_or_else(|| NoRoom::new(map, player, "its deposits"))?);
        }
    }
    let mut firsts: Option<Vec<Vec2>> = None;
    let busy: Vec<Vec2> = map.starts().iter().map(|start| start.centre()).chain([middle]).collect();
    for _ in 0..rules.economy.far_deposits {
        // The first lies as far from everybody as it can, and the others beside it.
        let remoteness =
            |at: Vec2| busy.iter().map(|&other| (at - other).length_squared()).min().unwrap_or(WideFx::ZERO);
        let cost = |player: usize, at: Vec2| match &firsts {
            Some(firsts) => (at - firsts[player]).length_squared().to_bits(),
            None => -remoteness(at).to_bits(),
        };
        let find = |(player, &start): (usize, &Cell)| placer.find(start, FAR_STEPS, |at| cost(player, at));
        let Some(round) = map.starts().iter().enumerate().map(find).collect::<Option<Vec<_>>>() else { break };
        if firsts.is_none() {
            firsts = Some(round.iter().map(|cells| cells.centre()).collect());
        }
        found.extend(round);
    }
    // A map stores a deposit as one cell. Pick the one for which `Footprint::around` gives the same square.
    let inset = (placer.side - 1) / 2;
    Ok(found.into_iter().map(|Footprint(cells)| Deposit::new(Cell::new(cells.x + inset, cells.y + inset))).collect())
}

/// Finds free sites for deposits, and reserves them.
struct DepositPlacer<'a> {
    map: &'a Map,
    placement: PlacementGrid<'a>,
    side: i32,
}

impl DepositPlacer<'_> {
    /// Reserves the site of least `cost` within a range of steps. It takes one that narrows a passage only if it must.
    fn find(&mut self, start: Cell, (least, most): (u32, u32), cost: impl Fn(Vec2) -> i64) -> Option<Footprint> {
        let placement = &self.placement;
        let squares = placement.squares(start, self.side).take_while(|&(_, steps)| steps <= most);
        let mut places: Vec<Rect> = squares.filter(|&(_, steps)| steps >= least).map(|(cells, _)| cells).collect();
        places.sort_by_cached_key(|&cells| cost(Footprint(cells).centre()));
        let is_clear_of_starts = |cells: Rect| {
            self.map
                .starts()
                .iter()
                .all(|start| !start.centre().is_within(MIN_START_DISTANCE, Footprint(cells).centre()))
        };
        let free = || places.iter().copied().filter(|&cells| placement.is_free(cells));
        let roomy = free().find(|&cells| {
            is_clear_of_starts(cells) && placement.is_clear_by(3, cells) && placement.leaves_passage(cells)
        });
        let cells = roomy.or_else(|| free().find(|&cells| least == 0 && placement.is_clear_by(1, cells)))?;
        self.placement.reserve(cells);
        Some(Footprint(cells))
    }
}
