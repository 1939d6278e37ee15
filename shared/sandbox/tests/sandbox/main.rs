//! Scenarios, from their text to what the units do.

mod determinism;
mod files;
mod formations;
mod run;
mod walking;
