//! Snapshots and desyncs: judging hashes, gathering evidence, and giving clients the host's state.

use phalanx_lockstep::{Compressed, Note, NoteKind, Tick, codec};

use super::peer::{Inquest, Stage};
use super::seat::Seat;
use super::{DesyncDump, HostAction, HostSession, PeerId, Phase, match_over};
use crate::channel::{Cursor, SendBuffer};
use crate::limits::{EVIDENCE_DEADLINE, MAX_EVIDENCE_BYTES, MAX_INQUESTS, REPAIR_INTERVAL};
use crate::message::HostFrame;
use crate::{NO_HASH, Transmit, Violation};

impl HostSession {
    /// The state that was [asked for](HostAction::TakeSnapshot), or `None` if the simulation can't give one any more.
    pub fn snapshot_taken(&mut self, state: Option<Compressed>) {
        let Some((tick, tallies)) = self.taking.take() else { return };
        if state.is_some() {
            return self.history.keep_snapshot(tick, state, tallies);
        }
        for peer in self.peers() {
            if self.link(peer).needs.is_some() {
                self.dismiss(peer, match_over());
            }
        }
    }

    /// Compares a client's hashes with the host's as far as both go.
    pub(super) fn judge(&mut self, peer: PeerId) {
        while let Some(link) = self.links.get_mut(&peer)
            && link.hashes.first() < self.history.hashes.end()
        {
            let tick = Tick(link.hashes.first() as u32);
            let Some(client_hash) = link.hashes.pop() else { return };
            let truth = self.history.hashes.get(tick.0.into()).filter(|_| link.limits.wrong_since.is_none());
            let Some(&host_hash) = truth else { continue };
            if client_hash == host_hash || client_hash == NO_HASH {
                link.player.inspect(|player| self.seats[player.index()].confirm(tick));
                continue;
            }
            (link.limits.wrong_since, self.has_chores) = (Some(tick), true);
            // A spectator's desync is its own affair: it must cause the match no work, and leave no mark on it.
            let (player, may_ask) = (link.player, link.limits.inquests < MAX_INQUESTS && link.inquest.is_none());
            if let Some(player) = player.filter(|_| may_ask) {
                let name = self.seats[player.index()].assignment.name.clone();
                let evidence = DesyncDump { player, name, tick, host_hash, client_hash, state: None };
                let deadline = self.now + EVIDENCE_DEADLINE;
                link.inquest = Some(Box::new(Inquest { evidence, bytes: Vec::new(), deadline }));
                link.limits.inquests += 1;
            }
            self.send_frame(peer, &HostFrame::Desync { tick, wants_evidence: player.is_some() && may_ask });
            if player.is_some() {
                self.publish(Note { tick, player, kind: NoteKind::Desynced });
            }
        }
    }

    pub(super) fn receive_evidence(&mut self, peer: PeerId, piece: &[u8]) -> Result<(), Violation> {
        let link = self.link(peer);
        // It may have come after its deadline, or have been asked for on an earlier connection.
        let Some(inquest) = &mut link.inquest else { return Ok(()) };
        if inquest.bytes.len() + piece.len() > MAX_EVIDENCE_BYTES {
            return Err(Violation::new(format!("a state is over the limit of {MAX_EVIDENCE_BYTES} bytes")));
        }
        inquest.bytes.extend_from_slice(piece);
        link.limits.bytes.grant(piece.len() as u32);
        if piece.is_empty() {
            inquest.evidence.state = codec::decode_large::<_, { 2 * MAX_EVIDENCE_BYTES }>(&inquest.bytes).ok();
            self.close_inquest(peer);
        }
        Ok(())
    }

    pub(super) fn close_inquest(&mut self, peer: PeerId) {
        let inquest = self.links.get_mut(&peer).and_then(|link| link.inquest.take());
        self.actions.extend(inquest.map(|inquest| HostAction::Inquest(inquest.evidence)));
    }

    /// Serves the links that wait for something, as far as they can be served now.
    pub(super) fn do_chores(&mut self) {
        if std::mem::take(&mut self.has_chores) {
            for peer in self.peers() {
                self.has_chores |= self.attend(peer);
            }
        }
    }

    pub(super) fn keep_snapshot_if_due(&mut self) {
        let due = self.last_kept.0 + self.settings.snapshot_interval_s * self.tick_rate;
        if matches!(self.phase, Phase::Running { .. }) && self.tick().0 >= due && self.take_snapshot(true) {
            self.last_kept = self.tick();
        }
    }

    /// True if the link still waits for something.
    fn attend(&mut self, peer: PeerId) -> bool {
        let (now, has_ended, last_tick) = (self.now, self.has_ended(), self.tick());
        let is_delay_over = self.is_delay_over();
        let link = self.link(peer);
        let is_player = link.player.is_some();
        if let Some(wrong) = link.limits.wrong_since.filter(|_| link.needs.is_none()) {
            if link.had_last_repair || (!is_player && link.stage >= Stage::Told) {
                link.limits.wrong_since = None;
            } else if now >= link.limits.next_repair || has_ended {
                link.needs = Some(if is_player { wrong.max(Tick(1)) } else { Tick(0) });
            }
        }
        // No turn can follow the end, so only the last state will do.
        let sees_the_end = is_player || (is_delay_over && link.stage >= Stage::Told);
        if let Some(needs) = link.needs.as_mut().filter(|_| has_ended && sees_the_end) {
            *needs = last_tick;
        }
        if link.inquest.as_ref().is_some_and(|inquest| now >= inquest.deadline) {
            self.close_inquest(peer);
        }
        self.serve_snapshot(peer);

        let Some(link) = self.links.get_mut(&peer) else { return false };
        let waits = link.needs.is_some() || link.inquest.is_some() || link.limits.wrong_since.is_some();
        if !waits && link.stage == Stage::Finished {
            link.stage = Stage::Done;
            self.send_frame(peer, &HostFrame::Goodbye);
            if self.link(peer).wants_replay {
                self.link(peer).stage = Stage::Fetching;
                self.actions.push_back(HostAction::SendReplay(peer));
            }
        }
        waits
    }

    fn serve_snapshot(&mut self, peer: PeerId) {
        let link = self.link(peer);
        let (Some(needs), player) = (link.needs, link.player) else { return };
        let checkpoint = self.history.checkpoint(self.visible_turns(player));
        let Some(checkpoint) = checkpoint.filter(|checkpoint| checkpoint.tick >= needs) else {
            if (player.is_some() || self.is_delay_over()) && self.tick() >= needs {
                self.take_snapshot(false);
            }
            return;
        };
        let (tick, now) = (checkpoint.tick.0.into(), self.now);
        let is_last = self.has_ended() && checkpoint.tick == self.tick();
        let tally = player.map(|player| checkpoint.tallies[player.index()].clone()).unwrap_or_default();
        self.actions.push_back(HostAction::Send(peer, Transmit::Bulk(checkpoint.frame.clone())));

        let link = self.link(peer);
        (link.needs, link.turns, link.hashes) = (None, Cursor::at(tick), SendBuffer::starting_at(tick));
        let was_wrong = link.limits.wrong_since.take().is_some();
        if was_wrong {
            (link.limits.next_repair, link.had_last_repair) = (now + REPAIR_INTERVAL, is_last);
        }
        if link.stage == Stage::Waiting {
            self.welcome(peer, Some(tally));
        } else {
            link.era = link.era.wrapping_add(1);
            self.send_frame(peer, &HostFrame::Repair(tally));
            self.send_turns(peer);
        }
        if was_wrong && player.is_some() {
            self.note(player, NoteKind::Repaired);
        }
    }

    /// False if it has to wait for a turn or for another snapshot.
    fn take_snapshot(&mut self, for_journal: bool) -> bool {
        if self.in_flight.is_some() || self.taking.is_some() {
            return false;
        }
        let tallies: Vec<_> = self.seats.iter().map(Seat::tally).collect();
        let session_state = for_journal.then(|| codec::encode(&(&tallies, self.orders_applied)));
        self.taking = Some((self.tick(), tallies));
        self.actions.push_back(HostAction::TakeSnapshot { session_state });
        true
    }
}
