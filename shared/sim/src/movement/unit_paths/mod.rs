//! Paths that single units plan for themselves: exact paths, vehicles' curves, and scouts' searches through the fog.

mod line_up;
mod path;
mod scouting;
mod spline;

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, TeamId, codec};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, ResolvedLinkEdge, Scout, Terrain};
use serde::Serialize;

use self::path::{PathAgent, UnitPath};
pub(super) use self::scouting::ScoutResult;
use self::scouting::{ScoutContext, ScoutSearch, known_cost};
use super::batch_output::BatchOutputs;
use super::group::Groups;
use super::group_id::GroupId;
use super::links::may_use;
use super::task::{THINK_TICKS, Task};
use crate::{
    Body, Clock, ComputePool, CustomSnapshot, Fog, Motion, Navigation, Owner, Pathing, Position, Roster, UnitId,
    UnitIndex, Vehicle,
};

/// The search steps that new paths may take in a tick. Scouts get as many again.
const BUDGET_STEPS: u32 = 8000;
/// The number of paths that one job updates.
const JOB_PATHS: usize = 128;
/// The most scouts of one player that have a search. The rest walk straight for their goals until they get one.
const MAX_SCOUTS: usize = 64;
/// The most nodes that one player's scouts remember together.
const MAX_NODES: usize = 2 * Scout::MAX_NODES;

/// The point to walk at now, and the remaining distance to the end.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(super) struct SteerTarget {
    pub target: Vec2,
    pub remaining: Fx,
}

/// The paths and searches of all units that plan for themselves.
#[derive(Resource, Debug, Default)]
pub(crate) struct UnitPaths {
    /// Whether the game has asked for scouting. It is not state.
    pub(crate) has_scouts: bool,
    state: UnitPathState,
}

/// The saved part of [`UnitPaths`].
#[derive(Clone, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct UnitPathState {
    /// The exact and rounded paths.
    paths: BTreeMap<UnitId, UnitPath>,
    scouts: BTreeMap<UnitId, ScoutSearch>,
    /// By planner, the search steps that paths and scouts took in the last tick. Routes get that much less in the next.
    spent_steps: Vec<u32>,
}

impl UnitPaths {
    /// Whether a unit may plan only with what its team has seen.
    #[inline]
    pub(super) fn is_scouting(&self, body: &Body) -> bool {
        body.pathing() == Pathing::Scout && self.has_scouts
    }

    pub(super) fn unit_path(&self, unit: UnitId) -> Option<&UnitPath> {
        self.state.paths.get(&unit)
    }

    /// A unit's path, if it is for a route with this end.
    pub(super) fn path_to(&self, unit: UnitId, end: Vec2) -> Option<&UnitPath> {
        self.unit_path(unit).filter(|unit_path| unit_path.end == end)
    }

    /// The result of a scout's search, if it has one for this group's order.
    pub(super) fn scout_result(&self, unit: UnitId, group: GroupId) -> Option<ScoutResult> {
        self.state.scouts.get(&unit).filter(|scout| scout.group == group).map(|scout| scout.result)
    }

    /// The first unit whose path or search has a value out of range.
    pub(super) fn first_invalid(&self, navigation: &Navigation) -> Option<UnitId> {
        let paths = self.state.paths.iter().filter(|(_, path)| !path.is_valid(navigation)).map(|(&id, _)| id);
        let scouts = self.state.scouts.iter().filter(|(_, scout)| !scout.is_valid(navigation)).map(|(&id, _)| id);
        paths.chain(scouts).next()
    }

    /// The search steps to take off the routes' budget in this tick.
    pub(super) fn reserved_steps(&self, planner: usize) -> u32 {
        self.state.spent_steps.get(planner).map_or(0, |&steps| steps.min(3 * BUDGET_STEPS))
    }

    /// The path that a scout has planned, for drawing.
    pub(super) fn scout_path(
        &self,
        world: &World,
        unit: UnitId,
        owner: Owner,
        body: &Body,
        at: Vec2,
    ) -> Option<Vec<Vec2>> {
        const MOST_NODES: usize = 1024;
        let team = world.resource::<Roster>().team(owner.0);
        let known_cost = known_cost(team, body, world.resource(), world.resource::<Navigation>().planner(owner.0));
        let nodes = self.state.scouts.get(&unit)?.nodes(body.size().node_at(at), known_cost);
        Some(nodes.take(MOST_NODES).map(|node| body.size().centre_of(node)).collect())
    }
}

type TravellerComponents =
    (&'static Owner, &'static Position, &'static Body, &'static Motion, Option<&'static Vehicle>);

/// System parameter that looks up the units that are travelling, and not in a link.
#[derive(SystemParam)]
pub(super) struct TravellerQuery<'w, 's> {
    index: Res<'w, UnitIndex>,
    units: Query<'w, 's, TravellerComponents>,
    outputs: Res<'w, BatchOutputs>,
}

impl TravellerQuery<'_, '_> {
    fn get(&self, id: UnitId) -> Option<(PathAgent<'_>, Owner, &Motion)> {
        let (&owner, &Position(at), body, motion, vehicle) = self.units.get(self.index.entity(id)?).ok()?;
        let is_on_its_way =
            motion.task.is_travel() && motion.task != Task::WaitByTarget && !motion.task_override.is_in_link();
        is_on_its_way.then_some((PathAgent { id, at, body, vehicle }, owner, motion))
    }

    /// The units that asked for a path of their own in this tick, in id order.
    fn requesting(&self) -> Vec<UnitId> {
        let mut units = Vec::from_iter(self.outputs.0.iter().flat_map(|output| &output.path_requests).copied());
        units.sort_unstable();
        units
    }
}

/// Keeps the paths up to date, and plans new ones while the budget lasts. A unit that gets none asks again.
pub(super) fn plan_unit_paths(
    mut paths: ResMut<UnitPaths>,
    mut navigation: ResMut<Navigation>,
    groups: Res<Groups>,
    travellers: TravellerQuery,
    (clock, pool): (Res<Clock>, Res<ComputePool>),
) {
    let mut requesting = travellers.requesting();
    let mut all = Vec::from_iter(paths.state.paths.iter_mut());
    let unusable = pool.map(all.chunks_mut(JOB_PATHS), |paths| {
        let unusable = paths.iter_mut().filter_map(|&mut (&id, ref mut unit_path)| {
            let update = |(unit, Owner(owner), _)| unit_path.update(unit, navigation.planner(owner), *clock);
            (!travellers.get(id).is_some_and(update)).then_some(id)
        });
        Vec::from_iter(unusable)
    });
    for id in unusable.iter().flatten().chain(&requesting) {
        paths.state.paths.remove(id);
    }
    paths.state.spent_steps.clear();
    paths.state.spent_steps.resize(navigation.planner_count(), 0);
    if requesting.is_empty() {
        return;
    }
    let budgets = navigation.budgets(BUDGET_STEPS);
    requesting.retain(|&id| travellers.get(id).is_some_and(|(unit, ..)| !paths.is_scouting(unit.body)));
    for (unit, _, motion) in requesting.into_iter().filter_map(|id| travellers.get(id)) {
        let Some(group) = groups.get(motion.group) else { continue };
        let index = navigation.planner_index(group.owner);
        let planner = navigation.planner_mut(group.owner);
        let route = group.subgroups.get(usize::from(motion.subgroup)).and_then(|subgroup| subgroup.route);
        let Some((route, goal)) = route.and_then(|route| Some((route, planner.goal(route)?))) else { continue };
        if paths.state.spent_steps[index] < budgets[index] {
            let (unit_path, steps) = UnitPath::new(unit, route, goal.point, planner, *clock);
            paths.state.paths.insert(unit.id, unit_path);
            paths.state.spent_steps[index] += steps;
        }
    }
}

/// Updates the scouts' searches. It must run after the updates of the fog and the known maps.
pub(super) fn plan_scout_paths(
    mut paths: ResMut<UnitPaths>,
    (navigation, fog, groups): (Res<Navigation>, Res<Fog>, Res<Groups>),
    (roster, clock): (Res<Roster>, Res<Clock>),
    travellers: TravellerQuery,
) {
    if !paths.has_scouts {
        return;
    }
    let UnitPathState { scouts, spent_steps, .. } = &mut paths.state;
    scouts.retain(|&id, scout| travellers.get(id).is_some_and(|(.., motion)| motion.group == scout.group));
    let mut all = limit_scouts(scouts, &travellers);
    if all.is_empty() {
        return;
    }
    // The order changes with the tick, so that one long search does not keep the others from their small repairs.
    all.sort_unstable_by_key(|id| (id.0 ^ clock.tick().0).wrapping_mul(0x9e37_79b9));
    let budgets = navigation.budgets(BUDGET_STEPS);
    let mut steps_left = budgets.clone();
    let mut learnt_by_team = BTreeMap::new();
    for (unit, Owner(owner), motion) in all.into_iter().filter_map(|id| travellers.get(id)) {
        let Some(group) = groups.get(motion.group) else { continue };
        let steps = &mut steps_left[navigation.planner_index(owner)];
        let team = roster.team(owner);
        let body = unit.body;
        if let Some(scout) = scouts.get_mut(&unit.id) {
            let learnt =
                learnt_by_team.entry(team).or_insert_with(|| learnt_cells(owner, team, &navigation, &fog, *clock));
            let known_cost = known_cost(team, body, &fog, navigation.planner(owner));
            *steps = steps.saturating_sub(scout.notice_changes(learnt, body.size(), &known_cost));
        }
        let navigation = navigation.planner(owner);
        let known_cost = known_cost(team, body, &fog, navigation);
        let is_settled = |scout: &ScoutSearch| match scout.result {
            ScoutResult::Go { lead, .. } => !unit.at.is_within(Fx::ONE, lead.target),
            result => !matches!(result, ScoutResult::Searching),
        };
        // A scout plans in the tick before it thinks.
        let is_due = clock.is_turn_of(unit.id.0.wrapping_add(1), THINK_TICKS);
        if *steps == 0 || (!is_due && scouts.get(&unit.id).is_some_and(is_settled)) {
            continue;
        }
        let sees = |cell: Cell| fog.sees(team, cell);
        let mut context =
            ScoutContext { at: unit.at, body, known_cost, sees: &sees, shortcuts: Vec::new(), navigation };
        if !body.is_airborne() {
            let is_known = |it: &ResolvedLinkEdge| {
                let link = &navigation.links()[usize::from(it.hop.link)];
                fog.has_explored(team, it.from) && navigation.is_link_open(it.hop.link) && may_use(link, owner, &roster)
            };
            let all = navigation.link_edges_with(body.class(), body.size(), |end| context.node_near(end, 1));
            context.shortcuts = all.into_iter().filter(is_known).collect();
        }
        let scout = scouts.entry(unit.id).or_insert_with(|| ScoutSearch::new(group.id, group.goal, &context));
        scout.replan(group.goal, &context, steps);
    }
    for ((spent, budget), left) in spent_steps.iter_mut().zip(budgets).zip(steps_left) {
        *spent += budget - left;
    }
}

/// The cells whose cost for a team's scouts may have changed in this tick.
fn learnt_cells(player: PlayerId, team: TeamId, navigation: &Navigation, fog: &Fog, clock: Clock) -> Vec<Cell> {
    let known_map = navigation.known_to(player);
    let is_plain =
        |cell: Cell| known_map.terrain(cell).is_none_or(|it| it == Terrain::GROUND) && !known_map.is_blocked(cell);
    let mut cells = navigation.learnt_by(player).to_vec();
    if Fog::updates_at(clock) {
        cells.extend(fog.newly_explored(team).filter(|&cell| !is_plain(cell)));
    }
    cells
}

/// Holds each player's scouts to their limits. Returns the units that have a search, and those that may begin one.
fn limit_scouts(scouts: &mut BTreeMap<UnitId, ScoutSearch>, travellers: &TravellerQuery) -> Vec<UnitId> {
    let mut used: BTreeMap<PlayerId, (usize, usize)> = BTreeMap::new();
    for ((_, Owner(owner), _), scout) in scouts.iter_mut().filter_map(|(&id, it)| Some((travellers.get(id)?, it))) {
        let (count, nodes) = used.entry(owner).or_default();
        if *nodes + scout.search.remembered() > MAX_NODES {
            scout.search.give_up();
        }
        *count += 1;
        *nodes += scout.search.remembered();
    }
    let mut all = Vec::from_iter(scouts.keys().copied());
    for (unit, Owner(owner), _) in travellers.requesting().into_iter().filter_map(|id| travellers.get(id)) {
        let (count, _) = used.entry(owner).or_default();
        if unit.body.pathing() == Pathing::Scout && !scouts.contains_key(&unit.id) && *count < MAX_SCOUTS {
            *count += 1;
            all.push(unit.id);
        }
    }
    all
}

impl CustomSnapshot for UnitPaths {
    type Resource = Self;
    type Saved = UnitPathState;

    fn save<T>(paths: &Self, visit: impl FnOnce(&UnitPathState) -> T) -> T {
        visit(&paths.state)
    }

    fn load(world: &mut World, state: UnitPathState) -> Result<(), String> {
        world.resource_mut::<Self>().state = state;
        Ok(())
    }

    fn digest(Self { state, .. }: &Self) -> u64 {
        let paths = state.paths.iter().map(|(id, path)| codec::digest(&(id, path.digest())));
        let scouts = state.scouts.iter().map(|(id, scout)| codec::digest(&(id, scout.digest())));
        codec::digest(&(paths.fold(0, u64::wrapping_add), scouts.fold(0, u64::wrapping_add), &state.spent_steps))
    }
}
