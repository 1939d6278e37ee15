//! A client's handling of the host's frames and datagrams.

use std::time::Duration;

use phalanx_lockstep::limits::{MAX_PLAYERS, MAX_TICKS};
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{Action, EndStatus, Input, Note, NoteKind, PlayerId, Tick, Turn, codec};
use tracing::debug;
use web_time::Instant;

use super::{ClientEvent, ClientSession, DownloadState, JitterBuffer};
use crate::channel::{Batch, ChannelItem, SendBuffer, SendCursor};
use crate::limits::{MAX_CHAT_CHARS, MAX_HOST_FRAME_BYTES, MAX_UNREAD_BYTES};
use crate::message::{ClientFrame, DATAGRAM_MEMORY_BYTES, HostDatagram, HostFrame, MAX_COMMANDS, SealedTurn, Snapshot};
use crate::{CommandTally, ProtocolViolation, SeatRequest, Status};

impl ClientSession {
    /// Handles a whole frame from the stream.
    pub fn handle_frame(&mut self, now: Instant, frame: &[u8]) -> Result<(), ProtocolViolation> {
        self.handle_sign_of_life();
        let bytes = frame.len();
        match (codec::decode_large::<HostFrame, MAX_HOST_FRAME_BYTES>(frame)?, self.welcomed) {
            (HostFrame::Setup(id, setup), false) if self.setup.is_none() => {
                self.setup = Some(id);
                self.emit(ClientEvent::Setup(setup), bytes)?;
            }
            (HostFrame::Snapshot(snapshot), _) if snapshot.tick.0 <= MAX_TICKS => self.snapshot = Some(snapshot),
            (HostFrame::Welcome { player, commands_received, period_ns, skipped, reconnect_s }, false)
                if self.setup.is_some() =>
            {
                self.reconnect_window = Duration::from_secs(reconnect_s.into());
                self.turn_period = Duration::from_nanos(period_ns.into());
                self.jitter_buffer = JitterBuffer::new(if self.uses_jitter_buffer { period_ns } else { 0 });
                if let Some(skipped) = skipped {
                    self.apply_snapshot(skipped)?;
                }
                self.handle_welcome(player, commands_received)?;
            }
            (HostFrame::Repair(skipped), true) => {
                self.epoch = self.epoch.wrapping_add(1);
                self.apply_snapshot(skipped)?;
            }
            (HostFrame::Started, true) => self.mark_started()?,
            (HostFrame::Turns(turns), true) => self.receive_turns(now, turns)?,
            (HostFrame::Desync { tick, wants_dump }, true) => {
                self.emit(ClientEvent::Desync { tick, wants_dump }, 0)?;
            }
            (HostFrame::Note(note), true) => self.receive_note(note, bytes)?,
            (HostFrame::Status(status), true) => self.receive_status(status, bytes)?,
            (HostFrame::Denied(reason), true) => {
                self.emit(ClientEvent::Denied(sanitize(&reason, MAX_CHAT_CHARS)), bytes)?
            }
            (HostFrame::Ended(mut end), true) if !self.has_ended() => {
                if let EndStatus::Aborted(reason) = &mut end.conclusion {
                    *reason = sanitize(reason, MAX_CHAT_CHARS);
                }
                debug!(tick = %end.ticks, hash = %end.hash, result = ?end.to_string(), "match ended");
                self.end = Some(end.clone());
                if matches!(self.download, DownloadState::Wanted) {
                    self.send_frame(&ClientFrame::WantReplay);
                }
                self.release_held_events(u64::MAX);
                self.emit(ClientEvent::Ended(end), bytes)?;
                // The host may close the match before the last turn has been played out, so this can't wait for that.
                if self.is_playing_out() {
                    self.finish();
                }
            }
            (HostFrame::Goodbye, true) if self.finished => {
                self.goodbye_received = true;
                self.download.begin(now);
            }
            (HostFrame::HoldUntil(tick), true) if self.player.is_none() => {
                if !self.has_ended() {
                    self.hold_until = tick;
                    self.jitter_buffer.fix_schedule(tick.0.into(), now);
                }
            }
            (HostFrame::Ping(number), true) => self.send_frame(&ClientFrame::Pong(number)),
            (frame, true) => self.download.receive(now, frame)?,
            _ => return Err(ProtocolViolation::new("a frame out of its order")),
        }
        Ok(())
    }

    /// Handles a datagram.
    pub fn handle_datagram(&mut self, now: Instant, datagram: &[u8]) -> Result<(), ProtocolViolation> {
        self.handle_sign_of_life();
        // A datagram can overtake a welcome or a repair, or be overtaken by one. What it holds will be repeated.
        if !self.welcomed {
            return Ok(());
        }
        let datagram = codec::decode::<HostDatagram, DATAGRAM_MEMORY_BYTES>(datagram)?;
        if datagram.epoch != self.epoch {
            return Ok(());
        }
        if datagram.commands_received > self.outbox.commands.end() || datagram.hashes_received > self.hashes.end() {
            return Err(ProtocolViolation::new("an acknowledgement of what was never sent"));
        }
        self.outbox.cursor.acknowledge(datagram.commands_received);
        self.hashes_cursor.acknowledge(datagram.hashes_received);
        self.hashes.discard_before(datagram.hashes_received);
        self.receive_turns(now, datagram.turns)
    }

    fn handle_welcome(&mut self, player: Option<PlayerId>, received: u64) -> Result<(), ProtocolViolation> {
        let as_asked = player.is_none() == (self.credentials.seat_request == SeatRequest::Spectator);
        if !as_asked || player.is_some_and(|player| player.index() >= MAX_PLAYERS) || received > MAX_COMMANDS {
            return Err(ProtocolViolation::new("a welcome out of range"));
        }
        debug!(?player, commands_received = received, "welcomed by the host");
        self.outbox.resume_from(received);
        self.hashes_cursor = SendCursor::at(self.hashes.first());
        self.release_held_events(u64::MAX);
        self.welcomed = true;
        if self.is_ready != self.hello_was_ready {
            self.set_ready(self.is_ready);
        }
        self.player = player;
        self.epoch = 0;
        self.last_datagram = None;
        if self.loaded {
            self.send_frame(&ClientFrame::Loaded);
        }
        if let Some(resignation) = self.resignation.clone() {
            self.stream_commands(0);
            self.send_frame(&ClientFrame::Request(resignation));
        }
        self.emit(ClientEvent::Seated(player), 0)
    }

    /// Continues from the pending snapshot, and drops the turns that have not been polled.
    fn apply_snapshot(&mut self, mut skipped: CommandTally) -> Result<(), ProtocolViolation> {
        let snapshot = self.snapshot.take().filter(|_| skipped.settled <= MAX_COMMANDS);
        let Snapshot { tick, chain_hash, state } =
            snapshot.ok_or_else(|| ProtocolViolation::new("a snapshot is missing"))?;
        self.release_held_events(u64::MAX);
        self.events.retain(|(event, _)| !matches!(event, ClientEvent::Turn(..)));
        self.unread_bytes = self.events.iter().map(|(_, bytes)| bytes).sum();
        self.turns_received = tick.0.into();
        self.chain_hash = chain_hash;
        self.hashes = SendBuffer::starting_at(tick.0.into());
        self.hashes_cursor = SendCursor::at(tick.0.into());
        debug!(%tick, "snapshot received");
        self.outbox.skip_to(skipped.settled);
        self.jitter_buffer.reset();
        for (_, reason) in &mut skipped.refused {
            *reason = sanitize(reason, MAX_CHAT_CHARS);
        }
        let bytes = state.as_ref().map_or(0, |state| state.size_bytes()) + skipped.refused.len() * MAX_CHAT_CHARS;
        self.emit(ClientEvent::Snapshot { tick, state, skipped }, bytes)?;
        self.snapshots_unread += 1;
        Ok(())
    }

    fn mark_started(&mut self) -> Result<(), ProtocolViolation> {
        if self.started {
            return Ok(());
        }
        self.started = true;
        self.emit(ClientEvent::Started, 0)
    }

    fn receive_turns(&mut self, now: Instant, turns: Batch<SealedTurn>) -> Result<(), ProtocolViolation> {
        self.owes_acknowledgement |= !turns.items.is_empty();
        let first = self.turns_received;
        for turn in turns.items_from(first).into_iter().flatten() {
            if self.has_ended() || self.turns_received >= MAX_TICKS.into() {
                return Err(ProtocolViolation::new("a turn after the end"));
            }
            self.mark_started()?;
            let ours = |input: &&Input| Some(input.player) == self.player && matches!(input.action, Action::Command(_));
            let own_commands = turn.inputs.iter().filter(ours).count() as u64;
            self.outbox.record_sealed(own_commands);
            if !turn.inputs.is_empty() {
                debug!(tick = self.turns_received, inputs = turn.inputs.len(), own_commands, "turn received");
            }
            self.chain_hash = self.chain_hash.after(&turn);
            let bytes = turn.wire_bytes() as usize + size_of_val(turn.inputs.as_slice());
            let tick = Tick(self.turns_received as u32);
            self.emit(ClientEvent::Turn(Turn { tick, inputs: turn.inputs }, turn.short_hash), bytes)?;
            self.turns_received += 1;
            self.release_held_events(self.turns_received);
        }
        self.jitter_buffer.record_arrival(first, self.turns_received, now);
        Ok(())
    }

    /// Sanitizes a note and queues it. The host has sanitized it too, but a client does not trust the host.
    fn receive_note(&mut self, mut note: Note, bytes: usize) -> Result<(), ProtocolViolation> {
        note.kind.clean(MAX_CHAT_CHARS);
        let ends_stall =
            matches!(note.kind, NoteKind::Unpaused { .. } | NoteKind::HostResumed | NoteKind::OutageEnded { .. });
        if ends_stall && !self.jitter_buffer.is_fixed() {
            self.jitter_buffer.reset();
        }
        self.emit(ClientEvent::Note(note), bytes)
    }

    fn receive_status(&mut self, mut status: Status, bytes: usize) -> Result<(), ProtocolViolation> {
        let is_seat = |player: &PlayerId| player.index() < status.seats.len();
        let mut named = status.outage.iter().flat_map(|outage| outage.missing.iter().chain(&outage.agreed));
        if !named.all(is_seat) {
            return Err(ProtocolViolation::new("a wait for a seat that the match does not have"));
        }
        if status.seats.len() > MAX_PLAYERS {
            return Err(ProtocolViolation::new("too many seats"));
        }
        let names = status.seats.iter_mut().map(|seat| &mut seat.name);
        for text in names.chain(&mut status.held) {
            *text = sanitize(text, MAX_CHAT_CHARS);
        }
        self.emit(ClientEvent::Status(status), bytes)
    }

    /// Queues an event, and counts its memory against the limit.
    fn emit(&mut self, event: ClientEvent, payload_bytes: usize) -> Result<(), ProtocolViolation> {
        let bytes = payload_bytes + size_of::<ClientEvent>();
        if self.unread_bytes + bytes > MAX_UNREAD_BYTES {
            return Err(ProtocolViolation::new(format!("over {MAX_UNREAD_BYTES} bytes are waiting to be simulated")));
        }
        self.unread_bytes += bytes;
        if matches!(event, ClientEvent::Note(_) | ClientEvent::Status(_))
            && u64::from(self.hold_until.0) > self.turns_received
        {
            self.held_events.push_back((self.hold_until, event, bytes));
        } else {
            self.events.push_back((event, bytes));
        }
        Ok(())
    }

    /// Queues the held events that belong before the turn of `tick`.
    fn release_held_events(&mut self, tick: u64) {
        while let Some((_, event, bytes)) = self.held_events.pop_front_if(|(held, ..)| u64::from(held.0) <= tick) {
            self.events.push_back((event, bytes));
        }
        if u64::from(self.hold_until.0) <= tick {
            self.hold_until = Tick(0);
        }
    }
}
