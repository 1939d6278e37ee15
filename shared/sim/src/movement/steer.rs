//! Each unit picks its way, as if it were alone.
//!
//! A unit thinks every few ticks, and keeps its course in between.

use phalanx_lockstep::TeamId;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Guidance, Navigator};

use super::crowd::{Disc, HASTE, MAX_PRESSURE, Packed, Stance, is_walled, turn};
use super::group::{Finder, Group};
use super::march::March;
use super::motion::{Alertness, Aside, Task};
use super::muster::APPROACH;
use super::outcome::{Ending, Need, Notes, Tally};
use super::step::{CELL, Step, cells, times, units};
use super::traffic::{Board, Demand, Light, NARROW_ROOM, Sighting, Signals, is_narrow};
use super::{Body, Motion};
use crate::{Clock, Owner, Roster, UnitId};

pub(super) const THINK_TICKS: u32 = 5;
/// A marcher aims to be in its slot this many ticks from now.
const SLOT_TICKS: i32 = 2 * THINK_TICKS as i32;
/// A follower this close looks for a straight line to its target, before it asks for a route.
const IN_SIGHT: Fx = Fx::from_int(16);
/// A follower stands this far from its target, and sets off again when the target has moved twice as far.
const ELBOW_ROOM: Fx = Fx::HALF;
/// The time that a buried unit waits for others to make room, before it passes through them.
const GHOST_TICKS: u16 = 16;

/// What the units of one batch steer by.
pub(super) struct Pilot<'a> {
    pub navigator: &'a Navigator,
    pub roster: &'a Roster,
    pub signals: (&'a Board, &'a Signals),
    pub groups: Finder<'a>,
    pub clock: Clock,
    pub notes: &'a mut Notes,
    /// The last unit's speed and stride. Most share them with the one before, which saves a division.
    pub gait: (Fx, i32),
}

/// One unit, while it steers.
struct Unit<'a> {
    id: UnitId,
    team: TeamId,
    at: Vec2,
    body: &'a Body,
    motion: &'a mut Motion,
    /// Its walk in a tick, in the units of a step.
    stride: i32,
    /// Whether it is near enough to a wall to be in a narrow passage.
    is_walled: bool,
}

impl Pilot<'_> {
    /// Lets a unit think if it is due to, and describes it for the crowd.
    #[inline]
    pub(super) fn steer(&mut self, id: UnitId, owner: Owner, at: Vec2, body: &Body, motion: &mut Motion) -> Packed {
        let (team, radius) = (self.roster.team(owner.0), units(body.radius()));
        let standing = |motion: &Motion, stance: Stance| Disc {
            at,
            step: Step::ZERO,
            way: Step::ZERO,
            opposed: 0,
            group: motion.group,
            remaining: u16::MAX,
            radius,
            stride: 0,
            stance,
            team,
            mass: body.mass(),
            airborne: body.is_airborne(),
            posted: stance <= Stance::Resting
                && motion.task == Task::Rest
                && motion.returns > 0
                && motion.is_on_post(at),
            pressed: false,
            looks: false,
            walled: false,
        };
        if motion.is_asleep() {
            let stance = if motion.task == Task::Hold { Stance::Planted } else { Stance::Asleep };
            return Packed::new(id, standing(motion, stance));
        }
        if self.gait.0 != body.speed() {
            self.gait = (body.speed(), body.stride(self.clock));
        }
        let (is_due, mut stride) = (self.clock.is_turn_of(id.0, THINK_TICKS), self.gait.1);
        let room = self.navigator.room(body.class(), Cell::of(at));
        if is_due || motion.alertness == Alertness::Urgent {
            motion.alertness = Alertness::Awake;
            let (before, mut unit) =
                (motion.remaining, Unit { id, team, at, body, motion, stride, is_walled: room <= NARROW_ROOM });
            self.think(&mut unit);
            if unit.motion.aside == Aside::None {
                let loss = unit.motion.note_progress(before).to_bits().into();
                // Those who have arrived, and only walk back to their posts, are no sign of hope for the rest.
                if unit.motion.task.is_travel() {
                    self.notes.tally(unit.motion.group, Tally { loss, ..Tally::NONE });
                }
            }
            stride = unit.stride;
        }
        let stance = stance_of(motion);
        let way = if motion.swerve == 0 { motion.way } else { motion.way.turned(turn(motion.swerve)) };
        let wish = way.scaled(motion.pace.into());
        let (step, stride) = match stance {
            Stance::Planted => (Step::ZERO, stride),
            Stance::Escaping | Stance::Ghost => (wish, stride.max(motion.pace.into())),
            // A heap keeps spreading, or its middle would take minutes to get room.
            Stance::Resting if motion.pressure > 0 => (motion.velocity.scaled(CELL * 15 / 16), times(stride, HASTE)),
            // Easing into a new velocity smooths the walk, and carries last tick's give and take into this one.
            _ if motion.alertness == Alertness::Awake => (
                motion.velocity.towards(wish, if stance == Stance::Resting { 0 } else { motion.pressure }),
                times(stride, HASTE),
            ),
            _ => (wish, times(stride, HASTE)),
        };
        let disc = Disc {
            step,
            way: motion.way,
            opposed: motion.opposed,
            remaining: motion.remaining.ceil() as u16,
            stride,
            mass: if stance == Stance::Yielding { 1 } else { body.mass() },
            pressed: motion.pressure > 0 && !motion.is_jammed(self.clock),
            looks: is_due && stance == Stance::Walking,
            walled: is_walled(room, radius, stride),
            ..standing(motion, stance)
        };
        Packed::new(id, disc)
    }

    #[inline(never)]
    fn think(&mut self, unit: &mut Unit) {
        match (unit.motion.aside, unit.motion.task) {
            (Aside::Escape, _) => self.escape(unit),
            (Aside::Approach, _) => unit.walk_to(unit.motion.aside_to),
            (Aside::Stand, _) | (_, Task::Rest | Task::Hold) => unit.stand(),
            (_, Task::Return) if self.sees(unit, unit.motion.place) => unit.walk_to(unit.motion.place),
            (_, Task::Return) => unit.motion.begin(Task::Rest),
            (_, task) => match self.groups.find(unit.motion.group) {
                Some(_) if u32::from(unit.motion.yield_ticks) > THINK_TICKS => {}
                Some(group) if !group.is_void => {
                    self.travel(unit, group, task);
                    self.heed_signals(unit, group);
                    // Pushing on would only wedge a stalled crowd tighter, and leave its front no room to move.
                    if unit.motion.pressure == MAX_PRESSURE && unit.motion.waited_ticks > self.clock.rate() {
                        unit.motion.pace = unit.motion.pace.min(1);
                    }
                }
                _ => self.notes.end(unit.id, Ending::Void),
            },
        }
    }

    fn travel(&mut self, unit: &mut Unit, group: &Group, task: Task) {
        match (task, &group.march) {
            (Task::March, Some(march)) => self.march(unit, group, march),
            (Task::Follow | Task::Attend, _) => self.follow(unit, group),
            (Task::Reach, _) if !group.solitary => self.take_place(unit, group, Fx::MAX),
            (Task::Gather, _) if !unit.motion.passing && group.circle() > Fx::ZERO => {
                self.take_place(unit, group, group.circle() * 4 + APPROACH);
            }
            _ => {
                if let Some(goal) = self.take_route(unit, group) {
                    unit.motion.place = goal;
                }
            }
        }
    }

    /// Waits or makes room if a signal says so, and reports a narrow passage that has none.
    fn heed_signals(&mut self, unit: &mut Unit, group: &Group) {
        let Unit { id, team, at, body, .. } = *unit;
        if !unit.is_walled && !self.signals.0.has_any_near(at) {
            return;
        }
        let route = group.legs.get(usize::from(unit.motion.leg)).and_then(|leg| leg.route);
        let Some(route) = route.filter(|_| unit.motion.task != Task::Attend) else { return };
        let (sighting, is_due) =
            (Sighting { id, team, at, body: *body, route }, self.clock.is_turn_of(id.0, THINK_TICKS));
        let met = self.signals.0.meet(self.signals.1, self.navigator, &sighting);
        if is_due
            && met.is_none_or(|(_, _, demand, _)| demand.inside == 0)
            && is_narrow(self.navigator, body.class(), body.radius(), at, unit.motion.way)
        {
            self.notes.sightings.push(sighting);
        }
        let Some((number, side, demand, light)) = met else { return };
        let flows = demand.inside > 0 && unit.is_getting_on();
        self.notes.demands.extend(is_due.then_some((number, side, Demand { flows, ..demand })));
        match light {
            Light::Go => return,
            Light::Wait => unit.stand(),
            Light::Back(way) => {
                (unit.motion.way, unit.motion.pace, unit.motion.swerve) = (Step::of(way), unit.stride as i16, 0)
            }
        }
        unit.motion.yield_ticks = THINK_TICKS as u8;
    }

    /// Heads for a place of the unit's own near the goal, by the route until it is within `sight` and in view.
    fn take_place(&mut self, unit: &mut Unit, group: &Group, sight: Fx) {
        if unit.at.is_within(sight, unit.motion.place) && self.sees(unit, unit.motion.place) {
            unit.walk_to(unit.motion.place);
        } else if let Some(goal) = self.take_route(unit, group) {
            // A building may have gone up on its slot, or in front of it.
            if unit.motion.task == Task::Reach
                && unit.motion.remaining < APPROACH
                && !self.navigator.can_walk(unit.body.class(), goal, unit.motion.place, unit.body.radius())
            {
                (unit.motion.task, unit.motion.place) = (Task::Gather, goal);
            }
            unit.motion.remaining = sum(unit.motion.remaining, goal.distance(unit.motion.place));
        }
    }

    /// Heads along the unit's route. Returns where the route ends, if it could.
    fn take_route(&mut self, unit: &mut Unit, group: &Group) -> Option<Vec2> {
        let route = group.legs.get(usize::from(unit.motion.leg)).and_then(|leg| leg.route);
        let need = match route.map(|route| (route, self.navigator.guide(route, unit.at))) {
            Some((route, Guidance::Go { target: point, remaining })) => {
                let goal = self.navigator.goal(route)?.point;
                if point == goal {
                    unit.walk_to(goal);
                } else {
                    unit.head_for(point);
                }
                unit.motion.remaining = remaining;
                unit.trust_speed_if_endless(remaining);
                return Some(goal);
            }
            Some((_, Guidance::NotReady)) | None => {
                let is_first_try = unit.motion.remaining != Fx::MAX;
                self.set_off(unit, group);
                unit.motion.remaining = Fx::MAX;
                // The work is queued by now, and asking again in every tick would cost more than doing it.
                if route.is_some() && !is_first_try && !self.clock.is_turn_of(unit.id.0, THINK_TICKS) {
                    return None;
                }
                Need::Route
            }
            Some((_, Guidance::NoWay)) => {
                unit.stand();
                Need::OtherRoute
            }
        };
        // Until it knows better it is far away, so that it can't arrive by mistake.
        unit.motion.remaining = Fx::MAX;
        self.notes.need(unit.id, need);
        None
    }

    /// While its route is being worked out, a unit keeps its course, or starts straight for the goal if it can.
    fn set_off(&self, unit: &mut Unit, group: &Group) {
        if unit.motion.way == Step::ZERO && self.sees(unit, unit.at + (group.goal - unit.at).clamp_length(Fx::ONE)) {
            unit.walk_to(group.goal);
            unit.motion.remaining = Fx::MAX;
        }
        unit.motion.alertness = Alertness::Urgent;
    }

    fn march(&mut self, unit: &mut Unit, group: &Group, march: &March) {
        if march.facing == Vec2::ZERO {
            return self.set_off(unit, group);
        }
        let slot = march.slot(unit.motion.place);
        let station = sum(march.remaining, -unit.motion.place.x);
        // A slot that the leader can't see may be on the far side of a long wall.
        let (class, radius) = (unit.body.class(), unit.body.radius());
        let clearing = Fx::from_int(self.navigator.room(class, Cell::of(march.at)).into()) - Fx::ONE - radius;
        let is_inside = |point: Vec2| (point.x - march.at.x).abs().max((point.y - march.at.y).abs()) <= clearing;
        let is_open = is_inside(slot);
        if (is_open && is_inside(unit.at))
            || (self.sees(unit, slot) && (is_open || self.navigator.can_walk(class, march.at, slot, radius)))
        {
            let (way, distance) = (slot + march.velocity * SLOT_TICKS - unit.at).direction_and_length();
            (unit.motion.way, unit.motion.pace) = (Step::of(way), units(distance / SLOT_TICKS).min(unit.stride) as i16);
            let lag = (slot - unit.at).dot(march.facing).to_fx();
            unit.motion.remaining = sum(station, lag).max(Fx::from_int(3));
            self.notes.lag(group.id, lag, march);
            unit.trust_speed_if_endless(march.remaining);
            if distance < Fx::from_int(3) {
                (unit.motion.setback, unit.motion.waited_ticks) = (Fx::ZERO, 0);
            }
        } else if self.take_route(unit, group).is_some() {
            // It squeezes through along the route, and keeps its place in the order of march as far as it can.
            let lag = sum(unit.motion.remaining, -station);
            let pace = units(march.velocity.length() + lag.clamp(-Fx::ONE * 4, Fx::ONE * 4) / (4 * SLOT_TICKS));
            unit.motion.pace = pace.clamp(0, unit.motion.pace.into()) as i16;
            // Those who are squeezed out of a rank can't all be level with it, so some lag is no reason to wait.
            self.notes.lag(group.id, sum(lag, -march.extent / 2), march);
            if lag < Fx::ZERO {
                unit.motion.waited_ticks = 0;
            }
        }
    }

    fn follow(&mut self, unit: &mut Unit, group: &Group) {
        if unit.motion.task == Task::Attend {
            if group.goal.is_within(ELBOW_ROOM * 2, unit.motion.place) {
                return unit.stand();
            }
            unit.motion.task = Task::Follow;
        }
        // A target that moves keeps the distance from shrinking, which is no reason to give up.
        if !group.goal.is_within(ELBOW_ROOM * 2, unit.motion.place) {
            (unit.motion.place, unit.motion.setback, unit.motion.waited_ticks) = (group.goal, Fx::ZERO, 0);
        }
        if unit.at.is_within(IN_SIGHT, group.goal) && self.sees(unit, group.goal) {
            unit.walk_to(group.goal);
        } else {
            self.take_route(unit, group);
        }
        unit.motion.remaining =
            (unit.motion.remaining - group.goal_radius - unit.body.radius() - ELBOW_ROOM).max(Fx::ZERO);
    }

    fn escape(&self, unit: &mut Unit) {
        let exit = self.navigator.nearest_open(unit.body.class(), unit.body.size(), unit.at).unwrap_or(unit.at);
        if unit.motion.waited_ticks >= GHOST_TICKS {
            unit.stride = (unit.stride + units(unit.at.distance(exit)) / 8).clamp(CELL / 4, CELL);
        }
        unit.walk_to(exit);
    }

    fn sees(&self, unit: &Unit, point: Vec2) -> bool {
        // A unit that is pressed against a wall still sees along it.
        self.navigator.can_walk(unit.body.class(), unit.at, point, unit.body.radius() * Fx::ratio(3, 4))
    }
}

impl Unit<'_> {
    /// Walks at a point that lies on the way. Returns the distance.
    fn head_for(&mut self, point: Vec2) -> Fx {
        let (way, distance) = (point - self.at).direction_and_length();
        (self.motion.way, self.motion.pace) = (Step::of(way), self.stride as i16);
        if distance < cells(self.stride * THINK_TICKS as i32) {
            self.motion.alertness = Alertness::Urgent;
        }
        distance
    }

    /// Walks at a point, to stop on it.
    fn walk_to(&mut self, point: Vec2) {
        self.motion.remaining = self.head_for(point);
        self.motion.pace = units(self.motion.remaining).min(self.stride) as i16;
    }

    fn is_getting_on(&self) -> bool {
        self.motion.velocity.along(self.motion.way) > self.stride / 8
    }

    /// A way that is too long to measure shows no progress, so the unit's speed has to.
    fn trust_speed_if_endless(&mut self, remaining: Fx) {
        if remaining == Fx::MAX && self.is_getting_on() {
            self.motion.waited_ticks = 0;
        }
    }

    fn stand(&mut self) {
        (self.motion.way, self.motion.pace, self.motion.swerve) = (Step::ZERO, 0, 0);
    }
}

#[inline]
fn stance_of(motion: &Motion) -> Stance {
    match (motion.aside, motion.task) {
        (Aside::Escape, _) if motion.waited_ticks >= GHOST_TICKS => Stance::Ghost,
        (Aside::Escape, _) => Stance::Escaping,
        (Aside::Stand, _) | (Aside::None, Task::Hold) => Stance::Planted,
        (Aside::None, Task::Rest | Task::Attend) => Stance::Resting,
        (Aside::None, Task::Return) => Stance::Returning,
        (Aside::None, _) if motion.yield_ticks > 0 => Stance::Yielding,
        _ => Stance::Walking,
    }
}

/// A sum of distances. A route through a maze can be longer than the largest number.
fn sum(a: Fx, b: Fx) -> Fx {
    Fx::from_bits(a.to_bits().saturating_add(b.to_bits()))
}
