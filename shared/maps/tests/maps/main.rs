//! Maps, through their public API.

mod check;
mod citadel;
mod files;
mod generated;
mod links;
mod tiled;
