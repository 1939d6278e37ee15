//! Outages: stopping the clock while the players' absence may be the host's own fault.
//!
//! An outage begins when the host hears no player, has restarted, or was stalled. No turn is sealed during it, so
//! no grace period runs. It ends when everyone who was playing is back, or when those who are back agree to go on.
//! If the wait runs out first, the match is abandoned. A surrender or a kick is still sealed, since a person chose it.

use phalanx_lockstep::{DisconnectPolicy, NoteKind, OutageCause, PlayerId, Tick};
use web_time::Instant;

use super::address::NetworkDistance;
use super::seat::HostSeat;
use super::{HostAction, HostSession, SessionPhase, seconds};
use crate::OutageStatus;
use crate::limits::{IDLE_TIMEOUT, OUTAGE_THRESHOLD};
use crate::message::HostFrame;

/// An outage in progress, during which the host waits for its players.
#[derive(Debug)]
pub(super) struct Outage {
    pub(super) since: Instant,
    /// The players who were playing when it began.
    awaited: Vec<PlayerId>,
    /// Those of them who are not back, as the clients were last told.
    missing: Vec<PlayerId>,
    /// The players who have voted to continue without the missing ones.
    agreed: Vec<PlayerId>,
    /// When the match is abandoned. `None` while the host or an admin has paused it.
    deadline: Option<Instant>,
    is_abandoned: bool,
}

/// Liveness of a seat's client: when it was last heard, and how far away it is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Liveness {
    /// The host's tick at the time. `None` if it has never come, or the others have agreed to play without it.
    pub(super) heard_tick: Option<Tick>,
    pub(super) heard_at: Option<Instant>,
    /// Whether it has yet to answer the last ping.
    pub(super) owes_pong: bool,
    pub(super) distance: NetworkDistance,
}

impl HostSession {
    /// Begins an outage after a stall that the clock does not show, as when the machine was asleep.
    pub fn handle_stall(&mut self, now: Instant) {
        self.now = now;
        self.begin_outage(OutageCause::Stall);
    }

    /// Records that something has come from a player's client.
    pub(super) fn mark_heard(&mut self, player: PlayerId) {
        let tick = self.tick();
        let liveness = &mut self.seats[player.index()].liveness;
        liveness.heard_tick = Some(tick);
        liveness.heard_at = Some(self.now);
        self.last_heard_tick = tick;
    }

    pub(super) fn handle_pong(&mut self, player: PlayerId, number: u32) {
        if number == self.last_ping {
            self.seats[player.index()].liveness.owes_pong = false;
        }
    }

    /// Begins, ends or gives up the wait, as far as any of that is due.
    pub(super) fn poll_outage(&mut self) {
        let idle = self.now.saturating_duration_since(self.last_advance);
        self.last_advance = self.now;
        if !self.is_running() {
            return;
        }
        // A running match is advanced several times a second.
        if idle >= OUTAGE_THRESHOLD {
            if let Some(pause) = self.pause.as_mut().filter(|_| self.outage.is_none()) {
                pause.postpone(idle);
            }
            self.begin_outage(OutageCause::Stall);
        } else if self.outage.is_none() && self.may_be_cut_off() {
            self.begin_outage(OutageCause::Silence);
        }
        self.update_outage();
    }

    /// Stops the clock, unless no client plays the match any more. A wait that is under way starts afresh.
    pub(super) fn begin_outage(&mut self, cause: OutageCause) {
        let in_play = self.seats_where(HostSeat::is_in_play);
        if in_play.is_empty() || !self.is_running() {
            return;
        }
        self.last_ping = self.last_ping.wrapping_add(1);
        for player in self.players() {
            // A connection that is not welcomed yet has still to say that it has loaded, which does as well.
            let peer_id = self.seats[player.index()].peer_id.filter(|&peer_id| self.is_welcomed(peer_id));
            self.seats[player.index()].liveness.owes_pong = peer_id.is_some();
            if let Some(peer_id) = peer_id {
                self.send_frame(peer_id, &HostFrame::Ping(self.last_ping));
            }
        }
        let deadline = self.new_outage_deadline();
        if let Some(outage) = &mut self.outage {
            outage.deadline = deadline;
            return self.publish_status();
        }
        let recent = self.seats_where(|seat| self.was_playing(seat));
        let awaited = if recent.is_empty() { in_play } else { recent };
        self.outage = Some(Outage {
            since: self.now,
            awaited: awaited.clone(),
            missing: awaited.clone(),
            agreed: Vec::new(),
            deadline,
            is_abandoned: false,
        });
        self.note(None, NoteKind::OutageBegan { cause, awaited });
    }

    /// Begins an outage if a player has gone missing while the host could not write its journal.
    pub(super) fn await_players_lost_in_hold(&mut self) {
        if self.seats.iter().any(|seat| self.was_playing(seat) && !self.is_heard(seat)) {
            self.begin_outage(OutageCause::Stall);
        }
    }

    /// Records a player's agreement to go on without those who are missing.
    pub(super) fn agree_to_continue(&mut self, player: PlayerId) -> Result<(), &'static str> {
        let outage = self.outage.as_mut().filter(|outage| !outage.is_abandoned).ok_or("the match waits for nobody")?;
        if !self.seats[player.index()].is_in_play() {
            return Err("a player who is out has no say in that");
        }
        if !outage.agreed.contains(&player) {
            outage.agreed.push(player);
            self.note(Some(player), NoteKind::AgreedToContinue);
        }
        Ok(())
    }

    /// Whether the wait can be ended now. Without a player who is there, the next one would begin at once.
    pub(super) fn can_end_outage(&self) -> bool {
        self.outage.as_ref().is_some_and(|outage| !outage.is_abandoned)
            && self.seats.iter().any(|seat| self.is_back(seat))
    }

    /// Starts the clock again. Whoever is still missing has a whole grace period from now.
    pub(super) fn end_outage(&mut self) {
        let without = self.missing_players();
        let Some(outage) = self.outage.take() else { return };
        let tick = self.tick();
        for player in &without {
            let seat = &mut self.seats[player.index()];
            seat.absent_since = seat.absent_since.and(Some(tick));
            seat.liveness.heard_tick = None;
        }
        if let Some(pause) = &mut self.pause {
            pause.postpone(self.now.saturating_duration_since(outage.since));
        }
        self.restart_clock();
        self.note(None, NoteKind::OutageEnded { without });
    }

    /// Whether an outage keeps the next turn from being sealed.
    pub(super) fn outage_stops_clock(&self) -> bool {
        let forfeits = self.settings.disconnect_policy == DisconnectPolicy::Forfeit;
        let must_resign = |seat: &HostSeat| !seat.out && (seat.resignation.is_some() || (seat.kicked && forfeits));
        self.outage.as_ref().is_some_and(|outage| outage.is_abandoned || !self.seats.iter().any(must_resign))
    }

    pub(super) fn outage_status(&self) -> Option<OutageStatus> {
        let outage = self.outage.as_ref()?;
        let seconds_until = |deadline: Instant| deadline.saturating_duration_since(self.now).as_secs() as u32;
        Some(OutageStatus {
            missing: outage.missing.clone(),
            agreed: outage.agreed.clone(),
            seconds_left: outage.deadline.map(seconds_until),
        })
    }

    fn update_outage(&mut self) {
        let Some(outage) = self.outage.as_ref().filter(|outage| !outage.is_abandoned) else { return };
        let missing = self.missing_players();
        let voters = self.seats_where(|seat| seat.is_in_play() && self.is_back(seat));
        let all_agree = !voters.is_empty() && voters.iter().all(|voter| outage.agreed.contains(voter));
        if missing.is_empty() || all_agree {
            return self.end_outage();
        }
        // An admin's pause has no limit, so the wait only starts when that is over.
        let deadline = self.new_outage_deadline().map(|new| outage.deadline.unwrap_or(new));
        let has_changed = missing != outage.missing || deadline != outage.deadline;
        let is_abandoned = deadline.is_some_and(|deadline| self.now >= deadline);
        if is_abandoned {
            let who = PlayerId::list(&missing);
            let wait_s = self.settings.outage_wait_s;
            let reason = format!("abandoned: {who} did not come back within {wait_s} s of an outage");
            self.actions.push_back(HostAction::Abort(reason));
        }
        if let Some(outage) = &mut self.outage {
            outage.missing = missing;
            outage.deadline = deadline;
            outage.is_abandoned = is_abandoned;
        }
        if has_changed {
            self.publish_status();
        }
    }

    fn new_outage_deadline(&self) -> Option<Instant> {
        self.pause_reason().is_none().then(|| self.now + seconds(self.settings.outage_wait_s))
    }

    /// Whether the players' silence can be the fault of the host's own connection.
    fn may_be_cut_off(&self) -> bool {
        let heard = self.seats.iter().filter(|seat| self.is_heard(seat));
        let Some(farthest) = heard.map(|seat| seat.liveness.distance).max() else { return true };
        // Nearer players are still heard when the network beyond them is down. A player who has closed the
        // connection has shown that it is up.
        self.seats
            .iter()
            .any(|seat| seat.liveness.distance > farthest && seat.peer_id.is_some() && self.was_playing(seat))
    }

    /// Whether the seat's client was present until the outage began.
    ///
    /// A client that fell silent more than a connection's timeout before the others left for a reason of its own.
    fn was_playing(&self, seat: &HostSeat) -> bool {
        let window_ticks = IDLE_TIMEOUT.as_secs() as u32 * self.turns_a_second().unwrap_or(self.tick_rate);
        let is_recent = |tick: Tick| self.last_heard_tick.0.saturating_sub(tick.0) <= window_ticks;
        seat.is_in_play() && seat.liveness.heard_tick.is_some_and(is_recent)
    }

    fn is_heard(&self, seat: &HostSeat) -> bool {
        let is_recent = |at: Instant| self.now.saturating_duration_since(at) < OUTAGE_THRESHOLD;
        seat.peer_id.is_some() && seat.liveness.heard_at.is_some_and(is_recent)
    }

    fn is_back(&self, seat: &HostSeat) -> bool {
        self.is_heard(seat) && !seat.liveness.owes_pong && seat.absent_since.is_none()
    }

    fn missing_players(&self) -> Vec<PlayerId> {
        let awaited = self.outage.iter().flat_map(|outage| &outage.awaited).copied();
        let is_missing = |seat: &HostSeat| seat.is_in_play() && !self.is_back(seat);
        awaited.filter(|player| is_missing(&self.seats[player.index()])).collect()
    }

    fn seats_where(&self, test: impl Fn(&HostSeat) -> bool) -> Vec<PlayerId> {
        self.players().filter(|player| test(&self.seats[player.index()])).collect()
    }

    fn is_running(&self) -> bool {
        self.journal_open && matches!(self.phase, SessionPhase::Running { .. })
    }
}
