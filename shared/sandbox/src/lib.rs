//! The smallest game on the engine: units that move, and walls that come and go.
//!
//! A [`Scenario`] scripts a match of it, which is how a movement bug is reported and tested.
//!
//! ```
//! use phalanx_lockstep::{Game, Simulation};
//! use phalanx_sandbox::{Sandbox, Scenario};
//!
//! let scenario = Scenario::parse(
//!     r#"
//!     map = "field"
//!     ticks = 40
//!     spawn = [{ name = "scout", at = [[5.5, 5.5]] }]
//!     order = [{ tick = 0, units = ["scout"], do = "move", to = [8.5, 5.5] }]
//!     "#,
//! )?;
//! let mut sim = Sandbox::default().create(scenario.setup())?;
//! while sim.outcome().is_none() {
//!     sim.step(&scenario.turn(sim.tick()));
//! }
//! assert_eq!(phalanx_sandbox::positions(&sim)[0].1.x.floor(), 8);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![deny(clippy::float_arithmetic)]

mod bot;
mod game;
mod logic;
mod narrator;
mod scenario;

pub use game::{Sandbox, positions};
pub use logic::{Command, Refused, SandboxLogic, SandboxSim};
pub use narrator::{EmptyDetail, MovementStatus};
pub use scenario::Scenario;
