//! Navigation, through its public API.

mod common;
mod costs;
mod edits;
mod fields;
mod graphs;
mod lanes;
mod links;
mod mesh;
mod paths;
mod queue;
mod scouts;
mod sight;
mod state;
mod terms;
mod visibility;
