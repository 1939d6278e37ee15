//! All signals: how they are put up, found and switched.
//!
//! A signal goes up when the first unit walks into a narrow passage, so a map needs no preparation and a gap between
//! two new buildings gets one too.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Navigator, Rect};
use serde::Serialize;

use super::passage::Trail;
use super::signal::{Light, MAX_LENGTH, MAX_REACH, Signal, narrow_cut};
use crate::movement::outcome::{Demand, Notebook, Sighting};
use crate::movement::step::Step;
use crate::movement::task::THINK_TICKS;
use crate::{Clock, Navigation};

const MAX_SIGNALS: usize = 512;
const MAX_NEW_A_TICK: usize = 8;
/// A passage goes on through a bend or a junction that is wider for this many cells.
const BEND_CELLS: usize = 3;
/// The board's squares are two to this power cells wide.
const SQUARE_BITS: u32 = 5;

#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct Signals(Vec<Signal>);

/// Which signals may concern a place. It follows from [`Signals`], and is drawn up again whenever they move.
#[derive(Resource, Debug, Default)]
pub(in crate::movement) struct Board {
    /// Squares and the numbers of their signals, sorted.
    entries: Vec<(u32, u16)>,
    is_current: bool,
}

impl Board {
    /// The signal that a unit has to heed, if any: its number, the unit's side and demand, and its light.
    #[inline]
    pub(in crate::movement) fn meet(
        &self,
        signals: &Signals,
        navigator: &Navigator,
        unit: &Sighting,
    ) -> Option<(u16, usize, Demand, Light)> {
        let mut found = None;
        for (number, signal) in self.around(signals, unit) {
            let Some((side, is_inside, light)) = signal.meet(navigator, unit.route, unit.at) else { continue };
            let demand = Demand { inside: is_inside.into(), outside: (!is_inside).into(), flows: false };
            // Nobody waits for one passage inside another, and a red light counts for more than a green.
            if is_inside {
                return Some((number, side, demand, light));
            } else if found.is_none_or(|(_, _, _, known)| known == Light::Go && light != Light::Go) {
                found = Some((number, side, demand, light));
            }
        }
        found
    }

    #[inline]
    fn around<'a>(&'a self, signals: &'a Signals, unit: &'a Sighting) -> impl Iterator<Item = (u16, &'a Signal)> {
        let found = self.numbers_at(unit.at).map(|number| (number, &signals.0[usize::from(number)]));
        found.filter(|(_, signal)| signal.concerns(unit.team, &unit.body))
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

    fn draw_up(&mut self, signals: &Signals) {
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
    pub(in crate::movement) fn are_sound(&self, bounds: Rect) -> bool {
        self.0.len() <= MAX_SIGNALS && self.0.iter().all(|signal| signal.is_sound(bounds))
    }

    /// Follows a unit's passage to its end, and covers it. Returns whether it could.
    fn put_up(&mut self, navigator: &mut Navigator, unit: &Sighting) -> bool {
        let (class, radius) = (unit.body.class(), unit.body.radius());
        let (mut places, mut narrow, mut width, mut joint) = (Vec::new(), 0, Fx::ZERO, None);
        let mut trail = Trail::new(navigator, unit.route, unit.at);
        for (at, way) in trail.by_ref().take(MAX_LENGTH) {
            let covers = |signal: &Signal| signal.concerns(unit.team, &unit.body) && signal.place_at(at).is_some();
            joint = self.0.iter().position(covers).map(|number| (number, at));
            if joint.is_some() || places.len() > narrow + BEND_CELLS {
                break;
            }
            places.push((at, Step::of(way)));
            if let Some(cut) = narrow_cut(navigator, class, radius, at, way) {
                (narrow, width) = (places.len(), width.max(cut.width));
            }
        }
        if let Some(unknown) = trail.unknown {
            navigator.want(unit.route, unknown);
            return false;
        }
        if narrow == 0 || joint.is_some_and(|(number, at)| self.0[number].extend(&places, at)) {
            return narrow > 0;
        }
        places.truncate(narrow);
        let has_room = self.0.len() < MAX_SIGNALS;
        self.0.extend(has_room.then(|| Signal::new(unit.team, &unit.body, places, width)));
        has_room
    }
}

/// Switches the signals, once every unit has had its turn to report.
pub(in crate::movement) fn switch(mut signals: ResMut<Signals>, mut board: ResMut<Board>, clock: Res<Clock>) {
    let count = signals.0.len();
    if clock.is_turn_of(0, THINK_TICKS) {
        signals.0.retain_mut(|signal| signal.switch(*clock));
    }
    if !board.is_current || signals.0.len() != count {
        board.draw_up(&signals);
    }
}

/// Adds up the demands on signals, and puts up the signals that units found missing.
pub(in crate::movement) fn discover(
    notebook: Res<Notebook>,
    mut signals: ResMut<Signals>,
    mut board: ResMut<Board>,
    mut navigation: ResMut<Navigation>,
) {
    for &(number, side, more) in notebook.0.iter().flat_map(|notes| &notes.demands) {
        let demand = &mut signals.0[usize::from(number)].demands[side];
        *demand = Demand {
            inside: demand.inside.saturating_add(more.inside),
            outside: demand.outside.saturating_add(more.outside),
            flows: demand.flows || more.flows,
        };
    }
    let mut sightings: Vec<&Sighting> = notebook.0.iter().flat_map(|notes| &notes.sightings).collect();
    sightings.sort_unstable_by_key(|unit| unit.id);
    for unit in sightings.into_iter().take(MAX_NEW_A_TICK) {
        board.is_current &= !signals.put_up(navigation.navigator_mut(), unit);
    }
}
