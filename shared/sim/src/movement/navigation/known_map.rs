//! A team's known map: the original map, with the changes that the team has seen.

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::{PlayerId, TeamId, codec};
use phalanx_nav::{Cell, Layer, Navigator, Rect, Terrain};
use serde::Serialize;

use super::{Navigation, Planner};
use crate::movement::batch_output::BatchOutputs;
use crate::movement::group::Groups;
use crate::{Body, Clock, Fog, Owner, Roster, Teams};

/// The side of the largest building that is learnt as a whole. Larger edits are cut into squares of this side.
const MAX_SIDE: i32 = Layer::CLUSTER_SIDE;
/// How far from its centre a unit that is held up feels what is in its way, in cells.
const TOUCH_CELLS: i32 = 2;

/// The map as one team knows it, and the edits that it has yet to see.
#[derive(Debug)]
pub(super) struct KnownMap {
    pub planner: Planner,
    /// Every cell that differs from the actual map is in one of these. The oldest is first.
    unseen: Vec<UnseenEdit>,
    unseen_digest: u64,
    /// Whether `unseen` has changed since it was last compared with the fog.
    pub has_news: bool,
    /// The cells that were learnt in this tick. It is not state.
    pub learnt: Vec<Cell>,
}

/// An area in which the actual map has changed.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(super) struct UnseenEdit {
    pub cells: Rect,
    /// Whether it is one building, so that seeing any of its cells shows them all.
    is_building: bool,
    /// The part of it that the team learns without seeing it.
    revealed: Option<Rect>,
}

/// A cell's terrain, and whether a building stands on it.
pub(super) fn content_of(navigator: &Navigator, cell: Cell) -> Option<(Terrain, bool)> {
    Some((navigator.terrain(cell)?, navigator.is_blocked(cell)))
}

impl KnownMap {
    pub(super) fn new(navigator: Navigator) -> Self {
        let mut known_map = Self {
            planner: Planner::new(navigator),
            unseen: Vec::new(),
            unseen_digest: 0,
            has_news: false,
            learnt: Vec::new(),
        };
        known_map.set_unseen(Vec::new());
        known_map
    }

    pub(super) fn unseen(&self) -> &[UnseenEdit] {
        &self.unseen
    }

    pub(super) fn set_unseen(&mut self, unseen: Vec<UnseenEdit>) {
        self.unseen = unseen;
        self.unseen_digest = codec::digest(&self.unseen);
    }

    pub(super) fn digest(&self) -> u64 {
        codec::digest(&(self.unseen_digest, self.has_news))
    }

    /// Records an edit that has been made to the actual map.
    pub(super) fn add_unseen(&mut self, cells: Rect, is_building: bool, actual: &Navigator) {
        let known = &self.planner;
        let differs = |area: Rect| area.cells().any(|cell| content_of(known, cell) != content_of(actual, cell));
        let mut unseen = std::mem::take(&mut self.unseen);
        unseen.retain_mut(|edit| {
            if !edit.cells.overlaps(cells) {
                return true;
            }
            edit.is_building = false;
            edit.cells.intersection(cells) != edit.cells && differs(edit.cells)
        });
        let is_building = is_building && cells.width.max(cells.height) <= MAX_SIDE;
        for y in (cells.y..cells.bottom()).step_by(MAX_SIDE as usize) {
            for x in (cells.x..cells.right()).step_by(MAX_SIDE as usize) {
                let cells = Rect::new(x, y, MAX_SIDE, MAX_SIDE).intersection(cells);
                if differs(cells) {
                    unseen.push(UnseenEdit { cells, is_building, revealed: None });
                }
            }
        }
        self.set_unseen(unseen);
        self.has_news = true;
    }

    pub(super) fn reveal(&mut self, cells: Rect) {
        if !self.unseen.iter().any(|edit| edit.cells.overlaps(cells)) {
            return;
        }
        let mut unseen = std::mem::take(&mut self.unseen);
        for at in 0..unseen.len() {
            let edit = unseen[at];
            let revealed = Some(edit.cells.intersection(cells)).filter(|cells| !cells.is_empty());
            if revealed.is_some() && edit.revealed.is_some() && edit.revealed != revealed {
                unseen.extend(revealed.map(|cells| UnseenEdit { cells, is_building: false, revealed }));
            } else if revealed.is_some() {
                unseen[at].revealed = revealed;
            }
        }
        self.set_unseen(unseen);
        self.has_news = true;
    }

    /// Copies the changed cells that the team `sees` from the actual map.
    fn learn_cells(&mut self, actual: &Navigator, sees: impl Fn(Cell) -> bool) {
        self.has_news = false;
        let is_in_sight = |edit: &UnseenEdit| edit.revealed.is_some() || edit.cells.cells().any(&sees);
        if !self.unseen.iter().any(is_in_sight) {
            return;
        }
        let mut unseen = std::mem::take(&mut self.unseen);
        // The newest go first, so that an older edit which was never seen does not split a building into two edits.
        unseen.reverse();
        unseen.retain_mut(|edit| {
            if !is_in_sight(edit) {
                return true;
            }
            let revealed = edit.revealed.take();
            let is_learnt = |cell: Cell| edit.is_building || revealed.is_some_and(|it| it.contains(cell)) || sees(cell);
            let differs = |&cell: &Cell| content_of(&self.planner, cell) != content_of(actual, cell);
            let (learnt, left): (Vec<Cell>, Vec<Cell>) =
                edit.cells.cells().filter(differs).partition(|&it| is_learnt(it));
            if !learnt.is_empty() {
                let content = |cell| content_of(actual, cell).filter(|_| is_learnt(cell));
                self.planner.edit(|navigator| navigator.set_cells(edit.cells, content));
                self.learnt.extend(learnt);
            }
            !left.is_empty()
        });
        unseen.reverse();
        self.set_unseen(unseen);
    }

    /// Copies the state of each link that is the team's own, or has an end in sight.
    fn learn_links(&mut self, actual: &Navigator, is_own: impl Fn(PlayerId) -> bool, sees: impl Fn(Cell) -> bool) {
        for (number, link) in (0..).zip(actual.links()) {
            let is_open = actual.is_link_open(number);
            if is_open != self.planner.is_link_open(number)
                && (link.owner.is_some_and(|owner| is_own(PlayerId(owner)))
                    || [link.from, link.to].into_iter().any(|end| sees(Cell::of(end))))
            {
                self.planner.edit(|navigator| navigator.set_link_open(number, is_open));
            }
        }
    }
}

/// System that builds the navigation data that the present units need on their teams' maps.
pub(crate) fn prepare_known_maps(navigation: Res<Navigation>, units: Query<(&Owner, &Body)>) {
    // A body with an unknown class is left for `validate` to report.
    for (owner, body) in units.iter().filter(|(_, body)| usize::from(body.class().0) < navigation.classes().len()) {
        body.prepare(navigation.known_to(owner.0));
    }
}

/// System that lets each team learn the edits that were made in its sight since units last moved.
pub(crate) fn learn_edits(mut navigation: ResMut<Navigation>, fog: Res<Fog>, roster: Res<Roster>) {
    let Navigation { actual, known_maps, .. } = &mut *navigation;
    for (team, known_map) in (0..).map(TeamId).zip(known_maps) {
        known_map.learnt.clear();
        known_map.learn_links(actual, |player| roster.team(player) == team, |cell| fog.sees(team, cell));
        if known_map.has_news {
            known_map.learn_cells(actual, |cell| fog.sees(team, cell));
        }
    }
}

/// System that lets each team learn what the fog's update has shown, and what its units have run into.
pub(crate) fn learn_from_fog(
    mut navigation: ResMut<Navigation>,
    (fog, roster, clock): (Res<Fog>, Res<Roster>, Res<Clock>),
    (outputs, groups): (Res<BatchOutputs>, Res<Groups>),
) {
    if navigation.known_maps.is_empty() {
        return;
    }
    // A unit that sees nothing would push against a hidden building until it gave up.
    for unit in outputs.0.iter().flat_map(|output| &output.delayed) {
        let cell = Cell::of(unit.at);
        let team = groups.get(unit.group).map(|group| roster.team(group.owner));
        if let Some(team) = team.filter(|&team| !fog.sees(team, cell)) {
            navigation.reveal(Rect::spanning(cell, cell).grown(TOUCH_CELLS), Teams::of(team));
        }
    }
    if Fog::updates_at(*clock) {
        let Navigation { actual, known_maps, .. } = &mut *navigation;
        for (team, known_map) in (0..).map(TeamId).zip(known_maps) {
            known_map.learn_cells(actual, |cell| fog.sees(team, cell));
        }
    }
}
