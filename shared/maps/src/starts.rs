//! The choice of start positions.

use std::collections::BTreeMap;

use phalanx_nav::{Cell, Class, MoveClass, Navigator, Size};

use crate::{Map, MapError};

/// The clearances to try for starts, from the preferred one down to the least that the largest unit needs.
const CLEARANCES: [u8; 5] = [10, 7, 5, 3, 2];

impl Map {
    /// A start for each player: the map's own if it has enough, evenly picked.
    ///
    /// Otherwise they are roomy places, far apart, between which the largest unit can walk.
    pub fn starts_for(&self, players: usize) -> Result<Vec<Cell>, MapError> {
        if !(1..=Self::MAX_STARTS).contains(&players) {
            return Err(MapError::Players(players));
        }
        let own = self.starts();
        if own.len() >= players {
            return Ok((0..players).map(|player| own[player * own.len() / players]).collect());
        }
        let nav = Navigator::new(self.grid(), &[MoveClass::ground()])
            .map_err(|error| MapError::Invalid(error.to_string()))?;
        let cells = main_region(&nav);
        let choices = CLEARANCES.into_iter().filter_map(|clearance| {
            let roomy: Vec<Cell> =
                cells.iter().copied().filter(|&cell| nav.clearance(Class(0), cell) >= clearance).collect();
            farthest_points(&roomy, players).filter(|&(_, gap)| gap >= 2 * u32::from(clearance))
        });
        // Prefer more clearance, unless that halves the distance between players.
        let choices: Vec<_> = choices.collect();
        let widest = choices.iter().map(|&(_, gap)| gap).max().unwrap_or(0);
        let chosen = choices.into_iter().find(|&(_, gap)| gap >= widest / 2);
        chosen.map(|(starts, _)| starts).ok_or_else(|| MapError::NoRoom { name: self.name().to_owned(), players })
    }
}

/// The cells on which the largest unit can be centred, in the region that has the most of them.
fn main_region(nav: &Navigator) -> Vec<Cell> {
    let layer = nav.layer(Class(0), Size::Large);
    let mut regions = BTreeMap::<_, Vec<Cell>>::new();
    for (region, node) in nav.bounds().cells().filter_map(|node| Some((layer.region(node)?, node))) {
        regions.entry(region).or_default().push(node.offset(1, 1));
    }
    regions.into_values().max_by_key(Vec::len).unwrap_or_default()
}

/// Picks cells one by one, each the farthest from those before it. Also returns the least distance between two.
fn farthest_points(cells: &[Cell], count: usize) -> Option<(Vec<Cell>, u32)> {
    let distance_squared = |a: Cell, b: Cell| a.x.abs_diff(b.x).pow(2) + a.y.abs_diff(b.y).pow(2);
    let mut picked = vec![*cells.iter().max_by_key(|&&cell| distance_squared(cell, cells[cells.len() / 2]))?];
    let mut nearest = vec![u32::MAX; cells.len()];
    let mut gap = u32::MAX;
    while picked.len() < count {
        let last = picked[picked.len() - 1];
        for (nearest, &cell) in nearest.iter_mut().zip(cells) {
            *nearest = distance_squared(cell, last).min(*nearest);
        }
        let (&distance, &cell) = nearest.iter().zip(cells).max()?;
        gap = distance;
        picked.push(cell);
    }
    Some((picked, gap.isqrt()))
}
