//! Everything a crate needs to be a Phalanx game.
//!
//! A game implements [`Logic`](sim::Logic) for its state, systems and commands, [`Viewed`](sim::Viewed) for what
//! players see, and [`Design`] for its rules and bots. [`Kit`] makes of that a [`Game`](lockstep::Game), which can be
//! hosted, joined, verified and played by bots in any language. docs/tutorial.md builds one.
#![deny(clippy::float_arithmetic)]

mod bots;
mod design;
mod game;
mod json;
mod legend;

pub use bots::BotTable;
pub use design::{Design, Strategy};
pub use game::Kit;
pub use legend::{Control, Emblem, Legend, Target};
pub use phalanx_lockstep as lockstep;
pub use phalanx_maps as maps;
pub use phalanx_math as math;
pub use phalanx_module as module;
pub use phalanx_nav as nav;
pub use phalanx_sim as sim;
pub use serde_json::json;

/// What nearly every game uses.
pub mod prelude {
    pub use phalanx_lockstep::{Game, GameError, MatchOptions, MatchSetup, PlayerId, Simulation, TeamId, Tick};
    pub use phalanx_maps::{Map, TomlError, TomlFile};
    pub use phalanx_math::{Fx, Rng, Vec2};
    pub use phalanx_nav::{Cell, Rect};
    pub use phalanx_sim::{
        Blueprint, Body, Clock, Crowd, Dice, Events, Fog, Footprint, Happening, Lens, Logic, Look, Motion, Navigation,
        News, Observer, Orders, Owner, Phase, Position, Roster, Selection, Sight, Sim, Teams, Travel, UnitId, Units,
        View, Viewed, sync_test,
    };

    pub use crate::{BotTable, Control, Design, Emblem, Kit, Legend, Strategy, Target, json};
}
