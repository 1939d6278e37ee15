//! Where players start.

use std::collections::BTreeMap;

use phalanx_nav::{Cell, Class, MoveClass, Navigator, Size};

use crate::{Map, MapError};

/// The room that starts are sought with, from the most welcome to the least that the largest unit needs.
const ROOMS: [u8; 5] = [10, 7, 5, 3, 2];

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
        let places = main_region(&nav);
        let choices = ROOMS.into_iter().filter_map(|room| {
            let roomy: Vec<Cell> =
                places.iter().copied().filter(|&cell| nav.clearance(Class(0), cell) >= room).collect();
            spread(&roomy, players).filter(|&(_, gap)| gap >= 2 * u32::from(room))
        });
        // Room comes first, but not at the price of half the distance between players.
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

/// Picks places one by one, each the farthest from those before it. Also gives the least distance between two.
fn spread(places: &[Cell], count: usize) -> Option<(Vec<Cell>, u32)> {
    let apart = |a: Cell, b: Cell| a.x.abs_diff(b.x).pow(2) + a.y.abs_diff(b.y).pow(2);
    let mut picked = vec![*places.iter().max_by_key(|&&place| apart(place, places[places.len() / 2]))?];
    let (mut nearest, mut gap) = (vec![u32::MAX; places.len()], u32::MAX);
    while picked.len() < count {
        let last = picked[picked.len() - 1];
        nearest.iter_mut().zip(places).for_each(|(nearest, &place)| *nearest = apart(place, last).min(*nearest));
        let (&distance, &place) = nearest.iter().zip(places).max()?;
        gap = distance;
        picked.push(place);
    }
    Some((picked, gap.isqrt()))
}
