//! Journeys: paths that may lead through off-mesh links.
//!
//! A journey is walked in stages, from one link to the next. Each stage is an ordinary path or route, so every method
//! serves, and only the choice of links has to know that one may be shorter than the straight line.

mod chain;
mod link_search;

pub use self::chain::Journey;
pub use self::link_search::{Choice, LinkSearchResult};
