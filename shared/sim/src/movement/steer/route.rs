//! Following a route, or a course of the unit's own, to the goal or to the next link.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{LinkEdge, RouteSample};

use super::Pilot;
use super::unit::Unit;
use crate::Pathing;
use crate::movement::course::{Lead, ScoutStatus};
use crate::movement::group::Group;
use crate::movement::links::reach_of;
use crate::movement::navigation::sum;
use crate::movement::outcome::{MoveResult, Need};
use crate::movement::step::Step;
use crate::movement::task::{Alertness, THINK_TICKS};

/// A unit that is held up this near to its link counts as queueing for it.
const QUEUE: Fx = Fx::from_int(32);

impl Pilot<'_> {
    /// Heads along the unit's route. Returns where that ends, if it could and no link comes first.
    pub(super) fn take_route(&mut self, unit: &mut Unit, group: &Group) -> Option<Vec2> {
        if self.courses.is_blind(unit.body) && self.scout(unit, group) {
            return None;
        }
        let leg = group.legs.get(usize::from(unit.motion.leg));
        let route = leg.and_then(|leg| leg.route);
        let need = match route.map(|route| (route, self.navigator.guide(route, unit.at))) {
            Some((route, guidance @ (RouteSample::Go { .. } | RouteSample::NotReady))) => {
                let end = self.navigator.goal(route)?.point;
                let own = if unit.motion.wheeled || unit.body.pathing() == Pathing::Exact {
                    self.lead(unit, end)
                } else {
                    None
                };
                let via = leg.and_then(|leg| leg.via.as_deref());
                if via.is_some_and(|via| via.is_stale(self.navigator, self.clock)) {
                    self.notes.need(unit.id, Need::Review);
                }
                let lead = match (own, guidance) {
                    (Some(lead), _) => lead,
                    (None, RouteSample::Go { target, remaining, .. }) => Lead { target, remaining },
                    _ => return self.await_route(unit, group, true),
                };
                return self.go(unit, group, lead, end, via.and_then(|via| via.next));
            }
            Some((_, RouteSample::NoWay)) => Need::OtherRoute,
            None => return self.await_route(unit, group, false),
        };
        unit.stand();
        unit.motion.remaining = Fx::MAX;
        self.notes.need(unit.id, need);
        None
    }

    #[inline]
    fn go(
        &mut self,
        unit: &mut Unit,
        group: &Group,
        lead: Lead,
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
            unit.motion.remaining = sum(sum(lead.remaining, rest), group.spread * 3 + Fx::from_int(8));
        }
        unit.trust_speed_if_endless(unit.motion.remaining);
        hop.is_none().then_some(end)
    }

    /// Asks to be let in, if the unit is at the mouth.
    fn approach(&mut self, unit: &mut Unit, hop: LinkEdge, remaining: Fx) {
        let link = &self.navigator.links()[usize::from(hop.link)];
        if remaining <= reach_of(link) + Fx::ONE {
            unit.motion.alertness = Alertness::Urgent;
        }
        if remaining <= QUEUE && unit.motion.waited_ticks > self.clock.rate() {
            self.notes.queueing.push((unit.motion.group, hop.link));
        }
        // A large unit's route ends beside a mouth that is close to a wall.
        if remaining <= reach_of(link) && unit.at.is_within(reach_of(link) + Fx::from_int(3), link.ends(hop)[0]) {
            self.notes.boarding.push((unit.id, hop));
        }
    }

    fn await_route(&mut self, unit: &mut Unit, group: &Group, is_queued: bool) -> Option<Vec2> {
        let is_first_try = unit.motion.remaining != Fx::MAX;
        self.set_off(unit, group);
        // Until it knows better it is far away, so that it can't arrive by mistake.
        unit.motion.remaining = Fx::MAX;
        // Once the work is queued, asking again in every tick would cost more than doing it.
        if !is_queued || is_first_try || self.clock.is_turn_of(unit.id.0, THINK_TICKS) {
            self.notes.need(unit.id, Need::Route);
        }
        None
    }

    /// While its route is being worked out, a unit keeps its course, or starts straight for the goal if it can.
    pub(super) fn set_off(&self, unit: &mut Unit, group: &Group) {
        if unit.motion.way == Step::ZERO && self.sees(unit, unit.at + (group.goal - unit.at).clamp_length(Fx::ONE)) {
            unit.walk_to(group.goal);
            unit.motion.remaining = Fx::MAX;
        }
        unit.motion.alertness = Alertness::Urgent;
    }

    pub(super) fn sees(&self, unit: &Unit, point: Vec2) -> bool {
        // A unit that is pressed against a wall still sees along it.
        self.navigator.can_walk(unit.body.class(), unit.at, point, unit.body.radius() * Fx::ratio(3, 4))
    }

    /// Where its own course leads. Without one it asks for one, and takes the route meanwhile.
    #[cold]
    fn lead(&mut self, unit: &Unit, end: Vec2) -> Option<Lead> {
        let course = self.courses.to(unit.id, end);
        self.notes.courseless.extend(course.is_none().then_some(unit.id));
        course?.lead(unit.at)
    }

    /// False if its own search has given up, so that it has to take the route after all.
    #[cold]
    fn scout(&mut self, unit: &mut Unit, group: &Group) -> bool {
        match self.courses.outlook(unit.id, group.id) {
            Some(ScoutStatus::Go { lead, end, hop }) => {
                self.go(unit, group, lead, end, hop).into_iter().for_each(|end| unit.motion.place = end);
            }
            Some(ScoutStatus::NoWay) => self.notes.end(unit.id, MoveResult::Unreachable),
            Some(ScoutStatus::TooFar) => return false,
            Some(ScoutStatus::Searching) => {
                self.set_off(unit, group);
                unit.motion.remaining = Fx::MAX;
            }
            // It may be long until its turn comes, so it has to be able to arrive without.
            None => {
                self.notes.courseless.push(unit.id);
                unit.walk_to(group.goal);
                unit.motion.alertness = Alertness::Urgent;
            }
        }
        true
    }
}
