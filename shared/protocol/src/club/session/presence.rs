//! Who is connected to the club, or has just been.

use std::net::{IpAddr, Ipv4Addr};

use phalanx_lockstep::PlayerKey;
use web_time::Instant;

use super::{ClubAction, ClubSession};
use crate::club::limits::{AWAY_TIMEOUT, REQUEST_RATE};
use crate::club::message::ClubFrame;
use crate::club::{ClubHello, ClubPlayer, MatchSetupKey, Ratings, RoomId, RoomPhase};
use crate::limits::CHAT_RATE;
use crate::{AddressKey, DisconnectCode, DisconnectReason, PeerId, PeerIdentity, TokenBucket};

/// The club's state for one key. It outlasts a connection, and so do its limits.
#[derive(Debug)]
pub(super) struct Presence {
    pub(super) player: ClubPlayer,
    pub(super) peer_id: Option<PeerId>,
    pub(super) address: AddressKey,
    pub(super) is_muted: bool,
    pub(super) room: Option<RoomId>,
    /// The choice whose preview it was sent last.
    pub(super) previewed: Option<MatchSetupKey>,
    /// When its last connection ended, or its room's last match if that was later.
    pub(super) away_since: Instant,
    pub(super) request_limiter: TokenBucket,
    pub(super) chat_limiter: TokenBucket,
}

impl Presence {
    /// The presence of a player who is not connected.
    pub(super) fn new(player: ClubPlayer, room: Option<RoomId>, now: Instant) -> Self {
        Self {
            player,
            peer_id: None,
            address: IpAddr::from(Ipv4Addr::UNSPECIFIED).into(),
            is_muted: false,
            room,
            previewed: None,
            away_since: now,
            request_limiter: TokenBucket::new(REQUEST_RATE, now),
            chat_limiter: TokenBucket::new(CHAT_RATE, now),
        }
    }
}

impl ClubSession {
    /// Handles a new connection's hello, whose name the driver has settled. It is admitted, or else disconnected.
    pub fn handle_hello(
        &mut self,
        now: Instant,
        peer_id: PeerId,
        address: AddressKey,
        hello: &ClubHello,
        identity: &PeerIdentity,
    ) {
        self.now = now;
        let key = match self.admit(address, hello, identity) {
            Ok(key) => key,
            Err(reason) => return self.actions.push_back(ClubAction::Disconnect(peer_id, reason)),
        };
        if let Some(replaced) = self.players.get(&key).and_then(|presence| presence.peer_id) {
            let reason = "another program has connected with your identity";
            self.disconnect(replaced, DisconnectReason::new(DisconnectCode::Replaced, reason));
        }
        let newcomer = ClubPlayer { key, name: String::new(), ratings: Ratings::default() };
        let presence = self.players.entry(key).or_insert_with(|| Presence::new(newcomer, None, now));
        presence.player.name.clone_from(&hello.name);
        presence.peer_id = Some(peer_id);
        presence.address = address;
        presence.is_muted = identity.is_muted;
        presence.previewed = None;
        self.peers.insert(peer_id, key);
        self.send(key, &ClubFrame::Welcome(self.policy.offer.clone()));
        self.publish_player(key);
        self.publish_location(key);
        if self.policy.offer.has_rooms {
            self.actions.push_back(ClubAction::ReadRatings(key));
        }
    }

    /// Handles the loss of a connection.
    pub fn handle_disconnected(&mut self, now: Instant, peer_id: PeerId) {
        self.now = now;
        let Some(key) = self.peers.remove(&peer_id) else { return };
        let presence = self.player_mut(key);
        presence.peer_id = None;
        presence.away_since = now;
        self.leave_queue(key);
        self.publish_player(key);
    }

    /// Answers [`ReadRatings`](ClubAction::ReadRatings), or reports that a player's ratings have changed.
    pub fn handle_ratings(&mut self, key: PlayerKey, ratings: Ratings) {
        if let Some(presence) = self.players.get_mut(&key).filter(|presence| presence.player.ratings != ratings) {
            presence.player.ratings = ratings;
            self.publish_player(key);
        }
    }

    /// The player of an admitted connection.
    pub fn player_of(&self, peer_id: PeerId) -> Option<&ClubPlayer> {
        Some(&self.players.get(self.peers.get(&peer_id)?)?.player)
    }

    /// The players who are connected, or are away and keep their places.
    pub fn players(&self) -> impl Iterator<Item = &ClubPlayer> {
        self.players.values().map(|presence| &presence.player)
    }

    /// Refuses a connection's chat from now on, or takes it again.
    pub fn set_muted(&mut self, peer_id: PeerId, is_muted: bool) {
        if let Some(&key) = self.peers.get(&peer_id) {
            self.player_mut(key).is_muted = is_muted;
        }
    }

    /// Disconnects a peer for good, and frees its place in any room.
    pub fn remove_peer(&mut self, now: Instant, peer_id: PeerId, reason: DisconnectReason) {
        self.now = now;
        if let Some(&key) = self.peers.get(&peer_id) {
            self.disconnect(peer_id, reason);
            self.leave_room(key, "was sent away by an admin");
        }
    }

    pub(super) fn disconnect(&mut self, peer_id: PeerId, reason: DisconnectReason) {
        self.actions.push_back(ClubAction::Disconnect(peer_id, reason));
        self.handle_disconnected(self.now, peer_id);
    }

    /// Forgets those who have been away for too long. A member is kept for as long as its room's match lasts.
    pub(super) fn forget_absent_players(&mut self) {
        let is_playing = |id: RoomId| self.rooms[&id].room.phase == RoomPhase::Playing;
        let is_gone = |presence: &&Presence| {
            presence.peer_id.is_none()
                && self.now >= presence.away_since + AWAY_TIMEOUT
                && !presence.room.is_some_and(is_playing)
        };
        for key in Vec::from_iter(self.players.values().filter(is_gone).map(|presence| presence.player.key)) {
            self.leave_room(key, "did not come back");
            self.players.remove(&key);
        }
    }

    fn admit(
        &mut self,
        address: AddressKey,
        hello: &ClubHello,
        identity: &PeerIdentity,
    ) -> Result<PlayerKey, DisconnectReason> {
        self.policy.build.check_client(&hello.build)?;
        self.password_limiter.check_password((self.policy.password, hello.password), "the host", address, self.now)?;
        identity.refusal.clone().map_or(Ok(()), Err)?;
        let key =
            identity.key.ok_or(DisconnectReason::new(DisconnectCode::Identity, "this takes a key or a ticket"))?;
        if hello.name.is_empty() && self.policy.offer.has_rooms {
            return Err(DisconnectReason::new(
                DisconnectCode::Name,
                "you are new on this host, and have to give a name",
            ));
        }
        // Connecting again costs a request, so that one key can't keep its room busy with coming and going.
        if self.players.get_mut(&key).is_some_and(|presence| !presence.request_limiter.take(1, self.now)) {
            return Err(DisconnectReason::new(DisconnectCode::Busy, "too many requests"));
        }
        Ok(key)
    }

    /// Tells a player, and its room, of its name, ratings and connection.
    fn publish_player(&mut self, key: PlayerKey) {
        let Presence { player, peer_id, room, .. } = self.player_mut(key);
        let (player, is_connected, room) = (player.clone(), peer_id.is_some(), *room);
        if let Some(id) = room {
            for member in self.change_room(id).room.members.iter_mut().filter(|member| member.player.key == key) {
                member.player.clone_from(&player);
                member.is_connected = is_connected;
                member.is_ready &= is_connected;
            }
        }
        self.send(key, &ClubFrame::Me(player));
    }
}
