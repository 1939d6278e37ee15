//! Saving and restoring a navigator.

use bincode::{Decode, Encode};
use serde::Serialize;

use crate::atlas::Patch;
use crate::digest::digest_of;
use crate::route::{Routes, SavedRoutes};
use crate::{NavError, Navigator};

/// All that a match has done to a [`Navigator`]: edits, routes, searches in progress and the queue.
///
/// Equal states encode to equal bytes. The default is the state of a new navigator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct NavState {
    edits: Vec<Patch>,
    routes: SavedRoutes,
}

impl Navigator {
    /// A copy of the state.
    pub fn state(&self) -> NavState {
        NavState { edits: self.atlas.save(), routes: self.routes.save() }
    }

    /// Takes on the state of a navigator with the same map and classes. After an error nothing has changed.
    pub fn restore(&mut self, state: NavState) -> Result<(), NavError> {
        let atlas = self.atlas.restored(&state.edits)?;
        self.routes = Routes::restored(state.routes, &atlas)?;
        self.atlas = atlas;
        Ok(())
    }

    /// A hash of the whole [state](Self::state). It is kept up to date, so asking costs next to nothing.
    pub fn digest(&self) -> u64 {
        digest_of(&(self.atlas.digest(), self.routes.digest()))
    }
}
