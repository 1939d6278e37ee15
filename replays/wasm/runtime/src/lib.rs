//! The simulations that can play a replay: a program's own, and earlier ones that are kept as WebAssembly.
//!
//! A [`Module`] is a [`Game`](phalanx_lockstep::Game) that runs in an interpreter, within [`ModuleLimits`].
//! [`SimVersions`] picks the right simulation for a match. A replay only names its game and version: the code never
//! comes from it.
//!
//! ```
//! use phalanx_engines::{Archived, SimVersions, SimSource};
//! use phalanx_lockstep::testing::Tally;
//! use phalanx_lockstep::{Game, MatchOptions, MatchSetup};
//!
//! const ARCHIVE: &[Archived] = &[Archived::new("tally", 0, include_bytes!("../tests/tally-0.wasm.gz"))];
//! let versions = SimVersions::default().with_native(Tally::default()).with_archive(ARCHIVE);
//!
//! let old = MatchSetup { version: 0, ..Tally::default().setup(&MatchOptions::default())? };
//! assert_eq!(versions.for_match(&old)?.source(), SimSource::Archive);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod erased;
mod error;
mod instance;
mod limits;
mod module;
mod narrator;
mod sim;
mod versions;

pub use erased::{DynSim, SimSource, SimVersion};
pub use error::{ModuleError, NoSimVersion};
pub use limits::ModuleLimits;
pub use module::Module;
pub use sim::ModuleSim;
pub use versions::{Archived, SimVersions};
