//! The match manifest: settings, password and seat assignments.

use bincode::{Decode, Encode};
use phalanx_lockstep::{MatchSettings, PlayerKey};

use crate::SecretDigest;

/// A match's settings and seat assignments, which a host stores beside the journal.
///
/// It holds digests of secrets, so keep it private.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct MatchManifest {
    /// The host-side settings.
    pub settings: MatchSettings,
    /// The digest of the password that is needed to take an open seat or to watch.
    pub password: Option<SecretDigest>,
    /// One for each of the setup's seats.
    pub seats: Vec<SeatAssignment>,
    /// The organiser's own data, as JSON. It comes back in the result, and no client gets it.
    pub metadata: Option<String>,
    /// Whether a room of the host's club opened the match.
    pub is_from_room: bool,
}

impl MatchManifest {
    /// A manifest with the default settings, and every seat open to anyone.
    pub fn open(players: usize) -> Self {
        Self::new(MatchSettings::default(), None, vec![SeatAssignment::default(); players])
    }

    /// A manifest without metadata, of a match that no room opened.
    pub fn new(settings: MatchSettings, password: Option<SecretDigest>, seats: Vec<SeatAssignment>) -> Self {
        Self { settings, password, seats, metadata: None, is_from_room: false }
    }
}

/// A seat's owner, name and label.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct SeatAssignment {
    /// The player's name, without control characters. Empty until a player has joined.
    pub name: String,
    /// The seat's owner.
    pub owner: SeatOwner,
    /// Whether the seat was reserved for its token before anybody joined.
    pub is_reserved: bool,
    /// The name and the id that the match's organiser gave the seat.
    pub label: SeatLabel,
    /// The key that the player proved at its first join, or that a room's member had proven before.
    pub key: Option<PlayerKey>,
}

impl SeatAssignment {
    /// The player's name, or the label's name until a player has joined.
    pub fn shown_name(&self) -> &str {
        if self.name.is_empty() { &self.label.name } else { &self.name }
    }
}

/// The name, the id and the colour that a match's organiser gives a seat. By default it has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub struct SeatLabel {
    /// The name of whoever is expected in the seat. A player who gives this name is put here if the seat is open.
    pub name: String,
    /// Whether the player gets that name whatever it calls itself. If not, only a player who gives no name does.
    pub is_name_fixed: bool,
    /// An id that means something only to the organiser. It is in the replay, and comes back in the result.
    pub entrant: Option<String>,
    /// The number of the seat's colour. By default, that of the seat.
    pub colour: Option<u8>,
}

/// The owner of a seat.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub enum SeatOwner {
    /// Nobody: the seat is open.
    #[default]
    Nobody,
    /// The client that shows the token with this digest.
    Token(SecretDigest),
    /// A bot on the host, with this strategy. An empty one is the game's first.
    Bot(String),
}
