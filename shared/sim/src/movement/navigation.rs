//! The match's terrain and routes, as a resource.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use phalanx_lockstep::codec;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, NavState, Navigator, Rect, Terrain};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Motion;
use crate::{Position, Stored};

/// The terrain and the routes over it. Read it as a [`Navigator`], and change the terrain through its own methods,
/// which also rouse the units that a change concerns.
#[derive(Resource, Debug)]
pub struct Navigation {
    navigator: Navigator,
    /// Where the terrain has changed since units last moved.
    edited: Vec<Rect>,
}

impl Navigation {
    pub(super) fn new(navigator: Navigator) -> Self {
        Self { navigator, edited: Vec::new() }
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

    /// Whether a point is on the map, or on its edge.
    pub fn contains(&self, point: Vec2) -> bool {
        self.clamp(point) == point
    }

    /// The nearest point that is on the map, or on its edge.
    pub fn clamp(&self, point: Vec2) -> Vec2 {
        let Rect { width, height, .. } = self.navigator.bounds();
        Vec2::new(point.x.clamp(Fx::ZERO, Fx::from_int(width)), point.y.clamp(Fx::ZERO, Fx::from_int(height)))
    }

    pub(super) fn navigator_mut(&mut self) -> &mut Navigator {
        &mut self.navigator
    }

    /// Does one tick's share of pathfinding.
    pub(super) fn advance(&mut self) {
        self.navigator.advance(Navigator::DEFAULT_BUDGET);
    }

    fn edit(&mut self, cells: Rect) -> &mut Navigator {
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

impl Stored for Navigation {
    type Resource = Self;
    type Saved = (NavState, Vec<Rect>);

    fn save<T>(resource: &Self, visit: impl FnOnce(&Self::Saved) -> T) -> T {
        visit(&(resource.navigator.state(), resource.edited.clone()))
    }

    fn load(world: &mut World, (state, edited): Self::Saved) -> Result<(), String> {
        let mut navigation = world.resource_mut::<Self>();
        if edited.iter().any(|&cells| cells.intersection(navigation.bounds()) != cells) {
            return Err("an edit lies outside the map".to_owned());
        }
        navigation.edited = edited;
        navigation.navigator.restore(state).map_err(|error| error.to_string())
    }

    fn digest(resource: &Self) -> u64 {
        xxh3_64_with_seed(&codec::encode(&resource.edited), resource.navigator.digest())
    }
}

/// Wakes the units around changed terrain, so that they notice a wall on top of them.
pub(super) fn rouse(mut navigation: ResMut<Navigation>, mut units: Query<(&Position, &mut Motion)>) {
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
