//! What a user asks of a new match.

use std::path::PathBuf;

use crate::limits::DEFAULT_TICK_RATE;

/// What a user asks of a new match.
#[derive(Clone, Debug, PartialEq, Eq)]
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
