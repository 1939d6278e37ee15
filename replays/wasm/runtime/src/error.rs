//! The errors of loading a module and of selecting a simulation version.

use std::io;

use phalanx_lockstep::{GameError, Panicked};
use phalanx_module::interface::VERSION;

use crate::limits::MAX_MODULE_BYTES;

/// Why bytes can't be used as a module.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModuleError {
    /// It could not be read or unpacked.
    #[error("cannot read it: {0}")]
    Io(#[from] io::Error),
    /// It is too large.
    #[error("it is over the limit of {} MiB", MAX_MODULE_BYTES >> 20)]
    TooLarge,
    /// It does not start as a module does.
    #[error("it is not a WebAssembly module")]
    NotWasm,
    /// It is damaged, or uses what the runtime does not offer.
    #[error("it is not valid WebAssembly: {0}")]
    Invalid(String),
    /// It wants to call something outside itself.
    #[error("it imports {0:?}, and a simulation gets nothing from outside")]
    Imports(String),
    /// It lacks an export, or has it with another type.
    #[error("it is not a Phalanx simulation: it does not export {0} with the right type")]
    Lacks(&'static str),
    /// It was built for another version of the interface.
    #[error("it has module interface {0}, and this program speaks up to interface {VERSION}")]
    OtherInterface(u32),
    /// It failed while starting or describing itself.
    #[error(transparent)]
    Failed(#[from] Panicked),
    /// It is not what the archive lists it as.
    #[error("it is version {version} of {game:?}")]
    #[non_exhaustive]
    Mislabelled {
        /// The game that it says it is.
        game: String,
        /// The version that it says it is.
        version: u32,
    },
}

/// Why no simulation version can play a match.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NoSimVersion {
    /// The program knows nothing of the game.
    #[error("this is a match of {game:?}, and this program plays {}", .known.join(" and "))]
    #[non_exhaustive]
    OtherGame {
        /// The match's game.
        game: String,
        /// The program's games.
        known: Vec<String>,
    },
    /// The match was played with a later release.
    #[error(
        "this match needs simulation version {needed}, and this program has version {current}: it needs a newer program"
    )]
    #[non_exhaustive]
    Newer {
        /// The match's version.
        needed: u32,
        /// The program's.
        current: u32,
    },
    /// The match was played with an earlier simulation, which was not kept.
    #[error(
        "this match needs simulation version {needed}, and this program has version {current} and no archived module of that one"
    )]
    #[non_exhaustive]
    NotArchived {
        /// The match's version.
        needed: u32,
        /// The program's.
        current: u32,
    },
    /// Modules were named by hand, and none of them fits.
    #[error("this match needs version {version} of {game:?}, and the named module is {}", .named.join(" or "))]
    #[non_exhaustive]
    NotNamed {
        /// The match's game.
        game: String,
        /// The match's version.
        version: u32,
        /// The game and version of each named module.
        named: Vec<String>,
    },
    /// The archive's module does not load.
    #[error("the archived module of simulation version {0} is unusable: {1}")]
    Unusable(u32, ModuleError),
}

impl From<NoSimVersion> for GameError {
    fn from(error: NoSimVersion) -> Self {
        Self::NoVersion(Box::new(error))
    }
}
