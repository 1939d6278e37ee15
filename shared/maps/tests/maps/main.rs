//! Maps, through their public API.

mod files;
mod generated;
