//! The crate's error type.

use crate::Cell;
use crate::limits::{MAX_AREA_CLUSTERS, MAX_AREAS, MAX_CLASSES, MAX_COST, MAX_LINKS, MAX_PENALTIES, MAX_SIDE};

/// Why a grid, a list of classes, a request or a saved state was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NavError {
    /// A side of the grid is zero or too long.
    #[error("a map of {0} by {1} cells is not allowed: each side must be from 1 to {MAX_SIDE}")]
    GridSize(u32, u32),
    /// The cells do not fill the grid.
    #[error("the map needs {expected} cells and has {found}")]
    #[non_exhaustive]
    CellCount {
        /// Width times height.
        expected: usize,
        /// How many were given.
        found: usize,
    },
    /// There are no movement classes, or too many.
    #[error("there are {0} movement classes, and there must be from 1 to {MAX_CLASSES}")]
    ClassCount(usize),
    /// A terrain cost is out of range.
    #[error("a terrain cost of {0} is not allowed: it must be from 1 to {MAX_COST}")]
    Cost(u8),
    /// An end of a path is not on the map.
    #[error("the {end} {cell} lies outside the map of {width} by {height} cells")]
    OutsideMap {
        /// "start" or "goal".
        end: &'static str,
        /// Where it is.
        cell: Cell,
        /// The map's columns.
        width: i32,
        /// The map's rows.
        height: i32,
    },
    /// A route has too many penalties.
    #[error("a route can have at most {MAX_PENALTIES} tolls, and this has {0}")]
    PenaltyCount(usize),
    /// A route's goal areas are too many or too large.
    #[error("a route can have at most {MAX_AREAS} goal areas, which touch at most {MAX_AREA_CLUSTERS} clusters in all")]
    Areas,
    /// A link does not fit the map, or its limits.
    #[error("the {kind} {name:?} {cause}")]
    #[non_exhaustive]
    Link {
        /// The name of the link's kind.
        kind: &'static str,
        /// The link's name.
        name: String,
        /// What is wrong with it.
        cause: String,
    },
    /// There are too many links.
    #[error("a map can have at most {MAX_LINKS} links, and this has {0}")]
    LinkCount(usize),
    /// A saved state does not fit this map, or contradicts itself.
    #[error("the saved navigation state is invalid: {0}")]
    State(&'static str),
}

/// Refuses a saved state, for the given reason, unless the condition holds.
pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), NavError> {
    if holds { Ok(()) } else { Err(NavError::State(otherwise)) }
}
