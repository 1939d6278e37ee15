//! Gold: where it lies, who has it, and what it is turned into.

mod census;
mod production;
mod work;
mod worker;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, Tick};
use phalanx_sim::Footprint;
use serde::Serialize;

pub(crate) use self::census::{Census, Counted, count};
pub(crate) use self::production::{Factory, produce};
pub(crate) use self::work::work;
pub(crate) use self::worker::{Job, Worker};

/// Gold in the ground. It has a footprint, and no owner.
#[derive(Component, Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(crate) struct Deposit {
    pub gold: u32,
}

/// Where the deposits lay at the start, which every player knows.
#[derive(Resource, Debug)]
pub(crate) struct Lodes(pub Vec<Footprint>);

/// A building that is not finished.
#[derive(Component, Clone, Copy, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct Site {
    pub work_ticks: u32,
}

impl Site {
    /// The health that this much work has given a building: a tenth at first, and all of it at the end.
    pub(crate) fn health(self, full: u32, needed_ticks: u32) -> u32 {
        let first = full.div_ceil(10);
        first
            + (u64::from(full - first) * u64::from(self.work_ticks.min(needed_ticks)) / u64::from(needed_ticks)) as u32
    }
}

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
