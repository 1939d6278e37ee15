//! The maps that need no file.

use phalanx_nav::Grid;

use crate::{Map, MapError, citadel};

/// Each generated map's name, players and seed.
const GENERATED: [(&str, usize, u64); 6] =
    [("duel", 2, 1), ("triad", 3, 1), ("crossroads", 4, 1), ("hexagon", 6, 1), ("octagon", 8, 1), ("arena", 16, 1)];

const FIELD: &str = "field";
const FIELD_SIDE: u32 = 128;

impl Map {
    /// The names of the built-in maps.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        GENERATED.into_iter().map(|(name, ..)| name).chain([citadel::NAME, FIELD])
    }

    /// Whether [`load`](Self::load) takes this name for a built-in or generated map, and so reads no file.
    pub fn is_built_in(name: &str) -> bool {
        let is_number = |part: &str| part.parse::<u64>().is_ok();
        match Vec::from_iter(name.split(':'))[..] {
            ["maze", side, corridor, seed] => {
                [side, corridor].iter().all(|part| part.parse::<u16>().is_ok()) && is_number(seed)
            }
            ["generated", players, seed] => players.parse::<u8>().is_ok() && is_number(seed),
            _ => Self::built_in_names().any(|known| known == name),
        }
    }

    /// The map for a match that names none: a fair one with a start for each player.
    pub fn default_for(players: usize) -> Result<Self, MapError> {
        let built_in = GENERATED.into_iter().find(|&(_, seats, _)| seats == players).and_then(|(name, ..)| named(name));
        built_in.unwrap_or_else(|| Self::generate(players, 1))
    }
}

/// The map with this name, or `None` if the name must be a file's.
pub(crate) fn named(name: &str) -> Option<Result<Map, MapError>> {
    if name == citadel::NAME {
        return Some(citadel::map());
    }
    if name == FIELD {
        return Some(Map::new(name, Grid::new(FIELD_SIDE, FIELD_SIDE).ok()?, Vec::new()));
    }
    if let Some((_, players, seed)) = GENERATED.into_iter().find(|known| known.0 == name) {
        return Some(
            Map::generate(players, seed).and_then(|map| Map::new(name, map.grid().clone(), map.starts().to_vec())),
        );
    }
    if let ["maze", side, corridor, seed] = Vec::from_iter(name.split(':'))[..] {
        return Some(Map::maze(side.parse().ok()?, corridor.parse().ok()?, seed.parse().ok()?));
    }
    let (players, seed) = name.strip_prefix("generated:")?.split_once(':')?;
    Some(Map::generate(players.parse().ok()?, seed.parse().ok()?))
}

/// Returns the hint for an unknown map name: a similar built-in name, or else all of them.
pub(crate) fn hint(name: &str) -> String {
    match Map::built_in_names().find(|known| strsim::damerau_levenshtein(known, &name.to_lowercase()) <= 2) {
        Some(near) => format!("did you mean {near}?"),
        None => format!(
            "the built-in maps are {}, generated:PLAYERS:SEED and maze:SIDE:CORRIDOR:SEED",
            Vec::from_iter(Map::built_in_names()).join(", ")
        ),
    }
}
