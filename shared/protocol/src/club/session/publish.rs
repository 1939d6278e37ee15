//! Sending the directory, the rooms and the chat to those who may see them.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;
use phalanx_lockstep::{PlayerKey, Tick};

use super::{ClubAction, ClubSession, HostRoom};
use crate::MatchListing;
use crate::club::limits::{KEPT_MESSAGES, MAX_LISTED};
use crate::club::message::ClubFrame;
use crate::club::{ChatMessage, ClubDirectory, MatchCredentials, RoomId};
use crate::frame::framed;

/// What the club keeps only in order to send it.
#[derive(Debug, Default)]
pub(super) struct ClubBroadcaster {
    /// The last directory, as a frame that all its recipients share.
    directory: Option<Bytes>,
    public_matches: Vec<MatchListing>,
    /// The latest messages of each room, and under `None` those of the club.
    chat_logs: BTreeMap<Option<RoomId>, VecDeque<ChatMessage>>,
}

impl ClubBroadcaster {
    pub(super) fn forget_room(&mut self, id: RoomId) {
        self.chat_logs.remove(&Some(id));
    }
}

impl ClubSession {
    /// Sets the public matches that the next directory lists.
    pub fn handle_public_matches(&mut self, mut matches: Vec<MatchListing>) {
        matches.truncate(MAX_LISTED);
        // With their ticks, the directory would change every time.
        for listing in &mut matches {
            listing.tick = Tick(0);
        }
        self.broadcaster.public_matches = matches;
    }

    /// Puts an admin's announcement into the chat of the club and of every room.
    pub fn announce(&mut self, text: &str) {
        for room in Vec::from_iter(self.rooms.keys().copied().map(Some).chain([None])) {
            self.publish_chat(room, None, text.to_owned());
        }
    }

    /// Sends a frame to a player, if that is connected.
    pub(super) fn send(&mut self, key: PlayerKey, frame: &ClubFrame) {
        if let Some(peer_id) = self.players.get(&key).and_then(|presence| presence.peer_id) {
            self.actions.push_back(ClubAction::Send(peer_id, framed(frame)));
        }
    }

    /// Sends a frame to the members of a room, or with `None` to all who are in no room.
    fn send_to_all(&mut self, room: Option<RoomId>, frame: &Bytes) {
        let peers = self.players.values().filter(|presence| presence.room == room).filter_map(|it| it.peer_id);
        self.actions.extend(peers.map(|peer_id| ClubAction::Send(peer_id, frame.clone())));
    }

    pub(super) fn publish_chat(&mut self, room: Option<RoomId>, from: Option<String>, text: String) {
        let message = ChatMessage { from, text };
        self.send_to_all(room, &framed(&ClubFrame::Chat(message.clone())));
        let log = self.broadcaster.chat_logs.entry(room).or_default();
        log.push_back(message);
        if log.len() > KEPT_MESSAGES {
            log.pop_front();
        }
    }

    /// Sends a player who has connected or moved the chat of its place, and outside a room the directory.
    pub(super) fn publish_location(&mut self, key: PlayerKey) {
        let presence = &self.players[&key];
        let (room, Some(peer_id)) = (presence.room, presence.peer_id) else { return };
        let log = self.broadcaster.chat_logs.get(&room).into_iter().flatten().cloned().collect();
        self.send(key, &ClubFrame::ChatLog(log));
        if room.is_none() {
            self.send(key, &ClubFrame::Room(None, None));
            self.actions.extend(self.broadcaster.directory.clone().map(|frame| ClubAction::Send(peer_id, frame)));
        }
    }

    /// Sends the directory to all who are in no room, if it has changed.
    pub(super) fn publish_directory(&mut self) {
        let online = self.players.values().filter(|presence| presence.peer_id.is_some() && self.policy.offer.has_rooms);
        let mut online = Vec::from_iter(online.map(|presence| &presence.player));
        online.sort_by(|a, b| a.name.cmp(&b.name));
        let created = self.rooms.values().filter(|hosted| hosted.creator.is_some());
        let frame = framed(&ClubFrame::Directory(ClubDirectory {
            rooms: created.map(|hosted| hosted.room.summary()).collect(),
            matches: self.broadcaster.public_matches.clone(),
            online: online.iter().take(MAX_LISTED).map(|player| (player.key, player.name.clone())).collect(),
            online_count: online.len() as u32,
        }));
        if self.broadcaster.directory.replace(frame.clone()).as_ref() != Some(&frame) {
            self.send_to_all(None, &frame);
        }
    }

    /// Sends a room to each member, with its own pass, and the map's preview if it does not have that yet.
    pub(super) fn publish_room(&mut self, id: RoomId) {
        let Some(hosted) = self.rooms.get(&id).cloned() else { return };
        let choice = hosted.room.setup_choice();
        for key in hosted.room.members.iter().map(|member| member.player.key) {
            if let Some(Some(checked)) = self.setups.get(&choice)
                && self.players[&key].previewed.as_ref() != Some(&choice)
            {
                self.send(key, &ClubFrame::Preview(checked.clone().ok().flatten()));
                self.player_mut(key).previewed = Some(choice.clone());
            }
            self.send(key, &ClubFrame::Room(Some(Box::new(hosted.room.clone())), pass_of(&hosted, key)));
        }
    }
}

fn pass_of(hosted: &HostRoom, key: PlayerKey) -> Option<MatchCredentials> {
    let current = hosted.current_match.as_ref()?;
    let token = current.tokens.iter().find(|(holder, _)| *holder == key).map(|(_, token)| *token);
    let spectator_key = current.spectator_key.filter(|_| token.is_none());
    (token.is_some() || spectator_key.is_some()).then(|| MatchCredentials {
        match_id: current.id.clone(),
        token,
        spectator_key,
    })
}
