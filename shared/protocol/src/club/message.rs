//! The club protocol's hello, and the host's frames.

use bincode::{Decode, Encode};
use bytes::Bytes;
use phalanx_lockstep::{MapPreview, PlayerKey, SeatOption, codec};
use serde::Serialize;

use super::{LeaderboardEntry, PastMatch, RatingMode, Ratings, Room, RoomSummary};
use crate::frame::framed;
use crate::limits::MAX_HELLO_BYTES;
use crate::message::check_version;
use crate::{
    DisconnectReason, GameBuild, IdentityProof, MatchId, MatchListing, PROTOCOL_VERSION, Password, ProtocolViolation,
    SeatToken, SpectatorKey,
};

/// Marker before the protocol's version in the first frame of a connection to a club. No version has this number.
const CLUB_MARKER: u16 = u16::MAX;

/// The first frame of a connection to a club.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct ClubHello {
    /// The client's game.
    pub build: GameBuild,
    /// The player's name. If it is empty, the player has the one that its key used last on this host.
    pub name: String,
    /// The evidence of who the player is. A club has no guests.
    pub proof: IdentityProof,
    /// The club's password, if it has one.
    pub password: Option<Password>,
}

impl ClubHello {
    /// The bytes for the stream.
    pub fn to_bytes(&self) -> Bytes {
        framed(&(CLUB_MARKER, PROTOCOL_VERSION, self))
    }

    /// Reads a connection's first frame. `None` if that is not meant for the club.
    pub fn from_frame(mut frame: &[u8]) -> Option<Result<Self, DisconnectReason>> {
        codec::decode_next::<u16, 16>(&mut frame).ok().filter(|&marker| marker == CLUB_MARKER)?;
        let decode = |frame| codec::decode::<Self, MAX_HELLO_BYTES>(frame).map_err(ProtocolViolation::from);
        Some(check_version(&mut frame).and_then(|()| Ok(decode(frame)?)))
    }
}

/// A stream message from a club. Each but a chat message replaces the last of its kind.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(super) enum ClubFrame {
    /// The first frame.
    Welcome(ClubCatalog),
    Me(ClubPlayer),
    Directory(ClubDirectory),
    /// The player's room, and its pass to the room's match.
    Room(Option<Box<Room>>, Option<MatchCredentials>),
    Preview(Option<MapPreview>),
    /// The kept messages of the room that the player has come into, or of the club.
    ChatLog(Vec<ChatMessage>),
    Chat(ChatMessage),
    Queue(Option<QueueStatus>),
    Leaderboard(RatingMode, Vec<LeaderboardEntry>),
    History(PlayerKey, Vec<PastMatch>),
    /// Why a request was not granted, or why the player is no longer where it was.
    Denied(String),
}

/// What a host lets rooms choose from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct ClubCatalog {
    /// Whether players may create rooms, queue and see ratings. If not, the host only shows its public matches.
    pub has_rooms: bool,
    /// The names of the maps.
    pub maps: Vec<String>,
    /// The names of the rules.
    pub rules: Vec<String>,
    /// The names of the bots' strategies.
    pub strategies: Vec<String>,
    /// The game's options for each seat.
    pub seat_options: Vec<OfferedOption>,
}

/// A game's [`SeatOption`], as a client is told it.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
pub struct OfferedOption {
    /// Its name.
    pub name: String,
    /// What can be chosen. The first is the default.
    pub choices: Vec<String>,
}

impl From<&SeatOption> for OfferedOption {
    fn from(option: &SeatOption) -> Self {
        Self { name: option.name.to_owned(), choices: option.choices.iter().map(ToString::to_string).collect() }
    }
}

/// A player, as a club knows it.
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct ClubPlayer {
    /// Its key.
    pub key: PlayerKey,
    /// Its name.
    pub name: String,
    /// Its ratings.
    pub ratings: Ratings,
}

/// What a player who is in no room sees of a host.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct ClubDirectory {
    /// The rooms that players have created, the oldest first.
    pub rooms: Vec<RoomSummary>,
    /// The public matches that the host has opened itself, without their ticks.
    pub matches: Vec<MatchListing>,
    /// The key and the name of each player who is online, [up to a limit](super::limits::MAX_LISTED).
    pub online: Vec<(PlayerKey, String)>,
    /// The number of all who are online.
    pub online_count: u32,
}

/// A message in the chat of a room or of the club.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct ChatMessage {
    /// The speaker's name. `None` for the host, which tells of what happens in a room.
    pub from: Option<String>,
    /// The message.
    pub text: String,
}

/// A player's wait in the quick-match queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct QueueStatus {
    /// The kind of match that it waits for.
    pub mode: RatingMode,
    /// How many wait for that kind, with this player.
    pub waiting: u32,
}

/// A member's secret for the room's match: a seat's token, or the spectator key.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct MatchCredentials {
    /// The match.
    pub match_id: MatchId,
    /// The token of the member's seat, if it has one.
    pub token: Option<SeatToken>,
    /// The spectator key, if it has none.
    pub spectator_key: Option<SpectatorKey>,
}
