//! Ratings and past matches, as a host reports them.

use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerKey, TeamId};
use serde::{Deserialize, Serialize};

/// A kind of match. A player has a rating for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RatingMode {
    /// One against one.
    Duel,
    /// Any match in which somebody has an ally.
    Teams,
    /// Three or more, each alone.
    FreeForAll,
}

impl RatingMode {
    /// Every mode.
    pub const ALL: [Self; 3] = [Self::Duel, Self::Teams, Self::FreeForAll];

    /// The mode of a match whose seats have these teams.
    pub fn of(teams: &[TeamId]) -> Self {
        match teams.len() {
            _ if (1..teams.len()).any(|seat| teams[..seat].contains(&teams[seat])) => Self::Teams,
            ..=2 => Self::Duel,
            _ => Self::FreeForAll,
        }
    }

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Duel => "duel",
            Self::Teams => "teams",
            Self::FreeForAll => "free_for_all",
        }
    }
}

/// An OpenSkill rating: a normal distribution of a player's skill.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct Rating {
    /// The mean. Teams are balanced by it.
    pub mu: f64,
    /// The standard deviation.
    pub sigma: f64,
    /// The number that people are shown, and that a leaderboard is sorted by: 1000 + 40 × (μ − 3σ).
    pub points: i32,
    /// The number of matches that it rests on.
    pub matches: u32,
}

impl Rating {
    /// Creates a rating from its distribution.
    pub fn new(mu: f64, sigma: f64, matches: u32) -> Self {
        Self { mu, sigma, points: (1000.0 + 40.0 * (mu - 3.0 * sigma)).round() as i32, matches }
    }
}

/// The rating of a newcomer, which has 1000 points.
impl Default for Rating {
    fn default() -> Self {
        Self::new(25.0, 25.0 / 3.0, 0)
    }
}

/// A player's rating in each [mode](RatingMode).
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode, Serialize)]
pub struct Ratings {
    /// One against one.
    pub duel: Rating,
    /// In teams.
    pub teams: Rating,
    /// In a free-for-all.
    pub free_for_all: Rating,
}

impl Ratings {
    /// Collects the rating of each mode.
    pub fn try_from_fn<E>(mut rating: impl FnMut(RatingMode) -> Result<Rating, E>) -> Result<Self, E> {
        Ok(Self {
            duel: rating(RatingMode::Duel)?,
            teams: rating(RatingMode::Teams)?,
            free_for_all: rating(RatingMode::FreeForAll)?,
        })
    }

    /// The rating of one mode.
    pub fn of(&self, mode: RatingMode) -> Rating {
        match mode {
            RatingMode::Duel => self.duel,
            RatingMode::Teams => self.teams,
            RatingMode::FreeForAll => self.free_for_all,
        }
    }
}

/// One player on a leaderboard.
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize)]
pub struct LeaderboardEntry {
    /// The player's key.
    pub key: PlayerKey,
    /// The name that the player had in its last rated match of this mode.
    pub name: String,
    /// The rating.
    pub rating: Rating,
    /// How many of the rated matches the player has won.
    pub wins: u32,
}

/// A finished match in a player's history.
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize)]
pub struct PastMatch {
    /// Its name on the host.
    #[serde(rename = "match")]
    pub id: String,
    /// When it started, in seconds since 1970.
    pub started: u64,
    /// Its length in game time.
    pub seconds: u32,
    /// The map's name.
    pub map: String,
    /// Its kind.
    pub mode: RatingMode,
    /// Whether it has a result that stands: it was decided and not voided, or an admin awarded it.
    pub has_result: bool,
    /// Whether an admin has awarded or voided it.
    pub has_ruling: bool,
    /// Its seats.
    pub seats: Vec<PastSeat>,
    /// The link that opens its replay in a browser, if the host serves a page and whoever asks may have the replay.
    pub link: Option<String>,
}

/// One seat of a [`PastMatch`].
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize)]
pub struct PastSeat {
    /// The player's key. A guest and a bot have none.
    pub key: Option<PlayerKey>,
    /// The player's name.
    pub name: String,
    /// The team.
    pub team: TeamId,
    /// Whether it is among the winners.
    pub has_won: bool,
    /// The player's [points](Rating::points) before and after the match, if that was rated.
    pub points: Option<[i32; 2]>,
}
