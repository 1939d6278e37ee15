//! A scout's own search, through what its team believes.

use bincode::{Decode, Encode};
use phalanx_lockstep::codec;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{self as nav, Cell, LinkEdge, Rect, ResolvedLinkEdge, Scout, Size};
use serde::Serialize;

use super::Lead;
use crate::movement::group_id::GroupId;
use crate::{Body, Navigation};

/// How many nodes ahead it looks for a straight line.
const SIGHT_NODES: usize = 12;
/// How far from a goal in a wall it looks for a place to stand.
const GOAL_RINGS: i32 = 24;

/// What a scout makes of its way.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(in crate::movement) enum ScoutStatus {
    Searching,
    /// `end` is the goal, or the mouth of the `hop` once that is near.
    Go {
        lead: Lead,
        end: Vec2,
        hop: Option<(LinkEdge, Fx)>,
    },
    NoWay,
    TooFar,
}

#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(super) struct Scouting {
    pub group: GroupId,
    /// The goal that it began with. A followed unit moves on.
    asked: Vec2,
    pub search: Scout,
    pub outlook: ScoutStatus,
}

/// All that a scout knows.
pub(super) struct Knowledge<'a, B> {
    pub at: Vec2,
    pub body: &'a Body,
    pub belief: B,
    pub sees: &'a dyn Fn(Cell) -> bool,
    pub shortcuts: Vec<ResolvedLinkEdge>,
    /// Only for what is in sight.
    pub navigation: &'a Navigation,
}

impl<B: Fn(Cell) -> u8> Knowledge<'_, B> {
    /// The node nearest to a point that it takes for open, within so many rings round it.
    pub(super) fn node_near(&self, point: Vec2, rings: i32) -> Option<Cell> {
        let (size, own) = (self.body.size(), self.body.size().node_at(point));
        (0..=rings).find_map(|ring| {
            let nodes = Rect::spanning(own, own).grown(ring).cells().filter(|node| node.steps_to(own) == ring as u32);
            nodes
                .filter(|&node| (self.belief)(node) > 0)
                .min_by_key(|&node| (size.centre_of(node) - point).length_squared())
        })
    }

    fn begin(&self, goal: Vec2) -> Scout {
        let (size, usual) = (self.body.size(), self.navigation.layer(self.body.class(), self.body.size()).usual_cost());
        let [start, goal] = [(self.at, 2), (goal, GOAL_RINGS)].map(|(point, rings)| {
            self.node_near(point, rings)
                .unwrap_or(Size::Small.node_at(self.navigation.within_cells(size.centre_of(size.node_at(point)))))
        });
        Scout::new(start, goal, usual as u8, self.shortcuts.clone())
    }
}

impl Scouting {
    pub(super) fn new(group: GroupId, goal: Vec2, knowledge: &Knowledge<impl Fn(Cell) -> u8>) -> Self {
        Self { group, asked: goal, search: knowledge.begin(goal), outlook: ScoutStatus::Searching }
    }

    /// Takes note of cells that may be other than it thought, and returns the steps spent.
    pub(super) fn learn(&mut self, cells: &[Cell], size: Size, belief: &impl Fn(Cell) -> u8) -> u32 {
        let side = size.cells();
        self.search.notice(
            belief,
            cells.iter().flat_map(|cell| Rect::new(cell.x + 1 - side, cell.y + 1 - side, side, side).cells()),
        )
    }

    /// Brings the search and the outlook up to date, as far as the `steps` go.
    pub(super) fn look(&mut self, goal: Vec2, knowledge: &Knowledge<impl Fn(Cell) -> u8>, steps: &mut u32) {
        let has_moved = !self.asked.is_within((knowledge.at.distance(goal) / 4).max(Fx::from_int(2)), goal);
        let is_walled = (knowledge.belief)(self.search.goal()) == 0 && knowledge.node_near(goal, GOAL_RINGS).is_some();
        if has_moved || is_walled || self.search.shortcuts() != knowledge.shortcuts {
            (self.asked, self.search) = (goal, knowledge.begin(goal));
        }
        let Some(node) = knowledge.node_near(knowledge.at, 2) else { return };
        self.search.move_to(node);
        self.outlook = match self.search.plan(&knowledge.belief, steps) {
            nav::ScoutStatus::Way(cost) => self.aim(node, cost, knowledge),
            nav::ScoutStatus::NoWay => ScoutStatus::NoWay,
            nav::ScoutStatus::TooFar => ScoutStatus::TooFar,
            nav::ScoutStatus::Searching => ScoutStatus::Searching,
        };
    }

    /// Aims at the farthest node of its way to which it sees a straight line.
    fn aim(&self, node: Cell, cost: u64, knowledge: &Knowledge<impl Fn(Cell) -> u8>) -> ScoutStatus {
        let Knowledge { at, body, navigation, .. } = *knowledge;
        let (size, goal) = (body.size(), self.search.goal());
        let is_straight = |to: Vec2| navigation.can_walk(body.class(), at, to, body.radius() * Fx::ratio(7, 8));
        let fits = (knowledge.sees)(goal) && navigation.can_walk(body.class(), self.asked, self.asked, body.radius());
        let end = if size.node_at(self.asked) == goal && fits { self.asked } else { size.centre_of(goal) };
        let place = |node: Cell| if node == goal { end } else { size.centre_of(node) };
        let cells = cost / u64::from(navigation.layer(body.class(), size).cell_cost());
        let (mut nodes, remaining) = (vec![node], Fx::from_int(cells.min(i16::MAX as u64 - 1) as i32 + 1));
        while let Some((next, hop)) =
            self.search.next(&knowledge.belief, nodes[nodes.len() - 1]).filter(|_| nodes.len() <= SIGHT_NODES)
        {
            let mouth = place(nodes[nodes.len() - 1]);
            match hop {
                Some(hop) if nodes.len() == 1 || is_straight(mouth) => {
                    let lead = Lead { target: mouth, remaining: at.distance(mouth) };
                    return ScoutStatus::Go {
                        lead,
                        end: mouth,
                        hop: Some((hop, (remaining - lead.remaining).max(Fx::ZERO))),
                    };
                }
                None if nodes.len() == 1 || (knowledge.sees)(next) => nodes.push(next),
                _ => break,
            }
        }
        let target = nodes.iter().skip(2).rev().map(|&node| place(node)).find(|&target| is_straight(target));
        let target = target.unwrap_or(place(*nodes.get(1).unwrap_or(&node)));
        ScoutStatus::Go {
            lead: Lead { target, remaining: if target == end { at.distance(end) } else { remaining } },
            end,
            hop: None,
        }
    }

    /// Its way as far as it has planned.
    pub(super) fn nodes(&self, from: Cell, belief: impl Fn(Cell) -> u8) -> impl Iterator<Item = Cell> {
        std::iter::successors(Some(from), move |&node| Some(self.search.next(&belief, node)?.0))
    }

    pub(super) fn digest(&self) -> u64 {
        codec::digest(&(self.group, self.asked, self.outlook, self.search.digest()))
    }

    pub(super) fn is_sound(&self, navigation: &Navigation) -> bool {
        let is_known = |hop: LinkEdge| usize::from(hop.link) < navigation.links().len();
        let has_sound_outlook = match self.outlook {
            ScoutStatus::Go { lead, end, hop } => {
                [lead.target, end].into_iter().all(|point| navigation.contains(point))
                    && lead.remaining >= Fx::ZERO
                    && hop.is_none_or(|(hop, rest)| is_known(hop) && rest >= Fx::ZERO)
            }
            _ => true,
        };
        has_sound_outlook && navigation.contains(self.asked) && self.search.check(navigation.bounds()).is_ok()
    }
}
