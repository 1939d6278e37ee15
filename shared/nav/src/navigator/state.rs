//! Saving and restoring a navigator.

use bincode::{Decode, Encode};
use serde::Serialize;

use super::Navigator;
use crate::NavError;
use crate::costs::CostChunk;
use crate::digest::digest_of;
use crate::error::ensure;
use crate::match_terrain::TerrainPatch;
use crate::route::{RouteTable, SavedRoutes};

/// The saved state of a [`Navigator`]: edits, cost layers, closed links, routes, searches in progress and the queue.
///
/// Equal states encode to equal bytes. The default is the state of a new navigator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct NavState {
    edits: Vec<TerrainPatch>,
    costs: Vec<CostChunk>,
    #[serde(serialize_with = "in_binary")]
    closed_links: u128,
    routes: SavedRoutes,
}

/// Writes the bits as a string, because JSON has no numbers of that size.
fn in_binary<S: serde::Serializer>(bits: &u128, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{bits:b}"))
}

impl Navigator {
    /// A copy of the state.
    pub fn state(&self) -> NavState {
        NavState {
            edits: self.match_terrain.save(),
            costs: self.match_terrain.overlays.save(),
            closed_links: self.closed_links,
            routes: self.routes.save(&self.match_terrain),
        }
    }

    /// Restores the state of a navigator with the same map and classes. After an error nothing has changed.
    pub fn restore(&mut self, state: NavState) -> Result<(), NavError> {
        let unknown_links = state.closed_links.checked_shr(self.links.len() as u32).unwrap_or(0);
        ensure(unknown_links == 0, "a link is closed that the map does not have")?;
        let match_terrain = self.match_terrain.restored(&state.edits, &state.costs)?;
        self.routes = RouteTable::restored(state.routes, &match_terrain)?;
        self.match_terrain = match_terrain;
        self.closed_links = state.closed_links;
        Ok(())
    }

    /// A hash of the whole [state](Self::state). It is kept up to date, so asking costs next to nothing.
    pub fn digest(&self) -> u64 {
        digest_of(&(self.match_terrain.digest(), self.closed_links, self.routes.digest()))
    }
}
