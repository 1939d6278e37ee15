//! A room, as its members and the other players see it.

use std::fmt;

use bincode::{Decode, Encode};
use phalanx_lockstep::limits::COLOURS;
use phalanx_lockstep::{DisconnectPolicy, MatchSettings, PlayerKey, SeatChoices, TeamId};
use serde::{Deserialize, Serialize};

use super::{ClubPlayer, RatingMode};
use crate::MatchId;

/// A room's number on its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize, Deserialize)]
pub struct RoomId(pub u32);

impl fmt::Display for RoomId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A group of players, with the lobby of their next match. It lasts from match to match.
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct Room {
    /// Its number.
    pub id: RoomId,
    /// Its title.
    pub title: String,
    /// The member who sets the match up. A room of the quick-match queue has none.
    pub owner: Option<PlayerKey>,
    /// Whether it takes a password to come in.
    pub has_password: bool,
    /// One of the [maps on offer](super::ClubCatalog::maps), or `None` for the host's default.
    pub map: Option<String>,
    /// One of the [rules on offer](super::ClubCatalog::rules), or `None` for the host's default.
    pub rules: Option<String>,
    /// The house rules.
    pub settings: RoomSettings,
    /// The seats of the match. All have to be taken before it starts.
    pub seats: Vec<RoomSeat>,
    /// Everybody in the room, with or without a seat, in the order in which they came.
    pub members: Vec<Member>,
    /// Whether it prepares a match or plays one.
    pub phase: RoomPhase,
    /// Why no match can be made as things are, if that is so.
    pub problem: Option<String>,
    /// The match that it played last.
    pub last_match: Option<MatchId>,
    /// The number of changes to the lobby. A player [is ready](super::ClubRequest::SetReady) for one revision.
    pub revision: u32,
}

/// The phase of a [`Room`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RoomPhase {
    /// The match is being set up.
    Lobby,
    /// All are ready. The match opens after the [countdown](super::limits::COUNTDOWN), unless anything changes.
    Countdown,
    /// The match is open or running, and nothing can be changed.
    Playing,
}

/// The house rules that a room's owner chooses. The others are the host's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RoomSettings {
    /// Whether the result changes the players' ratings.
    pub is_rated: bool,
    /// The number of pauses that each player has.
    pub pauses: u8,
    /// The time limit. Without one, the rules and the host decide.
    pub minutes: Option<u16>,
    /// Whether a bot plays for a player who stays away. If not, that player forfeits.
    pub replaces_leavers: bool,
    /// Whether members without a seat may watch, after the host's delay.
    pub allows_spectators: bool,
}

impl RoomSettings {
    /// The settings that a new room starts with, on a host with these house rules.
    pub fn new(host: &MatchSettings) -> Self {
        Self {
            is_rated: host.is_rated,
            pauses: host.pauses,
            minutes: None,
            replaces_leavers: host.disconnect_policy == DisconnectPolicy::Bot,
            allows_spectators: false,
        }
    }
}

/// One seat of a [`Room`].
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct RoomSeat {
    /// Who plays it.
    pub occupant: Occupant,
    /// Its team.
    pub team: TeamId,
    /// The number of its colour, which no other seat has.
    pub colour: u8,
    /// Its choices of the [game's options](super::ClubCatalog::seat_options).
    pub choices: SeatChoices,
}

/// The occupant of a [`RoomSeat`].
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Occupant {
    /// Nobody.
    Open,
    /// A member.
    Player(PlayerKey),
    /// A bot on the host, with this strategy.
    Bot(String),
}

/// One member of a [`Room`].
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// Who it is.
    #[serde(flatten)]
    pub player: ClubPlayer,
    /// Whether it is connected to the club.
    pub is_connected: bool,
    /// Whether it has agreed to start the match as it is set up now.
    pub is_ready: bool,
    /// Whether it gets a seat that is added while it has none. One that has given up its seat does not.
    pub wants_seat: bool,
}

/// A room in a host's [`ClubDirectory`](super::ClubDirectory).
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct RoomSummary {
    /// Its number.
    pub id: RoomId,
    /// Its title.
    pub title: String,
    /// Its owner's name.
    pub owner: String,
    /// Its map, unless that is the host's default.
    pub map: Option<String>,
    /// Whether it takes a password to come in.
    pub has_password: bool,
    /// Its phase.
    pub phase: RoomPhase,
    /// The number of its seats.
    pub seats: u8,
    /// How many of them are open.
    pub open_seats: u8,
}

/// The choices of a room that decide whether its map has a start for everybody, and where.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MatchSetupKey {
    /// The room's map.
    pub map: Option<String>,
    /// The room's rules.
    pub rules: Option<String>,
    /// The number of seats.
    pub players: u8,
}

impl Room {
    /// The member with a key.
    pub fn member(&self, key: PlayerKey) -> Option<&Member> {
        self.members.iter().find(|member| member.player.key == key)
    }

    /// The number of a player's seat, if it has one.
    pub fn seat_of(&self, key: PlayerKey) -> Option<usize> {
        self.seats.iter().position(|seat| seat.occupant == Occupant::Player(key))
    }

    /// Each seat's team.
    pub fn teams(&self) -> Vec<TeamId> {
        self.seats.iter().map(|seat| seat.team).collect()
    }

    /// The kind of match that the teams make.
    pub fn mode(&self) -> RatingMode {
        RatingMode::of(&self.teams())
    }

    /// The room's map, rules and number of seats.
    #[doc(hidden)]
    pub fn setup_choice(&self) -> MatchSetupKey {
        MatchSetupKey { map: self.map.clone(), rules: self.rules.clone(), players: self.seats.len() as u8 }
    }

    /// The keys of those who have seats.
    pub(super) fn seated(&self) -> impl Iterator<Item = PlayerKey> {
        self.seats.iter().filter_map(|seat| if let Occupant::Player(key) = seat.occupant { Some(key) } else { None })
    }

    /// Adds an open seat, with a team and a colour that no other has.
    pub(super) fn add_seat(&mut self) {
        let unused = |is_used: &dyn Fn(&RoomSeat, u8) -> bool| {
            (0..COLOURS).find(|&number| !self.seats.iter().any(|seat| is_used(seat, number))).unwrap_or(0)
        };
        let team = TeamId(unused(&|seat, team| seat.team.0 == team));
        let colour = unused(&|seat, colour| seat.colour == colour);
        self.seats.push(RoomSeat { occupant: Occupant::Open, team, colour, choices: SeatChoices::new() });
    }

    pub(super) fn summary(&self) -> RoomSummary {
        let owner = self.owner.and_then(|key| self.member(key));
        RoomSummary {
            id: self.id,
            title: self.title.clone(),
            owner: owner.map(|member| member.player.name.clone()).unwrap_or_default(),
            map: self.map.clone(),
            has_password: self.has_password,
            phase: self.phase,
            seats: self.seats.len() as u8,
            open_seats: self.seats.iter().filter(|seat| seat.occupant == Occupant::Open).count() as u8,
        }
    }
}

impl RoomSeat {
    /// Gives the seat to another. The last occupant's choices, such as a handicap, don't pass on.
    pub(super) fn replace_occupant(&mut self, occupant: Occupant) {
        self.occupant = occupant;
        self.choices.clear();
    }
}
