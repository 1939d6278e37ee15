//! The economy: gold deposits, workers and unit production.

mod exit;
mod production;
mod totals;
mod work;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_math::Vec2;
use phalanx_nav::Cell;
use phalanx_sim::Footprint;
use serde::Serialize;

pub(crate) use self::production::produce;
pub(crate) use self::totals::{TotalsQuery, UnitTotals, count};
pub(crate) use self::work::work;

/// Gold in the ground. It has a footprint, and no owner.
#[derive(Component, Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(crate) struct Deposit {
    pub gold: u32,
}

/// The footprints of the deposits at the start, which every player knows.
#[derive(Resource, Debug)]
pub(crate) struct InitialDeposits(pub Vec<Footprint>);

impl InitialDeposits {
    /// The centre of the deposit that a point lay in.
    pub(crate) fn centre_at(&self, point: Vec2) -> Option<Vec2> {
        self.0.iter().find(|cells| cells.0.contains(Cell::of(point))).map(|cells| cells.centre())
    }
}
