//! The check that a client and its host simulate alike.

use bincode::{Decode, Encode};
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{BuildFingerprint, Game};

use crate::limits::MAX_NAME_CHARS;
use crate::{DisconnectCode, DisconnectReason};

/// A game's name, simulation version and build.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct GameBuild {
    /// The game's [name](Game::name).
    pub game: String,
    /// The [version](Game::version) of its simulation.
    pub version: u32,
    /// The [fingerprint](Game::fingerprint) of its build.
    pub fingerprint: Option<BuildFingerprint>,
}

impl GameBuild {
    /// Describes a game.
    pub fn of(game: &impl Game) -> Self {
        Self { game: game.name().to_owned(), version: game.version(), fingerprint: game.fingerprint() }
    }

    /// Checks a client's build against this one, the host's.
    pub(crate) fn check_client(&self, client: &Self) -> Result<(), DisconnectReason> {
        let Self { game, version, .. } = self;
        let reason = match self.fingerprint.zip(client.fingerprint) {
            _ if (game, version) != (&client.game, &client.version) => {
                let theirs = sanitize(&client.game, MAX_NAME_CHARS);
                format!("the host runs {game} version {version}, the client {theirs} {}", client.version)
            }
            Some((ours, theirs)) if ours != theirs => format!(
                "the build differs: both run {game} version {version}, but the host's simulation is build {ours}, and \
                 the client's is {theirs}"
            ),
            _ => return Ok(()),
        };
        Err(DisconnectReason::new(DisconnectCode::Incompatible, reason))
    }
}
