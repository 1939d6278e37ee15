//! Skirmish, played through its public API.

mod bots;
mod combat;
mod commands;
mod common;
mod determinism;
mod economy;
mod fog;
mod refusals;
mod rules;
mod sync_test;
mod upgrade;
mod victory;
mod views;
mod walls;
