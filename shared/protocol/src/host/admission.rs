//! Admission of players and spectators, and removal of their connections.

use phalanx_lockstep::text::{distinct_name, sanitize};
use phalanx_lockstep::{NoteKind, PlayerId, PlayerKey, Tick};
use tracing::debug;
use web_time::Instant;

use super::peer::{Peer, PeerLimits, PeerPhase};
use super::seat::HostSeat;
use super::{
    AddressKey, HostAction, HostSession, PeerAddress, PeerId, SeatAssignment, SeatOwner, SessionPhase, match_over,
};
use crate::limits::{CATCH_UP_TURNS, MAX_NAME_CHARS, SPECTATOR_BYTE_RATE};
use crate::message::HostFrame;
use crate::{
    CommandTally, Credentials, DisconnectCode, DisconnectReason, GameBuild, Hello, PeerIdentity, ProtocolViolation,
    SeatRequest, SecretDigest, Transmit,
};

/// The maximum age of the snapshot for a joining player. Reusing one keeps joins from forcing snapshot after snapshot.
const MAX_JOIN_SNAPSHOT_AGE_S: u32 = 2;

impl HostSession {
    /// Handles a new connection's hello: admits it to its own seat, to an open one or as a spectator, or disconnects
    /// it.
    pub fn handle_hello(
        &mut self,
        now: Instant,
        peer_id: PeerId,
        address: PeerAddress,
        hello: &Hello,
        identity: &PeerIdentity,
    ) {
        self.now = now;
        let player = match self.admit(address.key, hello, identity) {
            Ok(player) => player,
            Err(reason) => return self.actions.push_back(HostAction::Disconnect(peer_id, reason)),
        };
        let mut replaced = None;
        if let Some(replaced_id) = self.existing_peer(player, hello) {
            let reason = DisconnectReason::new(DisconnectCode::Replaced, "another connection has taken this seat");
            self.actions.push_back(HostAction::Disconnect(replaced_id, reason));
            replaced = self.remove_peer(replaced_id);
        }
        // A client that was killed can be back before its old connection has timed out.
        if let Some(replaced) = &replaced {
            self.note_left(replaced);
        }
        let limits = match player {
            Some(player) => self.seats[player.index()].limits,
            None => replaced.map_or(PeerLimits::new(SPECTATOR_BYTE_RATE, now), |replaced| replaced.limits),
        };
        self.peers.insert(peer_id, Peer::new(player, hello, identity, limits, self.tick()));
        if let Some(player) = player {
            self.assign_seat(player, peer_id, address, &hello.credentials, identity.key);
        }
        if hello.setup.is_none() {
            self.actions.push_back(HostAction::Send(peer_id, Transmit::Bulk(self.setup_frame.clone())));
        }

        let visible = self.visible_turns(player);
        // A player would take the commands before a takeover for its own.
        let first = if player.is_some() { self.history.start.0.into() } else { 0 };
        let shares_history = (first..=visible).contains(&hello.turns_received)
            && self.history.chain_hash(hello.turns_received) == Some(hello.chain_hash);
        let newest = self.history.newest_snapshot(visible).map_or(0, |snapshot| snapshot.tick.0.into());
        // A spectator only gets snapshots that exist already.
        let snapshot_tick = if player.is_some() { visible } else { newest };
        self.peers_need_service = true;
        if shares_history && snapshot_tick <= hello.turns_received + CATCH_UP_TURNS {
            self.welcome(peer_id, None);
        } else {
            let oldest = player.map_or(0, |_| self.tick().0.saturating_sub(MAX_JOIN_SNAPSHOT_AGE_S * self.tick_rate));
            self.peer_mut(peer_id).needs_snapshot = Some(Tick(oldest));
        }
    }

    /// Handles the loss of a connection.
    pub fn handle_disconnected(&mut self, now: Instant, peer_id: PeerId) {
        self.now = now;
        self.handle_peer_left(peer_id);
    }

    /// Sends the welcome, the status and any turns. `skipped` is the tally of the snapshot that was just sent, if one
    /// was.
    pub(super) fn welcome(&mut self, peer_id: PeerId, skipped: Option<CommandTally>) {
        let peer = self.peer_mut(peer_id);
        peer.phase = PeerPhase::Welcomed;
        let player = peer.player;
        debug!(peer = peer_id.0, ?player, from_snapshot = skipped.is_some(), "peer welcomed");
        let commands_received = self.commands_received(player);
        let period_ns = self.turns_a_second().map_or(0, |rate| 1_000_000_000 / rate);
        let reconnect_s = self.settings.outage_wait_s.max(self.settings.grace_s);
        self.send_frame(peer_id, &HostFrame::Welcome { player, commands_received, period_ns, skipped, reconnect_s });
        let status = if player.is_some() { self.status() } else { self.spectator_queue.status.clone() };
        self.send_frame(peer_id, &HostFrame::Status(status));
        if self.journal_open || self.has_ended() {
            self.send_frame(peer_id, &HostFrame::Started);
            if player.is_none() && self.visible_turns(None) > self.history.spectator_turns() {
                let first_held = self.history.spectator_turns().max(self.peer_mut(peer_id).turns.next());
                self.send_frame(peer_id, &HostFrame::HoldUntil(Tick(first_held as u32)));
            }
            self.send_turns(peer_id);
        }
    }

    /// Marks the player as loaded. If loading outlasted the grace period, this takes the seat back from its bot.
    pub(super) fn handle_loaded(&mut self, player: PlayerId) {
        let seat = &mut self.seats[player.index()];
        seat.absent_since = None;
        if seat.bot_controlled {
            seat.bot_controlled = false;
            self.stop_bot(player);
            self.note(Some(player), NoteKind::Rejoined);
        }
    }

    /// Stops the bot that stood in for a player, and drops its waiting commands.
    fn stop_bot(&mut self, player: PlayerId) {
        self.sequencer.clear_bot_commands(player);
        self.actions.push_back(HostAction::SetBot(player, None));
    }

    pub(super) fn disconnect(&mut self, peer_id: PeerId, reason: DisconnectReason) {
        self.actions.push_back(HostAction::Disconnect(peer_id, reason));
        self.handle_peer_left(peer_id);
    }

    /// Checks a hello. Returns the client's seat, `None` for a spectator, or the reason for refusing it.
    fn admit(
        &mut self,
        address_key: AddressKey,
        hello: &Hello,
        identity: &PeerIdentity,
    ) -> Result<Option<PlayerId>, DisconnectReason> {
        let Credentials { game, game_version, build, token, seat_request, .. } = &hello.credentials;
        self.build.check_client(&GameBuild { game: game.clone(), version: *game_version, fingerprint: *build })?;
        if hello.setup.is_some_and(|setup| setup != self.setup_id) {
            let reason = "the match that was joined is gone, and another match has taken its name";
            return Err(DisconnectReason::new(DisconnectCode::NoSuchMatch, reason));
        }
        if hello.first_hash > hello.turns_received.saturating_add(1) {
            return Err(ProtocolViolation::new("a hash of a turn that was never received").into());
        }
        if matches!(self.phase, SessionPhase::Ended { past_deadline: true, .. } | SessionPhase::Closed) {
            return Err(match_over());
        }
        let owner = |player: &PlayerId| &self.seats[player.index()].assignment.owner;
        let own = SeatOwner::Token(token.digest());
        if let Some(player) =
            self.players().find(|player| *seat_request != SeatRequest::Spectator && *owner(player) == own)
        {
            let assignment = &self.seats[player.index()].assignment;
            if assignment.name.is_empty() && assignment.key.is_none() {
                let matters = |refusal: &DisconnectReason| {
                    refusal.kind != DisconnectCode::Name || !assignment.label.is_name_fixed
                };
                identity.refusal.clone().filter(matters).map_or(Ok(()), Err)?;
            }
            // The organiser may hand a reserved seat's token to somebody else, so only a key is kept out here.
            self.check_not_kicked(identity.key, None)?;
            return self.charge_for_seat(address_key, player);
        }
        let open = self.open_seat_for(&hello.credentials);
        if *seat_request == SeatRequest::Spectator {
            self.check_spectator_key(&hello.credentials)?;
        }
        self.password_limiter.check_password(
            (self.password, hello.credentials.password),
            "the match",
            address_key,
            self.now,
        )?;
        if *seat_request != SeatRequest::Spectator {
            identity.refusal.clone().map_or(Ok(()), Err)?;
            self.check_not_kicked(identity.key, Some(token.digest()))?;
        }
        let max_spectators = self.settings.spectators;
        let spectators = self.peers.values().filter(|peer| peer.player.is_none());
        let reason = match (*seat_request, open) {
            (SeatRequest::Spectator, _)
                if spectators.count() < max_spectators.into() || self.existing_peer(None, hello).is_some() =>
            {
                return Ok(None);
            }
            (SeatRequest::Spectator, _) => format!("the match has room for {max_spectators} spectators, and no more"),
            (_, Some(player)) => return self.charge_for_seat(address_key, player),
            (SeatRequest::Seat(seat), None) => format!("seat {seat} of the match is not open"),
            (SeatRequest::Team(team), None) => format!("team {} has no open seat", team.0),
            (SeatRequest::Any, None) => "every seat of the match is taken, or reserved for another token".to_owned(),
        };
        Err(DisconnectReason::new(DisconnectCode::Full, reason))
    }

    /// Of the open seats that the client would accept, the one that is labelled with its name, or else the first.
    fn open_seat_for(&self, credentials: &Credentials) -> Option<PlayerId> {
        let assignment = |player: PlayerId| &self.seats[player.index()].assignment;
        let fits = |player: &PlayerId| match credentials.seat_request {
            SeatRequest::Seat(seat) => *player == seat,
            SeatRequest::Team(team) => self.teams[player.index()] == team,
            _ => true,
        };
        let open = self.players().filter(|&player| assignment(player).owner == SeatOwner::Nobody).filter(fits);
        open.min_by_key(|&player| credentials.name.is_empty() || assignment(player).label.name != credentials.name)
    }

    fn check_spectator_key(&self, credentials: &Credentials) -> Result<(), DisconnectReason> {
        let reason = match credentials.spectator_key {
            _ if self.settings.open_spectating => return Ok(()),
            Some(key) if Some(key.digest()) == self.spectator_key => return Ok(()),
            Some(_) => "the spectator URL is not this match's",
            None => "watching takes the match's spectator URL, and not its join URL",
        };
        Err(DisconnectReason::new(DisconnectCode::SpectatorKey, reason))
    }

    /// The name for a seat, with a number if another seat has it.
    pub(super) fn distinct_name(&self, player: PlayerId, name: &str) -> String {
        let others = self.players().filter(|&other| other != player);
        let taken: Vec<&str> = others.map(|other| self.seats[other.index()].assignment.shown_name()).collect();
        distinct_name(name, &taken, MAX_NAME_CHARS)
    }

    fn name_for(&self, player: PlayerId, credentials: &Credentials) -> String {
        let label = &self.seats[player.index()].assignment.label;
        let given = sanitize(&credentials.name, MAX_NAME_CHARS);
        if !label.name.is_empty() && (label.is_name_fixed || given.is_empty()) {
            return label.name.clone();
        }
        self.distinct_name(player, &if given.is_empty() { format!("player {player}") } else { given })
    }

    /// Charges a join to the rate limits of the seat and the address. Returns the seat if both allow it.
    fn charge_for_seat(
        &mut self,
        address_key: AddressKey,
        player: PlayerId,
    ) -> Result<Option<PlayerId>, DisconnectReason> {
        let seat = &mut self.seats[player.index()];
        if seat.kicked {
            return Err(DisconnectReason::kicked(""));
        }
        let is_open = !self.has_started && !seat.reserved;
        if is_open && !self.join_limiter.allows(address_key, self.now) {
            return Err(DisconnectReason::new(DisconnectCode::Busy, "your address has joined the lobby too often"));
        }
        if !seat.rejoin_limiter.take(1, self.now) {
            return Err(DisconnectReason::new(DisconnectCode::Busy, "the seat has been rejoined too often"));
        }
        if is_open {
            self.join_limiter.charge(address_key, self.now);
        }
        Ok(Some(player))
    }

    fn check_not_kicked(&self, key: Option<PlayerKey>, token: Option<SecretDigest>) -> Result<(), DisconnectReason> {
        let mut kicked = self.kicked_from_lobby.iter();
        match kicked.any(|&(its_key, its_token)| (key.is_some() && its_key == key) || token == Some(its_token)) {
            true => Err(DisconnectReason::kicked("")),
            false => Ok(()),
        }
    }

    /// The connection that this client has already.
    fn existing_peer(&self, player: Option<PlayerId>, hello: &Hello) -> Option<PeerId> {
        let token = hello.credentials.token.digest();
        self.peers.iter().find(|(_, peer)| peer.player == player && peer.token == token).map(|(peer_id, _)| *peer_id)
    }

    /// Assigns a connection to a seat, and publishes the join.
    fn assign_seat(
        &mut self,
        player: PlayerId,
        peer_id: PeerId,
        address: PeerAddress,
        credentials: &Credentials,
        key: Option<PlayerKey>,
    ) {
        let name = self.name_for(player, credentials);
        self.mark_heard(player);
        let seat = &mut self.seats[player.index()];
        seat.peer_id = Some(peer_id);
        seat.liveness.owes_pong = false;
        seat.liveness.distance = address.distance;
        let is_first_join = seat.assignment.name.is_empty();
        let new_key = key.filter(|_| is_first_join && seat.assignment.key.is_none());
        seat.assignment.key = seat.assignment.key.or(new_key);
        let kind = if is_first_join {
            seat.assignment.name.clone_from(&name);
            seat.assignment.owner = SeatOwner::Token(credentials.token.digest());
            NoteKind::Joined { name }
        } else {
            NoteKind::Rejoined
        };
        if seat.bot_controlled {
            seat.bot_controlled = false;
            seat.absent_since = Some(self.history.tick());
            self.stop_bot(player);
        }
        self.note(Some(player), kind);
        if let Some(key) = new_key.filter(|_| self.has_started) {
            self.note(Some(player), NoteKind::Identified { key });
        }
    }

    /// Removes a connection and publishes that it left. In the lobby, this frees a seat that is not reserved.
    fn handle_peer_left(&mut self, peer_id: PeerId) {
        let Some(peer) = self.remove_peer(peer_id) else { return };
        let Some(player) = peer.player else { return };
        let seat = &mut self.seats[player.index()];
        if !self.has_started && !seat.reserved {
            // Its rate limits stay, or leaving and joining would refill them.
            let vacant = SeatAssignment { label: seat.assignment.label.clone(), ..SeatAssignment::default() };
            let previous = std::mem::replace(seat, HostSeat::new(vacant, &self.settings, self.now));
            seat.chat_limiter = previous.chat_limiter;
            seat.rejoin_limiter = previous.rejoin_limiter;
        }
        if self.seats[player.index()].kicked {
            self.publish_status();
        } else {
            self.note_left(&peer);
        }
    }

    fn note_left(&mut self, peer: &Peer) {
        if peer.player.is_some() && !self.has_ended() {
            self.note(peer.player, NoteKind::Left { silent_from: peer.heard_tick });
        }
    }

    fn remove_peer(&mut self, peer_id: PeerId) -> Option<Peer> {
        self.finish_desync_upload(peer_id);
        let peer = self.peers.remove(&peer_id)?;
        if let Some(player) = peer.player {
            let seat = &mut self.seats[player.index()];
            seat.peer_id = None;
            seat.limits = peer.limits;
            seat.absent_since.get_or_insert(self.history.tick());
        }
        Some(peer)
    }
}
