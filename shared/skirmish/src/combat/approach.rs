//! Choosing a target by path, for the units that walls or other units keep from the nearest.

use bevy_ecs::prelude::*;
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, LocalGoal, LocalQuery, Rect};
use phalanx_sim::{Body, CollisionLayer, ComputePool, Crowd, Motion, MoveOverride};

use super::CombatScratch;
use super::fight::{Engagement, engage, is_stalled};
use super::fighter::{CombatContext, FightMode, Fighter, TargetReachability};
use super::targets::{Target, TargetClass};
use crate::unit::Weapon;

/// The search steps that one team gets in a tick, and that one search may take.
const BUDGET_STEPS: (u32, u32) = (2000, 1000);
/// The steps that are charged for each candidate and for each obstacle.
const ITEM_STEPS: u32 = 1;
/// The number of targets that one search leads to, and the number of searches for one tier of targets.
const SEARCH_SIZE: (usize, usize) = (8, 3);
/// The time until a unit may search again, after a search that found a path and after one that did not.
const PAUSE_SECONDS: (Fx, Fx) = (Fx::ratio(2, 5), Fx::ONE);
/// A unit takes a path of up to this many times its leash.
const PATH_OVER_LEASH: Fx = Fx::ratio(3, 2);
/// From how far away standing units are heeded.
const OBSTACLE_RADIUS: Fx = Fx::from_int(12);
/// Up to this reach, regions tell cheaply whether a unit can get at a target at all.
const SHORT_REACH: Fx = Fx::from_int(2);

/// System that searches paths for the units that asked, while their teams' budgets last. The others ask again.
pub(super) fn plan_approaches(
    mut units: Query<(&mut Weapon, &mut Motion)>,
    context: CombatContext,
    (crowd, pool): (Res<Crowd>, Res<ComputePool>),
    mut scratch: ResMut<CombatScratch>,
) {
    let CombatScratch { path_requests, fleeing, .. } = &mut *scratch;
    let now = context.clock.tick();
    // The order changes with the tick, so that the same units don't use up the budget every time.
    path_requests.sort_unstable_by_key(|&(team, id)| (team, (id.0 ^ now.0).wrapping_mul(0x9e37_79b9)));
    let searches = pool.map(path_requests.chunk_by(|a, b| a.0 == b.0), |requests| {
        let mut budget = BUDGET_STEPS.0;
        let mut searches = Vec::new();
        for &(_, id) in requests {
            let Some(entity) = context.index.entity(id).filter(|_| budget > 0) else { continue };
            let Ok((weapon, motion)) = units.get(entity) else { continue };
            let Some(fighter) = context.fighter(entity, id, weapon, Some(motion)) else { continue };
            let Some(body) = fighter.kind.body else { continue };
            let is_stalled = is_stalled(&fighter, weapon);
            let obstacles = if is_stalled { obstacles_near(&context, &fighter, &crowd) } else { Vec::new() };
            let mut search = ApproachSearch { context: &context, fighter: &fighter, body, obstacles, spent_steps: 0 };
            let found = search.run();
            budget = budget.saturating_sub(search.spent_steps);
            searches.push((entity, fighter, is_stalled, found));
        }
        searches
    });
    path_requests.clear();

    for (entity, fighter, is_stalled, found) in searches.into_iter().flatten() {
        let Ok((mut weapon, mut motion)) = units.get_mut(entity) else { continue };
        let pause = if found.is_some() { PAUSE_SECONDS.0 } else { PAUSE_SECONDS.1 };
        weapon.next_search = Tick(now.0 + context.clock.ticks(pause));
        weapon.stalled_ticks = 0;
        let has_no_answer =
            !is_stalled && found.as_ref().is_none_or(|((target, _), _)| target.class == TargetClass::Harmless);
        if let Some(alert) = weapon.alert.take_if(|_| has_no_answer)
            && alert.is_victim
            && fighter.mode == FightMode::Guard
        {
            fleeing.push((fighter.shape.id, alert.at));
        }
        if let Some((engagement, path)) = found {
            weapon.path = path;
            engage(&fighter, Some(engagement), &mut weapon, Some(&mut motion));
        }
    }
}

/// The discs of the units in sight that will not make way for the fighter.
fn obstacles_near(context: &CombatContext, fighter: &Fighter, crowd: &Crowd) -> Vec<(Vec2, Fx)> {
    let Target { id, team, at, flies, .. } = fighter.shape;
    let level = if flies { CollisionLayer::Air } else { CollisionLayer::Ground };
    let mut obstacles = Vec::new();
    crowd.near(at, OBSTACLE_RADIUS, |other| {
        let is_seen = || other.team == team || context.fog.sees(team, Cell::of(other.at));
        if other.id != id && other.level == level && other.is_obstacle_to(team) && is_seen() {
            obstacles.push((other.at, other.radius));
        }
    });
    obstacles
}

/// One fighter's search for the best target that it can get at.
struct ApproachSearch<'a, 'w, 's> {
    context: &'a CombatContext<'w, 's>,
    fighter: &'a Fighter<'a>,
    body: Body,
    obstacles: Vec<(Vec2, Fx)>,
    spent_steps: u32,
}

impl ApproachSearch<'_, '_, '_> {
    /// Returns the engagement, and the corners of its path with the next one last.
    fn run(&mut self) -> Option<(Engagement, Vec<Vec2>)> {
        let (context, fighter) = (self.context, self.fighter);
        let mut candidates = match fighter.mode {
            FightMode::Ordered(victim) => Vec::from_iter(victim.and_then(|id| context.target(id))),
            _ => context.candidates(fighter),
        };
        self.spent_steps += ITEM_STEPS * (1 + candidates.len() + self.obstacles.len()) as u32;
        candidates.retain(|target| self.may_reach(target));
        let mut tiers = candidates.chunk_by(|a, b| a.class.tier() == b.class.tier());
        // A unit that only waits behind its friends does not leave the fight for a building.
        if !self.obstacles.is_empty() {
            return self.search_tier(tiers.next()?);
        }
        tiers.find_map(|tier| {
            self.straight_to(&tier[0])
                .or_else(|| self.search_tier(tier))
                .or_else(|| tier.iter().find_map(|it| self.straight_to(it)))
        })
    }

    /// Whether a place in range of a target may be in the fighter's region.
    fn may_reach(&self, target: &Target) -> bool {
        let reach = self.fighter.reach_for(target);
        let (class, size) = (self.body.class(), self.body.size());
        let known_map = self.context.known_map(self.fighter);
        let layer = known_map.layer(class, size);
        let own = known_map.region(class, size, self.fighter.shape.at);
        let margin = target.extent + reach + size.radius() - self.body.radius() + Fx::ratio(1, 8);
        let corner = Vec2::new(margin, margin);
        let nodes = Rect::spanning(size.node_at(target.at - corner), size.node_at(target.at + corner));
        reach > SHORT_REACH || nodes.cells().any(|node| layer.region(node) == own)
    }

    fn straight_to(&self, target: &Target) -> Option<(Engagement, Vec<Vec2>)> {
        let move_override = match self.context.access(self.fighter, target) {
            TargetReachability::InRange => MoveOverride::Stand,
            TargetReachability::Direct(point) => MoveOverride::Approach(point),
            TargetReachability::Blocked => return None,
        };
        Some(((*target, move_override), Vec::new()))
    }

    fn search_tier(&mut self, targets: &[Target]) -> Option<(Engagement, Vec<Vec2>)> {
        let (context, fighter) = (self.context, self.fighter);
        let goal_of = |target: &Target| {
            let reach = fighter.reach_for(target);
            let goal = match target.is_building() {
                true => LocalGoal::around(target.at, reach).with_half_side(target.extent),
                false => LocalGoal::around(target.at, reach + target.extent),
            };
            goal.with_penalty(context.penalty(fighter, target))
        };
        let max_length = fighter.leash?.1 * PATH_OVER_LEASH;
        let searches = if self.obstacles.is_empty() { SEARCH_SIZE.1 } else { 1 };
        targets.chunks(SEARCH_SIZE.0).take(searches).find_map(|targets| {
            let goals = Vec::from_iter(targets.iter().map(goal_of));
            let query = LocalQuery::new(self.body.class(), self.body.radius(), fighter.shape.at, &goals, max_length);
            let mut steps = BUDGET_STEPS.1;
            let path = context.known_map(fighter).local_path(&query.with_obstacles(&self.obstacles), &mut steps);
            self.spent_steps += BUDGET_STEPS.1 - steps;
            let mut path = path?;
            path.corners.reverse();
            Some(((targets[path.goal], MoveOverride::Approach(*path.corners.last()?)), path.corners))
        })
    }
}
