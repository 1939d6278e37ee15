//! Journeys: ways that may lead through links.
//!
//! A journey is walked in stages, from one link to the next. Each stage is an ordinary path or route, so every method
//! serves, and only the choice of links has to know that one may be shorter than the straight line.

mod chain;
mod choice;

pub use self::chain::Journey;
pub use self::choice::{Choice, LinkSearchResult};
