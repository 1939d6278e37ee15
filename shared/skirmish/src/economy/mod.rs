//! Gold: where it lies, who digs it, and what it is turned into.

mod census;
mod production;
mod work;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_sim::Footprint;
use serde::Serialize;

pub(crate) use self::census::{Census, Counted, count};
pub(crate) use self::production::produce;
pub(crate) use self::work::work;

/// Gold in the ground. It has a footprint, and no owner.
#[derive(Component, Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(crate) struct Deposit {
    pub gold: u32,
}

/// Where the deposits lay at the start, which every player knows.
#[derive(Resource, Debug)]
pub(crate) struct Lodes(pub Vec<Footprint>);
