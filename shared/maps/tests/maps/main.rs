//! Maps, through their public API.

mod check;
mod files;
mod generated;
mod tiled;
