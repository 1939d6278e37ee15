//! Navigation, through its public API.

mod common;
mod edits;
mod fields;
mod paths;
mod queue;
mod sight;
mod state;
mod terms;
