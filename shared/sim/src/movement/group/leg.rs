//! Legs: the members of a group that share a route.

use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AreaPenalty, Class, LinkEdge, RouteId, Size};
use serde::Serialize;

use super::via::Via;

/// The members of a group that can share a route: one class, one size, and starting in one region.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(in crate::movement) struct Leg {
    pub class: Class,
    pub size: Size,
    /// A place in their region.
    pub origin: Vec2,
    /// The goal that the route was requested for.
    pub goal: Vec2,
    /// None until a member needs it.
    pub route: Option<RouteId>,
    /// For a detour: the places that it avoids, and how many detours led to it.
    pub tolls: Vec<AreaPenalty>,
    pub depth: u8,
    pub detour: Option<Detour>,
    pub via: Option<Box<Via>>,
}

impl Leg {
    /// The hop that its route leads to, and the way that is left from there.
    #[inline]
    pub(in crate::movement) fn hop(&self) -> Option<(LinkEdge, Fx)> {
        self.via.as_ref()?.next
    }

    /// Its route, if that leads to the group's goal.
    pub(in crate::movement) fn last_route(&self) -> Option<RouteId> {
        self.route.filter(|_| self.hop().is_none())
    }
}

/// The way round a passage that a leg's members may change to.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(in crate::movement) struct Detour {
    pub leg: u16,
    pub toll: AreaPenalty,
    pub found: Tick,
    pub is_taken: bool,
    /// Whether somebody took it because the passage was blocked, and not just slow.
    pub is_forced: bool,
}
