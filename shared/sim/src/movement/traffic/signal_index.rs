//! All signals: how they are created, found and switched.
//!
//! A signal is created when the first unit walks into a narrow passage, so a map needs no preparation and a gap between
//! two new buildings gets one too.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Navigator, Rect};
use serde::Serialize;

use super::passage::RouteWalker;
use super::signal::{MAX_LENGTH, MAX_REACH, Signal, SignalInstruction, narrow_cross_section};
use crate::movement::batch_output::{BatchOutputs, PassageUser, SignalDemand};
use crate::movement::short_vec::ShortVec;
use crate::movement::task::THINK_TICKS;
use crate::{Clock, Navigation};

/// The limits of one team.
const MAX_SIGNALS: usize = 512;
const MAX_NEW_A_TICK: usize = 8;
/// A passage goes on through a bend or a junction that is wider for this many cells.
const BEND_CELLS: usize = 3;
/// The index's squares are two to this power cells wide.
const SQUARE_BITS: u32 = 5;

/// All signals of a match. A signal's number is its index.
#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct Signals(Vec<Signal>);

/// Spatial index of the signals. It follows from [`Signals`], and is rebuilt whenever they are added, extended or
/// removed.
#[derive(Resource, Debug, Default)]
pub(in crate::movement) struct SignalIndex {
    /// Squares and the numbers of their signals, sorted.
    entries: Vec<(u32, u16)>,
    is_current: bool,
}

impl SignalIndex {
    /// The signal that a unit has to heed, if any: its number, the unit's side and demand, and its light.
    #[inline]
    pub(in crate::movement) fn instruction_for(
        &self,
        signals: &Signals,
        navigator: &Navigator,
        unit: &PassageUser,
    ) -> Option<(u16, usize, SignalDemand, SignalInstruction)> {
        let mut found = None;
        for (number, signal) in self.around(signals, unit) {
            let Some((side, is_inside, instruction)) = signal.instruction_for(navigator, unit.route, unit.at) else {
                continue;
            };
            let demand = SignalDemand { inside: is_inside.into(), outside: (!is_inside).into(), flows: false };
            // Nobody waits for one passage inside another, and a red light counts for more than a green.
            if is_inside {
                return Some((number, side, demand, instruction));
            } else if found
                .is_none_or(|(_, _, _, known)| known == SignalInstruction::Go && instruction != SignalInstruction::Go)
            {
                found = Some((number, side, demand, instruction));
            }
        }
        found
    }

    #[inline]
    fn around<'a>(&'a self, signals: &'a Signals, unit: &'a PassageUser) -> impl Iterator<Item = (u16, &'a Signal)> {
        let found = self.numbers_at(unit.at).map(|number| (number, &signals.0[usize::from(number)]));
        found.filter(|(_, signal)| signal.applies_to(unit.team, &unit.body))
    }

    #[inline]
    pub(in crate::movement) fn has_any_near(&self, at: Vec2) -> bool {
        self.numbers_at(at).next().is_some()
    }

    #[inline]
    fn numbers_at(&self, at: Vec2) -> impl Iterator<Item = u16> {
        let cell = Cell::of(at);
        let square = square(cell.x >> SQUARE_BITS, cell.y >> SQUARE_BITS);
        let first = self.entries.partition_point(|entry| entry.0 < square);
        self.entries[first..].iter().take_while(move |entry| entry.0 == square).map(|entry| entry.1)
    }

    fn rebuild(&mut self, signals: &Signals) {
        self.entries.clear();
        for (number, signal) in (0..).zip(&signals.0) {
            let area = signal.area.grown(MAX_REACH.ceil());
            for y in area.y >> SQUARE_BITS..=area.bottom() >> SQUARE_BITS {
                self.entries
                    .extend((area.x >> SQUARE_BITS..=area.right() >> SQUARE_BITS).map(|x| (square(x, y), number)));
            }
        }
        self.entries.sort_unstable();
        self.is_current = true;
    }
}

#[inline]
fn square(x: i32, y: i32) -> u32 {
    (y as u32) << 16 | u32::from(x as u16)
}

impl Signals {
    pub(in crate::movement) fn are_valid(&self, bounds: Rect) -> bool {
        self.0.len() <= MAX_SIGNALS * (MAX_PLAYERS + 1) && self.0.iter().all(|signal| signal.is_valid(bounds))
    }

    /// Follows a unit's passage to its end, and covers it with a new or extended signal. Returns whether it could.
    fn cover_passage(&mut self, navigator: &mut Navigator, unit: &PassageUser) -> bool {
        let class = unit.body.class();
        let radius = unit.body.radius();
        let mut places = Vec::new();
        let mut narrow = 0;
        let mut width = Fx::ZERO;
        let mut joint = None;
        let mut walker = RouteWalker::new(navigator, unit.route, unit.at);
        for (at, direction) in walker.by_ref().take(MAX_LENGTH) {
            let covers = |signal: &Signal| signal.applies_to(unit.team, &unit.body) && signal.place_at(at).is_some();
            joint = self.0.iter().position(covers).map(|number| (number, at));
            if joint.is_some() || places.len() > narrow + BEND_CELLS {
                break;
            }
            places.push((at, ShortVec::of(direction)));
            if let Some(section) = narrow_cross_section(navigator, class, radius, at, direction) {
                narrow = places.len();
                width = width.max(section.width);
            }
        }
        if let Some(unknown) = walker.unknown {
            navigator.want(unit.route, unknown);
            return false;
        }
        if narrow == 0 || joint.is_some_and(|(number, at)| self.0[number].extend(&places, at)) {
            return narrow > 0;
        }
        places.truncate(narrow);
        let has_room = self.0.iter().filter(|signal| signal.team == unit.team).count() < MAX_SIGNALS;
        if has_room {
            self.0.push(Signal::new(unit.team, &unit.body, places, width));
        }
        has_room
    }
}

/// Switches the signals each time that every unit has had its turn to report, and keeps the index current.
pub(in crate::movement) fn update_signals(
    mut signals: ResMut<Signals>,
    mut index: ResMut<SignalIndex>,
    clock: Res<Clock>,
) {
    let count = signals.0.len();
    if clock.is_turn_of(0, THINK_TICKS) {
        signals.0.retain_mut(|signal| signal.switch(*clock));
    }
    if !index.is_current || signals.0.len() != count {
        index.rebuild(&signals);
    }
}

/// Adds up the demands on signals, and creates the signals that units found missing.
pub(in crate::movement) fn collect_signal_reports(
    outputs: Res<BatchOutputs>,
    mut signals: ResMut<Signals>,
    mut index: ResMut<SignalIndex>,
    mut navigation: ResMut<Navigation>,
) {
    for &(number, side, more) in outputs.0.iter().flat_map(|output| &output.demands) {
        let demand = &mut signals.0[usize::from(number)].demands[side];
        *demand = SignalDemand {
            inside: demand.inside.saturating_add(more.inside),
            outside: demand.outside.saturating_add(more.outside),
            flows: demand.flows || more.flows,
        };
    }
    let mut unsignalled: Vec<&PassageUser> = outputs.0.iter().flat_map(|output| &output.unsignalled).collect();
    unsignalled.sort_unstable_by_key(|unit| (unit.team, unit.id));
    for unit in unsignalled.chunk_by(|a, b| a.team == b.team).flat_map(|team| team.iter().take(MAX_NEW_A_TICK)) {
        if signals.cover_passage(&mut navigation.planner_mut(unit.owner).navigator, unit) {
            index.is_current = false;
        }
    }
}
