//! What a replay holds.

use bincode::{Decode, Encode};
use phalanx_lockstep::{MatchEnd, MatchSetup, Packed, PlayerId, StateHash, Tick, Turn};

/// The first record: everything that is known when a match starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The match's name on its host. Empty for a match played offline.
    pub match_id: String,
    /// The host's Ed25519 public key. Zero for a match played offline.
    pub host_key: [u8; 32],
    /// When the match started, in seconds since 1970.
    pub started_unix_s: u64,
    /// Who played, by seat.
    pub seats: Vec<Seat>,
    /// The rules, the map and the seed.
    pub setup: MatchSetup,
}

impl Header {
    /// The header of a match without a host, a date or names.
    pub fn new(setup: MatchSetup) -> Self {
        let seats = vec![Seat::default(); setup.players()];
        Self { match_id: String::new(), host_key: [0; 32], started_unix_s: 0, seats, setup }
    }
}

/// One player of a recorded match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Seat {
    /// The name that the player gave.
    pub name: String,
    /// A one-way digest of the seat's token, by which a restarted host knows the player again.
    pub token_digest: [u8; 32],
}

/// A [`Header`] as it is stored, after the format's version.
#[derive(Encode, Decode)]
pub(crate) struct StoredHeader {
    pub(crate) match_id: String,
    pub(crate) host_key: [u8; 32],
    pub(crate) started_unix_s: u64,
    pub(crate) seats: Vec<Seat>,
    pub(crate) setup: Packed,
}

/// A record after the header.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Record {
    /// One step of the match.
    Turn {
        /// The hash of the state that the turn is applied to. A turn is written before it is simulated.
        hash: StateHash,
        /// What the players did.
        turn: Turn,
    },
    /// Something that happened around the match, and did not affect it.
    Note(Note),
    /// The last record.
    End(MatchEnd),
}

/// Something that happened to a player's connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Note {
    /// When.
    pub tick: Tick,
    /// To whom.
    pub player: PlayerId,
    /// What.
    pub incident: Incident,
}

/// The kinds of [`Note`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum Incident {
    /// The connection was lost.
    Left,
    /// The player came back.
    Rejoined,
    /// The player's state first differed from the host's at the note's tick.
    Desynced,
}
