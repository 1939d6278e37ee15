//! The maps and the queries.

use std::path::Path;

use phalanx_maps::{Map, MapError, read_queries};
use phalanx_math::Rng;
use phalanx_nav::{Cell, MoveClass};

const STARCRAFT: [&str; 5] = ["Aftershock", "Backwoods", "BigGameHunters", "Inferno", "TheFrozenSea"];

/// About this many queries a map, spread evenly over its file.
const QUERIES: usize = 100;

pub(crate) struct Case {
    pub(crate) map: Map,
    pub(crate) queries: Vec<(Cell, Cell)>,
}

pub(crate) fn all(folder: Option<&Path>) -> Vec<Case> {
    match folder {
        Some(folder) => STARCRAFT.map(|name| published(folder, name).unwrap_or_else(|error| panic!("{error}"))).into(),
        None => (1..=3).map(generated).collect(),
    }
}

fn published(folder: &Path, name: &str) -> Result<Case, MapError> {
    let map = Map::load(format!("{name}.map"), Some(folder))?;
    let mut all = read_queries(&folder.join(format!("{name}.map.scen")), &map)?;
    all.retain(|query| query.start != query.goal);
    let queries = all.iter().step_by((all.len() / QUERIES).max(1)).map(|query| (query.start, query.goal)).collect();
    Ok(Case { map, queries })
}

fn generated(seed: u64) -> Case {
    let map = Map::generate(Map::MAX_STARTS, seed).expect("a number of players within the limit");
    let (grid, class, mut rng) = (map.grid(), MoveClass::ground(), Rng::new(seed));
    let mut open: Vec<Cell> =
        grid.bounds().cells().filter(|&cell| grid.get(cell).and_then(|kind| class.cost(kind)).is_some()).collect();
    rng.shuffle(&mut open);
    Case { queries: open.chunks(2).take(QUERIES).map(|pair| (pair[0], pair[1])).collect(), map }
}
