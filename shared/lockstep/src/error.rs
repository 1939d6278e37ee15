//! The error type of [`Game`](crate::Game).

use std::error::Error;

/// Why a match could not be set up, created or restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GameError {
    /// The setup is for another game.
    #[error("this is a match of {found:?}, not of {expected:?}")]
    #[non_exhaustive]
    OtherGame {
        /// The setup's game.
        found: String,
        /// This program's game.
        expected: String,
    },
    /// The setup is for another version of the simulation.
    #[error("this match needs simulation version {found}, and this program has version {expected}")]
    #[non_exhaustive]
    OtherVersion {
        /// The setup's version.
        found: u32,
        /// This program's version.
        expected: u32,
    },
    /// A number is outside its limits.
    #[error("{what} is {found}, and must be from {least} to {most}")]
    #[non_exhaustive]
    OutOfRange {
        /// The name of the quantity.
        what: &'static str,
        /// Its value.
        found: u64,
        /// The minimum.
        least: u64,
        /// The maximum.
        most: u64,
    },
    /// A map, rules file or snapshot is wrong. The message names it, the place and the cause.
    #[error(transparent)]
    Invalid(Box<dyn Error + Send + Sync>),
}

impl GameError {
    /// Wraps the game's own error, or a message.
    pub fn invalid(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Invalid(error.into())
    }
}

/// Checks that `found` is in `least..=most`. `what` names the quantity in the error.
pub(crate) fn check_range(what: &'static str, found: u64, least: u64, most: u64) -> Result<(), GameError> {
    if (least..=most).contains(&found) { Ok(()) } else { Err(GameError::OutOfRange { what, found, least, most }) }
}
