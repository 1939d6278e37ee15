//! One tick of an offline match, and its end.

use phalanx_lockstep::{
    Action, Game, MatchEnd, MatchSettings, Note, NoteKind, Panicked, PlayerId, Refusal, Simulation, Turn,
};
use phalanx_match::{Recorder, input_results};
use tracing::warn;

use super::{MAX_REPLAY_BYTES, Offline};
use crate::{Event, Summary};

/// The `expect` message for writes to the in-memory replay, which can't fail.
pub(super) const IN_MEMORY: &str = "a record within its limits is written to memory";

impl<G: Game> Offline<G> {
    pub(super) fn step(&mut self) -> Result<(), Panicked> {
        self.run_bots()?;
        let turn = self.seal();
        self.core.record_turn(&turn).expect(IN_MEMORY);
        let refusals = self.core.step(&turn)?;
        self.count_commands(&turn, &refusals);
        self.events.push_back(Event::Stepped(self.core.tick()));

        let snapshot_ticks = MatchSettings::default().snapshot_interval_s * u32::from(self.setup.tick_rate);
        if let Some(end) = self.core.end_if_decided().expect(IN_MEMORY) {
            self.originals.remove_copies();
            self.report_end(end);
        } else if self.replay().len() > MAX_REPLAY_BYTES {
            self.abort(&format!("its replay is over the limit of {MAX_REPLAY_BYTES} bytes"));
        } else if self.core.tick().0.is_multiple_of(snapshot_ticks)
            && let Some(state) = self.core.snapshot_if_valid()?
        {
            // As in a host's replay, these are for seeking.
            self.core.recorder_mut().record_snapshot(turn.tick.next(), state, Vec::new()).expect(IN_MEMORY);
        }
        Ok(())
    }

    pub(super) fn report_end(&mut self, end: MatchEnd) {
        let player = self.player();
        let seat = player.map(|player| &self.seats[player.index()]);
        self.events.push_back(Event::Ended(Summary {
            player,
            ticks: end.ticks,
            hash: end.hash,
            end,
            commands: seat.map_or(0, |seat| seat.applied),
            refused: seat.map_or(0, |seat| seat.refused),
            desyncs: 0,
            reconnects: 0,
        }));
    }

    /// Adds a note to the replay, and reports it to the game loop.
    pub(super) fn record_note(&mut self, player: PlayerId, kind: NoteKind) {
        let note = Note { tick: self.core.tick(), player: Some(player), kind };
        self.core.recorder_mut().record_note(&note).expect(IN_MEMORY);
        self.events.push_back(Event::Note(note));
    }

    /// Queues the bots' commands. A bot's panic is an error here, so that a ladder or a test reports it.
    fn run_bots(&mut self) -> Result<(), Panicked> {
        let output = self.core.run_bots();
        if let Some((player, panicked)) = output.panics.into_iter().next() {
            return Err(panicked.within(&format!("player {player}'s bot")));
        }
        for (player, command) in output.commands {
            if let Err(error) = self.sequencer.push_bot_command(player, command) {
                warn!("a command of player {player}'s bot is dropped: {error}");
            }
        }
        Ok(())
    }

    /// Seals the next turn. A seat resigns only after its last waiting command.
    fn seal(&mut self) -> Turn {
        let mut resignations = Vec::new();
        let turn = self.sequencer.seal(self.core.tick(), |player, waiting| {
            let cause = self.seats[player.index()].resignation.take_if(|_| waiting.is_empty());
            let Some(cause) = cause.filter(|_| !self.core.sim().is_defeated(player)) else { return false };
            resignations.push((player, cause));
            true
        });
        for (player, cause) in resignations {
            self.record_note(player, cause);
        }
        turn
    }

    /// Counts the local players' commands of a turn, and reports those that the game refused.
    fn count_commands(&mut self, turn: &Turn, refusals: &[Refusal]) {
        for (input, refusal) in input_results(turn, refusals) {
            let seat = &mut self.seats[input.player.index()];
            let Some(command) = seat.pending_ids.pop_front_if(|_| matches!(input.action, Action::Command(_))) else {
                continue;
            };
            match refusal {
                Some(reason) => {
                    seat.refused = seat.refused.saturating_add(1);
                    self.events.push_back(Event::Refused { command, reason: reason.to_owned() });
                }
                None => seat.applied = seat.applied.saturating_add(1),
            }
        }
    }
}
