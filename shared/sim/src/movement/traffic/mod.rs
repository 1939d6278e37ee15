//! Traffic: what units do about each other beyond the next step.
//!
//! Units that are held up add to the [`jam`] at the passage ahead, and take a [`detour`] when that is quicker than
//! the queue. A passage too narrow for two gets a [`signal`]. A [`standoff`] ends with one unit giving way.

mod board;
mod detour;
mod jam;
mod passage;
mod signal;
mod standoff;

use bevy_ecs::prelude::*;
use phalanx_math::Vec2;
use phalanx_nav::Cell;

pub(super) use self::board::{Board, Signals, discover, switch};
pub(super) use self::jam::Jams;
pub(super) use self::signal::{Light, NARROW_ROOM, is_narrow};
use super::group::Groups;
use super::movers::Movers;
use super::outcome::{Held, Notebook};
use super::{Crowd, Navigation};
use crate::Clock;

/// The square of four by four cells that a place is in.
#[inline]
fn square_of(at: Vec2) -> u32 {
    let cell = Cell::of(at);
    ((cell.y >> 2) as u32) << 16 | (cell.x >> 2) as u32
}

/// The tick of each second in which the units at a place report. Squares take turns, which spreads the work and lets
/// neighbours share it.
#[inline]
pub(super) fn report_tick(at: Vec2, rate: u16) -> u32 {
    (square_of(at).wrapping_mul(0x9e37_79b9) >> 16).wrapping_mul(rate.into()) >> 16
}

/// Deals with the units that reported being held up in this tick.
pub(super) fn relieve(
    (notebook, crowd, clock): (Res<Notebook>, Res<Crowd>, Res<Clock>),
    (mut jams, mut groups, mut navigation): (ResMut<Jams>, ResMut<Groups>, ResMut<Navigation>),
    mut movers: Movers,
) {
    let mut held: Vec<Held> = notebook.0.iter().flat_map(|notes| notes.held.iter().copied()).collect();
    held.sort_unstable_by_key(|unit| (square_of(unit.at), unit.group, unit.leg, unit.id));
    standoff::settle(&held, &crowd, &mut movers, *clock);

    let navigator = navigation.navigator_mut();
    for square in held.chunk_by(|a, b| square_of(a.at) == square_of(b.at)) {
        let mut known: Option<(&Held, Option<passage::Narrows>)> = None;
        for party in square.chunk_by(|a, b| (a.group, a.leg) == (b.group, b.leg)) {
            let Some(group) = groups.get_mut(party[0].group) else { continue };
            let Some(route) = group.legs.get(usize::from(party[0].leg)).and_then(|leg| leg.route) else { continue };
            // Neighbours who are alike and head the same way queue for the same passage, whoever sent them.
            let narrows = known.filter(|(first, _)| first.is_beside(&party[0])).map(|(_, narrows)| narrows);
            let narrows = narrows.unwrap_or_else(|| passage::narrows_ahead(navigator, route, &party[0]));
            known = Some((&party[0], narrows));
            detour::consider(party, narrows, group, (&mut jams, navigator, &mut movers), *clock);
        }
    }
    if clock.is_turn_of(0, clock.rate().into()) {
        jams.update();
    }
}

impl Held {
    fn is_beside(&self, other: &Self) -> bool {
        let kind = |unit: &Self| (unit.body.class(), unit.body.size());
        kind(self) == kind(other) && self.way.along(other.way) > super::step::CELL * 7 / 8
    }
}
