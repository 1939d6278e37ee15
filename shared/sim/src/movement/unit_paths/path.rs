//! One unit's own path: an exact path on the mesh, or a vehicle's rounded route.

use bincode::{Decode, Encode};
use phalanx_lockstep::{Tick, codec};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, RouteId, RouteSample};
use serde::Serialize;

use super::line_up::GapEntrance;
use super::{SteerTarget, spline};
use crate::movement::navigation::{Planner, saturating_sum};
use crate::movement::task::THINK_TICKS;
use crate::{Body, Clock, Navigation, Pathing, UnitId, Vehicle};

/// The most steps of one search on the mesh.
const MESH_STEPS: u32 = 8000;
/// How much of its route a vehicle rounds at a time: in cells, and in corners.
const HORIZON: (Fx, usize) = (Fx::from_int(48), 32);
/// The age at which a path is planned anew if the map has changed, if it stops short of the end, or if it is empty.
const RENEWAL_SECONDS: u32 = 3;
/// The search steps that each point of a path is charged, for its checks against walls.
const POINT_STEPS: u32 = 4;

/// A polyline that one unit follows in place of its subgroup's route.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(in crate::movement) struct UnitPath {
    /// The end of the route that it stands in for.
    pub(super) end: Vec2,
    /// The waypoints in reverse order, each with the remaining distance from there. If there are none, the unit follows
    /// the route.
    points: Vec<(Vec2, Fx)>,
    /// How far ahead the unit aims.
    lookahead: Fx,
    /// The map's epoch and the tick at which it was planned.
    made: (u32, Tick),
    /// Whether it is a vehicle's spline.
    pub(in crate::movement) is_rounded: bool,
    /// The entrance of the first tight gap on a vehicle's path, and the remaining distance from there.
    gap: Option<(Vec2, Fx)>,
}

/// The unit that a path is planned for.
#[derive(Clone, Copy)]
pub(super) struct PathAgent<'a> {
    pub id: UnitId,
    pub at: Vec2,
    pub body: &'a Body,
    pub vehicle: Option<&'a Vehicle>,
}

impl UnitPath {
    /// Plans a path to `end`. Also returns the search steps spent.
    pub(super) fn new(
        unit: PathAgent,
        route: RouteId,
        end: Vec2,
        navigation: &mut Planner,
        clock: Clock,
    ) -> (Self, u32) {
        let body = unit.body;
        let mut steps = POINT_STEPS;
        let exact = (body.pathing() == Pathing::Exact).then(|| exact_corners(unit, end, navigation, &mut steps));
        let along_route = |navigation| unit.vehicle.map(|_| corners_of(route, unit.at, navigation));
        let (mut corners, mut rest) =
            exact.flatten().map(|all| (all, Fx::ZERO)).or_else(|| along_route(navigation)).unwrap_or_default();
        let lookahead = unit.vehicle.map_or(Fx::ratio(1, 4), |it| it.chassis().turning_radius.max(Fx::ONE));
        let mut gap = None;
        if let Some(vehicle) = unit.vehicle {
            rest = saturating_sum(rest, truncate_at_horizon(&mut corners));
            gap = GapEntrance::first_on(&corners, body, navigation);
            if let Some(gap) = gap {
                gap.add_lead_in(&mut corners, body, vehicle.chassis(), navigation);
            }
            let is_free = |from, to| navigation.can_walk(body.class(), from, to, body.radius());
            corners = spline::round(&corners, vehicle.heading().direction(), lookahead * 2, is_free);
        }
        let mut points: Vec<(Vec2, Fx)> = Vec::with_capacity(corners.len());
        for &corner in corners.iter().rev() {
            points.push((
                corner,
                points.last().map_or(rest, |&(next, rest)| saturating_sum(rest, next.distance(corner))),
            ));
        }
        steps += POINT_STEPS * points.len() as u32;
        let gap = gap.and_then(|GapEntrance { middle, .. }| Some((middle, remaining_at(&points, middle)?)));
        let made = (navigation.epoch, clock.tick());
        let mut unit_path = Self { end, points, lookahead, made, is_rounded: unit.vehicle.is_some(), gap };
        unit_path.drop_passed_points(unit, navigation, true);
        (unit_path, steps)
    }

    /// The next waypoint and the remaining distance, unless the path is empty.
    pub(in crate::movement) fn steer_target(&self, at: Vec2) -> Option<SteerTarget> {
        self.points
            .last()
            .map(|&(target, rest)| SteerTarget { target, remaining: saturating_sum(rest, at.distance(target)) })
    }

    /// The entrance of a vehicle's next tight gap, and the distance to it along the path. That is below zero inside it.
    pub(in crate::movement) fn gap_ahead(&self, at: Vec2) -> Option<(Vec2, Fx)> {
        let (middle, rest) = self.gap?;
        Some((middle, saturating_sum(self.steer_target(at)?.remaining, -rest)))
    }

    /// The points that are still ahead, in order.
    pub(in crate::movement) fn ahead(&self) -> impl Iterator<Item = Vec2> {
        self.points.iter().rev().map(|&(point, _)| point)
    }

    /// Drops the points that the unit has passed, and returns whether the path is still usable.
    pub(super) fn update(&mut self, unit: PathAgent, navigation: &Planner, clock: Clock) -> bool {
        let is_due = clock.is_turn_of(unit.id.0, THINK_TICKS);
        self.drop_passed_points(unit, navigation, is_due);
        let is_whole = self.points.first().is_some_and(|&(last, _)| last == self.end);
        let is_old = clock.tick().0.saturating_sub(self.made.1.0) >= RENEWAL_SECONDS * u32::from(clock.rate());
        let is_lost = |&(next, _): &(Vec2, Fx)| {
            let is_used_up = !is_whole && self.points.len() == 1 && unit.at.is_within(self.lookahead, next);
            is_used_up || !navigation.can_walk(unit.body.class(), unit.at, next, unit.body.radius() / 2)
        };
        // A new path finds the gap after this one.
        let is_through = self.gap_ahead(unit.at).is_some_and(|(_, distance)| distance < -(unit.body.radius() * 3));
        let is_stale = is_old && (!is_whole || self.made.0 != navigation.epoch);
        !(is_stale || is_through || (is_due && self.points.last().is_some_and(is_lost)))
    }

    /// Drops the points that the unit has passed. If it `looks`, a walker also skips a corner when it sees the next, so
    /// that it never turns back for one.
    fn drop_passed_points(&mut self, unit: PathAgent, navigation: &Planner, looks: bool) {
        while let [.., (after, _), (next, _)] = self.points[..] {
            let sees_after =
                || navigation.can_walk(unit.body.class(), unit.at, after, unit.body.radius() * Fx::ratio(15, 16));
            let is_near = unit.at.is_within(self.lookahead, next);
            let is_passed = match self.is_rounded {
                true => {
                    unit.at.is_within(Fx::HALF, next)
                        || ((is_near || (after - next).dot(next - unit.at).to_bits() < 0) && sees_after())
                }
                false => is_near || (looks && sees_after()),
            };
            if !is_passed {
                return;
            }
            self.points.pop();
        }
    }

    /// Each point is hashed by itself, with its position, so that the compiler can work out the hash's keys.
    pub(super) fn digest(&self) -> u64 {
        let Self { end, points, lookahead, made, is_rounded, gap } = self;
        let points = (0u32..).zip(points).map(|point| codec::digest(&point)).fold(0, u64::wrapping_add);
        codec::digest(&(end, points, lookahead, made, is_rounded, gap))
    }

    pub(super) fn is_valid(&self, navigation: &Navigation) -> bool {
        let is_valid = |&(point, rest): &(Vec2, Fx)| navigation.contains(point) && rest >= Fx::ZERO;
        (Fx::ZERO..=HORIZON.0).contains(&self.lookahead) && self.points.iter().chain(&self.gap).all(is_valid)
    }
}

/// The remaining distance from the place on a path that is nearest to a point.
fn remaining_at(points: &[(Vec2, Fx)], point: Vec2) -> Option<Fx> {
    let places = points.windows(2).map(|leg| {
        let (direction, length) = (leg[1].0 - leg[0].0).direction_and_length();
        let along = (point - leg[0].0).dot(direction).to_fx().clamp(Fx::ZERO, length);
        ((leg[0].0 + direction * along).distance(point), saturating_sum(leg[0].1, along))
    });
    places.min().map(|(_, rest)| rest)
}

/// The corners of the shortest path on the mesh. The mesh knows no costs, so its path is only taken if all of it costs
/// the same, and no more than plain ground.
fn exact_corners(unit: PathAgent, end: Vec2, navigation: &Planner, steps: &mut u32) -> Option<Vec<Vec2>> {
    let (class, size) = (unit.body.class(), unit.body.size());
    let path = navigation.exact_path(class, size, unit.at, end, MESH_STEPS);
    let layer = navigation.layer(class, size);
    *steps += path.steps;
    let nodes = path.corners.windows(2).flat_map(|pair| {
        let samples = 1 + Cell::of(pair[0]).steps_to(Cell::of(pair[1])) as i32;
        (0..samples).map(move |at| size.node_at(pair[0] + (pair[1] - pair[0]) * Fx::ratio(at, samples)))
    });
    let mut costs = nodes.map(|node| layer.cost(node)).filter(|&cost| cost > 0);
    let first = costs.next().filter(|&cost| layer.is_uniform() || u32::from(cost) <= layer.usual_cost())?;
    (!path.partial && (layer.is_uniform() || costs.all(|cost| cost == first))).then(|| path.corners.clone())
}

/// A route's corners as far as it has been computed, and the remaining distance after them.
fn corners_of(route: RouteId, from: Vec2, navigation: &mut Planner) -> (Vec<Vec2>, Fx) {
    let mut corners = vec![from];
    let mut at = from;
    let mut rest = Fx::ZERO;
    while corners.len() < HORIZON.1 && at.is_within(HORIZON.0, from) {
        match navigation.guide(route, at) {
            RouteSample::Go { target, remaining, .. } if target != at => {
                let is_end = navigation.goal(route).is_some_and(|goal| goal.point == target);
                rest = if is_end { Fx::ZERO } else { (remaining - at.distance(target)).max(Fx::ZERO) };
                at = target;
                corners.push(target);
            }
            RouteSample::NotReady => {
                navigation.navigator.want(route, at);
                break;
            }
            _ => break,
        }
    }
    (corners, rest)
}

/// Cuts a path off at the horizon, and returns the length that is lost.
fn truncate_at_horizon(corners: &mut Vec<Vec2>) -> Fx {
    let mut length = Fx::ZERO;
    let mut cut = None;
    for (at, pair) in corners.windows(2).enumerate() {
        let after = saturating_sum(length, pair[0].distance(pair[1]));
        if after > HORIZON.0 && cut.is_none() {
            cut = Some((at + 1, pair[0] + (pair[1] - pair[0]).clamp_length(HORIZON.0 - length)));
        }
        length = after;
    }
    let Some((count, last)) = cut else { return Fx::ZERO };
    corners.splice(count.., [last]);
    length - HORIZON.0
}
