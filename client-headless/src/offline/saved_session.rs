//! The session state of a save: all that it holds besides the replay and the simulation's state.

use bincode::{Decode, Encode};
use phalanx_lockstep::{NoteKind, PlayerId, StateHash, codec};
use phalanx_match::{QueueError, Sequencer};
use phalanx_protocol::CommandId;
use phalanx_recording::ReplayPosition;

use super::SaveFault;
use super::load::damaged;
use super::seat::{OfflineSeat, Participant};

/// The version of [`SavedSession`]. The replay around it and the game's state have their own.
pub(super) const FORMAT_VERSION: u16 = 1;
/// The largest session state: room for every seat's waiting commands, and as much again for the bots.
pub(super) const MAX_SESSION_BYTES: usize = 128 << 20;

/// The session state of a save, stored after [`SAVE_MAGIC`](phalanx_recording::SAVE_MAGIC) and [`FORMAT_VERSION`].
#[derive(Encode, Decode)]
pub(super) struct SavedSession {
    pub(super) hash: StateHash,
    pub(super) next_command: u64,
    pub(super) seats: Vec<SavedSeat>,
    /// Each seat's [bot state](phalanx_lockstep::Bot::memory).
    pub(super) bot_states: Vec<Option<Vec<u8>>>,
}

impl SavedSession {
    /// Decodes what follows the magic bytes in the record at `position`.
    pub(super) fn decode(mut bytes: &[u8], position: ReplayPosition) -> Result<Self, SaveFault> {
        match codec::decode_next::<u16, 16>(&mut bytes).map_err(|error| damaged(position, error))? {
            // Decoded, the commands take more room than their bytes.
            FORMAT_VERSION => {
                codec::decode_large::<_, { 2 * MAX_SESSION_BYTES }>(bytes).map_err(|error| damaged(position, error))
            }
            other => Err(SaveFault::OtherFormat(other)),
        }
    }
}

/// An [`OfflineSeat`] and its part of the [`Sequencer`], as a save stores them.
#[derive(Encode, Decode)]
pub(super) struct SavedSeat {
    pub(super) participant: Participant,
    is_surrendering: bool,
    applied: u64,
    refused: u64,
    /// The queued commands, with their ids. A bot's commands have none.
    pub(super) waiting: Vec<(Option<CommandId>, Vec<u8>)>,
    budget_bytes: usize,
}

impl SavedSeat {
    pub(super) fn new(seat: &OfflineSeat, player: PlayerId, sequencer: &Sequencer) -> Self {
        let of_bot = sequencer.bot_queue(player).iter().map(|command| (None, command));
        let of_player = seat.pending_ids.iter().copied().map(Some).zip(sequencer.player_queue(player).iter());
        Self {
            participant: seat.participant.clone(),
            is_surrendering: seat.resignation.is_some(),
            applied: seat.applied,
            refused: seat.refused,
            waiting: of_bot.chain(of_player).map(|(id, command)| (id, command.to_vec())).collect(),
            budget_bytes: sequencer.budget_bytes(player),
        }
    }

    /// Fills in a new seat and its queues.
    pub(super) fn restore(
        self,
        seat: &mut OfflineSeat,
        player: PlayerId,
        sequencer: &mut Sequencer,
    ) -> Result<(), QueueError> {
        seat.resignation = self.is_surrendering.then_some(NoteKind::Surrendered);
        seat.applied = self.applied;
        seat.refused = self.refused;
        sequencer.set_budget_bytes(player, self.budget_bytes);
        for (id, command) in self.waiting {
            match id {
                Some(id) => {
                    sequencer.push_command(player, command)?;
                    seat.pending_ids.push_back(id);
                }
                None => sequencer.push_bot_command(player, command)?,
            }
        }
        Ok(())
    }
}
