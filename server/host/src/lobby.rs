//! A lobby that an earlier host left.

use phalanx_lockstep::MatchSetup;
use phalanx_protocol::{Charter, Holder, MatchId};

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

    /// Whether the configuration would open this very lobby, or one that differs only in a random name.
    pub fn fits(&self, config: &MatchConfig) -> bool {
        config.id.as_ref().is_none_or(|id| *id == self.id)
            && config.setup == self.setup
            && config.charter() == self.charter
            && config.past() == self.past.as_ref()
    }
}
