//! A scout's own incremental search, on its team's known map.

use bincode::{Decode, Encode};
use phalanx_lockstep::{TeamId, codec};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{self as nav, Cell, LinkEdge, Rect, ResolvedLinkEdge, Scout, Size};
use serde::Serialize;

use super::SteerTarget;
use crate::movement::group_id::GroupId;
use crate::movement::navigation::Planner;
use crate::{Body, Fog, Navigation};

/// How many nodes ahead a scout looks for a straight line.
const SIGHT_NODES: usize = 12;
/// How far from a goal in a wall a scout looks for a place to stand.
const GOAL_RINGS: i32 = 24;

/// The result of a scout's search, as steering reads it.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(in crate::movement) enum ScoutResult {
    /// The search is not finished.
    Searching,
    /// It has a path, and `lead` is the point to walk at. `end` is the goal, or the mouth of the link `hop` once that
    /// is near.
    Go { lead: SteerTarget, end: Vec2, hop: Option<(LinkEdge, Fx)> },
    /// The known map has no path to the goal.
    NoWay,
    /// The search has given up, so the scout takes the shared route.
    TooFar,
}

/// One scout's search, and its latest result.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(super) struct ScoutSearch {
    pub group: GroupId,
    /// The goal that the search began with. A followed unit moves on from there.
    asked: Vec2,
    pub search: Scout,
    /// The latest result.
    pub result: ScoutResult,
}

/// Returns a function for the cost that a team's scouts assume a node has, with 0 for blocked. Nothing counts as cheaper
/// than plain ground, or every search would look for roads all over the unexplored map.
pub(super) fn known_cost(team: TeamId, body: &Body, fog: &Fog, known_map: &Planner) -> impl Fn(Cell) -> u8 {
    let class = &known_map.classes()[usize::from(body.class().0)];
    let side = body.size().cells();
    let usual = known_map.layer(body.class(), body.size()).usual_cost() as u8;
    let cost_of = move |cell: Cell| {
        let terrain = known_map.terrain(cell)?;
        if !fog.has_explored(team, cell) {
            return Some(usual);
        }
        class.cost(terrain).filter(|_| !known_map.is_blocked(cell) || class.passes_buildings())
    };
    move |node: Cell| {
        let mut cells = Rect::new(node.x, node.y, side, side).cells();
        cells.try_fold(usual, |dearest, cell| Some(dearest.max(cost_of(cell)?))).unwrap_or(0)
    }
}

/// The inputs of one scout's planning in one tick.
pub(super) struct ScoutContext<'a, B> {
    pub at: Vec2,
    pub body: &'a Body,
    /// The cost of a node on the team's known map, or 0 if it is blocked.
    pub known_cost: B,
    pub sees: &'a dyn Fn(Cell) -> bool,
    /// The links that the team knows of and may use.
    pub shortcuts: Vec<ResolvedLinkEdge>,
    /// The team's known map, which has all of the original terrain. It may be read only for what is in sight.
    pub navigation: &'a Planner,
}

impl<B: Fn(Cell) -> u8> ScoutContext<'_, B> {
    /// The node nearest to a point that is open on the known map, within so many rings round it.
    pub(super) fn node_near(&self, point: Vec2, rings: i32) -> Option<Cell> {
        let size = self.body.size();
        let own = self.body.size().node_at(point);
        (0..=rings).find_map(|ring| {
            let nodes = Rect::spanning(own, own).grown(ring).cells().filter(|node| node.steps_to(own) == ring as u32);
            nodes
                .filter(|&node| (self.known_cost)(node) > 0)
                .min_by_key(|&node| (size.centre_of(node) - point).length_squared())
        })
    }

    fn begin(&self, goal: Vec2) -> Scout {
        let size = self.body.size();
        let usual = self.navigation.layer(self.body.class(), self.body.size()).usual_cost();
        let [start, goal] = [(self.at, 2), (goal, GOAL_RINGS)].map(|(point, rings)| {
            self.node_near(point, rings)
                .unwrap_or(Size::Small.node_at(self.navigation.within_cells(size.centre_of(size.node_at(point)))))
        });
        Scout::new(start, goal, usual as u8, self.shortcuts.clone())
    }
}

impl ScoutSearch {
    pub(super) fn new(group: GroupId, goal: Vec2, context: &ScoutContext<impl Fn(Cell) -> u8>) -> Self {
        Self { group, asked: goal, search: context.begin(goal), result: ScoutResult::Searching }
    }

    /// Tells the search of cells whose cost may have changed, and returns the steps spent.
    pub(super) fn notice_changes(&mut self, cells: &[Cell], size: Size, known_cost: &impl Fn(Cell) -> u8) -> u32 {
        let side = size.cells();
        self.search.notice(
            known_cost,
            cells.iter().flat_map(|cell| Rect::new(cell.x + 1 - side, cell.y + 1 - side, side, side).cells()),
        )
    }

    /// Brings the search and its result up to date, as far as the `steps` go.
    pub(super) fn replan(&mut self, goal: Vec2, context: &ScoutContext<impl Fn(Cell) -> u8>, steps: &mut u32) {
        let has_moved = !self.asked.is_within((context.at.distance(goal) / 4).max(Fx::from_int(2)), goal);
        let is_near_wall =
            (context.known_cost)(self.search.goal()) == 0 && context.node_near(goal, GOAL_RINGS).is_some();
        if has_moved || is_near_wall || self.search.shortcuts() != context.shortcuts {
            self.asked = goal;
            self.search = context.begin(goal);
        }
        let Some(node) = context.node_near(context.at, 2) else { return };
        self.search.move_to(node);
        self.result = match self.search.plan(&context.known_cost, steps) {
            nav::ScoutStatus::Way(cost) => self.aim(node, cost, context),
            nav::ScoutStatus::NoWay => ScoutResult::NoWay,
            nav::ScoutStatus::TooFar => ScoutResult::TooFar,
            nav::ScoutStatus::Searching => ScoutResult::Searching,
        };
    }

    /// Aims at the farthest node of its path to which it sees a straight line.
    fn aim(&self, node: Cell, cost: u64, context: &ScoutContext<impl Fn(Cell) -> u8>) -> ScoutResult {
        let ScoutContext { at, body, navigation, .. } = *context;
        let size = body.size();
        let goal = self.search.goal();
        let is_straight = |to: Vec2| navigation.can_walk(body.class(), at, to, body.radius() * Fx::ratio(7, 8));
        let fits = (context.sees)(goal) && navigation.can_walk(body.class(), self.asked, self.asked, body.radius());
        let end = if size.node_at(self.asked) == goal && fits { self.asked } else { size.centre_of(goal) };
        let place = |node: Cell| if node == goal { end } else { size.centre_of(node) };
        let cells = cost / u64::from(navigation.layer(body.class(), size).cell_cost());
        let mut nodes = vec![node];
        let remaining = Fx::from_int(cells.min(i16::MAX as u64 - 1) as i32 + 1);
        while let Some((next, hop)) =
            self.search.next(&context.known_cost, nodes[nodes.len() - 1]).filter(|_| nodes.len() <= SIGHT_NODES)
        {
            let mouth = place(nodes[nodes.len() - 1]);
            match hop {
                Some(hop) if nodes.len() == 1 || is_straight(mouth) => {
                    let lead = SteerTarget { target: mouth, remaining: at.distance(mouth) };
                    return ScoutResult::Go {
                        lead,
                        end: mouth,
                        hop: Some((hop, (remaining - lead.remaining).max(Fx::ZERO))),
                    };
                }
                None if nodes.len() == 1 || (context.sees)(next) => nodes.push(next),
                _ => break,
            }
        }
        let target = nodes.iter().skip(2).rev().map(|&node| place(node)).find(|&target| is_straight(target));
        let target = target.unwrap_or(place(*nodes.get(1).unwrap_or(&node)));
        ScoutResult::Go {
            lead: SteerTarget { target, remaining: if target == end { at.distance(end) } else { remaining } },
            end,
            hop: None,
        }
    }

    /// The nodes of its path, as far as it has planned.
    pub(super) fn nodes(&self, from: Cell, known_cost: impl Fn(Cell) -> u8) -> impl Iterator<Item = Cell> {
        std::iter::successors(Some(from), move |&node| Some(self.search.next(&known_cost, node)?.0))
    }

    pub(super) fn digest(&self) -> u64 {
        codec::digest(&(self.group, self.asked, self.result, self.search.digest()))
    }

    pub(super) fn is_valid(&self, navigation: &Navigation) -> bool {
        let is_known = |hop: LinkEdge| usize::from(hop.link) < navigation.links().len();
        let has_valid_result = match self.result {
            ScoutResult::Go { lead, end, hop } => {
                [lead.target, end].into_iter().all(|point| navigation.contains(point))
                    && lead.remaining >= Fx::ZERO
                    && hop.is_none_or(|(hop, rest)| is_known(hop) && rest >= Fx::ZERO)
            }
            _ => true,
        };
        has_valid_result && navigation.contains(self.asked) && self.search.check(navigation.bounds()).is_ok()
    }
}
