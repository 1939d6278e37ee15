//! One seat of an offline match. Its commands have the limits that a host sets, so that it plays as it would there.

use std::collections::VecDeque;

use bincode::{Decode, Encode};
use phalanx_lockstep::limits::MAX_COMMAND_BYTES;
use phalanx_protocol::limits::{
    COMMAND_BURST_BYTES, COMMAND_BYTES_A_SECOND, MAX_COMMANDS_A_TURN, MAX_PENDING_COMMAND_BYTES, MAX_PENDING_COMMANDS,
};
use phalanx_protocol::{CommandId, SubmitError};

/// Who plays a seat of an offline match.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum Participant {
    /// The caller gives the commands, for a player of this name.
    Local(String),
    /// The built-in bot of this strategy plays.
    Bot(String),
}

#[derive(Clone, Debug, Encode, Decode)]
pub(super) struct Seat {
    pub(super) participant: Participant,
    /// It resigns once its waiting commands are sealed.
    pub(super) surrendering: bool,
    pub(super) applied: u64,
    pub(super) refused: u64,
    /// A bot's commands have no id.
    waiting: VecDeque<(Option<CommandId>, Vec<u8>)>,
    credit_bytes: usize,
}

impl Seat {
    pub(super) fn new(participant: Participant) -> Self {
        let (waiting, credit_bytes) = (VecDeque::new(), COMMAND_BURST_BYTES);
        Self { participant, surrendering: false, applied: 0, refused: 0, waiting, credit_bytes }
    }

    pub(super) fn is_local(&self) -> bool {
        matches!(self.participant, Participant::Local(_))
    }

    pub(super) fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(super) fn push(&mut self, id: Option<CommandId>, command: Vec<u8>) -> Result<(), SubmitError> {
        if command.len() > MAX_COMMAND_BYTES {
            return Err(SubmitError::TooLarge(command.len()));
        }
        let bytes = command.len() + self.waiting.iter().map(|(_, command)| command.len()).sum::<usize>();
        if self.waiting.len() >= MAX_PENDING_COMMANDS || bytes as u64 > MAX_PENDING_COMMAND_BYTES {
            return Err(SubmitError::Backlog);
        }
        self.waiting.push_back((id, command));
        Ok(())
    }

    /// Takes the seat's share of a turn. The rest waits for the next.
    pub(super) fn seal(&mut self, tick_rate: u16) -> Vec<(Option<CommandId>, Vec<u8>)> {
        let earned_bytes = COMMAND_BYTES_A_SECOND / usize::from(tick_rate);
        self.credit_bytes = COMMAND_BURST_BYTES.min(self.credit_bytes.saturating_add(earned_bytes));
        let (mut sealed, mut room_bytes) = (Vec::new(), MAX_COMMAND_BYTES.min(self.credit_bytes));
        while sealed.len() < MAX_COMMANDS_A_TURN
            && let Some((id, command)) = self.waiting.pop_front_if(|(_, command)| command.len() <= room_bytes)
        {
            (room_bytes, self.credit_bytes) = (room_bytes - command.len(), self.credit_bytes - command.len());
            sealed.push((id, command));
        }
        sealed
    }
}
