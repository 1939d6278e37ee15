//! What a seed means: who plays, on which side, and how.

use phalanx_lockstep::{Game, GameError, MatchOptions, MatchSetup, TeamId};
use phalanx_math::Rng;

use crate::Soak;

/// Mostly duels, since a match's cost grows with the square of its players: each simulates all.
const PLAYER_COUNTS: [u8; 25] = [2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 6, 8];

/// One match of a soak.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) setup: MatchSetup,
    /// Each seat's strategy and its bot's seed. Who gets which seat then makes no difference.
    pub(crate) bots: Vec<(String, u64)>,
}

impl Plan {
    pub(crate) fn new<G: Game>(game: &G, soak: &Soak, seed: u64) -> Result<Self, GameError> {
        let mut rng = Rng::stream(seed, u64::from_le_bytes(*b"soakplan"));
        let drawn = *rng.pick(&PLAYER_COUNTS).unwrap_or(&2);
        let setup_for = |players| game.setup(&MatchOptions { players, seed, ..soak.options.clone() });
        let mut setup = match soak.players {
            Some(players) => setup_for(players)?,
            // A given map may have no room for more.
            None if soak.options.map.is_some() => setup_for(drawn).or_else(|_| setup_for(2))?,
            None => setup_for(drawn)?,
        };
        if setup.players() >= 4 && rng.chance(1, 2) {
            setup.teams = (0..setup.players()).map(|seat| TeamId(seat as u8 % 2)).collect();
        }
        let mut bot = |_| (rng.pick(game.strategies()).copied().unwrap_or_default().to_owned(), rng.next_u64());
        let bots = (0..setup.players()).map(&mut bot).collect();
        Ok(Self { setup, bots })
    }
}
