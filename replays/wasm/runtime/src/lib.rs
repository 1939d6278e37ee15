//! The simulations that can play a replay: a program's own, and earlier ones that are kept as WebAssembly.
//!
//! A [`Module`] is a [`Game`](phalanx_lockstep::Game) that runs in an interpreter, within [`ModuleLimits`].
//! [`SimVersions`] picks the right simulation for a match. A replay only names its game and version: the code never
//! comes from it. [`resume`](fn@resume) continues an unfinished match of any version in the current one.
//!
//! ```
//! use phalanx_engines::{SimSource, SimVersions};
//! use phalanx_lockstep::testing::Tally;
//! use phalanx_lockstep::{Archived, Game, MatchOptions, MatchSetup, WithArchive};
//!
//! const ARCHIVE: &[Archived] = &[Archived::new("tally", 0, include_bytes!("../tests/tally-0.wasm.gz"))];
//! let versions = SimVersions::default().with_native(WithArchive::new(Tally::default(), ARCHIVE));
//!
//! let old = MatchSetup { version: 0, ..Tally::default().setup(&MatchOptions::default())? };
//! assert_eq!(versions.for_match(&old, None)?.source(), SimSource::Archive);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod erased;
mod error;
mod instance;
mod limits;
mod module;
mod narrator;
mod resume;
mod sim;
mod versions;

pub use erased::{DynSim, SimSource, SimVersion};
pub use error::{ModuleError, NoSimVersion};
pub use limits::ModuleLimits;
pub use module::Module;
pub use resume::{Resumed, resume, upgrade};
pub use sim::ModuleSim;
pub use versions::{SimVersions, earlier_version};
