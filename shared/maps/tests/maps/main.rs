//! Maps, through their public API.

mod check;
mod citadel;
mod files;
mod generated;
mod links;
mod objects;
mod shapes;
mod tiled;
mod tiled_files;
mod tiled_forms;
