//! A host's side of the club protocol. See [`ClubSession`].

mod action;
mod balance;
mod lobby;
mod matches;
mod membership;
mod presence;
mod publish;
mod queue;
mod saved;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bincode::{Decode, Encode};
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{MapPreview, PlayerKey, codec};
use web_time::Instant;

pub use self::action::{ClubAction, RoomMatch};
use self::presence::Presence;
use self::publish::ClubBroadcaster;
use self::queue::QueueEntry;
pub use self::saved::SavedRooms;
use super::limits::{MAX_REQUEST_BYTES, QUERY_RATE};
use super::message::ClubFrame;
use super::{
    ClubCatalog, ClubRequest, LeaderboardEntry, MatchSetupKey, PastMatch, RatingMode, Room, RoomId, RoomSettings,
};
use crate::limits::{MAX_CHAT_CHARS, WRONG_PASSWORD_RATE};
use crate::{
    DisconnectCode, DisconnectReason, GameBuild, MUTED, PeerId, PerAddressLimiter, ProtocolViolation, SecretDigest,
};

/// The reason that a request is not granted, for its player to read.
type Denial = std::borrow::Cow<'static, str>;

/// What a host allows in its club.
#[derive(Clone, Debug)]
pub struct ClubPolicy {
    /// The host's game, which clients have to have too.
    pub build: GameBuild,
    /// What rooms can choose from.
    pub offer: ClubCatalog,
    /// The settings that a new room starts with.
    pub settings: RoomSettings,
    /// The digest of the password that it takes to connect.
    pub password: Option<SecretDigest>,
    /// The most rooms that players have created.
    pub max_rooms: usize,
    /// The most rooms that were created from one address.
    pub max_rooms_per_address: usize,
}

/// A room, with what its members are not told.
#[derive(Clone, Debug, Encode, Decode)]
struct HostRoom {
    room: Room,
    password: Option<SecretDigest>,
    /// The key and the address that it counts against. A room of the queue has none.
    creator: Option<(PlayerKey, String)>,
    /// The players who may not come back, the latest last.
    kicked: VecDeque<PlayerKey>,
    current_match: Option<RoomMatch>,
}

/// The protocol's state machine for a host's club. It has no socket, clock, file or game.
///
/// # Calling contract
///
/// The driver repeats these steps, with a time that never goes back:
///
/// 1. It passes on one input, with one of the `handle_` methods.
/// 2. It calls [`advance`](Self::advance).
/// 3. It carries out every action of [`poll_action`](Self::poll_action), in order. Their answers may come later.
/// 4. It stores the rooms, if [`take_changed_rooms`](Self::take_changed_rooms) gives any.
/// 5. It waits for an input, or for [`next_timeout`](Self::next_timeout).
///
/// # Invariants
///
/// - A key has at most one connection, and is in at most one room or queue.
/// - A match opens only as every player in it has seen it, and has been ready for it throughout the countdown.
/// - Nobody who has a seat in a match gets its spectator key.
#[derive(Debug)]
pub struct ClubSession {
    policy: ClubPolicy,
    /// The latest time that the session was told.
    now: Instant,
    /// Every player who is connected, or is away and keeps its place.
    players: BTreeMap<PlayerKey, Presence>,
    peers: BTreeMap<PeerId, PlayerKey>,
    rooms: BTreeMap<RoomId, HostRoom>,
    last_room: RoomId,
    /// When each room's countdown ends, or its match has to have started.
    room_deadlines: BTreeMap<RoomId, Instant>,
    /// The preview or the problem of each choice that a room has, or has had lately. `None` while it is being checked.
    setups: BTreeMap<MatchSetupKey, Option<Result<Option<MapPreview>, String>>>,
    queue: Vec<QueueEntry>,
    /// When the timers that need no precision are next looked at.
    next_sweep: Instant,
    password_limiter: PerAddressLimiter,
    /// It is separate, so that typing errors in a room's password keep nobody at that address out of the club.
    room_password_limiter: PerAddressLimiter,
    query_limiter: PerAddressLimiter,
    /// The rooms that have changed since the last [`advance`](Self::advance).
    changed_rooms: BTreeSet<RoomId>,
    has_unsaved_rooms: bool,
    broadcaster: ClubBroadcaster,
    actions: VecDeque<ClubAction>,
}

impl ClubSession {
    /// Creates a club without rooms or players.
    pub fn new(policy: ClubPolicy, now: Instant) -> Self {
        Self {
            policy,
            now,
            players: BTreeMap::new(),
            peers: BTreeMap::new(),
            rooms: BTreeMap::new(),
            last_room: RoomId(0),
            room_deadlines: BTreeMap::new(),
            setups: BTreeMap::new(),
            queue: Vec::new(),
            next_sweep: now,
            password_limiter: PerAddressLimiter::new(WRONG_PASSWORD_RATE),
            room_password_limiter: PerAddressLimiter::new(WRONG_PASSWORD_RATE),
            query_limiter: PerAddressLimiter::new(QUERY_RATE),
            changed_rooms: BTreeSet::new(),
            has_unsaved_rooms: false,
            broadcaster: ClubBroadcaster::default(),
            actions: VecDeque::new(),
        }
    }

    /// Handles a whole frame from a connection's stream, after its hello.
    pub fn handle_frame(&mut self, now: Instant, peer_id: PeerId, frame: &[u8]) {
        self.now = now;
        let Some(&key) = self.peers.get(&peer_id) else { return };
        if !self.player_mut(key).request_limiter.take(1, now) {
            return self.disconnect(peer_id, DisconnectReason::new(DisconnectCode::Busy, "too many requests"));
        }
        match codec::decode::<ClubRequest, MAX_REQUEST_BYTES>(frame) {
            Ok(request) => {
                if let Err(reason) = self.handle_request(peer_id, key, request) {
                    self.send(key, &ClubFrame::Denied(reason.into_owned()));
                }
            }
            Err(error) => self.disconnect(peer_id, ProtocolViolation::from(error).into()),
        }
    }

    /// Answers [`ReadLeaderboard`](ClubAction::ReadLeaderboard). `None` if the history can't be read.
    pub fn handle_leaderboard(&mut self, peer_id: PeerId, mode: RatingMode, entries: Option<Vec<LeaderboardEntry>>) {
        self.answer_query(peer_id, entries.map(|entries| ClubFrame::Leaderboard(mode, entries)));
    }

    /// Answers [`ReadHistory`](ClubAction::ReadHistory). `None` if the history can't be read.
    pub fn handle_history(&mut self, peer_id: PeerId, player: PlayerKey, matches: Option<Vec<PastMatch>>) {
        self.answer_query(peer_id, matches.map(|matches| ClubFrame::History(player, matches)));
    }

    /// Does whatever has become due, and tells the players what has changed.
    pub fn advance(&mut self, now: Instant) {
        self.now = now;
        self.poll_room_deadlines();
        let is_sweep_due = now >= self.next_sweep;
        if is_sweep_due {
            self.next_sweep = now + super::limits::DIRECTORY_INTERVAL;
            self.forget_absent_players();
            self.match_queue();
            self.forget_failed_setups();
        }
        while let Some(id) = self.changed_rooms.pop_first() {
            self.update_phase(id);
            self.publish_room(id);
            self.has_unsaved_rooms = true;
        }
        if is_sweep_due {
            self.publish_directory();
        }
    }

    /// When to [`advance`](Self::advance), if nothing else happens first.
    pub fn next_timeout(&self) -> Option<Instant> {
        self.room_deadlines.values().copied().chain((!self.players.is_empty()).then_some(self.next_sweep)).min()
    }

    /// Returns the next action for the driver.
    pub fn poll_action(&mut self) -> Option<ClubAction> {
        self.actions.pop_front()
    }

    /// Every room, by its number.
    pub fn rooms(&self) -> impl Iterator<Item = &Room> {
        self.rooms.values().map(|hosted| &hosted.room)
    }

    fn handle_request(&mut self, peer_id: PeerId, key: PlayerKey, request: ClubRequest) -> Result<(), Denial> {
        match request {
            _ if !self.policy.offer.has_rooms => Err("this host has no rooms, chat or ratings".into()),
            ClubRequest::CreateRoom { title, password } => self.create_room(key, &title, password),
            ClubRequest::JoinRoom { room, password } => self.join_room(key, room, password),
            ClubRequest::LeaveRoom => self.room_of(key).map(|_| self.leave_room(key, "left")),
            ClubRequest::Kick { player } => self.kick(key, player),
            ClubRequest::PassOwnership { player } => self.pass_ownership(key, player),
            ClubRequest::Chat { text } => self.chat(key, &text),
            ClubRequest::SetReady { is_ready, revision } => self.set_ready(key, is_ready, revision),
            ClubRequest::JoinQueue { mode } => self.join_queue(key, mode),
            ClubRequest::LeaveQueue => {
                self.leave_queue(key);
                Ok(())
            }
            ClubRequest::Leaderboard { mode } => self.query(key, ClubAction::ReadLeaderboard(peer_id, mode)),
            ClubRequest::History { player } => self.query(key, ClubAction::ReadHistory(peer_id, player)),
            change => self.change_lobby(key, change),
        }
    }

    fn chat(&mut self, key: PlayerKey, text: &str) -> Result<(), Denial> {
        let now = self.now;
        let presence = self.player_mut(key);
        let text = sanitize(text, MAX_CHAT_CHARS);
        if presence.is_muted {
            return Err(MUTED.into());
        } else if text.is_empty() {
            return Err("the line is empty".into());
        } else if !presence.chat_limiter.take(1, now) {
            return Err("you are chatting too fast".into());
        }
        let (room, name) = (presence.room, presence.player.name.clone());
        self.publish_chat(room, Some(name), text);
        Ok(())
    }

    fn query(&mut self, key: PlayerKey, action: ClubAction) -> Result<(), Denial> {
        let address = self.player_mut(key).address;
        if !self.query_limiter.allows(address, self.now) {
            return Err("your address asks for ratings too often".into());
        }
        self.query_limiter.charge(address, self.now);
        self.actions.push_back(action);
        Ok(())
    }

    fn answer_query(&mut self, peer_id: PeerId, answer: Option<ClubFrame>) {
        if let Some(&key) = self.peers.get(&peer_id) {
            self.send(key, &answer.unwrap_or_else(|| ClubFrame::Denied("the host can't read its history".to_owned())));
        }
    }

    fn room_of(&self, key: PlayerKey) -> Result<RoomId, Denial> {
        self.players.get(&key).and_then(|presence| presence.room).ok_or("you are in no room".into())
    }

    /// A room that exists, which is then published as changed.
    fn change_room(&mut self, id: RoomId) -> &mut HostRoom {
        self.changed_rooms.insert(id);
        self.rooms.get_mut(&id).expect("the room exists")
    }

    fn player_mut(&mut self, key: PlayerKey) -> &mut Presence {
        self.players.get_mut(&key).expect("the player is present")
    }
}
