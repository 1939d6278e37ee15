//! One seat of an offline match.

use std::collections::VecDeque;

use bincode::{Decode, Encode};
use phalanx_lockstep::NoteKind;
use phalanx_protocol::CommandId;

/// The player or the built-in bot in a seat of an offline match.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum Participant {
    /// The caller gives the commands, for a player of this name.
    Local(String),
    /// The built-in bot of this strategy plays.
    Bot(String),
}

/// The state of a seat that the match core does not hold.
#[derive(Clone, Debug)]
pub(super) struct OfflineSeat {
    pub(super) participant: Participant,
    /// Why it resigns once its waiting commands are sealed, if it does.
    pub(super) resignation: Option<NoteKind>,
    /// The ids of its player's commands that have not been applied or refused, oldest first.
    pub(super) pending_ids: VecDeque<CommandId>,
    pub(super) applied: u64,
    pub(super) refused: u64,
}

impl OfflineSeat {
    pub(super) fn new(participant: Participant) -> Self {
        Self { participant, resignation: None, pending_ids: VecDeque::new(), applied: 0, refused: 0 }
    }

    pub(super) fn is_local(&self) -> bool {
        matches!(self.participant, Participant::Local(_))
    }
}
