//! A lobby that an earlier host left.

use phalanx_lockstep::{MatchSetup, PlayerId, PlayerInfo};
use phalanx_protocol::{MatchId, MatchManifest, SeatAssignment, SeatOwner};

use crate::MatchConfig;
use crate::matches::takeover::ReplayPrefix;

/// A match that had not started when its host stopped. See [`Host::start_choosing`](crate::Host::start_choosing).
#[derive(Debug)]
pub struct Lobby {
    /// Its name.
    pub id: MatchId,
    /// The match's setup, in the version that the lobby was opened with.
    pub setup: MatchSetup,
    pub(crate) manifest: MatchManifest,
    pub(crate) prefix: Option<ReplayPrefix>,
}

impl Lobby {
    /// Whether players may have been given tokens for it.
    pub fn has_reserved_seats(&self) -> bool {
        self.manifest.seats.iter().any(|seat| matches!(seat.owner, SeatOwner::Token(_)))
    }

    /// The match's [metadata](MatchConfig::metadata).
    pub fn metadata(&self) -> Option<serde_json::Value> {
        serde_json::from_str(self.manifest.metadata.as_ref()?).ok()
    }

    /// The expected players, by seat.
    pub fn players(&self) -> Vec<PlayerInfo> {
        let info = |(seat, assignment): (usize, &SeatAssignment)| PlayerInfo {
            player: PlayerId(seat as u8),
            name: if assignment.shown_name().is_empty() {
                format!("player {seat}")
            } else {
                assignment.shown_name().to_owned()
            },
            team: self.setup.teams[seat],
            bot: matches!(assignment.owner, SeatOwner::Bot(_)),
            entrant: assignment.label.entrant.clone(),
            key: assignment.key,
        };
        self.manifest.seats.iter().enumerate().map(info).collect()
    }

    /// Whether the configuration would open this very lobby, or one that differs only in a random name.
    ///
    /// The rules of a lobby of an earlier version are not compared, since the patch may have changed their defaults.
    pub fn fits(&self, config: &MatchConfig) -> bool {
        let has_same_start = if config.setup.is_upgrade_of(&self.setup) {
            let turns = |prefix: Option<&ReplayPrefix>| prefix.map(ReplayPrefix::turns);
            config.setup.map == self.setup.map && turns(config.prefix()) == turns(self.prefix.as_ref())
        } else {
            config.setup == self.setup && config.prefix() == self.prefix.as_ref()
        };
        has_same_start && config.id.as_ref().is_none_or(|id| *id == self.id) && config.manifest() == self.manifest
    }
}
