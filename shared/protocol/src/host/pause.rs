//! Stopping the clock: players' pauses with their budgets, and the host's own.

use std::time::Duration;

use phalanx_lockstep::{Note, NoteKind, PlayerId};
use web_time::Instant;

use super::{HostAction, HostSession, SessionPhase};

/// How often a running pause is recorded in the journal. A crash refunds no more than this.
const PAUSE_RECORD_INTERVAL: Duration = Duration::from_secs(1);

/// A player's pause that is running.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlayerPause {
    player: PlayerId,
    since: Instant,
    /// When the pause is next recorded in the journal.
    record_at: Instant,
}

impl PlayerPause {
    pub(super) fn new(player: PlayerId, now: Instant) -> Self {
        Self { player, since: now, record_at: now + PAUSE_RECORD_INTERVAL }
    }

    /// Excludes `time` from the pause, so that it is not charged to the player's budget.
    pub(super) fn postpone(&mut self, time: Duration) {
        self.since += time;
        self.record_at += time;
    }
}

impl HostSession {
    /// Stops the clock for a reason of the host's own, until it is [released](Self::resume_by_host).
    pub fn pause_by_host(&mut self, now: Instant, reason: &str) {
        self.now = now;
        if self.host_pause_reason.replace(reason.to_owned()).is_none() {
            self.note(None, NoteKind::HostPaused { reason: reason.to_owned() });
        }
    }

    /// Ends a [hold](Self::pause_by_host).
    pub fn resume_by_host(&mut self, now: Instant) {
        self.now = now;
        if self.host_pause_reason.take().is_some() {
            self.restart_clock();
            self.note(None, NoteKind::HostResumed);
            self.await_players_lost_in_hold();
        }
    }

    /// Why the host or an admin has stopped the clock.
    pub(super) fn pause_reason(&self) -> Option<&String> {
        self.host_pause_reason.as_ref().or(self.admin_pause.as_ref())
    }

    pub(super) fn paused_by(&self) -> Option<PlayerId> {
        self.pause.map(|pause| pause.player)
    }

    /// When the running pause exhausts its player's budget. `None` during an outage, which costs no budget.
    pub(super) fn pause_ends(&self) -> Option<Instant> {
        let pause = self.pause.filter(|_| self.outage.is_none());
        pause.map(|PlayerPause { player, since, .. }| since + self.seats[player.index()].pause_left)
    }

    /// Ends a pause whose budget is used up, or records in the journal how long it has lasted.
    pub(super) fn poll_pause(&mut self) {
        if self.outage.is_some() {
            return;
        }
        if self.pause_ends().is_some_and(|ends| self.now >= ends) {
            self.unpause();
        }
        let now = self.now;
        let tick = self.tick();
        if let Some(pause) = self.pause.as_mut().filter(|pause| now >= pause.record_at) {
            pause.record_at += PAUSE_RECORD_INTERVAL;
            let kind = NoteKind::StillPaused { lasted_ms: (now - pause.since).as_millis() as u32 };
            self.actions.push_back(HostAction::RecordNote(Note { tick, player: Some(pause.player), kind }));
        }
    }

    /// Ends a player's pause, if there is one, and charges it to the player's budget.
    pub(super) fn unpause(&mut self) {
        let Some(PlayerPause { player, since, .. }) = self.pause.take() else { return };
        let seat = &mut self.seats[player.index()];
        let until = self.outage.as_ref().map_or(self.now, |outage| outage.since);
        let lasted = until.saturating_duration_since(since).min(seat.pause_left);
        seat.pause_left -= lasted;
        self.restart_clock();
        self.note(Some(player), NoteKind::Unpaused { lasted_ms: lasted.as_millis() as u32 });
    }

    /// Restarts the turn clock from now, so that the host does not catch up on the time for which it was stopped.
    pub(super) fn restart_clock(&mut self) {
        let restarted = self.new_clock();
        if let SessionPhase::Running { clock, .. } = &mut self.phase {
            *clock = restarted;
        }
    }
}
