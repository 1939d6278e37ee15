//! Creating rooms, coming into them and leaving them.

use std::collections::VecDeque;

use phalanx_lockstep::PlayerKey;
use phalanx_lockstep::text::sanitize;

use super::{ClubAction, ClubSession, Denial, HostRoom};
use crate::club::limits::{MAX_MEMBERS, MAX_ROOMS_PER_KEY, MAX_TITLE_CHARS};
use crate::club::message::ClubFrame;
use crate::club::{Member, Occupant, Room, RoomId, RoomPhase};
use crate::limits::MAX_KICKED;
use crate::{MUTED, Password};

impl ClubSession {
    pub(super) fn create_room(
        &mut self,
        key: PlayerKey,
        title: &str,
        password: Option<Password>,
    ) -> Result<(), Denial> {
        self.check_in_no_room(key)?;
        let presence = &self.players[&key];
        let address = presence.address.to_string();
        let creators = || self.rooms.values().filter_map(|hosted| hosted.creator.as_ref());
        let title = sanitize(title, MAX_TITLE_CHARS);
        if creators().count() >= self.policy.max_rooms {
            return Err(format!("the host is at its limit of {} rooms", self.policy.max_rooms).into());
        } else if creators().filter(|(creator, _)| *creator == key).count() >= MAX_ROOMS_PER_KEY {
            return Err(format!("{MAX_ROOMS_PER_KEY} rooms that you have created are still there").into());
        } else if creators().filter(|(_, from)| *from == address).count() >= self.policy.max_rooms_per_address {
            return Err(format!("the host allows {} rooms from one address", self.policy.max_rooms_per_address).into());
        } else if presence.is_muted && !title.is_empty() {
            return Err(format!("{MUTED}, so leave the title empty").into());
        }
        let title = if title.is_empty() { format!("{}'s room", presence.player.name) } else { title };
        let id = self.add_room(title, 2);
        let hosted = self.change_room(id);
        hosted.room.owner = Some(key);
        hosted.room.has_password = password.is_some();
        hosted.password = password.as_ref().map(Password::digest);
        hosted.creator = Some((key, address));
        self.enter_room(key, id);
        Ok(())
    }

    /// Adds a room without an owner or members.
    pub(super) fn add_room(&mut self, title: String, seats: usize) -> RoomId {
        let id = RoomId(self.last_room.0.wrapping_add(1));
        self.last_room = id;
        let mut room = Room {
            id,
            title,
            owner: None,
            has_password: false,
            map: None,
            rules: None,
            settings: self.policy.settings,
            seats: Vec::new(),
            members: Vec::new(),
            phase: RoomPhase::Lobby,
            problem: None,
            last_match: None,
            revision: 0,
        };
        for _ in 0..seats {
            room.add_seat();
        }
        self.rooms
            .insert(id, HostRoom { room, password: None, creator: None, kicked: VecDeque::new(), current_match: None });
        id
    }

    pub(super) fn join_room(&mut self, key: PlayerKey, id: RoomId, password: Option<Password>) -> Result<(), Denial> {
        self.check_in_no_room(key)?;
        let hosted = self.rooms.get(&id).ok_or("there is no such room")?;
        // Whoever has left a match that is still running can always come back to it.
        if hosted.room.seat_of(key).is_none() {
            if hosted.creator.is_none() {
                return Err("that room is for a quick match of others".into());
            } else if hosted.kicked.contains(&key) {
                return Err("you were kicked from that room".into());
            } else if hosted.room.members.len() >= MAX_MEMBERS {
                return Err(format!("the room is full, with {MAX_MEMBERS} members").into());
            }
            let address = self.players[&key].address;
            let checked =
                self.room_password_limiter.check_password((hosted.password, password), "the room", address, self.now);
            checked.map_err(|refusal| refusal.reason)?;
        }
        self.enter_room(key, id);
        Ok(())
    }

    /// Makes a player a member, in the first open seat if there is one.
    pub(super) fn enter_room(&mut self, key: PlayerKey, id: RoomId) {
        self.leave_queue(key);
        let player = self.player_mut(key).player.clone();
        self.publish_chat(Some(id), None, format!("{} came in.", player.name));
        self.player_mut(key).room = Some(id);
        let HostRoom { room, creator, .. } = self.change_room(id);
        room.members.push(Member { player, is_connected: true, is_ready: false, wants_seat: true });
        room.owner = room.owner.or(creator.is_some().then_some(key));
        if let Some(seat) = room.seats.iter_mut().find(|seat| seat.occupant == Occupant::Open) {
            seat.occupant = Occupant::Player(key);
            self.begin_revision(id);
        }
        self.publish_location(key);
    }

    /// Takes a player out of its room, if it is in one. `how` completes the sentence that the others read.
    pub(super) fn leave_room(&mut self, key: PlayerKey, how: &str) {
        let presence = self.player_mut(key);
        let Some(id) = presence.room.take() else { return };
        presence.previewed = None;
        let name = presence.player.name.clone();
        let room = &mut self.change_room(id).room;
        room.members.retain(|member| member.player.key != key);
        if room.owner == Some(key) {
            room.owner = room.members.iter().min_by_key(|member| !member.is_connected).map(|member| member.player.key);
        }
        self.publish_chat(Some(id), None, format!("{name} {how}."));
        self.publish_location(key);
        if let Some(current) =
            self.rooms[&id].current_match.as_ref().filter(|_| self.rooms[&id].room.seat_of(key).is_some())
        {
            self.actions.push_back(ClubAction::CancelMatch(current.id.clone(), "a player left before the start"));
        }
        self.free_seats(id);
    }

    /// Opens the seats of those who are no longer members, and removes a room that has none, unless it is playing.
    pub(super) fn free_seats(&mut self, id: RoomId) {
        let room = &mut self.change_room(id).room;
        if room.phase == RoomPhase::Playing {
            return;
        }
        if room.members.is_empty() {
            self.rooms.remove(&id);
            self.room_deadlines.remove(&id);
            return self.broadcaster.forget_room(id);
        }
        let vacated =
            Vec::from_iter(room.seated().filter(|&key| room.member(key).is_none()).filter_map(|key| room.seat_of(key)));
        for &seat in &vacated {
            room.seats[seat].replace_occupant(Occupant::Open);
        }
        if !vacated.is_empty() {
            self.begin_revision(id);
            self.requeue_if_quick_match(id);
        }
    }

    /// Puts every member out of a room, and returns whether it was there. A match that it is playing goes on.
    pub fn close_room(&mut self, id: RoomId) -> bool {
        let Some(hosted) = self.rooms.get_mut(&id) else { return false };
        // It is listed for as long as its match lasts.
        "Closed".clone_into(&mut hosted.room.title);
        for key in Vec::from_iter(hosted.room.members.iter().map(|member| member.player.key)) {
            self.leave_room(key, "left");
            self.leave_queue(key);
            self.send(key, &ClubFrame::Denied("an admin has closed the room".to_owned()));
        }
        true
    }

    pub(super) fn kick(&mut self, key: PlayerKey, player: PlayerKey) -> Result<(), Denial> {
        let id = self.owned_room_with(key, player)?;
        let hosted = self.change_room(id);
        if hosted.room.phase == RoomPhase::Playing && hosted.room.seat_of(player).is_some() {
            return Err("a player in a running match can only be voted out".into());
        }
        hosted.kicked.push_back(player);
        if hosted.kicked.len() > MAX_KICKED {
            hosted.kicked.pop_front();
        }
        self.leave_room(player, "was kicked");
        self.send(player, &ClubFrame::Denied("the room's owner has kicked you".to_owned()));
        Ok(())
    }

    pub(super) fn pass_ownership(&mut self, key: PlayerKey, player: PlayerKey) -> Result<(), Denial> {
        let id = self.owned_room_with(key, player)?;
        self.change_room(id).room.owner = Some(player);
        self.publish_chat(Some(id), None, format!("{} owns the room now.", self.players[&player].player.name));
        Ok(())
    }

    /// The room that `key` owns, if `other` is another of its members.
    fn owned_room_with(&self, key: PlayerKey, other: PlayerKey) -> Result<RoomId, Denial> {
        let room = &self.rooms[&self.room_of(key)?].room;
        super::lobby::check_owner(room, key)?;
        room.member(other).filter(|_| other != key).map(|_| room.id).ok_or("that is no other member of the room".into())
    }

    pub(super) fn check_in_no_room(&self, key: PlayerKey) -> Result<(), Denial> {
        if self.room_of(key).is_ok() { Err("leave your room first".into()) } else { Ok(()) }
    }
}
