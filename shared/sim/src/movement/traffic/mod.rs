//! Traffic: queues, one-way passages and deadlocks, which local avoidance can't resolve.
//!
//! Units that are held up add to the [`jam`] at the passage ahead, and take a [`detour`] when that is quicker than the
//! queue. A passage too narrow for two gets a [`signal`]. A [`deadlock`] ends with one unit giving way.
//! A unit that is held up by others who stand takes a [`bypass`].

mod bypass;
mod deadlock;
mod detour;
mod jam;
mod passage;
mod signal;
mod signal_index;

use bevy_ecs::prelude::*;
use phalanx_math::Vec2;
use phalanx_nav::Cell;

pub(super) use self::bypass::{Bypasses, plan_bypasses};
pub(super) use self::jam::{Jams, STREAM_AREA};
pub(super) use self::passage::cross_section_at;
pub(super) use self::signal::{NARROW_CLEARANCE, SignalInstruction, is_narrow};
pub(super) use self::signal_index::{SignalIndex, Signals, collect_signal_reports, update_signals};
use super::batch_output::{BatchOutputs, DelayedUnit};
use super::group::Groups;
use super::movers::MoverQuery;
use super::{Crowd, Navigation};
use crate::{Clock, ComputePool};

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

/// Breaks deadlocks, measures jams and starts detours, for the units that reported being held up in this tick.
pub(super) fn reroute_jams(
    (outputs, crowd, clock, pool): (Res<BatchOutputs>, Res<Crowd>, Res<Clock>, Res<ComputePool>),
    (mut jams, mut groups, mut navigation): (ResMut<Jams>, ResMut<Groups>, ResMut<Navigation>),
    mut movers: MoverQuery,
) {
    let mut delayed: Vec<DelayedUnit> = outputs.0.iter().flat_map(|output| output.delayed.iter().copied()).collect();
    delayed.sort_unstable_by_key(|unit| (square_of(unit.at), unit.group, unit.subgroup, unit.id));
    deadlock::break_deadlocks(&delayed, &crowd, &mut movers, *clock, &pool);

    for square in delayed.chunk_by(|a, b| square_of(a.at) == square_of(b.at)) {
        let mut known: Option<(usize, &DelayedUnit, Option<passage::Bottleneck>)> = None;
        for party in square.chunk_by(|a, b| (a.group, a.subgroup) == (b.group, b.subgroup)) {
            let Some(group) = groups.get_mut(party[0].group) else { continue };
            let Some(route) = group.subgroups.get(usize::from(party[0].subgroup)).and_then(|subgroup| subgroup.route)
            else {
                continue;
            };
            let planner = navigation.planner_index(group.owner);
            let navigator = &mut navigation.planner_mut(group.owner).navigator;
            // Neighbours who are alike and head the same way queue for the same passage, whoever sent them.
            let shared = known.filter(|&(other, first, _)| other == planner && first.shares_queue_with(&party[0]));
            let bottleneck = shared.map(|(.., bottleneck)| bottleneck);
            let bottleneck = bottleneck.unwrap_or_else(|| passage::bottleneck_ahead(navigator, route, &party[0]));
            known = Some((planner, &party[0], bottleneck));
            detour::consider_detour(
                party,
                bottleneck,
                group,
                (jams.of_planner(planner), navigator, &mut movers),
                *clock,
            );
        }
    }
    if clock.is_turn_of(0, clock.rate().into()) {
        jams.update();
    }
}

impl DelayedUnit {
    /// Whether two units have the same class and size, and head in about the same direction.
    fn shares_queue_with(&self, other: &Self) -> bool {
        let kind = |unit: &Self| (unit.body.class(), unit.body.size());
        kind(self) == kind(other) && self.direction.along(other.direction) > super::short_vec::CELL * 7 / 8
    }
}
