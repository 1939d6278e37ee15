//! Subgroups: the members of a group that share a route.

use bincode::{Decode, Encode};
use phalanx_lockstep::Tick;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{AreaPenalty, Class, LinkEdge, RouteId, Size};
use serde::Serialize;

use super::next_link::NextLink;

/// The members of a group that can share a route: one class, one size, and starting in one region.
#[derive(Clone, Debug, Encode, Decode, Serialize)]
pub(in crate::movement) struct Subgroup {
    pub class: Class,
    pub size: Size,
    /// A point in their region.
    pub origin: Vec2,
    /// The mean of their positions when they set off.
    pub centre: Vec2,
    /// The goal that the route was requested for.
    pub goal: Vec2,
    /// The shared route. None until a member needs it.
    pub route: Option<RouteId>,
    /// For a detour, the penalties on the areas that it avoids.
    pub penalties: Vec<AreaPenalty>,
    /// The number of detours that led to it.
    pub depth: u8,
    /// The detour that its members may change to.
    pub detour: Option<Detour>,
    /// Its next link. None if it can use no links.
    pub next_link: Option<Box<NextLink>>,
}

impl Subgroup {
    /// The link edge that its route leads to, and the remaining distance from there.
    #[inline]
    pub(in crate::movement) fn hop(&self) -> Option<(LinkEdge, Fx)> {
        self.next_link.as_ref()?.next
    }

    /// Its route, if that leads to the group's goal.
    pub(in crate::movement) fn final_route(&self) -> Option<RouteId> {
        self.route.filter(|_| self.hop().is_none())
    }
}

/// An alternative route round a passage, which a subgroup's members may change to.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize)]
pub(in crate::movement) struct Detour {
    /// The index of the subgroup that has the alternative route.
    pub subgroup: u16,
    /// The penalty on the passage that it avoids.
    pub penalty: AreaPenalty,
    /// The tick at which it was requested.
    pub found: Tick,
    /// Whether any member has changed to it.
    pub is_taken: bool,
    /// Whether somebody took it because the passage was blocked, and not just slow.
    pub is_forced: bool,
}
