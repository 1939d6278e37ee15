//! The rooms as a host stores them, so that they outlast a restart.

use bincode::{Decode, Encode};

use super::presence::Presence;
use super::{ClubSession, HostRoom};
use crate::MatchId;
use crate::club::{Occupant, RoomId, RoomPhase};

/// A club's rooms, without their chat. It holds seat tokens, so keep it private.
#[derive(Clone, Debug, Encode, Decode)]
pub struct SavedRooms {
    last_room: RoomId,
    rooms: Vec<HostRoom>,
}

impl ClubSession {
    /// Returns the rooms, if they have changed since the last call.
    pub fn take_changed_rooms(&mut self) -> Option<SavedRooms> {
        std::mem::take(&mut self.has_unsaved_rooms)
            .then(|| SavedRooms { last_room: self.last_room, rooms: self.rooms.values().cloned().collect() })
    }

    /// Brings back an earlier host's rooms, with every member away. Call it before any hello.
    ///
    /// `is_running` says whether a match has been resumed, and has not ended.
    pub fn restore(&mut self, saved: SavedRooms, is_running: impl Fn(&MatchId) -> bool) {
        self.last_room = saved.last_room;
        for mut hosted in saved.rooms {
            let id = hosted.room.id;
            for member in &mut hosted.room.members {
                member.is_connected = false;
                member.is_ready = false;
                self.players.insert(member.player.key, Presence::new(member.player.clone(), Some(id), self.now));
            }
            let was_playing = hosted.room.phase == RoomPhase::Playing;
            let is_playing = hosted.current_match.as_ref().is_some_and(|current| is_running(&current.id));
            self.rooms.insert(id, hosted);
            self.drop_what_is_not_on_offer(id);
            if was_playing && !is_playing {
                self.return_to_lobby(id, "The host has restarted, and the match is no longer open.".to_owned());
            }
        }
    }

    /// The host may have been restarted with other maps or rules, or with another version of the game.
    fn drop_what_is_not_on_offer(&mut self, id: RoomId) {
        let offer = self.policy.offer.clone();
        let room = &mut self.change_room(id).room;
        room.map.take_if(|map| !offer.maps.contains(map));
        room.rules.take_if(|rules| !offer.rules.contains(rules));
        for seat in &mut room.seats {
            let options = offer.seat_options.iter();
            seat.choices
                .retain(|name, choice| options.clone().any(|it| it.name == *name && it.choices.contains(choice)));
            if matches!(&seat.occupant, Occupant::Bot(strategy) if !offer.strategies.contains(strategy)) {
                seat.replace_occupant(Occupant::Open);
            }
        }
        self.begin_revision(id);
    }
}
