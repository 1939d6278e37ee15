//! The ways that single units plan for themselves: exact paths, vehicles' curves, and scouts' guesses.

mod chart;
mod line;
mod scouting;
mod spline;

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, codec};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, ResolvedLinkEdge, Scout};
use serde::Serialize;

pub(super) use self::chart::Charts;
use self::line::{Line, Walker};
pub(super) use self::scouting::ScoutStatus;
use self::scouting::{Knowledge, Scouting};
use super::group::Groups;
use super::group_id::GroupId;
use super::links::may_use;
use super::outcome::Notebook;
use super::task::{THINK_TICKS, Task};
use crate::{
    Body, Clock, CustomSnapshot, Fog, Motion, Navigation, Owner, Pathing, Position, Roster, UnitId, UnitIndex, Vehicle,
};

/// The steps that new lines may take in a tick, and that scouts may.
const BUDGET_STEPS: u32 = 8000;
/// Of more scouts of one player than this, the rest walk straight for their goals until it is their turn.
const MAX_SCOUTS: usize = 64;
/// The most nodes that one player's scouts remember together.
const MAX_NODES: usize = 2 * Scout::MAX_NODES;

/// Where to walk now, and how far there is to go.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(super) struct Lead {
    pub target: Vec2,
    pub remaining: Fx,
}

#[derive(Resource, Debug, Default)]
pub(crate) struct Courses {
    /// Whether the game has asked for scouting. It is not state.
    pub(crate) has_scouts: bool,
    plans: Plans,
}

#[derive(Clone, Debug, Default, Encode, Decode, Serialize)]
pub(crate) struct Plans {
    lines: BTreeMap<UnitId, Line>,
    scouts: BTreeMap<UnitId, Scouting>,
    /// What these took in the last tick, and the routes get less in the next.
    spent_steps: u32,
}

impl Courses {
    /// Whether a unit may go only by what its team has seen.
    #[inline]
    pub(super) fn is_blind(&self, body: &Body) -> bool {
        body.pathing() == Pathing::Scout && self.has_scouts
    }

    pub(super) fn line(&self, unit: UnitId) -> Option<&Line> {
        self.plans.lines.get(&unit)
    }

    /// A unit's line, if it is for a route with this end.
    pub(super) fn to(&self, unit: UnitId, end: Vec2) -> Option<&Line> {
        self.line(unit).filter(|line| line.end == end)
    }

    pub(super) fn outlook(&self, unit: UnitId, group: GroupId) -> Option<ScoutStatus> {
        self.plans.scouts.get(&unit).filter(|scout| scout.group == group).map(|scout| scout.outlook)
    }

    pub(super) fn reserved_steps(&self) -> u32 {
        self.plans.spent_steps.min(3 * BUDGET_STEPS)
    }

    /// The way that a scout has in mind, for drawing.
    pub(super) fn guess(&self, world: &World, unit: UnitId, owner: Owner, body: &Body, at: Vec2) -> Option<Vec<Vec2>> {
        const MOST_NODES: usize = 1024;
        let team = world.resource::<Roster>().team(owner.0);
        let belief = world.resource::<Charts>().belief(team, body, world.resource(), world.resource());
        let nodes = self.plans.scouts.get(&unit)?.nodes(body.size().node_at(at), belief);
        Some(nodes.take(MOST_NODES).map(|node| body.size().centre_of(node)).collect())
    }
}

type Parts = (&'static Owner, &'static Position, &'static Body, &'static Motion, Option<&'static Vehicle>);

/// The units that are on their way, outside any formation and any link.
#[derive(SystemParam)]
pub(super) struct Travellers<'w, 's> {
    index: Res<'w, UnitIndex>,
    units: Query<'w, 's, Parts>,
    notebook: Res<'w, Notebook>,
}

impl Travellers<'_, '_> {
    fn get(&self, id: UnitId) -> Option<(Walker<'_>, Owner, &Motion)> {
        let (&owner, &Position(at), body, motion, vehicle) = self.units.get(self.index.entity(id)?).ok()?;
        let is_on_its_way = motion.task.is_travel() && motion.task != Task::Attend && !motion.aside.is_in_link();
        is_on_its_way.then_some((Walker { id, at, body, vehicle }, owner, motion))
    }

    /// Those who asked for a course in this tick, in id order.
    fn asking(&self) -> Vec<UnitId> {
        let mut units = Vec::from_iter(self.notebook.0.iter().flat_map(|notes| &notes.courseless).copied());
        units.sort_unstable();
        units
    }
}

/// Keeps the lines up to date, and makes new ones while the budget lasts. Whoever gets none asks again.
pub(super) fn draw_lines(
    mut courses: ResMut<Courses>,
    mut navigation: ResMut<Navigation>,
    groups: Res<Groups>,
    travellers: Travellers,
    clock: Res<Clock>,
) {
    let mut asking = travellers.asking();
    courses.plans.lines.retain(|&id, line| {
        let unit = travellers.get(id);
        let serves = unit.is_some_and(|(unit, ..)| line.keep_up(unit, &navigation, *clock));
        serves && !asking.contains(&id)
    });
    courses.plans.spent_steps = 0;
    asking.retain(|&id| travellers.get(id).is_some_and(|(unit, ..)| !courses.is_blind(unit.body)));
    for (unit, _, motion) in asking.into_iter().filter_map(|id| travellers.get(id)) {
        let route = groups.get(motion.group).and_then(|group| group.legs.get(usize::from(motion.leg))?.route);
        let Some((route, goal)) = route.and_then(|route| Some((route, navigation.goal(route)?))) else { continue };
        let (line, steps) = Line::new(unit, route, goal.point, &mut navigation, *clock);
        courses.plans.lines.insert(unit.id, line);
        courses.plans.spent_steps += steps;
        if courses.plans.spent_steps >= BUDGET_STEPS {
            return;
        }
    }
}

/// Tells the scouts what the fog has shown, and has them plan. It runs after the fog has moved.
pub(super) fn scout(
    (mut courses, mut charts): (ResMut<Courses>, ResMut<Charts>),
    (navigation, fog, groups): (Res<Navigation>, Res<Fog>, Res<Groups>),
    (roster, clock): (Res<Roster>, Res<Clock>),
    travellers: Travellers,
) {
    if !courses.has_scouts {
        return;
    }
    let news = if Fog::moves_at(*clock) { charts.update(&fog, &navigation, &roster) } else { BTreeMap::new() };
    let scouts = &mut courses.plans.scouts;
    scouts.retain(|&id, scout| travellers.get(id).is_some_and(|(.., motion)| motion.group == scout.group));
    let mut all = ration(scouts, &travellers);
    // Each is the first in its turn, so that one long search does not keep the others from their small repairs.
    let first = clock.tick().0 as usize % all.len().max(1);
    all.rotate_left(first);
    let mut steps = BUDGET_STEPS;
    for (unit, Owner(owner), motion) in all.into_iter().filter_map(|id| travellers.get(id)) {
        let Some(group) = groups.get(motion.group) else { continue };
        let (team, body) = (roster.team(owner), unit.body);
        let belief = charts.belief(team, body, &fog, &navigation);
        if let Some((scout, cells)) = scouts.get_mut(&unit.id).zip(news.get(&team)) {
            steps = steps.saturating_sub(scout.learn(cells, body.size(), &belief));
        }
        let is_settled = |scout: &Scouting| match scout.outlook {
            ScoutStatus::Go { lead, .. } => !unit.at.is_within(Fx::ONE, lead.target),
            outlook => !matches!(outlook, ScoutStatus::Searching),
        };
        // Just before it thinks.
        let is_due = clock.is_turn_of(unit.id.0.wrapping_add(1), THINK_TICKS);
        if steps == 0 || (!is_due && scouts.get(&unit.id).is_some_and(is_settled)) {
            continue;
        }
        let sees = |cell: Cell| fog.sees(team, cell);
        let mut knowledge =
            Knowledge { at: unit.at, body, belief, sees: &sees, shortcuts: Vec::new(), navigation: &navigation };
        if !body.is_airborne() {
            let is_known = |it: &ResolvedLinkEdge| {
                let link = &navigation.links()[usize::from(it.hop.link)];
                fog.has_explored(team, it.from) && navigation.is_link_open(it.hop.link) && may_use(link, owner, &roster)
            };
            let all = navigation.shortcuts_where(body.class(), body.size(), |end| knowledge.node_near(end, 1));
            knowledge.shortcuts = all.into_iter().filter(is_known).collect();
        }
        let scout = scouts.entry(unit.id).or_insert_with(|| Scouting::new(group.id, group.goal, &knowledge));
        scout.look(group.goal, &knowledge, &mut steps);
    }
    courses.plans.spent_steps += BUDGET_STEPS - steps;
}

/// Holds each player's scouts to their limits. Returns those who have a search, and those who may begin one.
fn ration(scouts: &mut BTreeMap<UnitId, Scouting>, travellers: &Travellers) -> Vec<UnitId> {
    let mut used: BTreeMap<PlayerId, (usize, usize)> = BTreeMap::new();
    for ((_, Owner(owner), _), scout) in scouts.iter_mut().filter_map(|(&id, it)| Some((travellers.get(id)?, it))) {
        let (count, nodes) = used.entry(owner).or_default();
        if *nodes + scout.search.remembered() > MAX_NODES {
            scout.search.give_up();
        }
        (*count, *nodes) = (*count + 1, *nodes + scout.search.remembered());
    }
    let mut all = Vec::from_iter(scouts.keys().copied());
    for (unit, Owner(owner), _) in travellers.asking().into_iter().filter_map(|id| travellers.get(id)) {
        let (count, _) = used.entry(owner).or_default();
        if unit.body.pathing() == Pathing::Scout && !scouts.contains_key(&unit.id) && *count < MAX_SCOUTS {
            *count += 1;
            all.push(unit.id);
        }
    }
    all
}

impl CustomSnapshot for Courses {
    type Resource = Self;
    type Saved = Plans;

    fn save<T>(courses: &Self, visit: impl FnOnce(&Plans) -> T) -> T {
        visit(&courses.plans)
    }

    fn load(world: &mut World, plans: Plans) -> Result<(), String> {
        let navigation = world.resource::<Navigation>();
        if !plans.lines.values().all(|line| line.is_sound(navigation))
            || !plans.scouts.values().all(|scout| scout.is_sound(navigation))
        {
            return Err("a unit's course has a value that is out of range".to_owned());
        }
        world.resource_mut::<Self>().plans = plans;
        Ok(())
    }

    fn digest(Self { plans, .. }: &Self) -> u64 {
        let scouts = Vec::from_iter(plans.scouts.iter().map(|(id, scout)| (id, scout.digest())));
        codec::digest(&(&plans.lines, scouts, plans.spent_steps))
    }
}
