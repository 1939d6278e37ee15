//! A queue of commands that wait for a turn.

use std::collections::VecDeque;

use phalanx_lockstep::limits::MAX_COMMAND_BYTES;

use crate::limits::{MAX_PENDING_COMMAND_BYTES, MAX_PENDING_COMMANDS};

/// Why a command was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QueueError {
    /// The command has this many bytes, which is over [`MAX_COMMAND_BYTES`].
    #[error("a command of {0} bytes is over the limit of {MAX_COMMAND_BYTES}")]
    TooLarge(usize),
    /// The queue is at its limit.
    #[error("too many commands are waiting for a turn")]
    Full,
}

/// The commands of one player or bot that wait for a turn, oldest first.
#[derive(Clone, Debug, Default)]
pub struct CommandQueue {
    commands: VecDeque<Vec<u8>>,
    bytes: usize,
}

impl CommandQueue {
    /// Whether no command waits.
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// The waiting commands, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.commands.iter().map(Vec::as_slice)
    }

    /// Adds a command, unless the queue would then hold over `limit_factor` times the limits on pending commands.
    pub(crate) fn push(&mut self, command: Vec<u8>, limit_factor: usize) -> Result<(), QueueError> {
        if command.len() > MAX_COMMAND_BYTES {
            return Err(QueueError::TooLarge(command.len()));
        }
        let bytes = self.bytes + command.len();
        if self.commands.len() >= limit_factor * MAX_PENDING_COMMANDS
            || bytes > limit_factor * MAX_PENDING_COMMAND_BYTES as usize
        {
            return Err(QueueError::Full);
        }
        self.commands.push_back(command);
        self.bytes = bytes;
        Ok(())
    }

    /// Removes the oldest command, if it has at most `max_bytes`.
    pub(crate) fn pop_within(&mut self, max_bytes: usize) -> Option<Vec<u8>> {
        let command = self.commands.pop_front_if(|command| command.len() <= max_bytes)?;
        self.bytes -= command.len();
        Some(command)
    }
}
