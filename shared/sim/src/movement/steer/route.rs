//! Following a route, or a path of the unit's own, to the goal or to the next link.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{LinkEdge, RouteSample};

use super::SteerContext;
use super::unit::SteeringUnit;
use crate::Pathing;
use crate::movement::batch_output::{MoveResult, RouteNeed};
use crate::movement::group::Group;
use crate::movement::links::reach_of;
use crate::movement::navigation::saturating_sum;
use crate::movement::short_vec::ShortVec;
use crate::movement::task::{THINK_TICKS, WakeState};
use crate::movement::unit_paths::{ScoutResult, SteerTarget};

/// A unit that is held up this near to its link counts as queueing for it.
const QUEUE_DISTANCE: Fx = Fx::from_int(32);
/// A vehicle that is this near to a tight gap leaves its slot, to line up for the gap.
const GAP_DISTANCE: Fx = Fx::from_int(20);

impl SteerContext<'_> {
    /// Heads along the unit's route. Returns where that ends, if it could and no link comes first.
    pub(super) fn follow_route(&mut self, unit: &mut SteeringUnit, group: &Group) -> Option<Vec2> {
        if self.paths.is_scouting(unit.body) && self.scout(unit, group) {
            return None;
        }
        let subgroup = group.subgroups.get(usize::from(unit.motion.subgroup));
        let route = subgroup.and_then(|subgroup| subgroup.route);
        let need = match route.map(|route| (route, self.navigator.guide(route, unit.at))) {
            Some((route, sample @ (RouteSample::Go { .. } | RouteSample::NotReady))) => {
                let end = self.navigator.goal(route)?.point;
                let own = if unit.motion.wheeled || unit.body.pathing() == Pathing::Exact {
                    self.own_path_target(unit, end)
                } else {
                    None
                };
                let next_link = subgroup.and_then(|subgroup| subgroup.next_link.as_deref());
                if next_link.is_some_and(|next_link| next_link.is_stale(self.navigator, self.clock)) {
                    self.output.request_route(unit.id, RouteNeed::Review);
                }
                let lead = match (own, sample) {
                    (Some(lead), _) => lead,
                    (None, RouteSample::Go { target, remaining, .. }) => SteerTarget { target, remaining },
                    _ => return self.await_route(unit, group, true),
                };
                if let Some(subgroup) = subgroup.filter(|_| lead.target != end) {
                    self.choose_arc(unit, group, subgroup, lead.target);
                }
                return self.follow_target(unit, group, lead, end, next_link.and_then(|next_link| next_link.next));
            }
            Some((_, RouteSample::NoWay)) => RouteNeed::OtherRoute,
            None => return self.await_route(unit, group, false),
        };
        unit.stand();
        unit.motion.remaining = Fx::MAX;
        self.output.request_route(unit.id, need);
        None
    }

    /// Heads for a steering target. Returns `end`, unless a link comes first.
    #[inline]
    fn follow_target(
        &mut self,
        unit: &mut SteeringUnit,
        group: &Group,
        lead: SteerTarget,
        end: Vec2,
        hop: Option<(LinkEdge, Fx)>,
    ) -> Option<Vec2> {
        if lead.target == end {
            unit.walk_to(end);
        } else {
            unit.head_for(lead.target);
        }
        unit.motion.remaining = lead.remaining;
        if let Some((hop, rest)) = hop {
            self.approach(unit, hop, lead.remaining);
            // However cheap the link, nobody before it may take itself for near the goal.
            unit.motion.remaining =
                saturating_sum(saturating_sum(lead.remaining, rest), group.spread * 3 + Fx::from_int(8));
        }
        unit.trust_speed_if_endless(unit.motion.remaining);
        hop.is_none().then_some(end)
    }

    /// Reports a unit that queues for its link, or is at the mouth and wants to enter.
    fn approach(&mut self, unit: &mut SteeringUnit, hop: LinkEdge, remaining: Fx) {
        let link = &self.navigator.links()[usize::from(hop.link)];
        if remaining <= reach_of(link) + Fx::ONE {
            unit.motion.wake_state = WakeState::Urgent;
        }
        if remaining <= QUEUE_DISTANCE && unit.motion.waited_ticks > self.clock.rate() {
            self.output.queueing.push((unit.motion.group, hop.link));
        }
        // A large unit's route ends beside a mouth that is close to a wall.
        if remaining <= reach_of(link) && unit.at.is_within(reach_of(link) + Fx::from_int(3), link.ends(hop)[0]) {
            self.output.entry_requests.push((unit.id, hop));
        }
    }

    /// Keeps a unit going while its route is not ready, and asks for that route.
    fn await_route(&mut self, unit: &mut SteeringUnit, group: &Group, is_queued: bool) -> Option<Vec2> {
        let is_first_try = unit.motion.remaining != Fx::MAX;
        self.start_without_route(unit, group);
        // Until it knows better it is far away, so that it can't arrive by mistake.
        unit.motion.remaining = Fx::MAX;
        // Once the work is queued, asking again in every tick would cost more than doing it.
        if !is_queued || is_first_try || self.clock.is_turn_of(unit.id.0, THINK_TICKS) {
            self.output.request_route(unit.id, RouteNeed::Route);
        }
        None
    }

    /// Steers a unit whose route is not ready: it keeps its direction, or starts straight for the goal if it can.
    pub(super) fn start_without_route(&self, unit: &mut SteeringUnit, group: &Group) {
        if unit.motion.direction == ShortVec::ZERO
            && self.sees(unit, unit.at + (group.goal - unit.at).clamp_length(Fx::ONE))
        {
            unit.walk_to(group.goal);
            unit.motion.remaining = Fx::MAX;
        }
        unit.motion.wake_state = WakeState::Urgent;
    }

    /// Whether a unit can walk straight to a point.
    pub(super) fn sees(&self, unit: &SteeringUnit, point: Vec2) -> bool {
        // A unit that is pressed against a wall still sees along it.
        self.navigator.can_walk(unit.body.class(), unit.at, point, unit.body.radius() * Fx::ratio(3, 4))
    }

    /// Returns the target on the unit's own path. Without a path it asks for one, and takes the route meanwhile.
    #[cold]
    fn own_path_target(&mut self, unit: &SteeringUnit, end: Vec2) -> Option<SteerTarget> {
        let path = self.paths.path_to(unit.id, end);
        if path.is_none() {
            self.output.path_requests.push(unit.id);
        }
        path?.steer_target(unit.at)
    }

    /// Whether a vehicle is about to enter a tight gap, for which it has to keep to its own path. Without a path it asks
    /// for one.
    #[cold]
    pub(super) fn is_before_gap(&mut self, unit: &SteeringUnit) -> bool {
        let path = self.paths.unit_path(unit.id);
        if path.is_none() && !self.paths.is_scouting(unit.body) {
            self.output.path_requests.push(unit.id);
        }
        path.and_then(|path| path.gap_ahead(unit.at)).is_some_and(|(_, distance)| distance < GAP_DISTANCE)
    }

    /// Steers by a scout's own search. Returns false if that has given up, so that it has to take the route after all.
    #[cold]
    fn scout(&mut self, unit: &mut SteeringUnit, group: &Group) -> bool {
        match self.paths.scout_result(unit.id, group.id) {
            Some(ScoutResult::Go { lead, end, hop }) => {
                if let Some(end) = self.follow_target(unit, group, lead, end, hop) {
                    unit.motion.target = end;
                }
            }
            Some(ScoutResult::NoWay) => self.output.end_order(unit.id, MoveResult::Unreachable),
            Some(ScoutResult::TooFar) => return false,
            Some(ScoutResult::Searching) => {
                self.start_without_route(unit, group);
                unit.motion.remaining = Fx::MAX;
            }
            // It may be long until it gets a search, so it has to be able to arrive without one.
            None => {
                self.output.path_requests.push(unit.id);
                unit.walk_to(group.goal);
                unit.motion.wake_state = WakeState::Urgent;
            }
        }
        true
    }
}
