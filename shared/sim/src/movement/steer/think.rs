//! What a unit decides every few ticks: its direction and its pace, from its route, its slot or its target.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;

use super::Pilot;
use super::exit::way_out;
use super::unit::Unit;
use crate::movement::crowd::MAX_PRESSURE;
use crate::movement::group::{APPROACH, Group, March};
use crate::movement::navigation::sum;
use crate::movement::outcome::{Demand, MoveResult, Sighting};
use crate::movement::step::{CELL, Step, units};
use crate::movement::task::{Aside, GHOST_TICKS, THINK_TICKS, Task};
use crate::movement::traffic::{Light, is_narrow};

/// A marcher aims to be in its slot this many ticks from now.
const SLOT_TICKS: i32 = 2 * THINK_TICKS as i32;
/// A follower this close looks for a straight line to its target, before it asks for a route.
const IN_SIGHT: Fx = Fx::from_int(16);
/// A follower stands this far from its target, and sets off again when the target has moved twice as far.
const ELBOW_ROOM: Fx = Fx::HALF;

impl Pilot<'_> {
    #[inline(never)]
    pub(super) fn think(&mut self, unit: &mut Unit) {
        match (unit.motion.aside, unit.motion.task) {
            (Aside::Escape, _) => self.escape(unit),
            (Aside::Cross, _) => self.cross(unit),
            (Aside::Approach, _) => unit.walk_to(unit.motion.aside_to),
            (Aside::Stand | Aside::Away, _) | (_, Task::Rest | Task::Hold) => unit.stand(),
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
                _ => self.notes.end(unit.id, MoveResult::Void),
            },
        }
    }

    fn travel(&mut self, unit: &mut Unit, group: &Group, task: Task) {
        let has_link = || group.legs.get(usize::from(unit.motion.leg)).is_some_and(|leg| leg.hop().is_some());
        match (task, &group.march) {
            (Task::March, Some(march)) => self.march(unit, group, march),
            (Task::Follow | Task::Attend, _) => self.follow(unit, group),
            _ if has_link() || self.courses.is_blind(unit.body) => _ = self.take_route(unit, group),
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

    fn march(&mut self, unit: &mut Unit, group: &Group, march: &March) {
        if march.facing == Vec2::ZERO {
            return self.set_off(unit, group);
        }
        let slot = march.slot(unit.motion.place);
        let station = sum(march.remaining, -unit.motion.place.x);
        // A slot that the leader can't see may be on the far side of a long wall.
        let (class, radius) = (unit.body.class(), unit.body.radius());
        let clearing = Fx::from_int(self.navigator.clearance(class, Cell::of(march.at)).into()) - Fx::ONE - radius;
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

    /// Walks along a deck, and keeps to its own part of the width if there is ground for that at the end.
    fn cross(&self, unit: &mut Unit) {
        const AHEAD: Fx = Fx::from_int(3);
        let Some(deck) = self.fixtures.get(unit.id).and_then(|fixture| fixture.deck) else { return unit.stand() };
        let (Vec2 { x: along, y: aside }, radius) = (deck.locate(unit.at), unit.body.radius());
        let play = (deck.half_width - radius * Fx::ratio(5, 4)).max(Fx::ZERO);
        let (aside, landing) = (aside.clamp(-play, play), deck.place(deck.length, aside));
        let is_free =
            along < deck.length - AHEAD * 2 || self.navigator.can_walk(unit.body.class(), landing, landing, radius);
        unit.head_for(deck.place(along + AHEAD, if is_free { aside } else { Fx::ZERO }));
        unit.motion.remaining = (deck.length - along).max(Fx::ZERO) + AHEAD * 4;
    }

    fn escape(&self, unit: &mut Unit) {
        let exit = way_out(self.navigator, unit.body, unit.at);
        if unit.motion.waited_ticks >= GHOST_TICKS {
            unit.stride = (unit.stride + units(unit.at.distance(exit)) / 8).clamp(CELL / 4, CELL);
        }
        unit.walk_to(exit);
    }
}
