//! The match's terrain and routes, as a resource.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use bincode::{Decode, Encode};
use phalanx_lockstep::codec;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, CostLayer, Navigator, Rect, RouteState, Terrain, TerrainState};
use serde::Serialize;

use super::Motion;
use crate::{CustomSnapshot, Position};

/// The terrain and the routes over it. Read it as a [`Navigator`], and change the terrain through its own methods,
/// which also wake the units that a change concerns.
#[derive(Resource, Debug)]
pub struct Navigation {
    navigator: Navigator,
    /// The areas whose terrain has changed since units last moved.
    edited: Vec<Rect>,
    /// For how many ticks in a row pathfinding work has been left over.
    backlog_ticks: u8,
    /// Counter of the changes to terrain, costs and links, after which a chosen link or path may be out of date.
    epoch: u32,
}

impl Navigation {
    pub(super) fn new(navigator: Navigator) -> Self {
        Self { navigator, edited: Vec::new(), backlog_ticks: 0, epoch: 0 }
    }

    /// Puts a building on the cells. Units under it make their way out.
    pub fn block(&mut self, cells: Rect) {
        self.edit(cells).block(cells);
    }

    /// Takes any building off the cells.
    pub fn unblock(&mut self, cells: Rect) {
        self.edit(cells).unblock(cells);
    }

    /// Opens the cells, whatever blocked them.
    pub fn clear(&mut self, cells: Rect) {
        self.edit(cells).clear(cells);
    }

    /// Changes the terrain of the cells.
    pub fn set_terrain(&mut self, cells: Rect, terrain: Terrain) {
        self.edit(cells).set_terrain(cells, terrain);
    }

    /// Sets what a cost layer adds to each of the cells. Routes follow, as they do after any edit.
    pub fn set_costs(&mut self, layer: CostLayer, cells: Rect, extra: impl FnMut(Cell) -> i8) {
        let before = self.navigator.digest();
        self.navigator.set_costs(layer, cells, extra);
        self.epoch = self.epoch.wrapping_add((self.navigator.digest() != before).into());
    }

    /// Opens or closes a link. A unit in one that closes comes out at the nearest place where it fits.
    pub fn set_link_open(&mut self, link: u8, is_open: bool) {
        self.epoch = self.epoch.wrapping_add((self.is_link_open(link) != is_open).into());
        self.navigator.set_link_open(link, is_open);
    }

    pub(super) fn epoch(&self) -> u32 {
        self.epoch
    }

    /// Whether a point is on the map, or on its edge.
    pub fn contains(&self, point: Vec2) -> bool {
        self.clamp(point) == point
    }

    /// The nearest point that is on the map, or on its edge.
    pub fn clamp(&self, point: Vec2) -> Vec2 {
        let Rect { width, height, .. } = self.navigator.bounds();
        Vec2::new(point.x.clamp(Fx::ZERO, Fx::from_int(width)), point.y.clamp(Fx::ZERO, Fx::from_int(height)))
    }

    /// The nearest point that is in one of the map's cells. The right and bottom edges are not.
    pub(super) fn within_cells(&self, point: Vec2) -> Vec2 {
        let point = self.clamp(point);
        let last = self.clamp(Vec2::new(Fx::MAX, Fx::MAX));
        Vec2::new(point.x.min(last.x - Fx::EPSILON), point.y.min(last.y - Fx::EPSILON))
    }

    /// Whether a cell has changed since units last moved.
    pub(super) fn is_being_edited(&self, cell: Cell) -> bool {
        self.edited.iter().any(|cells| cells.contains(cell))
    }

    pub(super) fn navigator_mut(&mut self) -> &mut Navigator {
        &mut self.navigator
    }

    /// Does one tick's share of pathfinding. A burst of orders is spread over a few ticks, and only a lasting backlog
    /// gets the whole budget, less the steps that other searches have `spent`.
    pub(super) fn advance(&mut self, spent: u32) {
        let most = Navigator::DEFAULT_BUDGET;
        self.navigator.advance((most / 4 + most / 100 * u32::from(self.backlog_ticks)).min(most.saturating_sub(spent)));
        self.backlog_ticks = if self.navigator.waiting_count() > 0 { self.backlog_ticks.saturating_add(1) } else { 0 };
    }

    fn edit(&mut self, cells: Rect) -> &mut Navigator {
        self.epoch = self.epoch.wrapping_add(1);
        self.edited.push(cells.intersection(self.navigator.bounds()));
        &mut self.navigator
    }
}

impl Deref for Navigation {
    type Target = Navigator;

    fn deref(&self) -> &Navigator {
        &self.navigator
    }
}

/// The section of a [`Navigation`]'s game facts. Its hash stands for the whole resource.
pub(super) struct TerrainSnapshot;

impl CustomSnapshot for TerrainSnapshot {
    type Resource = Navigation;
    type Saved = TerrainState;

    fn save<T>(navigation: &Navigation, visit: impl FnOnce(&TerrainState) -> T) -> T {
        visit(&navigation.terrain_state())
    }

    fn load(world: &mut World, terrain: TerrainState) -> Result<(), String> {
        world.resource_mut::<Navigation>().navigator.restore_terrain(&terrain).map_err(|error| error.to_string())
    }

    fn digest(navigation: &Navigation) -> u64 {
        codec::digest(&(navigation.navigator.digest(), &navigation.edited, navigation.backlog_ticks, navigation.epoch))
    }
}

/// The section of a [`Navigation`]'s solver state.
#[derive(Encode, Decode, Serialize)]
pub(super) struct RoutesSnapshot {
    routes: RouteState,
    edited: Vec<Rect>,
    backlog_ticks: u8,
    epoch: u32,
}

impl CustomSnapshot for RoutesSnapshot {
    type Resource = Navigation;
    type Saved = Self;

    fn save<T>(navigation: &Navigation, visit: impl FnOnce(&Self) -> T) -> T {
        let &Navigation { backlog_ticks, epoch, .. } = navigation;
        visit(&Self { routes: navigation.route_state(), edited: navigation.edited.clone(), backlog_ticks, epoch })
    }

    fn load(world: &mut World, Self { routes, edited, backlog_ticks, epoch }: Self) -> Result<(), String> {
        let mut navigation = world.resource_mut::<Navigation>();
        if edited.iter().any(|&cells| cells.intersection(navigation.bounds()) != cells) {
            return Err("an edit lies outside the map".to_owned());
        }
        navigation.edited = edited;
        navigation.backlog_ticks = backlog_ticks;
        navigation.epoch = epoch;
        navigation.navigator.restore_routes(routes).map_err(|error| error.to_string())
    }

    fn digest(_: &Navigation) -> u64 {
        0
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
