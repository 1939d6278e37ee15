//! Saving and restoring a navigator.

use bincode::{Decode, Encode};
use serde::Serialize;

use super::Navigator;
use crate::NavError;
use crate::costs::CostChunk;
use crate::error::ensure;
use crate::match_terrain::TerrainPatch;
use crate::route::{RouteTable, SavedRoutes};
use phalanx_lockstep::codec;

/// The saved state of a [`Navigator`].
///
/// Equal states encode to equal bytes. The default is the state of a new navigator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct NavState {
    terrain: TerrainState,
    routes: RouteState,
}

/// A match's changes to its map: edits, cost layers and closed links.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct TerrainState {
    edits: Vec<TerrainPatch>,
    costs: Vec<CostChunk>,
    closed_links: Vec<u8>,
}

/// A navigator's routes, its searches in progress and their queue.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct RouteState(SavedRoutes);

impl Navigator {
    /// A copy of the state.
    pub fn state(&self) -> NavState {
        NavState { terrain: self.terrain_state(), routes: self.route_state() }
    }

    /// Restores the state of a navigator with the same map and classes. After an error nothing has changed.
    pub fn restore(&mut self, state: NavState) -> Result<(), NavError> {
        let mut restored = self.clone();
        restored.restore_terrain(&state.terrain)?;
        restored.restore_routes(state.routes)?;
        *self = restored;
        Ok(())
    }

    /// A copy of the changes to the map.
    pub fn terrain_state(&self) -> TerrainState {
        TerrainState {
            edits: self.match_terrain.save(),
            costs: self.match_terrain.overlays.save(),
            closed_links: (0..self.links.len() as u8).filter(|&link| !self.is_link_open(link)).collect(),
        }
    }

    /// Restores the changes to the map, and drops all routes. After an error nothing has changed.
    pub fn restore_terrain(&mut self, state: &TerrainState) -> Result<(), NavError> {
        let is_known = |&link: &u8| usize::from(link) < self.links.len();
        ensure(state.closed_links.iter().all(is_known), "a link is closed that the map does not have")?;
        let match_terrain = self.match_terrain.restored(&state.edits, &state.costs)?;
        self.routes = RouteTable::restored(SavedRoutes::default(), &match_terrain)?;
        self.match_terrain = match_terrain;
        self.closed_links = state.closed_links.iter().fold(0, |bits, link| bits | 1 << link);
        Ok(())
    }

    /// A copy of the routes.
    pub fn route_state(&self) -> RouteState {
        RouteState(self.routes.save(&self.match_terrain))
    }

    /// Restores routes that were saved on the present terrain. After an error nothing has changed.
    pub fn restore_routes(&mut self, state: RouteState) -> Result<(), NavError> {
        self.routes = RouteTable::restored(state.0, &self.match_terrain)?;
        Ok(())
    }

    /// A hash of the whole [state](Self::state). It is kept up to date, so asking costs next to nothing.
    pub fn digest(&self) -> u64 {
        codec::digest(&(self.match_terrain.digest(), self.closed_links, self.routes.digest()))
    }
}
