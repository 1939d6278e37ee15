//! The host's handling of its peers' frames and datagrams, and its sending of turns.

use phalanx_lockstep::{PlayerId, StateHash, codec};
use tracing::debug;
use web_time::Instant;

use super::peer::{Peer, PeerPhase};
use super::{HostAction, HostSession, PeerId, SessionPhase};
use crate::channel::Batch;
use crate::limits::{MAX_CLIENT_FRAME_BYTES, MESSAGE_COST_BYTES, SPECTATOR_WINDOW_BYTES, STREAM_WINDOW_BYTES};
use crate::message::{ClientDatagram, ClientFrame, DATAGRAM_MEMORY_BYTES, HostDatagram, HostFrame};
use crate::{DisconnectCode, DisconnectReason, ProtocolViolation, Transmit};

/// The space for turns in a datagram.
const TURN_BUDGET_BYTES: u64 = 1050;

impl HostSession {
    /// Handles a whole frame from a connection's stream, after its hello.
    pub fn handle_frame(&mut self, now: Instant, peer_id: PeerId, frame: &[u8]) {
        self.handle_message(now, peer_id, frame, |session, player| {
            // Empty commands are a byte each on the wire, and a vector each in memory.
            match (codec::decode::<ClientFrame, { 2 * MAX_CLIENT_FRAME_BYTES }>(frame)?, player) {
                (ClientFrame::Loaded, Some(player)) => session.handle_loaded(player),
                (ClientFrame::Pong(number), Some(player)) => session.handle_pong(player, number),
                (ClientFrame::Ready(is_ready), Some(_)) => session.handle_ready(peer_id, is_ready),
                (ClientFrame::Loaded | ClientFrame::Pong(_) | ClientFrame::Ready(_), None) => {}
                (ClientFrame::Commands(commands), _) => {
                    if !session.receive_commands(player, commands)? {
                        return Err(ProtocolViolation::new("a gap in the commands on the stream"));
                    }
                }
                (ClientFrame::Hashes { epoch, hashes }, _) if epoch == session.peer_mut(peer_id).epoch => {
                    session.receive_hashes(peer_id, hashes)?;
                }
                (ClientFrame::Hashes { .. }, _) => {}
                (ClientFrame::Finished, _) if session.peer_phase(peer_id) == Some(PeerPhase::EndSent) => {
                    session.peer_mut(peer_id).phase = PeerPhase::Finished;
                    session.peers_need_service = true;
                    if let Some(player) = player {
                        session.seats[player.index()].finished = true;
                    }
                }
                (ClientFrame::Finished, _) => return Err(ProtocolViolation::new("finished before the match did")),
                (ClientFrame::WantReplay, _) if session.peer_phase(peer_id) == Some(PeerPhase::EndSent) => {
                    session.peer_mut(peer_id).wants_replay = true;
                }
                (ClientFrame::WantReplay, _) => return Err(ProtocolViolation::new("asked for the replay out of turn")),
                (ClientFrame::Request(request), Some(player)) => {
                    if let Err(reason) = session.handle_request(player, request) {
                        session.send_frame(peer_id, &HostFrame::Denied(reason.to_owned()));
                    }
                }
                (ClientFrame::DesyncDump(piece), Some(_)) => session.receive_desync_dump(peer_id, &piece)?,
                (ClientFrame::Request(_) | ClientFrame::DesyncDump(_), None) => return Err(spectator_violation()),
            }
            Ok(())
        });
    }

    /// Handles a datagram.
    pub fn handle_datagram(&mut self, now: Instant, peer_id: PeerId, datagram: &[u8]) {
        self.handle_message(now, peer_id, datagram, |session, player| {
            let datagram = codec::decode::<ClientDatagram, DATAGRAM_MEMORY_BYTES>(datagram)?;
            let has_commands = session.receive_commands(player, datagram.commands)?;
            if datagram.epoch != session.peer_mut(peer_id).epoch {
                return Ok(());
            }
            if datagram.turns_received > session.visible_turns(player) {
                return Err(ProtocolViolation::new("an acknowledgement of a turn that was never sent"));
            }
            session.peer_mut(peer_id).turns.acknowledge(datagram.turns_received);
            // A tick's hash never overtakes its commands, so a stepped match can take it for the whole answer.
            if has_commands || session.pace != super::HostPace::Stepped {
                session.receive_hashes(peer_id, datagram.hashes)?;
            }
            // No clock sends turns any more, so each acknowledgement makes room for the next.
            if session.has_ended() {
                session.send_turns(peer_id);
            }
            Ok(())
        });
    }

    /// How many turns a player, or a spectator, may have.
    pub(super) fn visible_turns(&self, player: Option<PlayerId>) -> u64 {
        if player.is_some() || self.is_spectator_delay_over() {
            self.history.turns.end()
        } else {
            self.history.spectator_turns()
        }
    }

    pub(super) fn commands_received(&self, player: Option<PlayerId>) -> u64 {
        player.map_or(0, |player| self.seats[player.index()].commands_received)
    }

    /// Sends a client the turns that it may lack, and after the last one the end.
    pub(super) fn send_turns(&mut self, peer_id: PeerId) {
        let Some(player) =
            self.peers.get(&peer_id).filter(|peer| peer.phase == PeerPhase::Welcomed).map(|peer| peer.player)
        else {
            return;
        };
        let visible = self.visible_turns(player);
        let commands_received = self.commands_received(player);
        let Some(peer) = self.peers.get_mut(&peer_id) else { return };
        let turns = &self.history.turns;
        if peer.turns.next() < turns.first() {
            return self
                .disconnect(peer_id, DisconnectReason::new(DisconnectCode::FellBehind, "too far behind the match"));
        }
        let mut send = |transmit| self.actions.push_back(HostAction::Send(peer_id, transmit));
        let end = if let SessionPhase::Ended { end, .. } = &self.phase { Some(end) } else { None };
        // After the end no later datagram would make up for a lost one, so all that is left goes on the stream.
        let budget_bytes = if end.is_some() { 0 } else { TURN_BUDGET_BYTES };
        let window_bytes = if player.is_some() { STREAM_WINDOW_BYTES } else { SPECTATOR_WINDOW_BYTES };
        while peer.turns.streaming_bytes(turns) < window_bytes
            && let Some(batch) = peer.turns.next_stream_batch(turns, visible, budget_bytes)
        {
            send(Transmit::frame(&HostFrame::Turns(batch)));
        }
        if let Some(end) = end.filter(|_| peer.turns.next() >= visible) {
            peer.phase = PeerPhase::EndSent;
            return send(Transmit::frame(&HostFrame::Ended(end.clone())));
        }
        let epoch = peer.epoch;
        let hashes_received = peer.hashes.end();
        let turns = peer.turns.datagram_batch(turns, visible, budget_bytes);
        send(Transmit::datagram(&HostDatagram { epoch, commands_received, hashes_received, turns }));
    }

    pub(super) fn send_frame(&mut self, peer_id: PeerId, frame: &HostFrame) {
        self.send(peer_id, Transmit::frame(frame));
    }

    /// Queues a transmit, unless the connection has not been welcomed or is being sent the replay.
    pub(super) fn send(&mut self, peer_id: PeerId, transmit: Transmit) {
        if self.is_welcomed(peer_id) {
            self.actions.push_back(HostAction::Send(peer_id, transmit));
        }
    }

    pub(super) fn peer_mut(&mut self, peer_id: PeerId) -> &mut Peer {
        self.peers.get_mut(&peer_id).expect("the peer is connected")
    }

    /// Rate-limits a message from an admitted peer and passes it to `handle`. Disconnects the peer if either fails.
    fn handle_message(
        &mut self,
        now: Instant,
        peer_id: PeerId,
        message: &[u8],
        handle: impl FnOnce(&mut Self, Option<PlayerId>) -> Result<(), ProtocolViolation>,
    ) {
        self.now = now;
        let tick = self.tick();
        let Some(peer) = self.peers.get_mut(&peer_id) else { return };
        peer.heard_tick = tick;
        let player = peer.player;
        let cost_bytes = message.len().max(MESSAGE_COST_BYTES);
        let result = if !peer.limits.bytes.take(cost_bytes.try_into().unwrap_or(u32::MAX), now) {
            Err(DisconnectReason::new(
                DisconnectCode::OverLimit,
                "the client sends more bytes a second than are allowed",
            ))
        } else if peer.phase == PeerPhase::AwaitingSnapshot {
            Err(ProtocolViolation::new("a message before the welcome").into())
        } else if peer.phase == PeerPhase::FetchingReplay {
            // Its part in the match is over. Datagrams may still be on their way.
            Ok(())
        } else {
            handle(self, player).map_err(DisconnectReason::from)
        };
        if let Some(player) = player {
            self.mark_heard(player);
        }
        if let Err(reason) = result {
            self.disconnect(peer_id, reason);
        }
    }

    /// Checks that the peer may send commands, and queues them. False if earlier ones are still on their way.
    fn receive_commands(
        &mut self,
        player: Option<PlayerId>,
        commands: Batch<Vec<u8>>,
    ) -> Result<bool, ProtocolViolation> {
        match player {
            Some(_) if !self.has_started && !commands.items.is_empty() => {
                Err(ProtocolViolation::new("a command in the lobby"))
            }
            Some(player) => self.queue_commands(player, commands),
            None if commands.items.is_empty() => Ok(true),
            None => Err(spectator_violation()),
        }
    }

    /// Queues a player's commands that are new. It returns false if earlier ones are still on their way.
    fn queue_commands(&mut self, player: PlayerId, batch: Batch<Vec<u8>>) -> Result<bool, ProtocolViolation> {
        let received = &mut self.seats[player.index()].commands_received;
        let Some(commands) = batch.items_from(*received) else { return Ok(false) };
        for command in commands {
            debug!(%player, command = *received, bytes = command.len(), "command received");
            self.sequencer
                .push_remote_command(player, command)
                .map_err(|error| ProtocolViolation::new(error.to_string()))?;
            *received += 1;
        }
        Ok(true)
    }

    fn receive_hashes(&mut self, peer_id: PeerId, batch: Batch<StateHash>) -> Result<(), ProtocolViolation> {
        let player = self.peer_mut(peer_id).player;
        let last_tick = self.visible_turns(player);
        let hashes = &mut self.peer_mut(peer_id).hashes;
        for hash in batch.items_from(hashes.end()).into_iter().flatten() {
            if hashes.end() > last_tick {
                return Err(ProtocolViolation::new("a hash of a tick that is yet to come"));
            }
            hashes.push(hash);
        }
        self.compare_hashes(peer_id);
        Ok(())
    }
}

fn spectator_violation() -> ProtocolViolation {
    ProtocolViolation::new("a spectator can only watch")
}
