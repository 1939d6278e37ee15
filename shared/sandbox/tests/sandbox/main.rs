//! Scenarios, from their text to what the units do.

mod courses;
mod determinism;
mod files;
mod formations;
mod links;
mod orders;
mod random;
mod run;
mod traffic;
mod vehicles;
mod walking;
