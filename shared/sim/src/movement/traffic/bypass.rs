//! Bypasses: short paths round units that stand and can't be pushed. Routes know nothing of units, and local avoidance
//! does not find the way out of a pocket.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{TeamId, Tick};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, LocalGoal, LocalQuery, Navigator};
use serde::Serialize;

use super::passage::RouteWalker;
use crate::movement::batch_output::{BatchOutputs, DelayedUnit};
use crate::movement::group::{Group, Groups};
use crate::movement::movers::MoverQuery;
use crate::movement::task::TaskOverride;
use crate::{Clock, CollisionLayer, ComputePool, Crowd, Fog, Motion, Navigation, Roster, UnitId};

/// The time without progress after which a unit looks for a bypass.
const WAITING_SECONDS: Fx = Fx::ratio(3, 2);
/// The steps that bypasses may take in a tick, and that one search may.
const BUDGET_STEPS: (u32, u32) = (4000, 2500);
/// Looking at this many neighbours counts as a step.
const NEIGHBOURS_PER_STEP: u32 = 8;
/// How far ahead on its route the unit that blocks it may stand, in cells.
const BLOCKER_CELLS: usize = 6;
/// How far ahead the bypass may meet the route again, and from how far away standing units are heeded.
const REJOIN_CELLS: usize = 20;
const MAX_LENGTH: Fx = Fx::from_int(56);
/// How near a unit comes to a corner before it heads for the next.
const CORNER_REACH: Fx = Fx::HALF;

/// The bypasses that units are walking.
#[derive(Resource, Debug, Default, Encode, Decode, Serialize)]
pub(in crate::movement) struct Bypasses(BTreeMap<UnitId, Bypass>);

#[derive(Debug, Encode, Decode, Serialize)]
struct Bypass {
    /// The corners that are still ahead, with the next one last.
    corners: Vec<Vec2>,
    /// The tick at which the unit goes back to its route, unless it has reached the next corner.
    until: Tick,
}

impl Bypasses {
    pub(in crate::movement) fn next_corner(&self, unit: UnitId) -> Option<Vec2> {
        self.0.get(&unit)?.corners.last().copied()
    }

    pub(in crate::movement) fn are_valid(&self, navigation: &Navigation) -> bool {
        self.0.values().flat_map(|bypass| &bypass.corners).all(|&corner| navigation.contains(corner))
    }

    /// Drops the corners that have been reached, and the bypasses that are over.
    fn advance(&mut self, movers: &mut MoverQuery, clock: Clock) {
        self.0.retain(|&unit, bypass| {
            let Some((at, body, _)) = movers.get(unit).filter(|(.., motion)| motion.is_bypassing) else { return false };
            let reach = CORNER_REACH + body.speed() / i32::from(clock.rate());
            let has_turned = bypass.corners.pop_if(|corner| at.is_within(reach, *corner)).is_some();
            if let Some(&next) = bypass.corners.last().filter(|_| has_turned) {
                bypass.until = deadline(at.distance(next), body.speed(), clock);
            }
            let is_over = bypass.corners.is_empty() || clock.tick() >= bypass.until;
            if has_turned || is_over {
                movers.change(unit, |motion| {
                    motion.is_bypassing = !is_over;
                    motion.request_think();
                });
            }
            !is_over
        });
    }
}

/// The tick by which a unit should have walked so far, even through a crowd.
fn deadline(distance: Fx, speed: Fx, clock: Clock) -> Tick {
    Tick(clock.tick().0.saturating_add(clock.ticks(distance.min(MAX_LENGTH) * 2 / speed + Fx::ONE * 2)))
}

/// System that advances the bypasses, and plans new ones for the units that reported being held up in this tick.
pub(in crate::movement) fn plan_bypasses(
    (outputs, crowd, groups, pool): (Res<BatchOutputs>, Res<Crowd>, Res<Groups>, Res<ComputePool>),
    (navigation, fog, roster, clock): (Res<Navigation>, Res<Fog>, Res<Roster>, Res<Clock>),
    mut bypasses: ResMut<Bypasses>,
    mut movers: MoverQuery,
) {
    bypasses.advance(&mut movers, *clock);
    let least_ticks = clock.ticks(WAITING_SECONDS);
    let delayed = outputs.0.iter().flat_map(|output| &output.delayed);
    let waiting = delayed.filter(|it| u32::from(it.waited_ticks) > least_ticks && !it.body.is_airborne());
    let mut waiting = Vec::from_iter(waiting.filter_map(|unit| {
        let group = groups.get(unit.group)?;
        Some((navigation.planner_index(group.owner), group, unit))
    }));
    if waiting.is_empty() {
        return;
    }
    // The order changes with the tick, so that units whose searches fail don't use up the budget every time.
    waiting
        .sort_unstable_by_key(|&(planner, _, unit)| (planner, (unit.id.0 ^ clock.tick().0).wrapping_mul(0x9e37_79b9)));
    let budgets = navigation.budgets(BUDGET_STEPS.0);
    let found = pool.map(waiting.chunk_by(|a, b| a.0 == b.0), |waiting| {
        let mut budget = budgets[waiting[0].0];
        let mut found = Vec::new();
        for &(_, group, unit) in waiting {
            let is_free = |it: &Motion| !it.wheeled && !it.is_bypassing && it.task_override == TaskOverride::None;
            if budget == 0 || !movers.get(unit.id).is_some_and(|(.., motion)| is_free(motion)) {
                continue;
            }
            let (navigator, team) = (navigation.known_to(group.owner), roster.team(group.owner));
            let mut search = BypassSearch { unit, team, navigator, crowd: &crowd, fog: &fog, steps: BUDGET_STEPS.1 };
            found.extend(search.run(group).map(|corners| (unit, corners)));
            budget = budget.saturating_sub(BUDGET_STEPS.1 - search.steps);
        }
        found
    });
    for (unit, mut corners) in found.into_iter().flatten() {
        let until = deadline(unit.at.distance(corners[0]), unit.body.speed(), *clock);
        corners.reverse();
        bypasses.0.insert(unit.id, Bypass { corners, until });
        movers.change(unit.id, |motion| {
            motion.is_bypassing = true;
            motion.request_think();
        });
    }
}

/// The search for one unit's bypass.
struct BypassSearch<'a> {
    unit: &'a DelayedUnit,
    team: TeamId,
    navigator: &'a Navigator,
    crowd: &'a Crowd,
    fog: &'a Fog,
    steps: u32,
}

impl BypassSearch<'_> {
    /// Returns the corners of a path to the route's first free stretch beyond the units that block it.
    fn run(&mut self, group: &Group) -> Option<Vec<Vec2>> {
        let &DelayedUnit { at, body, .. } = self.unit;
        if self.obstacles_within(BLOCKER_CELLS).is_empty() {
            return None;
        }
        let obstacles = self.obstacles_within(REJOIN_CELLS);
        let is_blocked = |point: &Vec2| {
            obstacles.iter().any(|&(other, radius)| point.is_within(radius + body.radius() + Fx::ratio(1, 4), other))
        };
        let ahead = self.route_ahead(group);
        let first = ahead.iter().take(BLOCKER_CELLS).position(is_blocked)?;
        let free = ahead[first..].windows(2).find(|pair| !pair.iter().any(is_blocked))?;
        let goals = [LocalGoal::around(free[1], Fx::ONE)];
        let query = LocalQuery::new(body.class(), body.radius(), at, &goals, MAX_LENGTH).with_obstacles(&obstacles);
        // If the straight way is free of them, it is held up by others, who move.
        Some(self.navigator.local_path(&query, &mut self.steps)?.corners).filter(|corners| corners.len() > 1)
    }

    /// The points ahead on the unit's route, a cell apart.
    fn route_ahead(&self, group: &Group) -> Vec<Vec2> {
        let at = self.unit.at;
        match group.subgroups.get(usize::from(self.unit.subgroup)).and_then(|subgroup| subgroup.route) {
            Some(route) => RouteWalker::new(self.navigator, route, at).take(REJOIN_CELLS).map(|(at, _)| at).collect(),
            // A follower that sees its target has no route.
            None => {
                let (direction, distance) = (group.goal - at).direction_and_length();
                (0..distance.floor().min(REJOIN_CELLS as i32)).map(|cells| at + direction * cells).collect()
            }
        }
    }

    /// The discs of the units in sight that will not make way.
    fn obstacles_within(&mut self, cells: usize) -> Vec<(Vec2, Fx)> {
        let mut obstacles = Vec::new();
        let mut seen = 0;
        self.crowd.near(self.unit.at, Fx::from_int(cells as i32), |other| {
            if other.team == self.team || self.fog.sees(self.team, Cell::of(other.at)) {
                seen += 1;
                if other.level == CollisionLayer::Ground && other.is_obstacle_to(self.team) {
                    obstacles.push((other.at, other.radius));
                }
            }
        });
        self.steps = self.steps.saturating_sub(1 + seen / NEIGHBOURS_PER_STEP);
        obstacles
    }
}
