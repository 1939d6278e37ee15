//! A turn's way: sealed, journalled, sent and simulated.

use std::time::Instant;

use phalanx_lockstep::{Action, Input, PlayerId, Refusal, Turn};

use super::clock::Clock;
use super::peer::Peer;
use super::{HostAction, HostPace, HostSession, Phase, REPEAT_INTERVAL, StepResult};
use crate::limits::{COMMAND_BYTES_A_SECOND, MAX_DATAGRAM_BYTES};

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
        stepped.orders.into_iter().for_each(|(player, order)| self.seats[player.index()].receive_order(order));
        self.peers().into_iter().for_each(|peer| self.judge(peer));
    }

    /// `None` at the [stepped](HostPace::Stepped) pace.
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
        let mut turn = Turn::empty(self.tick());
        // Seats take it in turns to go first, so that neither a seat's number nor its ping is an advantage.
        let count = self.seats.len();
        for player in (0..count).map(|offset| PlayerId(((turn.tick.0 as usize + offset) % count) as u8)) {
            let mut actions = self.seats[player.index()].seal(COMMAND_BYTES_A_SECOND / self.tick_rate as usize);
            actions.extend(self.resigns_now(player).then_some(Action::Resign));
            turn.inputs.extend(actions.into_iter().map(|action| Input { player, action }));
        }
        if let Phase::Running { clock, .. } = &mut self.phase {
            self.last_due = clock.due().min(self.now);
            clock.advance(self.now);
        }
        self.in_flight = Some(turn.clone());
        self.actions.push_back(HostAction::Seal(turn));
    }

    pub(super) fn settle(&mut self, turn: &Turn, refusals: &[Refusal]) {
        for (at, input) in turn.inputs.iter().enumerate() {
            let refusal = refusals.iter().find(|refusal| refusal.input == at).map(|refusal| &*refusal.reason);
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
