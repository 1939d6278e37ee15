//! Navigation, through its public API.

mod common;
mod contraction;
mod costs;
mod edits;
mod fields;
mod graphs;
mod links;
mod mesh;
mod on_foot;
mod paths;
mod polylines;
mod queue;
mod scouts;
mod search_options;
mod sight;
mod state;
mod visibility;
