//! Everything a crate needs to be a Phalanx game.
//!
//! A game implements [`Logic`](sim::Logic) for its state, systems and commands, [`Viewed`](sim::Viewed) for what
//! players see, and [`Design`] for its rules and bots. [`Kit`] makes of that a [`Game`](lockstep::Game), which can be
//! hosted, joined, verified and played by bots in any language. docs/tutorial.md builds one.
//!
//! ```
//! use bincode::{Decode, Encode};
//! use phalanx_kit::prelude::*;
//! use phalanx_kit::sim::bevy_ecs::prelude::{EntityRef, World};
//! use serde::{Deserialize, Serialize};
//!
//! /// Each player has one runner, and sends it to points.
//! struct Race {
//!     rules: Rules,
//!     map: Map,
//!     body: Body,
//! }
//!
//! #[derive(Encode, Decode, Serialize, Deserialize)]
//! struct Rules {
//!     seconds: u32,
//! }
//!
//! impl Logic for Race {
//!     type Command = Vec2;
//!     type Refusal = String;
//!     type Event = ();
//!
//!     fn build(&self, _: &mut Blueprint) {}
//!
//!     fn start(&self, world: &mut World) {
//!         for (player, start) in (0..).map(PlayerId).zip(self.map.starts()) {
//!             world.spawn_unit((Owner(player), Position(start.centre()), self.body, Motion::default()));
//!         }
//!     }
//!
//!     fn apply(&self, world: &mut World, player: PlayerId, to: Vec2) -> Result<(), String> {
//!         world.travel(&[UnitId(player.0.into())], Travel::to(to));
//!         Ok(())
//!     }
//! }
//!
//! impl Viewed for Race {
//!     type UnitDetail = ();
//!     type Detail = ();
//!
//!     fn look(&self, _: EntityRef<'_>, _: &Lens<'_>) -> Look<'_, ()> {
//!         Look::new("runner", ())
//!     }
//!
//!     fn detail(&self, _: &World, _: &Lens<'_>) {}
//! }
//!
//! impl Design for Race {
//!     const NAME: &str = "race";
//!     const VERSION: u32 = 1;
//!     const RULES: &str = "seconds = 5";
//!     const STRATEGIES: &[&str] = &["eastwards"];
//!
//!     type Rules = Rules;
//!
//!     fn read_rules(file: &TomlFile) -> Result<Rules, TomlError> {
//!         file.parse()
//!     }
//!
//!     fn seconds(rules: &Rules) -> u32 {
//!         rules.seconds
//!     }
//!
//!     fn new(rules: Rules, map: Map) -> Result<Self, GameError> {
//!         let radius = Fx::HALF.try_into().map_err(GameError::invalid)?;
//!         let speed = Fx::from_int(4).try_into().map_err(GameError::invalid)?;
//!         Ok(Self { rules, map, body: Body::new(radius, speed) })
//!     }
//!
//!     fn rules(&self) -> &Rules {
//!         &self.rules
//!     }
//!
//!     fn map(&self) -> &Map {
//!         &self.map
//!     }
//!
//!     fn strategy(name: &str, player: PlayerId, _: Rng) -> Option<Box<dyn Strategy<Self>>> {
//!         (name == "eastwards").then(|| Box::new(Eastwards(player)) as _)
//!     }
//! }
//!
//! struct Eastwards(PlayerId);
//!
//! impl Strategy<Race> for Eastwards {
//!     fn decide(&mut self, game: &Race, _: &View<'_, Race>, _: &News<()>) -> Vec<Vec2> {
//!         vec![game.map.starts()[self.0.index()].offset(6, 0).centre()]
//!     }
//! }
//!
//! let game = Kit::<Race>::default();
//! let mut bots = BotTable::new(&game, &["eastwards", "eastwards"], 1).ok_or("no such bot")?;
//! let sim = sync_test(&game, &game.setup(&MatchOptions::default())?, |sim| bots.turn(sim))?;
//! let runner = sim.view(Observer::All).units[0].at;
//! assert_eq!(Cell::of(runner), sim.logic().map.starts()[0].offset(6, 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![deny(clippy::float_arithmetic)]

mod bots;
mod coverage;
mod design;
mod game;
mod json;
mod legend;
mod preview;

pub use bots::BotTable;
pub use coverage::CoverageProbe;
pub use design::{Design, Strategy};
pub use game::Kit;
pub use legend::{Control, Icon, Legend, Subject, Target};
pub use phalanx_lockstep as lockstep;
pub use phalanx_maps as maps;
pub use phalanx_math as math;
pub use phalanx_module as module;
pub use phalanx_nav as nav;
pub use phalanx_scene as scene;
pub use phalanx_sim as sim;
pub use serde_json::{self, json};

/// What nearly every game uses.
pub mod prelude {
    pub use phalanx_lockstep::{
        Game, GameError, MatchOptions, MatchSetup, OldMatch, PlayerId, SeatOption, Simulation, TeamId, Tick,
    };
    pub use phalanx_maps::{Map, TomlError, TomlFile};
    pub use phalanx_math::{Fx, Rng, Vec2};
    pub use phalanx_nav::{Cell, Rect};
    pub use phalanx_sim::{
        Blueprint, Body, Clock, Crowd, Dice, Events, Fog, Footprint, Happening, Lens, Logic, Look, Motion, Navigation,
        News, Observer, Orders, Owner, Phase, Position, Roster, SeatOptionChoices, Selection, Sight, Sim, Teams,
        Travel, UnitId, Units, View, Viewed, sync_test,
    };

    pub use crate::{BotTable, Control, CoverageProbe, Design, Icon, Kit, Legend, Strategy, Subject, Target, json};
}
