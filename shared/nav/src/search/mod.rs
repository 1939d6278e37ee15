//! Searches for a path between two nodes.

pub(crate) mod distance_field;
pub(crate) mod exact;
mod jps;
pub(crate) mod label;
pub(crate) mod options;
pub(crate) mod path;
pub(crate) mod portal_search;
pub(crate) mod prune;
pub(crate) mod refine;
pub(crate) mod saved;
pub(crate) mod smoothing;
