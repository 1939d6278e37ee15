//! A turn's life cycle on the host: sealed, journalled, sent and simulated.

use phalanx_lockstep::{Action, PlayerId, Refusal, Turn};
use phalanx_match::input_results;
use phalanx_match::limits::COMMAND_BYTES_A_SECOND;
use tracing::debug;
use web_time::Instant;

use super::clock::TurnClock;
use super::peer::Peer;
use super::{HostAction, HostPace, HostSession, RESEND_INTERVAL, SessionPhase, StepResult};
use crate::limits::MAX_DATAGRAM_BYTES;

impl HostSession {
    /// Reports that the sealed turn is in the journal, and sends it to clients.
    pub fn turn_journalled(&mut self, now: Instant) {
        self.now = now;
        if let Some(turn) = &self.in_flight {
            self.history.push_turn(turn.inputs.clone());
            // However fast the match runs, answering it costs a client nothing of its byte rate.
            let share_bytes = (MAX_DATAGRAM_BYTES + COMMAND_BYTES_A_SECOND / self.tick_rate as usize) as u32;
            for peer in self.peers.values_mut() {
                peer.limits.bytes.grant(if peer.player.is_some() { share_bytes } else { 512 });
            }
            self.send_turns_to_all();
        }
    }

    /// Reports the result of simulating the sealed turn. If it ended the match, call [`end`](Self::end) before
    /// advancing.
    pub fn turn_simulated(&mut self, result: StepResult) {
        let Some(turn) = self.in_flight.take() else { return };
        self.record_turn_results(&turn, &result.refusals);
        self.history.push_hash(result.hash);
        for player in &result.defeated {
            self.seats[player.index()].out = true;
        }
        if self.paused_by().is_some_and(|player| self.seats[player.index()].out) {
            self.unpause();
        }

        for peer_id in self.peer_ids() {
            self.compare_hashes(peer_id);
        }
    }

    /// Queues the commands that the host's bots gave for the next turn.
    pub fn handle_bot_commands(&mut self, commands: Vec<(PlayerId, Vec<u8>)>) {
        for (player, command) in commands {
            // The player may have come back while the bot was thinking.
            if self.seats[player.index()].bot_controlled
                && let Err(error) = self.sequencer.push_bot_command(player, command)
            {
                debug!(%player, "a bot's command is dropped: {error}");
            }
        }
    }

    /// How many turns are sealed in a second. `None` at the [stepped](HostPace::Stepped) pace.
    pub fn turns_a_second(&self) -> Option<u32> {
        if let HostPace::Clock(speed) = self.pace { Some(self.tick_rate * u32::from(speed.get())) } else { None }
    }

    pub(super) fn new_clock(&self) -> TurnClock {
        let clock = TurnClock::start(self.now, self.turns_a_second().unwrap_or(self.tick_rate));
        self.phase_offset.map_or(clock, |(reference, share)| clock.with_phase_offset(reference, share))
    }

    pub(super) fn can_seal(&self) -> bool {
        let is_paused = self.pause.is_some() || self.pause_reason().is_some() || self.outage_stops_clock();
        self.journal_open && self.in_flight.is_none() && !is_paused
    }

    pub(super) fn turn_is_due(&self, clock: TurnClock) -> bool {
        let answered = |peer: &Peer| peer.player.is_none() || peer.hashes.end() >= self.history.hashes.end();
        self.can_seal()
            && if self.pace == HostPace::Stepped { self.peers.values().all(answered) } else { self.now >= clock.due() }
    }

    pub(super) fn seal(&mut self) {
        // It is taken out, since deciding on a resignation needs the whole session.
        let mut sequencer = std::mem::take(&mut self.sequencer);
        let turn = sequencer.seal(self.tick(), |player, waiting| self.resigns_now(player, !waiting.is_empty()));
        self.sequencer = sequencer;
        if let SessionPhase::Running { clock, .. } = &mut self.phase {
            self.last_due = clock.due().min(self.now);
            clock.advance(self.now);
        }
        self.in_flight = Some(turn.clone());
        self.actions.push_back(HostAction::Seal(turn));
    }

    /// Records which of a turn's commands were applied and which were refused.
    pub(super) fn record_turn_results(&mut self, turn: &Turn, refusals: &[Refusal]) {
        for (input, refusal) in input_results(turn, refusals) {
            match input.action {
                Action::Command(_) => self.seats[input.player.index()].record_result(turn.tick, refusal),
                Action::BotCommand(_) => self.bot_commands_applied += u64::from(refusal.is_none()),
                Action::Resign => {}
            }
        }
    }

    pub(super) fn send_turns_to_all(&mut self) {
        if let SessionPhase::Running { resend_at, .. } = &mut self.phase {
            *resend_at = self.now + RESEND_INTERVAL;
            for peer_id in self.peer_ids() {
                self.send_turns(peer_id);
            }
            self.release_to_spectators();
        }
    }
}
