//! Skirmish, played through its public API.

mod commands;
mod common;
mod determinism;
mod refusals;
mod rules;
mod sync_test;
mod victory;
