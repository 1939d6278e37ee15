//! The match's terrain and routes, as a resource.
//!
//! Without fog, all routes are planned on the actual map. With fog, each team plans on its [known map](known_map), within
//! a budget of its own. So neither a route nor the tick at which it is ready tells a team what it can't see.

mod known_map;
mod planner;
mod snapshot;

use std::ops::Deref;

use bevy_ecs::prelude::*;
use phalanx_lockstep::{PlayerId, TeamId};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, CostLayer, Navigator, Rect, ResolvedLinkEdge, Terrain};

use self::known_map::KnownMap;
pub(crate) use self::known_map::{learn_edits, learn_from_fog, prepare_known_maps};
pub(super) use self::planner::Planner;
pub(super) use self::snapshot::{KnownMapsSnapshot, RoutesSnapshot, TerrainSnapshot};
use super::{Body, Motion};
use crate::{Footprint, Position, Roster, Teams};

/// The terrain and the routes over it. Read it as a [`Navigator`], and change the terrain through its own methods,
/// which also wake the units that a change concerns.
///
/// As a navigator it is the actual map. Whatever a unit decides should go by the map that is
/// [known to](Self::known_to) its owner, or it gives away what the fog hides.
#[derive(Resource, Debug)]
pub struct Navigation {
    actual: Planner,
    /// By team. Empty without fog.
    known_maps: Vec<KnownMap>,
    /// The team of each seat.
    teams: Vec<TeamId>,
    /// The areas whose terrain has changed since units last moved.
    edited: Vec<Rect>,
}

impl Navigation {
    pub(super) fn new(navigator: Navigator, roster: &Roster) -> Self {
        let teams = roster.players().map(|player| roster.team(player)).collect();
        Self { actual: Planner::new(navigator), known_maps: Vec::new(), teams, edited: Vec::new() }
    }

    /// Gives each team a map of its own, as the actual one is now.
    pub(crate) fn add_known_maps(&mut self) {
        self.actual.navigator.reset_routes();
        let count = self.teams.iter().map(|team| usize::from(team.0) + 1).max().unwrap_or(0);
        self.known_maps = (0..count).map(|_| KnownMap::new(self.actual.navigator.clone())).collect();
    }

    /// Puts a building on the cells. Units under it make their way out.
    pub fn block(&mut self, cells: Rect) {
        self.edit(cells, true, |navigator| navigator.block(cells));
    }

    /// Takes any building off the cells.
    pub fn unblock(&mut self, cells: Rect) {
        self.edit(cells, false, |navigator| navigator.unblock(cells));
    }

    /// Opens the cells, whatever blocked them.
    pub fn clear(&mut self, cells: Rect) {
        self.edit(cells, false, |navigator| navigator.clear(cells));
    }

    /// Changes the terrain of the cells.
    pub fn set_terrain(&mut self, cells: Rect, terrain: Terrain) {
        self.edit(cells, false, |navigator| navigator.set_terrain(cells, terrain));
    }

    /// Lets teams learn of the changes so far to these cells, seen or not, before units next move.
    pub fn reveal(&mut self, cells: Rect, teams: Teams) {
        for (team, known_map) in (0..).map(TeamId).zip(&mut self.known_maps) {
            if teams.contains(team) {
                known_map.reveal(cells);
            }
        }
    }

    /// Sets what a cost layer adds to each of the cells, for all teams. Routes follow, as they do after any edit.
    pub fn set_costs(&mut self, layer: CostLayer, cells: Rect, extra: impl FnMut(Cell) -> i8) {
        let cells = cells.intersection(self.bounds());
        let extras = Vec::from_iter(cells.cells().map(extra));
        for planner in self.planners_mut() {
            let mut extras = extras.iter().copied();
            planner.edit(|navigator| navigator.set_costs(layer, cells, |_| extras.next().unwrap_or(0)));
        }
    }

    /// Opens or closes a link. A unit in one that closes comes out at the nearest place where it fits.
    pub fn set_link_open(&mut self, link: u8, is_open: bool) {
        self.actual.edit(|navigator| navigator.set_link_open(link, is_open));
    }

    /// The map as a player's team last saw it. Without fog, and for an owner without a seat, that is the actual map.
    #[inline]
    pub fn known_to(&self, player: PlayerId) -> &Navigator {
        self.planner(player)
    }

    /// The links that a player's unit fits and may use, and that are open as far as its team knows.
    pub fn shortcuts_for(&self, player: PlayerId, body: &Body) -> Vec<ResolvedLinkEdge> {
        if body.is_airborne() || self.links().is_empty() {
            return Vec::new();
        }
        let team_of = |player: PlayerId| self.teams.get(player.index());
        self.known_to(player).shortcuts(body.class(), body.size(), |link| {
            link.owner.is_none_or(|owner| team_of(PlayerId(owner)) == team_of(player))
        })
    }

    /// Whether a point is on the map, or on its edge.
    pub fn contains(&self, point: Vec2) -> bool {
        self.clamp(point) == point
    }

    /// The nearest point that is on the map, or on its edge.
    pub fn clamp(&self, point: Vec2) -> Vec2 {
        Footprint(self.bounds()).nearest(point)
    }

    /// The nearest point that is in one of the map's cells. The right and bottom edges are not.
    pub(super) fn within_cells(&self, point: Vec2) -> Vec2 {
        self.actual.within_cells(point)
    }

    /// Whether a cell has changed since units last moved.
    pub(super) fn is_being_edited(&self, cell: Cell) -> bool {
        self.edited.iter().any(|cells| cells.contains(cell))
    }

    /// The number of planners: one for each known map, and then the actual map's.
    pub(super) fn planner_count(&self) -> usize {
        self.known_maps.len() + 1
    }

    /// The number of the planner of a player's routes.
    #[inline]
    pub(super) fn planner_index(&self, player: PlayerId) -> usize {
        let actual = self.known_maps.len();
        self.teams.get(player.index()).map_or(actual, |team| actual.min(team.0.into()))
    }

    #[inline]
    pub(super) fn planner(&self, player: PlayerId) -> &Planner {
        self.known_maps.get(self.planner_index(player)).map_or(&self.actual, |known_map| &known_map.planner)
    }

    pub(super) fn planner_mut(&mut self, player: PlayerId) -> &mut Planner {
        let index = self.planner_index(player);
        self.known_maps.get_mut(index).map_or(&mut self.actual, |known_map| &mut known_map.planner)
    }

    pub(super) fn planners(&self) -> impl Iterator<Item = &Planner> {
        self.known_maps.iter().map(|known_map| &known_map.planner).chain([&self.actual])
    }

    pub(super) fn planners_mut(&mut self) -> impl Iterator<Item = &mut Planner> {
        self.known_maps.iter_mut().map(|known_map| &mut known_map.planner).chain([&mut self.actual])
    }

    /// Each planner's share of a tick's budget. Few teams need theirs at the same time, so the shares add up to more.
    pub(super) fn budgets(&self, steps: u32) -> Vec<u32> {
        vec![steps / (self.known_maps.len() as u32).isqrt().max(1); self.planner_count()]
    }

    /// The cells that have changed on the known map of a player's team in this tick. It is not saved, so a system may
    /// read it only in `Resolve`.
    pub fn learnt_by(&self, player: PlayerId) -> &[Cell] {
        self.known_maps.get(self.planner_index(player)).map_or(&[], |known_map| &known_map.learnt)
    }

    fn edit(&mut self, cells: Rect, is_building: bool, change: impl FnOnce(&mut Navigator)) {
        let cells = cells.intersection(self.bounds());
        self.actual.edit(change);
        self.edited.push(cells);
        for known_map in &mut self.known_maps {
            known_map.add_unseen(cells, is_building, &self.actual);
        }
    }
}

impl Deref for Navigation {
    type Target = Navigator;

    fn deref(&self) -> &Navigator {
        &self.actual
    }
}

/// Wakes the units around changed terrain, so that they notice a wall on top of them.
pub(super) fn wake_near_edits(mut navigation: ResMut<Navigation>, mut units: Query<(&Position, &mut Motion)>) {
    /// The largest radius, in whole cells.
    const MARGIN: i32 = 2;
    if navigation.edited.is_empty() {
        return;
    }
    let areas: Vec<Rect> = navigation.edited.drain(..).map(|cells| cells.grown(MARGIN)).collect();
    for (position, mut motion) in &mut units {
        if motion.is_asleep() && areas.iter().any(|area| area.contains(Cell::of(position.0))) {
            motion.wake();
        }
    }
}

/// Adds two distances, saturating. A route through a maze can be longer than the largest number.
pub(super) fn saturating_sum(a: Fx, b: Fx) -> Fx {
    Fx::from_bits(a.to_bits().saturating_add(b.to_bits()))
}
