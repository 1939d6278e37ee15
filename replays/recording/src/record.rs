//! The record types of a replay.

use bincode::{Decode, Encode};
use phalanx_lockstep::{
    BuildFingerprint, Compressed, MatchEnd, MatchSettings, MatchSetup, Note, PlayerKey, StateHash, Tick, Turn,
};

use crate::FORMAT_VERSION;

/// The first record: everything that is known when a match starts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The match's name on its host. Empty for a match played offline.
    pub match_id: String,
    /// The host's Ed25519 public key, which signs the replay. Zero for a match played offline, which is unsigned.
    pub host_key: [u8; 32],
    /// When the match started, in seconds since 1970.
    pub started_unix_s: u64,
    /// Who played, by seat.
    pub seats: Vec<Seat>,
    /// The match's settings, such as its pause budgets and its disconnect policy.
    pub settings: MatchSettings,
    /// Whether it took a password to get an open seat.
    pub has_password: bool,
    /// The rules, the map and the seed, in the version that the match started with.
    pub setup: MatchSetup,
    /// The fingerprint of the build that started the match, if its game has one.
    pub build: Option<BuildFingerprint>,
    /// The format that the header was read in. It is always written in the current one.
    pub format: u16,
}

impl Header {
    /// Creates the header of a match without a host, a date or names.
    pub fn new(setup: MatchSetup) -> Self {
        let seats = vec![Seat::default(); setup.players()];
        Self {
            match_id: String::new(),
            host_key: [0; 32],
            started_unix_s: 0,
            seats,
            settings: MatchSettings::default(),
            has_password: false,
            setup,
            build: None,
            format: FORMAT_VERSION,
        }
    }

    /// Sets the fingerprint of the build that starts the match.
    #[must_use]
    pub fn with_build(self, build: Option<BuildFingerprint>) -> Self {
        Self { build, ..self }
    }

    /// The key that has to have signed the replay, if any. Until a signature has been read, that is only a claim.
    pub fn signer(&self) -> Option<[u8; 32]> {
        Some(self.host_key).filter(|key| *key != [0; 32])
    }
}

/// One player of a recorded match.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Seat {
    /// The name that the player gave.
    pub name: String,
    /// Whether the seat was a bot's on the host.
    pub bot: bool,
    /// Whether the host had reserved it for a token.
    pub is_reserved: bool,
    /// Whether the match's organiser chose the name, and not the player.
    pub has_fixed_name: bool,
    /// The id that the organiser gave it.
    pub entrant: Option<String>,
    /// The key that the player had proven by the start.
    pub key: Option<PlayerKey>,
    /// The colour that the player chose. Without one, the seat's number is its colour.
    pub colour: Option<u8>,
}

impl Seat {
    /// Creates the seat of a player, or of a bot on the host.
    pub fn new(name: impl Into<String>, bot: bool) -> Self {
        Self { name: name.into(), bot, ..Self::default() }
    }
}

/// A record after the header.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Record {
    /// One step of the match.
    Turn {
        /// The hash of the state that the turn is applied to. A turn is written before it is simulated.
        hash: StateHash,
        /// The players' inputs.
        turn: Turn,
    },
    /// A session event that did not affect the simulation, such as a pause or a chat message.
    Note(Note),
    /// The state after the turns so far.
    Snapshot(Snapshot),
    /// A change of the simulation's version.
    Upgrade(Upgrade),
    /// The session state of a save that has no snapshot, because its state could not be restored.
    Session(Vec<u8>),
    /// The last record.
    End(MatchEnd),
}

/// A change of the simulation's version between two turns. A verifier repeats it, and compares the result.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Upgrade {
    /// The hash of the earlier version's last state.
    pub old_hash: StateHash,
    /// The new version.
    pub version: u32,
    /// The fingerprint of the build that made the upgrade.
    pub build: Option<BuildFingerprint>,
    /// The match's setup from here on.
    pub setup: Compressed,
    /// The new version's first state, at the same tick.
    pub snapshot: Snapshot,
}

/// A saved state, from which a match can be restored without the turns before it.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Snapshot {
    /// The tick of the state, and of the next turn.
    pub tick: Tick,
    /// The [state](phalanx_lockstep::Simulation::snapshot).
    pub state: Compressed,
    /// State outside the simulation: a host's counts of each seat's commands, or in a save the offline match's session.
    pub session_state: Vec<u8>,
}
