//! What a save holds besides the replay and the state.

use bincode::{Decode, Encode};
use phalanx_lockstep::StateHash;

use super::seat::Seat;

/// The version of the ledger. The replay around it and the game's state have their own.
pub(super) const FORMAT_VERSION: u16 = 1;

/// Tells a save's ledger from a host's.
pub(super) const MARK: &[u8] = b"phalanx save";

/// Every seat's waiting commands, and as much again for the bots.
pub(super) const MAX_LEDGER_BYTES: usize = 128 << 20;

#[derive(Encode, Decode)]
pub(super) struct Ledger {
    pub(super) hash: StateHash,
    pub(super) next_command: u64,
    pub(super) seats: Vec<Seat>,
    /// By seat.
    pub(super) memories: Vec<Option<Vec<u8>>>,
}
