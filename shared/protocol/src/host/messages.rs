//! Hearing each connection, and serving it turns.

use phalanx_lockstep::{PlayerId, StateHash, codec};
use tracing::debug;
use web_time::Instant;

use super::peer::{Peer, Stage};
use super::{HostAction, HostSession, PeerId, Phase};
use crate::channel::Batch;
use crate::limits::{MAX_CLIENT_FRAME_BYTES, MESSAGE_COST_BYTES, SPECTATOR_WINDOW_BYTES, STREAM_WINDOW_BYTES};
use crate::message::{ClientDatagram, ClientFrame, DATAGRAM_MEMORY_BYTES, HostDatagram, HostFrame};
use crate::{DisconnectCode, DisconnectReason, Transmit, Violation};

const TURN_ROOM_BYTES: u64 = 1050;

impl HostSession {
    /// A whole frame arrived on a connection's stream, after its hello.
    pub fn handle_frame(&mut self, now: Instant, peer: PeerId, frame: &[u8]) {
        self.hear(now, peer, frame, |session, player| {
            // Empty commands are a byte each on the wire, and a vector each in memory.
            match (codec::decode::<ClientFrame, { 2 * MAX_CLIENT_FRAME_BYTES }>(frame)?, player) {
                (ClientFrame::Loaded, Some(player)) => session.loaded(player),
                (ClientFrame::Pong(number), Some(player)) => session.handle_pong(player, number),
                (ClientFrame::Loaded | ClientFrame::Pong(_), None) => {}
                (ClientFrame::Commands(commands), _) => {
                    if !session.receive_commands(player, commands)? {
                        return Err(Violation::new("a gap in the commands on the stream"));
                    }
                }
                (ClientFrame::Hashes { era, hashes }, _) if era == session.link(peer).era => {
                    session.receive_hashes(peer, hashes)?;
                }
                (ClientFrame::Hashes { .. }, _) => {}
                (ClientFrame::Finished, _) if session.stage(peer) == Some(Stage::Told) => {
                    (session.link(peer).stage, session.has_chores) = (Stage::Finished, true);
                    player.inspect(|player| session.seats[player.index()].finished = true);
                }
                (ClientFrame::Finished, _) => return Err(Violation::new("finished before the match did")),
                (ClientFrame::WantReplay, _) if session.stage(peer) == Some(Stage::Told) => {
                    session.link(peer).wants_replay = true;
                }
                (ClientFrame::WantReplay, _) => return Err(Violation::new("asked for the replay out of turn")),
                (ClientFrame::Request(request), Some(player)) => {
                    if let Err(reason) = session.grant(player, request) {
                        session.send_frame(peer, &HostFrame::Denied(reason.to_owned()));
                    }
                }
                (ClientFrame::DesyncDump(piece), Some(_)) => session.receive_evidence(peer, &piece)?,
                (ClientFrame::Request(_) | ClientFrame::DesyncDump(_), None) => return Err(only_watch()),
            }
            Ok(())
        });
    }

    /// A datagram arrived.
    pub fn handle_datagram(&mut self, now: Instant, peer: PeerId, datagram: &[u8]) {
        self.hear(now, peer, datagram, |session, player| {
            let datagram = codec::decode::<ClientDatagram, DATAGRAM_MEMORY_BYTES>(datagram)?;
            let has_commands = session.receive_commands(player, datagram.commands)?;
            if datagram.era != session.link(peer).era {
                return Ok(());
            }
            if datagram.turns_received > session.visible_turns(player) {
                return Err(Violation::new("an acknowledgement of a turn that was never sent"));
            }
            session.link(peer).turns.acknowledge(datagram.turns_received);
            // A tick's hash never overtakes its commands, so a stepped match can take it for the whole answer.
            if has_commands || session.pace != super::HostPace::Stepped {
                session.receive_hashes(peer, datagram.hashes)?;
            }
            // No clock sends turns any more, so each acknowledgement makes room for the next.
            if session.has_ended() {
                session.send_turns(peer);
            }
            Ok(())
        });
    }

    /// How many turns a player, or a spectator, may have.
    pub(super) fn visible_turns(&self, player: Option<PlayerId>) -> u64 {
        if player.is_some() || self.is_delay_over() { self.history.turns.end() } else { self.history.horizon() }
    }

    pub(super) fn commands_received(&self, player: Option<PlayerId>) -> u64 {
        player.map_or(0, |player| self.seats[player.index()].commands_received)
    }

    /// Sends a client the turns that it may lack, and after the last one the end.
    pub(super) fn send_turns(&mut self, peer: PeerId) {
        let Some(player) = self.links.get(&peer).filter(|link| link.stage == Stage::Welcomed).map(|link| link.player)
        else {
            return;
        };
        let (visible, commands_received) = (self.visible_turns(player), self.commands_received(player));
        let (Some(link), turns) = (self.links.get_mut(&peer), &self.history.turns) else { return };
        if link.turns.next() < turns.first() {
            return self.dismiss(peer, DisconnectReason::new(DisconnectCode::FellBehind, "too far behind the match"));
        }
        let mut send = |transmit| self.actions.push_back(HostAction::Send(peer, transmit));
        let end = if let Phase::Ended { end, .. } = &self.phase { Some(end) } else { None };
        // After the end no later datagram would make up for a lost one, so all that is left goes on the stream.
        let room_bytes = if end.is_some() { 0 } else { TURN_ROOM_BYTES };
        let window_bytes = if player.is_some() { STREAM_WINDOW_BYTES } else { SPECTATOR_WINDOW_BYTES };
        while link.turns.streaming_bytes(turns) < window_bytes
            && let Some(batch) = link.turns.overflow(turns, visible, room_bytes)
        {
            send(Transmit::frame(&HostFrame::Turns(batch)));
        }
        if let Some(end) = end.filter(|_| link.turns.next() >= visible) {
            link.stage = Stage::Told;
            return send(Transmit::frame(&HostFrame::Ended(end.clone())));
        }
        let (era, hashes_received) = (link.era, link.hashes.end());
        let turns = link.turns.repeat(turns, visible, room_bytes);
        send(Transmit::datagram(&HostDatagram { era, commands_received, hashes_received, turns }));
    }

    pub(super) fn send_frame(&mut self, peer: PeerId, frame: &HostFrame) {
        self.send(peer, Transmit::frame(frame));
    }

    /// Does nothing for a connection that has not been welcomed, or that is being sent the replay.
    pub(super) fn send(&mut self, peer: PeerId, transmit: Transmit) {
        if self.is_welcomed(peer) {
            self.actions.push_back(HostAction::Send(peer, transmit));
        }
    }

    pub(super) fn link(&mut self, peer: PeerId) -> &mut Peer {
        self.links.get_mut(&peer).expect("the peer was found among the links")
    }

    /// Handles a message from a peer that has been let in, and dismisses the peer if that fails.
    fn hear(
        &mut self,
        now: Instant,
        peer: PeerId,
        message: &[u8],
        handle: impl FnOnce(&mut Self, Option<PlayerId>) -> Result<(), Violation>,
    ) {
        self.now = now;
        let tick = self.tick();
        let Some(link) = self.links.get_mut(&peer) else { return };
        link.heard_at = tick;
        let (player, cost_bytes) = (link.player, message.len().max(MESSAGE_COST_BYTES));
        let heard = if !link.limits.bytes.take(cost_bytes.try_into().unwrap_or(u32::MAX), now) {
            Err(DisconnectReason::new(
                DisconnectCode::OverLimit,
                "the client sends more bytes a second than are allowed",
            ))
        } else if link.stage == Stage::Waiting {
            Err(Violation::new("a message before the welcome").into())
        } else if link.stage == Stage::Fetching {
            // Its part in the match is over. Datagrams may still be on their way.
            Ok(())
        } else {
            handle(self, player).map_err(DisconnectReason::from)
        };
        if let Some(player) = player {
            self.mark_heard(player);
        }
        if let Err(dismissal) = heard {
            self.dismiss(peer, dismissal);
        }
    }

    /// False if earlier commands are still on their way.
    fn receive_commands(&mut self, player: Option<PlayerId>, commands: Batch<Vec<u8>>) -> Result<bool, Violation> {
        match player {
            Some(_) if !self.committed && !commands.items.is_empty() => Err(Violation::new("a command in the lobby")),
            Some(player) => self.queue_commands(player, commands),
            None if commands.items.is_empty() => Ok(true),
            None => Err(only_watch()),
        }
    }

    /// Queues a player's commands that are new. It returns false if earlier ones are still on their way.
    fn queue_commands(&mut self, player: PlayerId, batch: Batch<Vec<u8>>) -> Result<bool, Violation> {
        let received = &mut self.seats[player.index()].commands_received;
        let Some(commands) = batch.from(*received) else { return Ok(false) };
        for command in commands {
            debug!(%player, command = *received, bytes = command.len(), "command received");
            self.sequencer.push_remote_command(player, command).map_err(|error| Violation::new(error.to_string()))?;
            *received += 1;
        }
        Ok(true)
    }

    fn receive_hashes(&mut self, peer: PeerId, batch: Batch<StateHash>) -> Result<(), Violation> {
        let player = self.link(peer).player;
        let last_tick = self.visible_turns(player);
        let hashes = &mut self.link(peer).hashes;
        for hash in batch.from(hashes.end()).into_iter().flatten() {
            if hashes.end() > last_tick {
                return Err(Violation::new("a hash of a tick that is yet to come"));
            }
            hashes.push(hash);
        }
        self.judge(peer);
        Ok(())
    }
}

fn only_watch() -> Violation {
    Violation::new("a spectator can only watch")
}
