//! Navigation, through its public API.

mod common;
mod edits;
mod fields;
mod graphs;
mod lanes;
mod paths;
mod queue;
mod sight;
mod state;
mod terms;
