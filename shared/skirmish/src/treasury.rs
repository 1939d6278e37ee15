//! The players' gold.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, Tick};
use serde::Serialize;

/// Each player's account, by seat.
#[derive(Resource, Clone, Debug, Encode, Decode, Serialize)]
pub(crate) struct Treasury(pub Vec<Account>);

/// Every coin that a player has had is in exactly one of `gold` and `spent`.
#[derive(Clone, Copy, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct Account {
    pub gold: u64,
    pub gathered: u64,
    pub spent: u64,
    /// What its workers carried when they died.
    pub dropped: u64,
    /// When the sites that it has laid out so far are made good. Each puts it later, which limits their rate.
    pub sites_until: Tick,
}

impl Treasury {
    pub(crate) fn of(&self, player: PlayerId) -> Account {
        self.0[player.index()]
    }

    /// Takes a price, which the player must be known to have.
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

    pub(crate) fn bank(&mut self, player: PlayerId, load: u32) {
        let account = &mut self.0[player.index()];
        account.gold += u64::from(load);
        account.gathered += u64::from(load);
    }

    pub(crate) fn write_off(&mut self, player: PlayerId, load: u32) {
        self.0[player.index()].dropped += u64::from(load);
    }
}
