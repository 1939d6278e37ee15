//! A client's commands, from their submission until no crash of the host can lose them.

use phalanx_lockstep::limits::MAX_COMMAND_BYTES;

use super::SubmitError;
use crate::CommandId;
use crate::channel::{Cursor, Item, SendBuffer};
use crate::limits::{MAX_PENDING_COMMAND_BYTES, MAX_PENDING_COMMANDS};

/// Turns the host's number for one of a seat's commands into the id that its client gave it.
///
/// The two part when a host crashes with commands that the seat's previous client had left waiting.
#[derive(Clone, Copy, Debug, Default)]
pub struct CommandIds {
    /// The host's number for the first command that moved up.
    from: u64,
    lost: u64,
}

impl CommandIds {
    /// The id of the command that is this far into the seat's commands in the turns.
    pub fn of(self, number: u64) -> CommandId {
        CommandId(if number < self.from { number } else { number.saturating_add(self.lost) })
    }
}

/// Commands stay for a while after they were seen in a turn, since a power cut can undo the last second of turns.
#[derive(Debug)]
pub(super) struct Outbox {
    pub(super) commands: SendBuffer<Vec<u8>>,
    pub(super) cursor: Cursor,
    pub(super) ids: CommandIds,
    /// How many of the seat's commands are in the turns that we have.
    sealed: u64,
}

impl Outbox {
    pub(super) fn new() -> Self {
        Self { commands: SendBuffer::starting_at(0), cursor: Cursor::default(), ids: CommandIds::default(), sealed: 0 }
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

    /// Starts a connection to a host that has this many of the seat's commands. Its count stands.
    pub(super) fn rewind(&mut self, received: u64) {
        if received > self.commands.end() {
            // Another program has played this seat.
            self.commands = SendBuffer::starting_at(received);
        } else if received < self.commands.first() {
            // The host has lost commands that an earlier program gave.
            let lost = self.ids.lost.saturating_add(self.commands.first() - received);
            self.ids = CommandIds { from: received, lost };
            self.commands.renumber(received);
        }
        self.cursor = Cursor::at(received);
    }

    /// Goes on from a snapshot, before which this many were sealed.
    pub(super) fn skip_to(&mut self, sealed: u64) {
        self.sealed = sealed;
    }

    /// A turn held this many more.
    pub(super) fn note_sealed(&mut self, count: u64) {
        self.sealed += count;
        let sealed = self.sealed.min(self.commands.end());
        self.cursor.acknowledge(sealed);
        self.commands.forget_before(sealed.saturating_sub(MAX_PENDING_COMMANDS as u64));
        while self.commands.bytes() - self.commands.bytes_from(sealed) > MAX_PENDING_COMMAND_BYTES {
            self.commands.pop();
        }
    }

    pub(super) fn has_unacknowledged(&self) -> bool {
        self.cursor.next() < self.commands.end()
    }
}
