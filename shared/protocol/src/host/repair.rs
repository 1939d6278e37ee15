//! Desync detection and repair: comparing hashes, collecting state dumps, and sending snapshots to clients.

use phalanx_lockstep::{Compressed, Note, NoteKind, Tick, codec};

use super::peer::{DesyncUpload, PeerPhase};
use super::seat::HostSeat;
use super::{DesyncDump, HostAction, HostSession, PeerId, SessionPhase, match_over};
use crate::channel::{SendBuffer, SendCursor};
use crate::limits::{DESYNC_UPLOAD_TIMEOUT, MAX_DESYNC_DUMP_BYTES, MAX_DESYNC_DUMPS, REPAIR_INTERVAL};
use crate::message::HostFrame;
use crate::{CommandTally, DisconnectCode, DisconnectReason, NO_HASH, ProtocolViolation, Transmit};

impl HostSession {
    /// Answers [`TakeSnapshot`](HostAction::TakeSnapshot) with the state, or `None` if there is none that could be restored.
    /// Whoever waits for it then gets an earlier snapshot, and the turns since.
    pub fn snapshot_taken(&mut self, state: Option<Compressed>) {
        let Some((tick, tallies)) = self.pending_snapshot.take() else { return };
        if state.is_some() {
            return self.history.push_snapshot(tick, state, tallies);
        }
        let earlier = self.history.newest_snapshot(tick.0.into()).map(|snapshot| snapshot.tick);
        for peer_id in self.peer_ids() {
            let has_ended = self.has_ended();
            match (&mut self.peer_mut(peer_id).needs_snapshot, earlier) {
                (None, _) => {}
                _ if has_ended => self.disconnect(peer_id, match_over()),
                (Some(needed), Some(earlier)) => *needed = earlier.min(*needed),
                (Some(_), None) => {
                    let reason = "the match has no state that could be restored, and the host's log says why";
                    self.disconnect(peer_id, DisconnectReason::new(DisconnectCode::Busy, reason));
                }
            }
        }
    }

    /// Compares a client's hashes with the host's as far as both go.
    pub(super) fn compare_hashes(&mut self, peer_id: PeerId) {
        while let Some(peer) = self.peers.get_mut(&peer_id)
            && peer.hashes.first() < self.history.hashes.end()
        {
            let tick = Tick(peer.hashes.first() as u32);
            let Some(client_hash) = peer.hashes.pop() else { return };
            let expected = self.history.hashes.get(tick.0.into()).filter(|_| peer.limits.desynced_since.is_none());
            let Some(&host_hash) = expected else { continue };
            if client_hash == host_hash || client_hash == NO_HASH {
                if let Some(player) = peer.player {
                    self.seats[player.index()].confirm_refusals(tick);
                }
                continue;
            }
            peer.limits.desynced_since = Some(tick);
            self.peers_need_service = true;
            // A spectator's desync must cause the match no work, and is not recorded.
            let player = peer.player;
            let may_ask = peer.limits.dumps_requested < MAX_DESYNC_DUMPS && peer.desync_upload.is_none();
            if let Some(player) = player.filter(|_| may_ask) {
                let name = self.seats[player.index()].assignment.name.clone();
                let dump = DesyncDump { player, name, tick, host_hash, client_hash, state: None };
                let deadline = self.now + DESYNC_UPLOAD_TIMEOUT;
                peer.desync_upload = Some(Box::new(DesyncUpload { dump, bytes: Vec::new(), deadline }));
                peer.limits.dumps_requested += 1;
            }
            self.send_frame(peer_id, &HostFrame::Desync { tick, wants_dump: player.is_some() && may_ask });
            if player.is_some() {
                self.publish(Note { tick, player, kind: NoteKind::Desynced });
            }
        }
    }

    /// Appends a piece to the peer's desync upload. An empty piece completes it.
    pub(super) fn receive_desync_dump(&mut self, peer_id: PeerId, piece: &[u8]) -> Result<(), ProtocolViolation> {
        let peer = self.peer_mut(peer_id);
        // It may have come after its deadline, or have been asked for on an earlier connection.
        let Some(desync_upload) = &mut peer.desync_upload else { return Ok(()) };
        if desync_upload.bytes.len() + piece.len() > MAX_DESYNC_DUMP_BYTES {
            return Err(ProtocolViolation::new(format!("a state is over the limit of {MAX_DESYNC_DUMP_BYTES} bytes")));
        }
        desync_upload.bytes.extend_from_slice(piece);
        peer.limits.bytes.grant(piece.len() as u32);
        if piece.is_empty() {
            desync_upload.dump.state =
                codec::decode_large::<_, { 2 * MAX_DESYNC_DUMP_BYTES }>(&desync_upload.bytes).ok();
            self.finish_desync_upload(peer_id);
        }
        Ok(())
    }

    /// Ends the peer's desync upload, complete or not, and asks the driver for a report.
    pub(super) fn finish_desync_upload(&mut self, peer_id: PeerId) {
        if let Some(upload) = self.peers.get_mut(&peer_id).and_then(|peer| peer.desync_upload.take()) {
            self.actions.push_back(HostAction::ReportDesync(upload.dump));
        }
    }

    /// Services every peer, if any may be waiting for something.
    pub(super) fn service_peers(&mut self) {
        if self.peers_need_service {
            self.peers_need_service = false;
            for peer_id in self.peer_ids() {
                self.peers_need_service |= self.service_peer(peer_id);
            }
        }
    }

    pub(super) fn journal_snapshot_if_due(&mut self) {
        let due = self.last_journal_snapshot.0 + self.settings.snapshot_interval_s * self.tick_rate;
        if matches!(self.phase, SessionPhase::Running { .. }) && self.tick().0 >= due && self.take_snapshot(true) {
            self.last_journal_snapshot = self.tick();
        }
    }

    /// Does a peer's pending work: a snapshot, a repair, an upload's timeout or the goodbye. True if some is left.
    fn service_peer(&mut self, peer_id: PeerId) -> bool {
        let now = self.now;
        let has_ended = self.has_ended();
        let last_tick = self.tick();
        let is_spectator_delay_over = self.is_spectator_delay_over();
        let peer = self.peer_mut(peer_id);
        let is_player = peer.player.is_some();
        if let Some(desync_tick) = peer.limits.desynced_since.filter(|_| peer.needs_snapshot.is_none()) {
            if peer.had_last_repair || (!is_player && peer.phase >= PeerPhase::EndSent) {
                peer.limits.desynced_since = None;
            } else if now >= peer.limits.next_repair || has_ended {
                peer.needs_snapshot = Some(if is_player { desync_tick.max(Tick(1)) } else { Tick(0) });
            }
        }
        // No turn can follow the end, so only the last state will do.
        let sees_the_end = is_player || (is_spectator_delay_over && peer.phase >= PeerPhase::EndSent);
        if let Some(needs_snapshot) = peer.needs_snapshot.as_mut().filter(|_| has_ended && sees_the_end) {
            *needs_snapshot = last_tick;
        }
        if peer.desync_upload.as_ref().is_some_and(|desync_upload| now >= desync_upload.deadline) {
            self.finish_desync_upload(peer_id);
        }
        self.serve_snapshot(peer_id);

        let Some(peer) = self.peers.get_mut(&peer_id) else { return false };
        let waits =
            peer.needs_snapshot.is_some() || peer.desync_upload.is_some() || peer.limits.desynced_since.is_some();
        if !waits && peer.phase == PeerPhase::Finished {
            peer.phase = PeerPhase::GoodbyeSent;
            self.send_frame(peer_id, &HostFrame::Goodbye);
            if self.peer_mut(peer_id).wants_replay {
                self.peer_mut(peer_id).phase = PeerPhase::FetchingReplay;
                self.actions.push_back(HostAction::SendReplay(peer_id));
            }
        }
        waits
    }

    /// Sends a waiting peer a cached snapshot, or requests one if none is new enough.
    fn serve_snapshot(&mut self, peer_id: PeerId) {
        let peer = self.peer_mut(peer_id);
        let Some(needs_snapshot) = peer.needs_snapshot else { return };
        let player = peer.player;
        let snapshot = self.history.newest_snapshot(self.visible_turns(player));
        let Some(snapshot) = snapshot.filter(|snapshot| snapshot.tick >= needs_snapshot) else {
            if (player.is_some() || self.is_spectator_delay_over()) && self.tick() >= needs_snapshot {
                self.take_snapshot(false);
            }
            return;
        };
        let tick = snapshot.tick.0.into();
        let now = self.now;
        let is_last = self.has_ended() && snapshot.tick == self.tick();
        let tally = player.map(|player| snapshot.tallies[player.index()].clone()).unwrap_or_default();
        self.actions.push_back(HostAction::Send(peer_id, Transmit::Bulk(snapshot.frame.clone())));

        let peer = self.peer_mut(peer_id);
        peer.needs_snapshot = None;
        peer.turns = SendCursor::at(tick);
        peer.hashes = SendBuffer::starting_at(tick);
        let was_desynced = peer.limits.desynced_since.take().is_some();
        if was_desynced {
            peer.limits.next_repair = now + REPAIR_INTERVAL;
            peer.had_last_repair = is_last;
        }
        if peer.phase == PeerPhase::AwaitingSnapshot {
            self.welcome(peer_id, Some(tally));
        } else {
            peer.epoch = peer.epoch.wrapping_add(1);
            self.send_frame(peer_id, &HostFrame::Repair(tally));
            self.send_turns(peer_id);
        }
        if was_desynced && player.is_some() {
            self.note(player, NoteKind::Repaired);
        }
    }

    /// Asks the driver for a snapshot. False if that has to wait for a turn or for another snapshot.
    fn take_snapshot(&mut self, for_journal: bool) -> bool {
        if self.in_flight.is_some() || self.pending_snapshot.is_some() {
            return false;
        }
        let tallies = self.tallies();
        let session_state = for_journal.then(|| self.encode_session_state(&tallies));
        self.pending_snapshot = Some((self.tick(), tallies));
        self.actions.push_back(HostAction::TakeSnapshot { session_state });
        true
    }

    pub(super) fn tallies(&self) -> Vec<CommandTally> {
        self.seats.iter().map(HostSeat::tally).collect()
    }

    pub(super) fn encode_session_state(&self, tallies: &[CommandTally]) -> Vec<u8> {
        codec::encode(&(tallies, self.bot_commands_applied))
    }
}
