//! Who may sit where, and by what rules.

use bincode::{Decode, Encode};
use phalanx_lockstep::MatchSettings;

use crate::SecretDigest;

/// All that a host must remember of a match besides its journal. It holds digests of secrets, so keep it private.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct MatchManifest {
    /// The house rules.
    pub settings: MatchSettings,
    /// Of the password that takes an open seat or lets one watch.
    pub password: Option<SecretDigest>,
    /// One for each of the setup's seats.
    pub seats: Vec<SeatAssignment>,
}

impl MatchManifest {
    /// The default rules, with every seat open to anyone.
    pub fn open(players: usize) -> Self {
        Self { settings: MatchSettings::default(), password: None, seats: vec![SeatAssignment::default(); players] }
    }
}

/// Who has a seat.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct SeatAssignment {
    /// The player's name, cleaned of control characters. Empty until somebody has come.
    pub name: String,
    /// Whose the seat is.
    pub owner: SeatOwner,
    /// Whether it was its token's before anybody came.
    pub is_reserved: bool,
    /// What the match's organiser has said of it.
    pub label: SeatLabel,
}

impl SeatAssignment {
    /// The player's name, or until somebody has come the label's.
    pub fn shown_name(&self) -> &str {
        if self.name.is_empty() { &self.label.name } else { &self.name }
    }
}

/// The name and the id that a match's organiser gives a seat. By default it has neither.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub struct SeatLabel {
    /// The name of whoever is expected in the seat. A player who gives this name is put here if the seat is open.
    pub name: String,
    /// Whether the player gets that name whatever it calls itself. If not, only a player who gives no name does.
    pub is_name_fixed: bool,
    /// An id that means something only to the organiser. It is in the replay, and comes back in the result.
    pub entrant: Option<String>,
}

/// Whose a seat is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub enum SeatOwner {
    /// The first comer's.
    #[default]
    Nobody,
    /// That of whoever shows the token with this digest.
    Token(SecretDigest),
    /// That of a bot on the host, with this strategy. An empty one is the game's first.
    Bot(String),
}
