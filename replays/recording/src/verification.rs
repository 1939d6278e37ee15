//! The results of verifying a replay.

use std::fmt;

use phalanx_lockstep::{GameError, MatchEnd, Panicked, StateHash, Tick};

use serde::Serialize;

use crate::{Header, ReadError};

/// A replay that is complete, intact, consistent with its hashes, and signed by the host that its header names, if any.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// The replay's header.
    pub header: Header,
    /// How it ended.
    pub end: MatchEnd,
    /// The upgrades that it went through.
    pub upgrades: Vec<RepeatedUpgrade>,
}

/// An upgrade that verification has repeated, with the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RepeatedUpgrade {
    /// The tick from which the new version simulates.
    pub tick: Tick,
    /// The new version.
    pub game_version: u32,
}

/// A verification failure, and how far the replay was valid.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct Rejected {
    /// The last tick whose hash was confirmed. In a forged replay, it is no later than the last good signature.
    pub verified_to: Option<Tick>,
    /// If a host's replay breaks off between two signatures: the tick of the last. Anyone may have written the rest.
    pub signed_to: Option<Tick>,
    /// What went wrong after that.
    pub fault: ReplayFault,
}

/// The reason that a replay did not verify.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayFault {
    /// The file could not be read to its end.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The game does not accept the setup.
    #[error(transparent)]
    Game(#[from] GameError),
    /// The game panicked, or was stopped.
    #[error(transparent)]
    Panicked(#[from] Panicked),
    /// The simulation reached another state than the recorded one.
    #[error("the state at tick {tick} has hash {simulated}, but the replay says {recorded}")]
    #[non_exhaustive]
    Diverged {
        /// The first tick that differs.
        tick: Tick,
        /// The replay's hash.
        recorded: StateHash,
        /// The simulation's hash.
        simulated: StateHash,
    },
    /// The replay ends at another tick, or with another result, than the simulation.
    #[error("the replay's end disagrees with the simulation at tick {0}")]
    WrongEnd(Tick),
    /// A snapshot is not the state that the turns before it lead to.
    #[error("the snapshot of tick {0} is not the state at that tick")]
    WrongSnapshot(Tick),
    /// An upgrade record is not what the new version makes of the state before it.
    #[error("the upgrade at tick {0} is not the one that the simulation makes")]
    WrongUpgrade(Tick),
}

impl ReplayFault {
    /// The fault of a state whose hash is not the recorded one.
    pub fn diverged(tick: Tick, recorded: StateHash, simulated: StateHash) -> Self {
        Self::Diverged { tick, recorded, simulated }
    }
    /// The tick at which the replay and the simulation disagree, if that is the fault.
    pub(crate) fn differs_at(&self) -> Option<Tick> {
        match *self {
            Self::Diverged { tick, .. }
            | Self::WrongEnd(tick)
            | Self::WrongSnapshot(tick)
            | Self::WrongUpgrade(tick) => Some(tick),
            _ => None,
        }
    }

    /// Whether the fault lies with the replay. If not, this program could not judge it.
    pub fn is_conclusive(&self) -> bool {
        match self {
            Self::Read(error) => {
                matches!(error, ReadError::CutShort { .. } | ReadError::Damaged { .. }) || error.is_forgery()
            }
            Self::Game(error) => !error.needs_other_program(),
            Self::Panicked(panicked) => matches!(panicked, Panicked::InGame(_)),
            _ => true,
        }
    }
}

impl Rejected {
    /// The first tick that differs, or the tick of a forged signature, or else the last tick that was confirmed.
    pub fn tick(&self) -> Option<Tick> {
        match self.fault {
            ReplayFault::Read(ReadError::Forged { tick, differs_at, .. }) => differs_at.or(Some(tick)),
            _ => self.fault.differs_at().or(self.verified_to),
        }
    }

    /// Whether the replay is known to be bad. If not, this program could not judge it.
    pub fn is_conclusive(&self) -> bool {
        self.fault.is_conclusive()
    }
}

impl From<ReplayFault> for Rejected {
    fn from(fault: ReplayFault) -> Self {
        Self { verified_to: None, signed_to: None, fault }
    }
}

impl From<ReadError> for Rejected {
    fn from(error: ReadError) -> Self {
        ReplayFault::from(error).into()
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fault.fmt(f)?;
        if let Some(tick) = self.verified_to {
            write!(f, "; it holds up to tick {tick}")?;
        }
        match self.signed_to {
            None => Ok(()),
            Some(Tick(0)) => f.write_str("; none of it is signed"),
            Some(tick) => write!(f, "; it is signed only up to tick {tick}"),
        }
    }
}
