//! Letting connections in, to a seat or to watch, and seeing them out.

use phalanx_lockstep::text::{distinct_name, sanitize};
use phalanx_lockstep::{NoteKind, PlayerId, Tick};
use tracing::debug;
use web_time::Instant;

use super::peer::{Peer, PeerLimits, Stage};
use super::seat::Seat;
use super::{AddressKey, HostAction, HostSession, PeerAddress, PeerId, Phase, SeatAssignment, SeatOwner, match_over};
use crate::limits::{CATCH_UP_TURNS, MAX_NAME_CHARS, SPECTATOR_BYTE_RATE};
use crate::message::HostFrame;
use crate::{CommandTally, Credentials, DisconnectCode, DisconnectReason, Hello, SeatRequest, Transmit, Violation};

/// A joining player makes do with a snapshot this old, so joins can't have the host take one after another.
const FRESH_S: u32 = 2;

impl HostSession {
    /// A new connection asks for its own seat, for an open one, or to watch.
    pub fn handle_hello(&mut self, now: Instant, peer: PeerId, address: PeerAddress, hello: &Hello) {
        self.now = now;
        let player = match self.admit(address.origin, hello) {
            Ok(player) => player,
            Err(dismissal) => return self.actions.push_back(HostAction::Dismiss(peer, dismissal)),
        };
        let older = self.link_of(player, hello).and_then(|older| {
            let dismissal = DisconnectReason::new(DisconnectCode::Replaced, "another connection has taken this seat");
            self.actions.push_back(HostAction::Dismiss(older, dismissal));
            self.remove_link(older)
        });
        // A client that was killed can be back before its old connection has timed out.
        older.iter().for_each(|older| self.note_left(older));
        let limits = match player {
            Some(player) => self.seats[player.index()].limits,
            None => older.map_or(PeerLimits::new(SPECTATOR_BYTE_RATE, now), |older| older.limits),
        };
        self.links.insert(peer, Peer::new(player, hello, limits, self.tick()));
        if let Some(player) = player {
            self.sit(player, peer, address, &hello.credentials);
        }
        if hello.setup.is_none() {
            self.actions.push_back(HostAction::Send(peer, Transmit::Bulk(self.setup_frame.clone())));
        }

        let visible = self.visible_turns(player);
        // A player would take the commands before a takeover for its own.
        let first = if player.is_some() { self.history.start.0.into() } else { 0 };
        let is_ours = (first..=visible).contains(&hello.turns_received)
            && self.history.chain_hash(hello.turns_received) == Some(hello.chain_hash);
        let newest = self.history.checkpoint(visible).map_or(0, |checkpoint| checkpoint.tick.0.into());
        // A spectator gets only such snapshots as there are anyway.
        let shortcut = if player.is_some() { visible } else { newest };
        self.has_chores = true;
        if is_ours && shortcut <= hello.turns_received + CATCH_UP_TURNS {
            self.welcome(peer, None);
        } else {
            let oldest = player.map_or(0, |_| self.tick().0.saturating_sub(FRESH_S * self.tick_rate));
            self.link(peer).needs = Some(Tick(oldest));
        }
    }

    /// A connection is gone.
    pub fn handle_disconnected(&mut self, now: Instant, peer: PeerId) {
        self.now = now;
        self.unlink(peer);
    }

    pub(super) fn welcome(&mut self, peer: PeerId, skipped: Option<CommandTally>) {
        let link = self.link(peer);
        link.stage = Stage::Welcomed;
        let player = link.player;
        debug!(peer = peer.0, ?player, from_snapshot = skipped.is_some(), "peer welcomed");
        let commands_received = self.commands_received(player);
        let period_ns = self.turns_a_second().map_or(0, |rate| 1_000_000_000 / rate);
        let reconnect_s = self.settings.outage_wait_s.max(self.settings.grace_s);
        self.send_frame(peer, &HostFrame::Welcome { player, commands_received, period_ns, skipped, reconnect_s });
        let status = if player.is_some() { self.status() } else { self.gallery.status.clone() };
        self.send_frame(peer, &HostFrame::Status(status));
        if self.on_record || self.has_ended() {
            self.send_frame(peer, &HostFrame::Started);
            self.send_turns(peer);
        }
    }

    /// The player is ready to play. If that took longer than the grace period, a bot may have the seat.
    pub(super) fn loaded(&mut self, player: PlayerId) {
        let seat = &mut self.seats[player.index()];
        seat.absent_since = None;
        if std::mem::take(&mut seat.proxied) {
            self.actions.push_back(HostAction::SetBot(player, None));
            self.note(Some(player), NoteKind::Rejoined);
        }
    }

    pub(super) fn dismiss(&mut self, peer: PeerId, dismissal: DisconnectReason) {
        self.actions.push_back(HostAction::Dismiss(peer, dismissal));
        self.unlink(peer);
    }

    /// The client's seat, or `None` for a spectator.
    fn admit(&mut self, origin: AddressKey, hello: &Hello) -> Result<Option<PlayerId>, DisconnectReason> {
        let Credentials { game, game_version, token, place, .. } = &hello.credentials;
        let (our_game, our_version) = &self.game;
        if (game, game_version) != (our_game, our_version) {
            let game = sanitize(game, MAX_NAME_CHARS);
            let reason = format!("the host runs {our_game} version {our_version}, the client {game} {game_version}");
            return Err(DisconnectReason::new(DisconnectCode::Incompatible, reason));
        }
        if hello.setup.is_some_and(|setup| setup != self.setup_id) {
            let reason = "the match that was joined is gone, and another match has taken its name";
            return Err(DisconnectReason::new(DisconnectCode::NoSuchMatch, reason));
        }
        if hello.first_hash > hello.turns_received.saturating_add(1) {
            return Err(Violation::new("a hash of a turn that was never received").into());
        }
        if matches!(self.phase, Phase::Ended { overtime: true, .. } | Phase::Closed) {
            return Err(match_over());
        }
        let owner = |player: &PlayerId| &self.seats[player.index()].assignment.owner;
        let own = SeatOwner::Token(token.digest());
        if let Some(player) = self.players().find(|player| *place != SeatRequest::Spectator && *owner(player) == own) {
            return self.charge_for_seat(origin, player);
        }
        let open = self.open_seat_for(&hello.credentials);
        if *place == SeatRequest::Spectator {
            self.check_spectator_key(&hello.credentials)?;
        }
        self.check_password(origin, &hello.credentials)?;
        let (most, watching) = (self.settings.spectators, self.links.values().filter(|link| link.player.is_none()));
        let reason = match (*place, open) {
            (SeatRequest::Spectator, _) if watching.count() < most.into() || self.link_of(None, hello).is_some() => {
                return Ok(None);
            }
            (SeatRequest::Spectator, _) => format!("the match has room for {most} spectators, and no more"),
            (_, Some(player)) => return self.charge_for_seat(origin, player),
            (SeatRequest::Seat(seat), None) => format!("seat {seat} of the match is not open"),
            (SeatRequest::Team(team), None) => format!("team {} has no open seat", team.0),
            (SeatRequest::Any, None) => "every seat of the match is taken, or reserved for another token".to_owned(),
        };
        Err(DisconnectReason::new(DisconnectCode::Full, reason))
    }

    /// Of the open seats that the client would accept, the one that is labelled with its name, or else the first.
    fn open_seat_for(&self, credentials: &Credentials) -> Option<PlayerId> {
        let assignment = |player: PlayerId| &self.seats[player.index()].assignment;
        let fits = |player: &PlayerId| match credentials.place {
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

    /// Gives the seat, unless it or the address has seen too much coming and going.
    fn charge_for_seat(&mut self, origin: AddressKey, player: PlayerId) -> Result<Option<PlayerId>, DisconnectReason> {
        let seat = &mut self.seats[player.index()];
        if seat.kicked {
            return Err(DisconnectReason::kicked(""));
        }
        let is_anyones = !self.committed && !seat.reserved;
        if is_anyones && !self.joins.allows(origin, self.now) {
            return Err(DisconnectReason::new(DisconnectCode::Busy, "your address has joined the lobby too often"));
        }
        if !seat.rejoins.take(1, self.now) {
            return Err(DisconnectReason::new(DisconnectCode::Busy, "the seat has been rejoined too often"));
        }
        if is_anyones {
            self.joins.charge(origin, self.now);
        }
        Ok(Some(player))
    }

    fn check_password(&mut self, origin: AddressKey, credentials: &Credentials) -> Result<(), DisconnectReason> {
        let Some(expected) = self.password else { return Ok(()) };
        let refuse = |kind, reason| Err(DisconnectReason::new(kind, reason));
        let Some(given) = credentials.password else {
            return refuse(DisconnectCode::Password, "the match needs a password");
        };
        // The right password is refused too, or the answer would still tell a guesser which one it is.
        if !self.guesses.allows(origin, self.now) {
            return refuse(DisconnectCode::OverLimit, "too many wrong passwords: try again in a minute");
        }
        if given.digest() == expected {
            return Ok(());
        }
        self.guesses.charge(origin, self.now);
        refuse(DisconnectCode::Password, "the password is wrong")
    }

    /// The connection that this client has already.
    fn link_of(&self, player: Option<PlayerId>, hello: &Hello) -> Option<PeerId> {
        let token = hello.credentials.token.digest();
        self.links.iter().find(|(_, link)| link.player == player && link.token == token).map(|(peer, _)| *peer)
    }

    fn sit(&mut self, player: PlayerId, peer: PeerId, address: PeerAddress, credentials: &Credentials) {
        let name = self.name_for(player, credentials);
        self.mark_heard(player);
        let seat = &mut self.seats[player.index()];
        seat.peer = Some(peer);
        seat.presence.owes_pong = false;
        seat.presence.proximity = address.proximity;
        let kind = if seat.assignment.name.is_empty() {
            seat.assignment.name.clone_from(&name);
            seat.assignment.owner = SeatOwner::Token(credentials.token.digest());
            NoteKind::Joined { name }
        } else {
            NoteKind::Rejoined
        };
        if std::mem::take(&mut seat.proxied) {
            seat.absent_since = Some(self.history.tick());
            self.actions.push_back(HostAction::SetBot(player, None));
        }
        self.note(Some(player), kind);
    }

    fn unlink(&mut self, peer: PeerId) {
        let Some(link) = self.remove_link(peer) else { return };
        let Some(player) = link.player else { return };
        let seat = &mut self.seats[player.index()];
        if !self.committed && !seat.reserved {
            // Its allowances stay, or leaving and joining would refill them.
            let vacant = SeatAssignment { label: seat.assignment.label.clone(), ..SeatAssignment::default() };
            let left = std::mem::replace(seat, Seat::new(vacant, &self.settings, self.now));
            (seat.chat, seat.rejoins) = (left.chat, left.rejoins);
        }
        if self.seats[player.index()].kicked {
            self.publish_status();
        } else {
            self.note_left(&link);
        }
    }

    fn note_left(&mut self, link: &Peer) {
        if link.player.is_some() && !self.has_ended() {
            self.note(link.player, NoteKind::Left { silent_from: link.heard_at });
        }
    }

    fn remove_link(&mut self, peer: PeerId) -> Option<Peer> {
        self.close_inquest(peer);
        let link = self.links.remove(&peer)?;
        if let Some(player) = link.player {
            let seat = &mut self.seats[player.index()];
            (seat.peer, seat.limits) = (None, link.limits);
            seat.absent_since.get_or_insert(self.history.tick());
        }
        Some(link)
    }
}
