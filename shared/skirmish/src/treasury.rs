//! The players' gold.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, Tick};
use serde::Serialize;

/// Each player's account, by seat.
#[derive(Resource, Clone, Debug, Encode, Decode, Serialize)]
pub(crate) struct Treasury(pub Vec<Account>);

/// One player's gold. Every coin that the player has had is in exactly one of `gold` and `spent`.
#[derive(Clone, Copy, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct Account {
    pub gold: u64,
    pub gathered: u64,
    pub spent: u64,
    /// The gold that the player's workers carried when they died.
    pub dropped: u64,
    /// The state of the rate limit on placing sites: the tick at which the full burst is available again. Each site
    /// moves it later.
    pub site_limit_until: Tick,
}

impl Treasury {
    pub(crate) fn of(&self, player: PlayerId) -> Account {
        self.0[player.index()]
    }

    /// Deducts a price. The caller must have checked that the player can afford it.
    pub(crate) fn pay(&mut self, player: PlayerId, price: u32) {
        let account = &mut self.0[player.index()];
        account.gold -= u64::from(price);
        account.spent += u64::from(price);
    }

    pub(crate) fn refund(&mut self, player: PlayerId, price: u32) {
        let account = &mut self.0[player.index()];
        account.gold += u64::from(price);
        account.spent = account.spent.saturating_sub(price.into());
    }

    /// Credits a load that a worker has delivered.
    pub(crate) fn credit(&mut self, player: PlayerId, load: u32) {
        let account = &mut self.0[player.index()];
        account.gold += u64::from(load);
        account.gathered += u64::from(load);
    }

    /// Records the load of a dead worker as lost.
    pub(crate) fn record_lost(&mut self, player: PlayerId, load: u32) {
        self.0[player.index()].dropped += u64::from(load);
    }
}
