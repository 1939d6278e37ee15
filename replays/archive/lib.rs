//! The earlier simulation versions of the built-in games. Each game returns its own as its
//! [archive](phalanx_lockstep::Game::archive).

use phalanx_lockstep::Archived;

/// The modules of skirmish.
pub const SKIRMISH: &[Archived] = include!("skirmish/list.rs");
/// The modules of the sandbox.
pub const SANDBOX: &[Archived] = include!("sandbox/list.rs");
