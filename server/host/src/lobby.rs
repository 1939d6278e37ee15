//! A lobby that an earlier host left.

use phalanx_lockstep::{MatchSetup, PlayerId, PlayerInfo};
use phalanx_protocol::{Charter, Holder, MatchId, Occupant};

use crate::MatchConfig;
use crate::takeover::Past;

/// A match that had not started when its host stopped. See [`Host::start_choosing`](crate::Host::start_choosing).
#[derive(Debug)]
pub struct Lobby {
    /// Its name.
    pub id: MatchId,
    /// What was to be played.
    pub setup: MatchSetup,
    pub(crate) charter: Charter,
    pub(crate) past: Option<Past>,
}

impl Lobby {
    /// Whether players may have been given tokens for it.
    pub fn has_reserved_seats(&self) -> bool {
        self.charter.seats.iter().any(|seat| matches!(seat.holder, Holder::Token(_)))
    }

    /// Who was expected, by seat.
    pub fn players(&self) -> Vec<PlayerInfo> {
        let info = |(seat, occupant): (usize, &Occupant)| PlayerInfo {
            player: PlayerId(seat as u8),
            name: if occupant.shown_name().is_empty() {
                format!("player {seat}")
            } else {
                occupant.shown_name().to_owned()
            },
            team: self.setup.teams[seat],
            bot: matches!(occupant.holder, Holder::Bot(_)),
            entrant: occupant.label.entrant.clone(),
        };
        self.charter.seats.iter().enumerate().map(info).collect()
    }

    /// Whether the configuration would open this very lobby, or one that differs only in a random name.
    pub fn fits(&self, config: &MatchConfig) -> bool {
        config.id.as_ref().is_none_or(|id| *id == self.id)
            && config.setup == self.setup
            && config.charter() == self.charter
            && config.past() == self.past.as_ref()
    }
}
