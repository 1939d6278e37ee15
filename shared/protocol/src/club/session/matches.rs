//! A room's way from its lobby through the countdown to a match, and back.

use phalanx_lockstep::MapPreview;
use web_time::Instant;

use super::{ClubAction, ClubSession, RoomMatch};
use crate::MatchId;
use crate::club::limits::{COUNTDOWN, START_TIMEOUT};
use crate::club::{MatchSetupKey, Occupant, RoomId, RoomPhase};

/// Beyond this many checked choices, those that no room has are forgotten.
const KEPT_SETUPS: usize = 256;

impl ClubSession {
    /// Answers [`CheckSetup`](ClubAction::CheckSetup) with the map's preview, or with why the game refuses the choice.
    pub fn handle_setup_checked(&mut self, choice: MatchSetupKey, result: Result<Option<MapPreview>, String>) {
        let affected = self.rooms.values().filter(|hosted| hosted.room.setup_choice() == choice);
        self.changed_rooms.extend(affected.map(|hosted| hosted.room.id));
        self.setups.insert(choice, Some(result));
    }

    /// Answers [`OpenMatch`](ClubAction::OpenMatch) with the match, or with why there is none.
    pub fn handle_match_opened(&mut self, now: Instant, id: RoomId, result: Result<RoomMatch, String>) {
        self.now = now;
        match result {
            Ok(opened) => {
                let room = &self.rooms[&id].room;
                let has_left = room.seated().any(|key| room.member(key).is_none());
                self.room_deadlines.insert(id, if has_left { now } else { now + START_TIMEOUT });
                self.change_room(id).current_match = Some(opened);
            }
            Err(reason) => self.return_to_lobby(id, format!("The match could not be opened: {reason}.")),
        }
    }

    /// Handles the end of one of the host's matches. `cancellation` is the reason, if it had not started.
    pub fn handle_match_ended(&mut self, now: Instant, match_id: &MatchId, cancellation: Option<&str>) {
        self.now = now;
        let mut rooms = self.rooms.values();
        let Some(hosted) = rooms.find(|hosted| hosted.current_match.as_ref().is_some_and(|it| it.id == *match_id))
        else {
            return;
        };
        let id = hosted.room.id;
        match cancellation {
            Some(reason) => self.return_to_lobby(id, format!("The match did not start: {reason}.")),
            None => {
                self.change_room(id).room.last_match = Some(match_id.clone());
                self.return_to_lobby(id, "The match is over.".to_owned());
            }
        }
    }

    /// Ends the countdowns that are over, and cancels the matches that have had their time to start.
    pub(super) fn poll_room_deadlines(&mut self) {
        let now = self.now;
        for (id, _) in Vec::from_iter(self.room_deadlines.extract_if(.., |_, deadline| now >= *deadline)) {
            if let Some(current) = &self.rooms[&id].current_match {
                self.actions
                    .push_back(ClubAction::CancelMatch(current.id.clone(), "not every player joined it in time"));
            } else if self.can_start(id) {
                let room = &mut self.change_room(id).room;
                room.phase = RoomPhase::Playing;
                let action = ClubAction::OpenMatch(Box::new(room.clone()));
                self.actions.push_back(action);
            } else {
                self.changed_rooms.insert(id);
            }
        }
    }

    /// Works out a changed room's problem, and starts or stops its countdown.
    pub(super) fn update_phase(&mut self, id: RoomId) {
        let Some(room) = self.rooms.get(&id).map(|hosted| &hosted.room) else { return };
        let choice = room.setup_choice();
        let has_opponents = room.seats.iter().any(|seat| seat.team != room.seats[0].team);
        let problem = match self.setups.get(&choice) {
            Some(Some(Err(problem))) => Some(problem.clone()),
            _ => (!has_opponents).then(|| "there have to be at least two teams".to_owned()),
        };
        if !self.setups.contains_key(&choice) {
            self.check_setup(choice);
        }
        let Some(hosted) = self.rooms.get_mut(&id).filter(|hosted| hosted.room.phase != RoomPhase::Playing) else {
            return;
        };
        hosted.room.problem = problem;
        let phase = if self.can_start(id) {
            self.room_deadlines.entry(id).or_insert(self.now + COUNTDOWN);
            RoomPhase::Countdown
        } else {
            self.room_deadlines.remove(&id);
            RoomPhase::Lobby
        };
        self.rooms.entry(id).and_modify(|hosted| hosted.room.phase = phase);
    }

    /// Forgets the problems of choices that no room has any more, since the host's files may be mended.
    pub(super) fn forget_failed_setups(&mut self) {
        let is_in_use =
            |choice: &MatchSetupKey| self.rooms.values().any(|hosted| hosted.room.setup_choice() == *choice);
        self.setups.retain(|choice, result| !matches!(result, Some(Err(_))) || is_in_use(choice));
    }

    fn check_setup(&mut self, choice: MatchSetupKey) {
        if self.setups.len() >= KEPT_SETUPS + self.rooms.len() {
            let in_use = Vec::from_iter(self.rooms().map(|room| room.setup_choice()));
            self.setups.retain(|choice, result| result.is_none() || in_use.contains(choice));
        }
        self.setups.insert(choice.clone(), None);
        self.actions.push_back(ClubAction::CheckSetup(choice));
    }

    fn can_start(&self, id: RoomId) -> bool {
        let room = &self.rooms[&id].room;
        let is_ready = |occupant: &Occupant| match occupant {
            Occupant::Open => false,
            Occupant::Player(key) => room.member(*key).is_some_and(|member| member.is_ready),
            Occupant::Bot(_) => true,
        };
        room.problem.is_none()
            && matches!(self.setups.get(&room.setup_choice()), Some(Some(Ok(_))))
            && room.seated().next().is_some()
            && room.seats.iter().all(|seat| is_ready(&seat.occupant))
    }

    /// Puts a room back into its lobby, as it was before its match, and tells the members why.
    pub(super) fn return_to_lobby(&mut self, id: RoomId, message: String) {
        self.room_deadlines.remove(&id);
        let hosted = self.change_room(id);
        hosted.current_match = None;
        hosted.room.phase = RoomPhase::Lobby;
        for member in &mut hosted.room.members {
            member.is_ready = false;
        }
        for presence in self.players.values_mut().filter(|presence| presence.room == Some(id)) {
            presence.away_since = self.now;
        }
        self.publish_chat(Some(id), None, message);
        self.free_seats(id);
    }
}
