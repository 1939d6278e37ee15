//! The simulations that can play a replay: a program's own, and earlier ones that are kept as WebAssembly.
//!
//! A [`Module`] is a [`Game`](phalanx_lockstep::Game) that runs in an interpreter, within [`Limits`]. [`Engines`] picks
//! the right simulation for a match. A replay only names its game and version: the code never comes from it.
//!
//! ```
//! use phalanx_engines::{Archived, Engines, Origin};
//! use phalanx_lockstep::testing::Tally;
//! use phalanx_lockstep::{Game, MatchOptions, MatchSetup};
//!
//! const ARCHIVE: &[Archived] = &[Archived::new("tally", 0, include_bytes!("../tests/tally-0.wasm.gz"))];
//! let engines = Engines::default().with_native(Tally::default()).with_archive(ARCHIVE);
//!
//! let old = MatchSetup { version: 0, ..Tally::default().setup(&MatchOptions::default())? };
//! assert_eq!(engines.for_match(&old)?.origin(), Origin::Archive);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod choice;
mod engine;
mod error;
mod instance;
mod limits;
mod module;
mod narrator;
mod sim;

pub use choice::{Archived, Engines};
pub use engine::{Engine, EngineSim, Origin};
pub use error::{ModuleError, NoEngine};
pub use limits::Limits;
pub use module::Module;
pub use sim::ModuleSim;
