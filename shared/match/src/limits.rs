//! The limits on one seat's commands. They are the same on a host and offline, so that a bot plays the same in both.

use phalanx_lockstep::limits::MAX_COMMAND_BYTES;

/// The most commands of one seat in one turn. The rest wait for the next.
pub const MAX_COMMANDS_A_TURN: usize = 64;

/// How many bytes of one seat's commands go into a second of turns. Every other client has to download them.
pub const COMMAND_BYTES_A_SECOND: usize = 64 << 10;

/// How many bytes of one seat's commands may go into turns in a burst, after a quiet spell.
pub const COMMAND_BURST_BYTES: usize = 4 * MAX_COMMAND_BYTES;

/// The most commands that a player or a bot may have waiting for a turn.
pub const MAX_PENDING_COMMANDS: usize = 4096;

/// The most bytes in the commands that a player or a bot has waiting.
pub const MAX_PENDING_COMMAND_BYTES: u64 = 4 << 20;
