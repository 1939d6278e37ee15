//! What is wrong with a replay, in a form that the page can put into words.

use phalanx_lockstep::Tick;
use phalanx_recording::{Index, ReadError, Rejected, ReplayFault};
use serde::Serialize;

/// The reason that a replay does not verify, and how far it is good.
#[derive(Clone, Serialize)]
pub(super) struct ReplayProblem {
    kind: ProblemKind,
    /// The last tick that can be shown.
    pub(super) good_to: Tick,
    /// The message that `verify` prints.
    detail: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum ProblemKind {
    CutShort,
    Damaged,
    Forged,
    /// The turns do not lead to the recorded hashes or snapshots.
    Diverged,
    /// The turns do not lead to the recorded result.
    FalseResult,
    /// This program can't go on, although the replay may be sound.
    Unplayable,
}

impl ProblemKind {
    fn of(error: &ReadError) -> Self {
        match error {
            ReadError::CutShort { .. } => Self::CutShort,
            ReadError::Damaged { .. } => Self::Damaged,
            error if error.is_forgery() => Self::Forged,
            _ => Self::Unplayable,
        }
    }
}

impl ReplayProblem {
    /// The problem that shows without simulating, if there is one.
    pub(super) fn of_index(index: &Index) -> Option<Self> {
        let error = index.end().err().filter(|_| !index.is_save())?;
        Some(Self { kind: ProblemKind::of(error), good_to: index.last_tick(), detail: error.to_string() })
    }

    pub(super) fn of_rejection(rejected: &Rejected, good_to: Tick) -> Self {
        let kind = match &rejected.fault {
            ReplayFault::Read(error) => ProblemKind::of(error),
            ReplayFault::WrongEnd(_) => ProblemKind::FalseResult,
            ReplayFault::Game(_) | ReplayFault::Panicked(_) => ProblemKind::Unplayable,
            _ => ProblemKind::Diverged,
        };
        Self { kind, good_to, detail: rejected.to_string() }
    }
}
