//! A turn's way: sealed, journalled, sent and simulated.

use phalanx_lockstep::{Action, PlayerId, Refusal, Turn};
use phalanx_match::input_results;
use phalanx_match::limits::COMMAND_BYTES_A_SECOND;
use tracing::debug;
use web_time::Instant;

use super::clock::Clock;
use super::peer::Peer;
use super::{HostAction, HostPace, HostSession, Phase, REPEAT_INTERVAL, StepResult};
use crate::limits::MAX_DATAGRAM_BYTES;

impl HostSession {
    /// The sealed turn is in the journal, so clients may see it.
    pub fn turn_journalled(&mut self, now: Instant) {
        self.now = now;
        if let Some(turn) = &self.in_flight {
            self.history.keep_turn(turn.inputs.clone());
            // However fast the match runs, answering it costs a client nothing of its byte rate.
            let share_bytes = (MAX_DATAGRAM_BYTES + COMMAND_BYTES_A_SECOND / self.tick_rate as usize) as u32;
            for link in self.links.values_mut() {
                link.limits.bytes.grant(if link.player.is_some() { share_bytes } else { 512 });
            }
            self.send_turns_to_all();
        }
    }

    /// The sealed turn has been simulated. If that ended the match, call [`end`](Self::end) before advancing.
    pub fn turn_simulated(&mut self, stepped: StepResult) {
        let Some(turn) = self.in_flight.take() else { return };
        self.settle(&turn, &stepped.refusals);
        self.history.keep_hash(stepped.hash);
        stepped.defeated.iter().for_each(|player| self.seats[player.index()].out = true);
        if self.pauser().is_some_and(|player| self.seats[player.index()].out) {
            self.unpause();
        }

        self.peers().into_iter().for_each(|peer| self.judge(peer));
    }

    /// Queues the commands that the host's bots gave for the next turn.
    pub fn handle_bot_commands(&mut self, commands: Vec<(PlayerId, Vec<u8>)>) {
        for (player, command) in commands {
            // The player may have come back while the bot was thinking.
            if self.seats[player.index()].proxied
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

    pub(super) fn new_clock(&self) -> Clock {
        let clock = Clock::start(self.now, self.turns_a_second().unwrap_or(self.tick_rate));
        self.beat.map_or(clock, |(epoch, share)| clock.in_step_with(epoch, share))
    }

    pub(super) fn can_seal(&self) -> bool {
        let is_paused = self.pause.is_some() || self.hindrance().is_some() || self.outage_stops_clock();
        self.on_record && self.in_flight.is_none() && !is_paused
    }

    pub(super) fn turn_is_due(&self, clock: Clock) -> bool {
        let answered = |link: &Peer| link.player.is_none() || link.hashes.end() >= self.history.hashes.end();
        self.can_seal()
            && if self.pace == HostPace::Stepped { self.links.values().all(answered) } else { self.now >= clock.due() }
    }

    pub(super) fn seal(&mut self) {
        // It is taken out, since deciding on a resignation needs the whole session.
        let mut sequencer = std::mem::take(&mut self.sequencer);
        let turn = sequencer.seal(self.tick(), |player, waiting| self.resigns_now(player, !waiting.is_empty()));
        self.sequencer = sequencer;
        if let Phase::Running { clock, .. } = &mut self.phase {
            self.last_due = clock.due().min(self.now);
            clock.advance(self.now);
        }
        self.in_flight = Some(turn.clone());
        self.actions.push_back(HostAction::Seal(turn));
    }

    pub(super) fn settle(&mut self, turn: &Turn, refusals: &[Refusal]) {
        for (input, refusal) in input_results(turn, refusals) {
            match input.action {
                Action::Command(_) => self.seats[input.player.index()].settle(turn.tick, refusal),
                Action::BotCommand(_) => self.orders_applied += u64::from(refusal.is_none()),
                Action::Resign => {}
            }
        }
    }

    pub(super) fn send_turns_to_all(&mut self) {
        if let Phase::Running { repeat_at, .. } = &mut self.phase {
            *repeat_at = self.now + REPEAT_INTERVAL;
            self.peers().into_iter().for_each(|peer| self.send_turns(peer));
            self.release_to_gallery();
        }
    }
}
