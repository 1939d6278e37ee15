//! Creates an offline match from the choices of the start screen.

use std::rc::Rc;
use std::sync::Arc;

use phalanx_client::{Offline, OfflineError, Pace, Participant};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{Game, GameError, MatchOptions, SeatChoices, TeamId};
use serde::{Deserialize, Serialize};

use super::MatchFolder;

/// The settings of all offline matches in one run of the program.
#[derive(Clone, Debug)]
pub struct OfflineConfig {
    /// The player's name.
    pub name: String,
    /// The rules, the tick rate and the time limit. The choice gives the map and the players.
    pub options: MatchOptions,
    /// The seed of new matches. `None` for a random one each.
    pub seed: Option<u64>,
    /// The maps that the page may choose. It can't name any other file.
    pub maps: Vec<String>,
    /// The choices that the start screen begins with.
    pub choice: MatchChoice,
    /// The folder with the replays, where saves go too.
    pub folder: Rc<dyn MatchFolder>,
    /// Whether the start screen looks for hosts on the local network.
    pub searches_lan: bool,
}

/// The choices of the start screen.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct MatchChoice {
    /// One of [`OfflineConfig::maps`]. `None` for one with room for the players.
    pub map: Option<String>,
    /// The strategies of the bots, which take the seats after the player's.
    pub bots: Vec<String>,
    /// The team of each seat.
    pub teams: Vec<u8>,
    /// The choices of the game's options, for as many of the first seats as have any.
    #[serde(default)]
    pub options: Vec<SeatChoices>,
}

/// Why no match can be made from a [`MatchChoice`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NewMatchError {
    /// There are no bots, or too many.
    #[error("a match has room for 1 to {} bots beside you", MAX_PLAYERS - 1)]
    BotCount,
    /// The teams don't fit the seats, or nobody has an enemy.
    #[error("each seat needs a team, and there must be at least two teams")]
    Teams,
    /// The map is not among those on offer.
    #[error("that map is not on offer")]
    UnknownMap,
    /// The system gave no random seed.
    #[error("cannot get random bytes: {0}")]
    Random(getrandom::Error),
    /// The game does not accept the map, the rules or the players.
    #[error(transparent)]
    Game(#[from] GameError),
    /// The match could not be started.
    #[error(transparent)]
    Offline(#[from] OfflineError),
}

impl OfflineConfig {
    /// Creates the match that [`choice`](Self::choice) describes.
    pub fn create<G: Game>(&self, game: &Arc<G>) -> Result<Offline<G>, NewMatchError> {
        let MatchChoice { map, bots, teams, options: choices } = &self.choice;
        if !(1..MAX_PLAYERS).contains(&bots.len()) {
            return Err(NewMatchError::BotCount);
        }
        if teams.len() != bots.len() + 1 || teams.iter().all(|&team| team == teams[0]) {
            return Err(NewMatchError::Teams);
        }
        if map.as_ref().is_some_and(|map| !self.maps.contains(map)) {
            return Err(NewMatchError::UnknownMap);
        }
        let seed = self.seed.map_or_else(random_seed, Ok)?;
        let mut options = self.options.clone().with_players(teams.len() as u8).with_seed(seed);
        options.map.clone_from(map);
        let mut setup = game.setup(&options)?;
        setup.teams = teams.iter().copied().map(TeamId).collect();
        setup.set_seat_choices(game.seat_options(), choices.iter().take(teams.len()).cloned().collect())?;
        let seats =
            [Participant::Local(self.name.clone())].into_iter().chain(bots.iter().cloned().map(Participant::Bot));
        Ok(Offline::new(Arc::clone(game), setup, seats.collect(), Pace::REAL_TIME)?)
    }
}

/// Creates a match with the setup and the seats of another.
pub(super) fn restart<G: Game>(
    game: &Arc<G>,
    offline: &Offline<G>,
    new_seed: bool,
) -> Result<Offline<G>, NewMatchError> {
    let mut setup = offline.setup().clone();
    if new_seed {
        setup.seed = random_seed()?;
    }
    Ok(Offline::new(Arc::clone(game), setup, offline.participants(), Pace::REAL_TIME)?)
}

fn random_seed() -> Result<u64, NewMatchError> {
    getrandom::u64().map_err(NewMatchError::Random)
}
