//! Searches for a way between two nodes.

mod exact;
pub(crate) mod gates;
mod path;
mod smooth;
pub(crate) mod terms;
pub(crate) mod ways;
