//! A passage that is too narrow for two, reserved for one direction at a time.

use bincode::{Decode, Encode};
use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Class, Navigator, Rect, RouteId, RouteSample};
use serde::Serialize;

use super::passage::{CrossSection, cross_section_at};
use crate::movement::batch_output::SignalDemand;
use crate::movement::short_vec::ShortVec;
use crate::movement::task::THINK_TICKS;
use crate::{Body, Clock};

/// Two discs squeeze past each other in a gap of this many times their two radii.
const PASSING: Fx = Fx::ratio(15, 8);
/// The most [clearance](Navigator::clearance) that a cell of such a gap has.
pub(in crate::movement) const NARROW_CLEARANCE: u8 = 3;
/// The most cells that one signal covers.
pub(super) const MAX_LENGTH: usize = 96;
/// One side keeps the passage against the other for this long, or for twice the time that it takes to get through.
const GREEN_SECONDS: u16 = 15;
/// A signal that nobody has used for this long is taken down.
const IDLE_SECONDS: u16 = 10;
/// The distance from the mouth at which units wait: this many cells, plus this many radii.
const STAND_BACK: (Fx, i32) = (Fx::from_int(3), 4);
/// The furthest from a mouth that a unit heeds its signal.
pub(super) const MAX_REACH: Fx = Fx::from_int(24);

/// A traffic light for one narrow passage. Sides are numbered by the end that they enter at: 0 (`false`) at the first
/// of its `places`, 1 (`true`) at the last.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(super) struct Signal {
    /// The team that it binds. Enemies ignore it.
    pub team: TeamId,
    pub airborne: bool,
    /// The passage's centre line: points about a cell apart, each with the direction of side 0.
    pub places: Vec<(Vec2, ShortVec)>,
    /// The bounding box of `places`.
    pub area: Rect,
    pub width: Fx,
    /// The radius of the unit that found the passage.
    pub radius: Fx,
    /// The speed of that unit.
    pub speed: Fx,
    phase: SignalPhase,
    /// The time in this phase. A green counts only while the other side waits.
    phase_ticks: u16,
    /// By side: how far from the mouth units obey it. That grows with the crowd, so that its back does not push its
    /// front.
    reaches: [Fx; 2],
    /// By side: who has reported since the last switching.
    pub demands: [SignalDemand; 2],
}

/// The side that may enter a signal's passage, if any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
enum SignalPhase {
    /// No side wants the passage, so anybody may enter.
    Idle,
    /// This side may enter.
    Green(bool),
    /// Nobody enters, until the last of this side is through.
    Clearing(bool),
}

/// A signal's instruction to one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::movement) enum SignalInstruction {
    Go,
    Wait,
    /// Make room, in this direction.
    Back(Vec2),
}

/// The cross-section of a unit's passage, if two like it can't pass each other there.
#[inline]
pub(super) fn narrow_cross_section(
    navigator: &Navigator,
    class: Class,
    radius: Fx,
    at: Vec2,
    direction: Vec2,
) -> Option<CrossSection> {
    cross_section_at(navigator, class, at, direction, radius * 2 * PASSING)
}

#[inline]
pub(in crate::movement) fn is_narrow(
    navigator: &Navigator,
    class: Class,
    radius: Fx,
    at: Vec2,
    direction: ShortVec,
) -> bool {
    narrow_cross_section(navigator, class, radius, at, direction.to_vec()).is_some()
}

impl Signal {
    pub(super) fn new(team: TeamId, body: &Body, places: Vec<(Vec2, ShortVec)>, width: Fx) -> Self {
        Self {
            team,
            airborne: body.is_airborne(),
            area: area_of(&places),
            places,
            width,
            radius: body.radius(),
            speed: body.speed(),
            phase: SignalPhase::Green(false),
            phase_ticks: 0,
            reaches: [reach_for(0, body.radius()); 2],
            demands: Default::default(),
        }
    }

    /// Adds a stretch that leads into one of its ends, and returns whether it could. The stretch ends at `joint`.
    pub(super) fn extend(&mut self, stretch: &[(Vec2, ShortVec)], joint: Vec2) -> bool {
        let is_at = |end: usize| self.mouth(end).0.is_within(self.width / 2 + Fx::ONE * 2, joint);
        if self.places.len() + stretch.len() > MAX_LENGTH {
            return false;
        } else if is_at(0) && self.places[0].1.along(stretch[stretch.len() - 1].1) > 0 {
            self.places.splice(..0, stretch.iter().copied());
        } else if is_at(1) {
            self.places.extend(stretch.iter().rev().map(|&(at, direction)| (at, direction.right().right())));
        } else {
            return false;
        }
        self.area = area_of(&self.places);
        true
    }

    /// Whether a unit has to obey it.
    pub(super) fn applies_to(&self, team: TeamId, body: &Body) -> bool {
        (self.team, self.airborne) == (team, body.is_airborne())
            && self.width <= (self.radius + body.radius()) * PASSING
    }

    /// The index of the nearest point of `places`, for a unit that is in the passage.
    pub(super) fn place_at(&self, at: Vec2) -> Option<usize> {
        let places = if self.area.grown(self.width.ceil()).contains(Cell::of(at)) { &self.places[..] } else { &[] };
        let nearest = (0..places.len()).min_by_key(|&place| (places[place].0 - at).length_squared());
        nearest.filter(|&place| places[place].0.is_within(self.width / 2 + Fx::ratio(3, 4), at))
    }

    /// For a unit whose route leads through the passage: its side, whether it is inside, and its light.
    pub(super) fn instruction_for(
        &self,
        navigator: &Navigator,
        route: RouteId,
        at: Vec2,
    ) -> Option<(usize, bool, SignalInstruction)> {
        let guide = |at: Vec2| match navigator.guide(route, at) {
            RouteSample::Go { target, remaining, .. } => Some((target - at, remaining)),
            _ => None,
        };
        if let Some(place) = self.place_at(at) {
            // At a bend, a single place's direction may be square to the route.
            let around = &self.places[place.saturating_sub(1)..(place + 2).min(self.places.len())];
            let direction = around.iter().fold(Vec2::ZERO, |sum, (_, direction)| sum + direction.to_vec());
            let side = guide(self.places[place].0)?.0.dot(direction).to_bits() < 0;
            if self.phase != SignalPhase::Green(!side) && self.phase != SignalPhase::Clearing(!side) {
                return Some((side.into(), true, SignalInstruction::Go));
            }
            let behind = self.places.get(if side { place + 1 } else { place.wrapping_sub(1) });
            let back = behind.map_or(-self.mouth(side.into()).1, |(behind, _)| (*behind - at).normalized());
            return Some((side.into(), true, SignalInstruction::Back(back)));
        }
        [false, true].into_iter().find_map(|side| {
            let (mouth, inward) = self.mouth(side.into());
            if !mouth.is_within(self.reaches[usize::from(side)], at) {
                return None;
            }
            let (onward, rest) = guide(mouth)?;
            let (away, distance) = (at - mouth).direction_and_length();
            // Its route leads past the mouth if that is about as much nearer the goal as it is far away.
            let gained = guide(at)?.1 - rest;
            let is_bound = onward.dot(inward).to_bits() > 0
                && gained > distance * Fx::ratio(3, 4) - Fx::HALF
                && gained < distance * 2 + Fx::ONE * 2;
            let instruction = match self.phase {
                SignalPhase::Idle => SignalInstruction::Go,
                SignalPhase::Green(green) if green == side => SignalInstruction::Go,
                _ if distance < stand_back(self.radius) => SignalInstruction::Back(away),
                _ => SignalInstruction::Wait,
            };
            is_bound.then_some((side.into(), false, instruction))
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
            SignalPhase::Idle if !is_wanted(false) && !is_wanted(true) => return seconds < IDLE_SECONDS,
            SignalPhase::Idle => {
                SignalPhase::Green((of(true).inside, of(true).outside) > (of(false).inside, of(false).outside))
            }
            SignalPhase::Green(side) | SignalPhase::Clearing(side) if !is_wanted(!side) => {
                if is_wanted(side) {
                    SignalPhase::Green(side)
                } else {
                    SignalPhase::Idle
                }
            }
            SignalPhase::Green(side) if !is_wanted(side) => SignalPhase::Green(!side),
            SignalPhase::Green(side) if seconds >= GREEN_SECONDS.max(2 * transit) => SignalPhase::Clearing(side),
            SignalPhase::Clearing(side) if of(side).inside == 0 => SignalPhase::Green(!side),
            // Whoever stands inside after this long is blocked, and has to back out. The merely slow may finish.
            SignalPhase::Clearing(side) if !of(side).flows && seconds >= 2 * transit + GREEN_SECONDS / 3 => {
                SignalPhase::Green(!side)
            }
            SignalPhase::Green(_) | SignalPhase::Clearing(_) => return true,
        };
        self.phase = next;
        self.phase_ticks = 0;
        true
    }

    /// The point at which a side enters, and the direction that leads in.
    pub(super) fn mouth(&self, side: usize) -> (Vec2, Vec2) {
        let (at, direction) = self.places[side * (self.places.len() - 1)];
        (at, if side == 0 { direction.to_vec() } else { -direction.to_vec() })
    }

    pub(super) fn is_valid(&self, bounds: Rect) -> bool {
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

fn area_of(places: &[(Vec2, ShortVec)]) -> Rect {
    let cells = || places.iter().map(|(at, _)| Cell::of(*at));
    let corner = |pick: fn(i32, i32) -> i32| {
        cells().reduce(|a, b| Cell::new(pick(a.x, b.x), pick(a.y, b.y))).unwrap_or(Cell::new(0, 0))
    };
    Rect::spanning(corner(i32::min), corner(i32::max))
}
