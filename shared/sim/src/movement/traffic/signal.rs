//! A passage that is too narrow for two, reserved for one direction at a time.

use bincode::{Decode, Encode};
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Class, Navigator, Rect, RouteId, RouteSample};
use serde::Serialize;

use super::passage::{Cut, cut_at};
use crate::movement::outcome::Demand;
use crate::movement::step::Step;
use crate::movement::task::THINK_TICKS;
use crate::{Body, Clock};

/// Two discs squeeze past each other in a gap of this many times their two radii.
const PASSING: Fx = Fx::ratio(15, 8);
/// No cell of such a gap has more [room](Navigator::clearance) than this.
pub(in crate::movement) const NARROW_ROOM: u8 = 3;
/// The most cells that one signal covers.
pub(super) const MAX_LENGTH: usize = 96;
/// One side keeps the passage against the other for this long, or for twice the time that it takes to get through.
const GREEN_SECONDS: u16 = 15;
/// A signal that nobody has used for this long is taken down.
const IDLE_SECONDS: u16 = 10;
/// Those who wait stand back by this many cells and radii.
const STAND_BACK: (Fx, i32) = (Fx::from_int(3), 4);
/// The furthest from a mouth that a unit heeds its signal.
pub(super) const MAX_REACH: Fx = Fx::from_int(24);

/// Sides are numbered by the end that they enter at: 0 at the first place, 1 at the last.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(super) struct Signal {
    /// Enemies heed no signal of ours.
    pub team: TeamId,
    pub airborne: bool,
    /// The passage: places about a cell apart, each with the direction of side 0.
    pub places: Vec<(Vec2, Step)>,
    pub area: Rect,
    pub width: Fx,
    /// Those of the unit that found it.
    pub radius: Fx,
    pub speed: Fx,
    phase: Phase,
    /// The time in this phase. A green counts only while the other side waits.
    phase_ticks: u16,
    /// By side: how far from the mouth units heed it. That grows with the crowd, so that its back does not push its front.
    reaches: [Fx; 2],
    /// By side: who has reported since the last switching.
    pub demands: [Demand; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
enum Phase {
    Idle,
    Green(bool),
    /// Nobody enters, until the last of this side is through.
    Clearing(bool),
}

/// What a signal tells a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::movement) enum Light {
    Go,
    Wait,
    /// Make room, in this direction.
    Back(Vec2),
}

/// The cut across a unit's way, if two like it can't pass each other there.
#[inline]
pub(super) fn narrow_cut(navigator: &Navigator, class: Class, radius: Fx, at: Vec2, way: Vec2) -> Option<Cut> {
    cut_at(navigator, class, at, way, radius * 2 * PASSING)
}

#[inline]
pub(in crate::movement) fn is_narrow(navigator: &Navigator, class: Class, radius: Fx, at: Vec2, way: Step) -> bool {
    narrow_cut(navigator, class, radius, at, way.to_vec()).is_some()
}

impl Signal {
    pub(super) fn new(team: TeamId, body: &Body, places: Vec<(Vec2, Step)>, width: Fx) -> Self {
        let (airborne, radius, speed, area) = (body.is_airborne(), body.radius(), body.speed(), area_of(&places));
        let (phase, phase_ticks, reaches, demands) =
            (Phase::Green(false), 0, [reach_for(0, radius); 2], Default::default());
        Self { team, airborne, places, area, width, radius, speed, phase, phase_ticks, reaches, demands }
    }

    /// Takes in a stretch that leads into one of its ends, if it does. The stretch ends at `joint`.
    pub(super) fn extend(&mut self, stretch: &[(Vec2, Step)], joint: Vec2) -> bool {
        let is_at = |end: usize| self.mouth(end).0.is_within(self.width / 2 + Fx::ONE * 2, joint);
        if self.places.len() + stretch.len() > MAX_LENGTH {
            return false;
        } else if is_at(0) && self.places[0].1.along(stretch[stretch.len() - 1].1) > 0 {
            self.places.splice(..0, stretch.iter().copied());
        } else if is_at(1) {
            self.places.extend(stretch.iter().rev().map(|&(at, way)| (at, way.right().right())));
        } else {
            return false;
        }
        self.area = area_of(&self.places);
        true
    }

    pub(super) fn concerns(&self, team: TeamId, body: &Body) -> bool {
        (self.team, self.airborne) == (team, body.is_airborne())
            && self.width <= (self.radius + body.radius()) * PASSING
    }

    /// The number of the nearest place, for somebody who is in the passage.
    pub(super) fn place_at(&self, at: Vec2) -> Option<usize> {
        let places = if self.area.grown(self.width.ceil()).contains(Cell::of(at)) { &self.places[..] } else { &[] };
        let nearest = (0..places.len()).min_by_key(|&place| (places[place].0 - at).length_squared());
        nearest.filter(|&place| places[place].0.is_within(self.width / 2 + Fx::ratio(3, 4), at))
    }

    /// For a unit whose route leads through the passage: its side, whether it is inside, and its light.
    pub(super) fn meet(&self, navigator: &Navigator, route: RouteId, at: Vec2) -> Option<(usize, bool, Light)> {
        let guide = |at: Vec2| match navigator.guide(route, at) {
            RouteSample::Go { target, remaining, .. } => Some((target - at, remaining)),
            _ => None,
        };
        if let Some(place) = self.place_at(at) {
            // At a bend, a single place's direction may be square to the route.
            let around = &self.places[place.saturating_sub(1)..(place + 2).min(self.places.len())];
            let way = around.iter().fold(Vec2::ZERO, |sum, (_, way)| sum + way.to_vec());
            let side = guide(self.places[place].0)?.0.dot(way).to_bits() < 0;
            if self.phase != Phase::Green(!side) && self.phase != Phase::Clearing(!side) {
                return Some((side.into(), true, Light::Go));
            }
            let behind = self.places.get(if side { place + 1 } else { place.wrapping_sub(1) });
            let back = behind.map_or(-self.mouth(side.into()).1, |(behind, _)| (*behind - at).normalized());
            return Some((side.into(), true, Light::Back(back)));
        }
        [false, true].into_iter().find_map(|side| {
            let (mouth, inward) = self.mouth(side.into());
            if !mouth.is_within(self.reaches[usize::from(side)], at) {
                return None;
            }
            let ((onward, rest), (away, distance)) = (guide(mouth)?, (at - mouth).direction_and_length());
            // Its way leads past the mouth if that is about as much nearer the goal as it is far away.
            let gained = guide(at)?.1 - rest;
            let is_bound = onward.dot(inward).to_bits() > 0
                && gained > distance * Fx::ratio(3, 4) - Fx::HALF
                && gained < distance * 2 + Fx::ONE * 2;
            let light = match self.phase {
                Phase::Idle => Light::Go,
                Phase::Green(green) if green == side => Light::Go,
                _ if distance < stand_back(self.radius) => Light::Back(away),
                _ => Light::Wait,
            };
            is_bound.then_some((side.into(), false, light))
        })
    }

    /// Sets the lights from the demands of the last round. Returns whether the signal is still needed.
    pub(super) fn switch(&mut self, clock: Clock) -> bool {
        let demands = std::mem::take(&mut self.demands);
        let of = |side: bool| demands[usize::from(side)];
        let is_wanted = |side: bool| of(side).inside > 0 || of(side).outside > 0;
        self.reaches = demands.map(|demand| reach_for(demand.outside, self.radius));
        self.phase_ticks = self.phase_ticks.saturating_add(THINK_TICKS as u16);
        let seconds = self.phase_ticks / clock.rate();
        let transit = (Fx::from_int(self.places.len() as i32) / self.speed).ceil().min(30) as u16;

        let next = match self.phase {
            Phase::Idle if !is_wanted(false) && !is_wanted(true) => return seconds < IDLE_SECONDS,
            Phase::Idle => Phase::Green((of(true).inside, of(true).outside) > (of(false).inside, of(false).outside)),
            Phase::Green(side) | Phase::Clearing(side) if !is_wanted(!side) => {
                if is_wanted(side) {
                    Phase::Green(side)
                } else {
                    Phase::Idle
                }
            }
            Phase::Green(side) if !is_wanted(side) => Phase::Green(!side),
            Phase::Green(side) if seconds >= GREEN_SECONDS.max(2 * transit) => Phase::Clearing(side),
            Phase::Clearing(side) if of(side).inside == 0 => Phase::Green(!side),
            // Whoever stands inside after this long is blocked, and has to back out. The merely slow may finish.
            Phase::Clearing(side) if !of(side).flows && seconds >= 2 * transit + GREEN_SECONDS / 3 => {
                Phase::Green(!side)
            }
            Phase::Green(_) | Phase::Clearing(_) => return true,
        };
        (self.phase, self.phase_ticks) = (next, 0);
        true
    }

    /// Where a side enters, and the direction that leads in.
    pub(super) fn mouth(&self, side: usize) -> (Vec2, Vec2) {
        let (at, way) = self.places[side * (self.places.len() - 1)];
        (at, if side == 0 { way.to_vec() } else { -way.to_vec() })
    }

    pub(super) fn is_sound(&self, bounds: Rect) -> bool {
        (1..=MAX_LENGTH).contains(&self.places.len())
            && self.places.iter().all(|(at, _)| bounds.grown(1).contains(Cell::of(*at)))
            && self.area == area_of(&self.places)
            && [self.width, self.radius, self.speed, self.reaches[0], self.reaches[1]]
                .iter()
                .all(|size| (Fx::ratio(1, 16)..=MAX_REACH).contains(size))
    }
}

fn stand_back(radius: Fx) -> Fx {
    STAND_BACK.0 + radius * STAND_BACK.1
}

fn reach_for(crowd: u16, radius: Fx) -> Fx {
    (stand_back(radius) + Fx::ONE * 3 + radius * 2 * i32::from(crowd.isqrt())).min(MAX_REACH)
}

fn area_of(places: &[(Vec2, Step)]) -> Rect {
    let cells = || places.iter().map(|(at, _)| Cell::of(*at));
    let corner = |pick: fn(i32, i32) -> i32| {
        cells().reduce(|a, b| Cell::new(pick(a.x, b.x), pick(a.y, b.y))).unwrap_or(Cell::new(0, 0))
    };
    Rect::spanning(corner(i32::min), corner(i32::max))
}
