//! The maps and the journeys.

use std::path::Path;

use phalanx_maps::{Map, MapError, read_queries};
use phalanx_nav::{Cell, Class, MoveClass, Size};

use crate::common::open_nodes;

/// The number of journeys on each map.
const JOURNEYS: usize = 10;

pub(crate) struct Case {
    pub(crate) map: Map,
    pub(crate) ends: Vec<[Cell; 2]>,
}

pub(crate) fn all(folder: Option<&Path>) -> Vec<Case> {
    let Some(folder) = folder else { return (1..=3).map(generated).collect() };
    let files = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut names = Vec::from_iter(files.flatten().filter_map(|file| {
        Some(file.file_name().to_str()?.strip_suffix(".scen")?.to_owned()).filter(|name| folder.join(name).is_file())
    }));
    assert!(!names.is_empty(), "{} has no map with a query file", folder.display());
    names.sort();
    names.iter().map(|name| published(folder, name).unwrap_or_else(|error| panic!("{error}"))).collect()
}

/// A file is sorted by length, so this takes the middle query of each of its equal parts.
fn published(folder: &Path, name: &str) -> Result<Case, MapError> {
    let map = Map::load(name, Some(folder))?;
    let all = read_queries(&folder.join(format!("{name}.scen")), &map)?;
    let queries = (0..JOURNEYS).filter_map(|part| all.get((2 * part + 1) * all.len() / (2 * JOURNEYS)));
    Ok(Case { ends: queries.map(|query| [query.start, query.goal]).collect(), map })
}

fn generated(seed: u64) -> Case {
    let map = Map::generate(Map::MAX_STARTS, seed).expect("a number of players within the limit");
    let nav = map.navigator(&[MoveClass::ground()]).expect("a generated map is sound");
    let nodes = Vec::from_iter(open_nodes(nav.layer(Class(0), Size::Small), seed).take(2 * JOURNEYS));
    Case { ends: nodes.as_chunks().0.to_vec(), map }
}
