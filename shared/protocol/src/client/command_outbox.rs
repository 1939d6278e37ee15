//! A client's commands, from their submission until no crash of the host can lose them.

use phalanx_lockstep::limits::MAX_COMMAND_BYTES;

use super::SubmitError;
use crate::CommandId;
use crate::channel::{ChannelItem, SendBuffer, SendCursor};
use crate::limits::{MAX_PENDING_COMMAND_BYTES, MAX_PENDING_COMMANDS};

/// Mapping from the host's sequence number for a seat's command to the id that its client gave it.
///
/// The two differ after a host crashes with commands that the seat's previous client had left waiting.
#[derive(Clone, Copy, Debug, Default)]
pub struct CommandIds {
    /// The host's number for the first renumbered command.
    from: u64,
    /// The number of commands that the host lost. Ids from `from` on are higher than the host's numbers by this much.
    lost: u64,
}

impl CommandIds {
    /// The id of the seat's command with this sequence number in the turns.
    pub fn of(self, number: u64) -> CommandId {
        CommandId(if number < self.from { number } else { number.saturating_add(self.lost) })
    }
}

/// Send queue of a client's commands.
///
/// They stay for a while after they were seen in a turn, since a power cut can undo the last second of turns.
#[derive(Debug)]
pub(super) struct CommandOutbox {
    pub(super) commands: SendBuffer<Vec<u8>>,
    pub(super) cursor: SendCursor,
    pub(super) ids: CommandIds,
    /// How many of the seat's commands are in the turns that we have.
    sealed: u64,
}

impl CommandOutbox {
    pub(super) fn new() -> Self {
        Self {
            commands: SendBuffer::starting_at(0),
            cursor: SendCursor::default(),
            ids: CommandIds::default(),
            sealed: 0,
        }
    }

    pub(super) fn push(&mut self, command: Vec<u8>) -> Result<CommandId, SubmitError> {
        if command.len() > MAX_COMMAND_BYTES {
            return Err(SubmitError::TooLarge(command.len()));
        }
        let pending = self.commands.end().saturating_sub(self.sealed.max(self.commands.first()));
        let pending_bytes = self.commands.bytes_from(self.sealed) + command.wire_bytes();
        if pending >= MAX_PENDING_COMMANDS as u64 || pending_bytes > MAX_PENDING_COMMAND_BYTES {
            return Err(SubmitError::Backlog);
        }
        self.commands.push(command);
        Ok(self.ids.of(self.commands.end() - 1))
    }

    /// Resumes sending to a host that has `received` of the seat's commands. The host's count is authoritative.
    pub(super) fn resume_from(&mut self, received: u64) {
        if received > self.commands.end() {
            // Another program has played this seat.
            self.commands = SendBuffer::starting_at(received);
        } else if received < self.commands.first() {
            // The host has lost commands that an earlier program gave.
            let lost = self.ids.lost.saturating_add(self.commands.first() - received);
            self.ids = CommandIds { from: received, lost };
            self.commands.renumber(received);
        }
        self.cursor = SendCursor::at(received);
    }

    /// Continues from a snapshot, before which `sealed` commands were in turns.
    pub(super) fn skip_to(&mut self, sealed: u64) {
        self.sealed = sealed;
    }

    /// Records that a turn held `count` more of our commands, and drops those that are too old to need resending.
    pub(super) fn record_sealed(&mut self, count: u64) {
        self.sealed += count;
        let sealed = self.sealed.min(self.commands.end());
        self.cursor.acknowledge(sealed);
        self.commands.discard_before(sealed.saturating_sub(MAX_PENDING_COMMANDS as u64));
        while self.commands.bytes() - self.commands.bytes_from(sealed) > MAX_PENDING_COMMAND_BYTES {
            self.commands.pop();
        }
    }

    pub(super) fn has_unacknowledged(&self) -> bool {
        self.cursor.next() < self.commands.end()
    }
}
