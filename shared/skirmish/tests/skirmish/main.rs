//! Skirmish, played through its public API.

mod bots;
mod combat;
mod commands;
mod common;
mod determinism;
mod economy;
mod floods;
mod fog;
mod legend;
mod random_maps;
mod refusals;
mod rules;
mod sync_test;
mod tactics;
mod upgrade;
mod victory;
mod views;
mod walls;
