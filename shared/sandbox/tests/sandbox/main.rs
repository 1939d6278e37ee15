//! Scenarios, from their text to what the units do.

mod determinism;
mod files;
mod formations;
mod orders;
mod random;
mod run;
mod traffic;
mod walking;
