//! Puts deposits on a map that has none.

use phalanx_maps::{Deposit, Map};
use phalanx_math::{Fx, Vec2, WideFx};
use phalanx_nav::{Cell, Rect};
use phalanx_sim::Footprint;

use super::{NoRoom, Opening, Plot};
use crate::Rules;

/// How far behind a start its deposits lie, if there is room.
const BEHIND: i32 = 9;
/// No deposit is nearer to a start.
const NEAREST: Fx = Fx::from_int(7);
/// The furthest walk to a home deposit, and the nearest and furthest to a far one.
const HOME_STEPS: u32 = 24;
const FAR_STEPS: (u32, u32) = (28, 44);

/// Each start gets some behind it, and some more at a distance where the map has room for all of them.
pub(crate) fn scatter(map: &Map, rules: &Rules) -> Result<Vec<Deposit>, NoRoom> {
    let mut prospector = Prospector { map, plot: Plot::new(map, rules), side: rules.economy.deposit_size.into() };
    Opening::new(map, rules)?.buildings.iter().for_each(|&(_, _, cells)| prospector.plot.take(cells.0));
    let (middle, mut found) = (Footprint(map.grid().bounds()).centre(), Vec::new());
    for _ in 0..rules.economy.home_deposits {
        for (player, &start) in map.starts().iter().enumerate() {
            let ideal = start.centre() + (start.centre() - middle).normalized() * BEHIND;
            let site = prospector.find(start, (0, HOME_STEPS), |at| (at - ideal).length_squared().to_bits());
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
        let find = |(player, &start): (usize, &Cell)| prospector.find(start, FAR_STEPS, |at| cost(player, at));
        let Some(round) = map.starts().iter().enumerate().map(find).collect::<Option<Vec<_>>>() else { break };
        firsts.get_or_insert_with(|| round.iter().map(|cells| cells.centre()).collect());
        found.extend(round);
    }
    // This is the cell round which the same square is found again.
    let inset = (prospector.side - 1) / 2;
    Ok(found.into_iter().map(|Footprint(cells)| Deposit::new(Cell::new(cells.x + inset, cells.y + inset))).collect())
}

struct Prospector<'a> {
    map: &'a Map,
    plot: Plot<'a>,
    side: i32,
}

impl Prospector<'_> {
    /// Takes the cheapest place within a range of steps. Only where it must does it take one that narrows a way.
    fn find(&mut self, start: Cell, (least, most): (u32, u32), cost: impl Fn(Vec2) -> i64) -> Option<Footprint> {
        let plot = &self.plot;
        let squares = plot.squares(start, self.side).take_while(|&(_, steps)| steps <= most);
        let mut places: Vec<Rect> = squares.filter(|&(_, steps)| steps >= least).map(|(cells, _)| cells).collect();
        places.sort_by_cached_key(|&cells| cost(Footprint(cells).centre()));
        let is_aloof = |cells: Rect| {
            self.map.starts().iter().all(|start| !start.centre().is_within(NEAREST, Footprint(cells).centre()))
        };
        let free = || places.iter().copied().filter(|&cells| plot.is_free(cells));
        let roomy = free().find(|&cells| is_aloof(cells) && plot.is_clear_by(3, cells) && plot.leaves_a_way(cells));
        let cells = roomy.or_else(|| free().find(|&cells| least == 0 && plot.is_clear_by(1, cells)))?;
        self.plot.take(cells);
        Some(Footprint(cells))
    }
}
