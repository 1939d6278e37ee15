//! The decision that a unit makes every few ticks: its direction and its speed, from its route, its slot or its target.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;

use super::SteerContext;
use super::escape::escape_target;
use super::unit::SteeringUnit;
use crate::movement::batch_output::{MoveResult, PassageUser, SignalDemand};
use crate::movement::crowd::MAX_PRESSURE;
use crate::movement::group::{APPROACH, FormationMarch, Group};
use crate::movement::navigation::saturating_sum;
use crate::movement::short_vec::{CELL, ShortVec, to_subcells};
use crate::movement::task::{GHOST_TICKS, THINK_TICKS, Task, TaskOverride};
use crate::movement::traffic::{SignalInstruction, is_narrow};

/// A marcher aims to be in its slot this many ticks from now.
const SLOT_TICKS: i32 = 2 * THINK_TICKS as i32;
/// A follower this close looks for a straight line to its target, before it asks for a route.
const DIRECT_FOLLOW_RANGE: Fx = Fx::from_int(16);
/// A follower stands this far from its target, and sets off again when the target has moved twice as far.
const FOLLOW_GAP: Fx = Fx::HALF;

impl SteerContext<'_> {
    /// Sets a unit's desired velocity from its override or its task.
    #[inline(never)]
    pub(super) fn think(&mut self, unit: &mut SteeringUnit) {
        match (unit.motion.task_override, unit.motion.task) {
            (TaskOverride::Escape, _) => self.escape(unit),
            (TaskOverride::Cross, _) => self.cross(unit),
            (TaskOverride::Approach, _) => unit.walk_to(unit.motion.override_target),
            (TaskOverride::Stand | TaskOverride::Away, _) | (_, Task::Rest | Task::Hold) => unit.stand(),
            (_, Task::Return) if self.sees(unit, unit.motion.target) => unit.walk_to(unit.motion.target),
            (_, Task::Return) => unit.motion.begin(Task::Rest),
            (_, task) => match self.groups.find(unit.motion.group) {
                Some(_) if u32::from(unit.motion.yield_ticks) > THINK_TICKS => {}
                Some(group) if !group.is_void => {
                    // A game may have sent units of several teams together.
                    self.navigator = self.navigation.planner(group.owner);
                    if unit.motion.is_bypassing
                        && let Some(corner) = self.bypasses.next_corner(unit.id)
                    {
                        // The remaining distance stays as it is, or a unit whose bypasses fail would never give up.
                        unit.head_for(corner);
                        return;
                    }
                    self.travel(unit, group, task);
                    self.follow_arc(unit);
                    self.obey_signals(unit, group);
                    // Pushing on would only wedge a stalled crowd tighter, and leave its front no room to move.
                    if unit.motion.pressure == MAX_PRESSURE && unit.motion.waited_ticks > self.clock.rate() {
                        unit.motion.desired_speed = unit.motion.desired_speed.min(1);
                    }
                }
                _ => self.output.end_order(unit.id, MoveResult::Void),
            },
        }
    }

    fn travel(&mut self, unit: &mut SteeringUnit, group: &Group, task: Task) {
        let has_link =
            || group.subgroups.get(usize::from(unit.motion.subgroup)).is_some_and(|subgroup| subgroup.hop().is_some());
        match (task, &group.march) {
            (Task::March, Some(march)) => self.march(unit, group, march),
            (Task::Follow | Task::WaitByTarget, _) => self.follow(unit, group),
            _ if has_link() || self.paths.is_scouting(unit.body) => {
                self.follow_route(unit, group);
            }
            (Task::MoveToPoint, _) if !group.solitary => self.go_to_slot(unit, group, Fx::MAX),
            (Task::MoveToArea, _) if !unit.motion.passing && group.arrival_radius() > Fx::ZERO => {
                self.go_to_slot(unit, group, group.arrival_radius() * 4 + APPROACH);
            }
            _ => {
                if let Some(goal) = self.follow_route(unit, group) {
                    unit.motion.target = goal;
                }
            }
        }
    }

    /// Waits or makes room if a signal says so, and reports a narrow passage that has none.
    fn obey_signals(&mut self, unit: &mut SteeringUnit, group: &Group) {
        let SteeringUnit { id, team, at, body, .. } = *unit;
        if !unit.is_near_wall && !self.signal_index.has_any_near(at) {
            return;
        }
        let route = group.subgroups.get(usize::from(unit.motion.subgroup)).and_then(|subgroup| subgroup.route);
        let Some(route) = route.filter(|_| unit.motion.task != Task::WaitByTarget) else { return };
        let user = PassageUser { id, team, owner: group.owner, at, body: *body, route };
        let is_due = self.clock.is_turn_of(id.0, THINK_TICKS);
        let met = self.signal_index.instruction_for(self.signals, self.navigator, &user);
        if is_due
            && met.is_none_or(|(_, _, demand, _)| demand.inside == 0)
            && is_narrow(self.navigator, body.class(), body.radius(), at, unit.motion.direction)
        {
            self.output.unsignalled.push(user);
        }
        let Some((number, side, demand, instruction)) = met else { return };
        let flows = demand.inside > 0 && unit.is_advancing();
        if is_due {
            self.output.demands.push((number, side, SignalDemand { flows, ..demand }));
        }
        match instruction {
            SignalInstruction::Go => return,
            SignalInstruction::Wait => unit.stand(),
            SignalInstruction::Back(direction) => {
                unit.motion.direction = ShortVec::of(direction);
                unit.motion.desired_speed = unit.stride as i16;
                unit.motion.swerve = 0;
            }
        }
        unit.motion.yield_ticks = THINK_TICKS as u8;
    }

    /// Heads for the unit's own slot near the goal, by the route until the slot is within `sight` and in view.
    fn go_to_slot(&mut self, unit: &mut SteeringUnit, group: &Group, sight: Fx) {
        if unit.at.is_within(sight, unit.motion.target)
            && !(unit.motion.wheeled && self.is_before_gap(unit))
            && self.sees(unit, unit.motion.target)
        {
            unit.walk_to(unit.motion.target);
        } else if let Some(goal) = self.follow_route(unit, group) {
            // A building may have gone up on its slot, or in front of it.
            if unit.motion.task == Task::MoveToPoint
                && unit.motion.remaining < APPROACH
                && !self.navigator.can_walk(unit.body.class(), goal, unit.motion.target, unit.body.radius())
            {
                unit.motion.task = Task::MoveToArea;
                unit.motion.target = goal;
            }
            unit.motion.remaining = saturating_sum(unit.motion.remaining, goal.distance(unit.motion.target));
        }
    }

    /// Keeps a marcher in its formation slot, or on the route where walls hide that slot.
    fn march(&mut self, unit: &mut SteeringUnit, group: &Group, march: &FormationMarch) {
        if march.facing == Vec2::ZERO {
            return self.start_without_route(unit, group);
        }
        if unit.motion.wheeled && self.is_before_gap(unit) {
            // Its place in the file comes before its place in the formation.
            self.follow_route(unit, group);
            return;
        }
        let slot = march.slot(unit.motion.target);
        let station = saturating_sum(march.remaining, -unit.motion.target.x);
        // A slot that the leader can't see may be on the far side of a long wall.
        let class = unit.body.class();
        let radius = unit.body.radius();
        let clearing = Fx::from_int(self.navigator.clearance(class, Cell::of(march.at)).into()) - Fx::ONE - radius;
        let is_inside = |point: Vec2| (point.x - march.at.x).abs().max((point.y - march.at.y).abs()) <= clearing;
        let is_open = is_inside(slot);
        if (is_open && is_inside(unit.at))
            || (self.sees(unit, slot) && (is_open || self.navigator.can_walk(class, march.at, slot, radius)))
        {
            let (direction, distance) = (slot + march.velocity * SLOT_TICKS - unit.at).direction_and_length();
            unit.motion.direction = ShortVec::of(direction);
            unit.motion.desired_speed = to_subcells(distance / SLOT_TICKS).min(unit.stride) as i16;
            let lag = (slot - unit.at).dot(march.facing).to_fx();
            unit.motion.remaining = saturating_sum(station, lag).max(Fx::from_int(3));
            self.output.report_lag(group.id, lag, march);
            unit.trust_speed_if_endless(march.remaining);
            if distance < Fx::from_int(3) {
                unit.motion.setback = Fx::ZERO;
                unit.motion.waited_ticks = 0;
            }
        } else if self.follow_route(unit, group).is_some() {
            // It squeezes through along the route, and keeps its place in the order of march as far as it can.
            let lag = saturating_sum(unit.motion.remaining, -station);
            let pace = to_subcells(march.velocity.length() + lag.clamp(-Fx::ONE * 4, Fx::ONE * 4) / (4 * SLOT_TICKS));
            unit.motion.desired_speed = pace.clamp(0, unit.motion.desired_speed.into()) as i16;
            // Those who are squeezed out of a rank can't all be level with it, so some lag is no reason to wait.
            self.output.report_lag(group.id, saturating_sum(lag, -march.extent / 2), march);
            if lag < Fx::ZERO {
                unit.motion.waited_ticks = 0;
            }
        }
    }

    fn follow(&mut self, unit: &mut SteeringUnit, group: &Group) {
        if unit.motion.task == Task::WaitByTarget {
            if group.is_target_seen && group.goal.is_within(FOLLOW_GAP * 2, unit.motion.target) {
                return unit.stand();
            }
            unit.motion.task = Task::Follow;
        }
        // A target that moves keeps the distance from shrinking, which is no reason to give up.
        if !group.goal.is_within(FOLLOW_GAP * 2, unit.motion.target) {
            unit.motion.target = group.goal;
            unit.motion.setback = Fx::ZERO;
            unit.motion.waited_ticks = 0;
        }
        if unit.at.is_within(DIRECT_FOLLOW_RANGE, group.goal) && self.sees(unit, group.goal) {
            unit.walk_to(group.goal);
        } else {
            self.follow_route(unit, group);
        }
        unit.motion.remaining =
            (unit.motion.remaining - group.goal_radius - unit.body.radius() - FOLLOW_GAP).max(Fx::ZERO);
    }

    /// Walks along a deck, and keeps to its own part of the width if there is ground for that at the end.
    fn cross(&self, unit: &mut SteeringUnit) {
        const AHEAD: Fx = Fx::from_int(3);
        let Some(deck) = self.constraints.get(unit.id).and_then(|constraint| constraint.deck) else {
            return unit.stand();
        };
        let Vec2 { x: along, y: lateral } = deck.locate(unit.at);
        let radius = unit.body.radius();
        let play = (deck.half_width - radius * Fx::ratio(5, 4)).max(Fx::ZERO);
        let landing = deck.point_at(deck.length, lateral);
        let lateral = lateral.clamp(-play, play);
        let is_free =
            along < deck.length - AHEAD * 2 || self.navigator.can_walk(unit.body.class(), landing, landing, radius);
        unit.head_for(deck.point_at(along + AHEAD, if is_free { lateral } else { Fx::ZERO }));
        unit.motion.remaining = (deck.length - along).max(Fx::ZERO) + AHEAD * 4;
    }

    /// Heads out of a wall. A unit that has been held in one for too long speeds up.
    fn escape(&self, unit: &mut SteeringUnit) {
        let exit = escape_target(self.navigation, unit.body, unit.at);
        if unit.motion.waited_ticks >= GHOST_TICKS {
            unit.stride = (unit.stride + to_subcells(unit.at.distance(exit)) / 8).clamp(CELL / 4, CELL);
        }
        unit.walk_to(exit);
    }
}
