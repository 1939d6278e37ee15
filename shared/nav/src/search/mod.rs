//! Searches for a way between two nodes.

pub(crate) mod exact;
pub(crate) mod gates;
mod jps;
pub(crate) mod label;
pub(crate) mod path;
pub(crate) mod prune;
pub(crate) mod saved;
pub(crate) mod terms;
pub(crate) mod track;
pub(crate) mod ways;
pub(crate) mod whole;
