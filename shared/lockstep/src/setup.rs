//! The initial conditions of a match.

use bincode::{Decode, Encode};

use crate::error::check_range;
use crate::limits::{MAX_MAP_BYTES, MAX_PLAYERS, MAX_RULES_BYTES, MAX_TICK_RATE, MAX_TICKS, MIN_TICK_RATE};
use crate::{GameError, PlayerId, TeamId};

/// The initial conditions of a match: game, seed, teams, map and rules. With the turns, it is all that a peer needs.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct MatchSetup {
    /// The [name](crate::Game::name) of the game.
    pub game: String,
    /// The [version](crate::Game::version) of the game's simulation.
    pub version: u32,
    /// The seed of every random choice.
    pub seed: u64,
    /// Ticks a second.
    pub tick_rate: u16,
    /// The match ends at this tick at the latest.
    pub max_ticks: u32,
    /// Each player's team, by seat.
    pub teams: Vec<TeamId>,
    /// The map's name, for people to read.
    pub map_name: String,
    /// The map, in the game's own encoding.
    pub map: Vec<u8>,
    /// The rules. The engine's games use [a self-describing form](crate::rules).
    pub rules: Vec<u8>,
}

impl MatchSetup {
    /// The number of seats.
    pub fn players(&self) -> usize {
        self.teams.len()
    }

    /// The default seed of a seat's bot. It differs from seat to seat, and from match to match.
    pub fn bot_seed(&self, player: PlayerId) -> u64 {
        self.seed.rotate_left(8) ^ u64::from(player.0)
    }

    /// Whether this may be an upgrade of `old`: it has a later version, and the same game, seed, teams and clock.
    pub fn is_upgrade_of(&self, old: &Self) -> bool {
        self.version > old.version
            && (&self.game, self.seed, &self.teams) == (&old.game, old.seed, &old.teams)
            && (self.tick_rate, self.max_ticks) == (old.tick_rate, old.max_ticks)
    }

    /// Checks that this is a match of the given game and version, within the [limits](crate::limits).
    pub fn check(&self, game: &str, version: u32) -> Result<(), GameError> {
        if self.game != game {
            return Err(GameError::OtherGame { found: self.game.clone(), expected: game.to_owned() });
        }
        if self.version != version {
            return Err(GameError::OtherVersion { found: self.version, expected: version });
        }
        check_range("the number of players", self.players() as u64, 1, MAX_PLAYERS as u64)?;
        for team in &self.teams {
            check_range("a team's number", team.0.into(), 0, MAX_PLAYERS as u64 - 1)?;
        }
        check_range("the tick rate", self.tick_rate.into(), MIN_TICK_RATE.into(), MAX_TICK_RATE.into())?;
        check_range("the tick limit", self.max_ticks.into(), 1, MAX_TICKS.into())?;
        check_range("the map's size in bytes", self.map.len() as u64, 0, MAX_MAP_BYTES as u64)?;
        check_range("the rules' size in bytes", self.rules.len() as u64, 0, MAX_RULES_BYTES as u64)
    }
}
