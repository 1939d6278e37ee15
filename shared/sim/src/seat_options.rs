//! What was chosen for each seat before the match.

use bevy_ecs::prelude::Resource;
use phalanx_lockstep::{PlayerId, SeatChoices, SeatOption};

/// Resource with the setup's choice of each [seat option](SeatOption). It is there from [`Logic::start`](crate::Logic::start)
/// on, and never changes.
#[derive(Resource, Clone, Debug, Default)]
pub struct SeatOptionChoices(pub(crate) Vec<SeatChoices>);

impl SeatOptionChoices {
    /// The index of a player's choice among the option's. It is 0 if none was made.
    pub fn choice(&self, player: PlayerId, option: &SeatOption) -> usize {
        self.0.get(player.index()).map_or(0, |seat| option.index_in(seat))
    }
}
