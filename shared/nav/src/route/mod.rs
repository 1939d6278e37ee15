//! Routes: flow fields that groups share, and the queue of work on them.

mod flow_path;
mod index;
mod palette;
mod polyline;
mod repair;
mod state;
mod table;
mod tile;
mod tile_builder;
mod work;

use bincode::{Decode, Encode};
use phalanx_math::{Fx, Vec2};
use serde::Serialize;

pub(crate) use self::table::{RouteTable, SavedRoutes};
use crate::search::options::SearchOptions;
use crate::{Class, Layer, Size};

/// A handle to a route. Once the route has been released, its id may be reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize)]
pub struct RouteId(u32);

/// The urgency of a request, which orders one owner's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize)]
#[non_exhaustive]
pub enum Priority {
    /// A player's order.
    Order,
    /// Something that a unit decided for itself, such as a chase.
    Normal,
    /// Work that nobody is standing still for.
    Refresh,
}

/// A group's request for a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RouteRequest {
    /// The player whose share of the budget pays for the route.
    pub owner: u8,
    /// How urgent it is.
    pub priority: Priority,
    /// How the group moves.
    pub class: Class,
    /// The size of its units.
    pub size: Size,
    /// Where it wants to go.
    pub goal: Vec2,
}

impl RouteRequest {
    /// A request of player 0, at [`Priority::Order`].
    pub const fn new(class: Class, size: Size, goal: Vec2) -> Self {
        Self { owner: 0, priority: Priority::Order, class, size, goal }
    }

    /// Returns the request with this player's share of the budget paying for it.
    #[must_use]
    pub const fn with_owner(self, owner: u8) -> Self {
        Self { owner, ..self }
    }

    /// Returns the request with this priority.
    #[must_use]
    pub const fn with_priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }
}

/// The method by which a route, or the latest of its polylines, was computed. The queue picks the cheapest that serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub enum Method {
    /// Without a search: up to eight units have their goal in sight, with no cheaper ground near.
    Straight,
    /// A short path for up to eight units, which is exact.
    Astar,
    /// A long path for up to eight units.
    Hierarchy,
    /// A flow field: for a larger group, for penalties or goal areas, and for a route that has been asked from many places.
    Field,
}

/// The resolved end of a route, which may differ from the requested one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct ResolvedGoal {
    /// A place where the unit fits.
    pub point: Vec2,
    /// Whether this is only the nearest place that can be reached.
    pub partial: bool,
}

impl ResolvedGoal {
    /// The place nearest to `asked` that can be reached from `from`. A place in a goal area is better than a near miss.
    pub(crate) fn nearest(layer: &Layer, from: Vec2, asked: Vec2, options: &SearchOptions) -> Option<Self> {
        let region = layer.region(layer.node_of(from).or_else(|| layer.nearest_node(from, None))?);
        let own = layer.size.node_at(asked);
        if layer.region(own) != region
            && let Some(node) = options.area_node_in(layer, region)
        {
            return Some(Self { point: layer.size.centre_of(node), partial: false });
        }
        let node = layer.nearest_node(asked, region)?;
        Some(Self { point: layer.place_on(node, asked), partial: node != own })
    }
}

/// The result of sampling a route at a unit's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RouteSample {
    /// Walk straight at `target`.
    #[non_exhaustive]
    Go {
        /// The goal itself if that is in sight, and otherwise a far point of the path.
        target: Vec2,
        /// Roughly how far the goal is, in cells. Beyond the target, costlier ground counts as longer. Penalties don't
        /// count.
        remaining: Fx,
    },
    /// The field does not cover this place yet. Ask for it with [`Navigator::want`](crate::Navigator::want).
    NotReady,
    /// The goal can't be reached from here, or there is no such route.
    NoWay,
}
