//! Errors in starting, saving and loading an offline match.

use std::io;
use std::path::PathBuf;

use phalanx_lockstep::{GameError, Panicked};
use phalanx_recording::{ReadError, ReplayFault};

use super::MAX_SAVE_BYTES;
use super::saved_session::FORMAT_VERSION;

/// Why an offline match could not be started, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OfflineError {
    /// The game does not accept the setup, the participants or a strategy.
    #[error(transparent)]
    Game(#[from] GameError),
    /// The game panicked.
    #[error(transparent)]
    Panicked(#[from] Panicked),
    /// The speed of a [`Pace`](super::Pace) is out of range.
    #[error("the speed is {0}, and must be from 0.01 to 1000")]
    Speed(f32),
    /// Only a running match can be saved.
    #[error("the match is over, so there is nothing to save but its replay")]
    Over,
    /// A save could not be written. An earlier file of that name is unchanged.
    #[error("cannot save to {}: {cause}", path.display())]
    #[non_exhaustive]
    Save {
        /// The file.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
    /// A save could not be loaded.
    #[error("cannot load {}: {fault}", path.display())]
    #[non_exhaustive]
    Load {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        fault: SaveFault,
    },
}

/// The reason that a save could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveFault {
    /// It is unreadable, cut short, damaged, or in another version of the replay format.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// It is not a save. The text is appended to the message, and says what it is instead.
    #[error("it is not a saved match{0}")]
    NotASave(&'static str),
    /// It has this many bytes, which are over [`MAX_SAVE_BYTES`].
    #[error("it has {0} bytes, and a save has at most {MAX_SAVE_BYTES}")]
    TooLarge(u64),
    /// It is intact, but in another version of the save format.
    #[error("it has save format {0}, and this program reads format {FORMAT_VERSION}")]
    OtherFormat(u16),
    /// Its turns do not lead to its hashes.
    #[error(transparent)]
    Diverged(ReplayFault),
    /// It is of another game, build or later version, it can't be upgraded, or the game does not accept its state.
    #[error(transparent)]
    Game(#[from] GameError),
    /// The game panicked while loading it.
    #[error(transparent)]
    Panicked(#[from] Panicked),
}

impl From<ReplayFault> for SaveFault {
    fn from(fault: ReplayFault) -> Self {
        match fault {
            ReplayFault::Read(error) => Self::Read(error),
            ReplayFault::Game(error) => Self::Game(error),
            ReplayFault::Panicked(panicked) => Self::Panicked(panicked),
            fault => Self::Diverged(fault),
        }
    }
}
