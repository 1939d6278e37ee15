//! The error type of [`Game`](crate::Game).

use std::error::Error;

use crate::BuildFingerprint;

/// Why a match could not be set up, created, restored or upgraded.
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
    /// The match was played with another build of the same version, which simulates differently.
    #[error(
        "the build differs: this match was played with build {found} of simulation version {version}, and this program \
         is build {expected}; a changed simulation needs a new version"
    )]
    #[non_exhaustive]
    OtherBuild {
        /// The version that both builds claim.
        version: u32,
        /// The fingerprint of the match's build.
        found: BuildFingerprint,
        /// The fingerprint of this program.
        expected: BuildFingerprint,
    },
    /// The setup has this program's version, and rules in [release 1's form](crate::rules).
    #[error(
        "the build differs: this match was played on release 1 of the engine, whose hashes are not this one's; archive \
         that build of the game, and give this one a new version"
    )]
    PositionalRules,
    /// The simulation of another version is not to be had. The message says why.
    #[error(transparent)]
    NoVersion(Box<dyn Error + Send + Sync>),
    /// A match of an earlier version can't be converted.
    #[error("cannot upgrade the match from simulation version {from} to {to}: {cause}")]
    #[non_exhaustive]
    Upgrade {
        /// The match's version.
        from: u32,
        /// The version that it was to get.
        to: u32,
        /// What could not be converted, by name.
        cause: String,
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

    /// The error of a match that needs the version `found`, in a program that has `expected`.
    pub fn other_version(found: u32, expected: u32) -> Self {
        Self::OtherVersion { found, expected }
    }

    /// The error of an upgrade between two versions.
    pub fn upgrade(from: u32, to: u32, cause: impl ToString) -> Self {
        Self::Upgrade { from, to, cause: cause.to_string() }
    }

    /// Whether the match needs another program. Such an error says nothing against the match.
    pub fn needs_other_program(&self) -> bool {
        matches!(
            self,
            Self::OtherGame { .. }
                | Self::OtherVersion { .. }
                | Self::OtherBuild { .. }
                | Self::PositionalRules
                | Self::NoVersion(_)
        )
    }
}

/// Checks that `found` is in `least..=most`. `what` names the quantity in the error.
pub(crate) fn check_range(what: &'static str, found: u64, least: u64, most: u64) -> Result<(), GameError> {
    if (least..=most).contains(&found) { Ok(()) } else { Err(GameError::OutOfRange { what, found, least, most }) }
}
