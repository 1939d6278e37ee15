//! The user's options for a new match.

use std::path::PathBuf;

use crate::limits::DEFAULT_TICK_RATE;

/// Options from which [`Game::setup`](crate::Game::setup) builds a match.
///
/// The default is two players with seed 1, at 20 ticks a second.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatchOptions {
    /// A file, or the name of a built-in map. Without one, the game picks a map with room for the players.
    pub map: Option<String>,
    /// A rules file. Without one, the game's own rules apply.
    pub rules: Option<PathBuf>,
    /// The number of seats. Every player starts as a team of its own.
    pub players: u8,
    /// The seed of every random choice.
    pub seed: u64,
    /// Ticks a second.
    pub tick_rate: u16,
    /// The tick limit. Without one, the rules decide.
    pub max_ticks: Option<u32>,
}

impl Default for MatchOptions {
    fn default() -> Self {
        Self { map: None, rules: None, players: 2, seed: 1, tick_rate: DEFAULT_TICK_RATE, max_ticks: None }
    }
}

impl MatchOptions {
    /// Sets the [map](Self::map).
    #[must_use]
    pub fn with_map(self, map: impl Into<String>) -> Self {
        Self { map: Some(map.into()), ..self }
    }

    /// Sets the [rules file](Self::rules).
    #[must_use]
    pub fn with_rules(self, rules: impl Into<PathBuf>) -> Self {
        Self { rules: Some(rules.into()), ..self }
    }

    /// Sets the number of seats.
    #[must_use]
    pub fn with_players(self, players: u8) -> Self {
        Self { players, ..self }
    }

    /// Sets the seed.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the ticks a second.
    #[must_use]
    pub fn with_tick_rate(self, tick_rate: u16) -> Self {
        Self { tick_rate, ..self }
    }

    /// Sets the tick limit.
    #[must_use]
    pub fn with_max_ticks(self, max_ticks: u32) -> Self {
        Self { max_ticks: Some(max_ticks), ..self }
    }
}
