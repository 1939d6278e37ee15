//! What a client can ask of a club.

use bincode::{Decode, Encode};
use bytes::Bytes;
use phalanx_lockstep::PlayerKey;
use phalanx_lockstep::text::sanitize;
use serde::Deserialize;

use super::limits::MAX_TITLE_CHARS;
use super::{RatingMode, RoomId, RoomSettings};
use crate::Password;
use crate::frame::framed;
use crate::limits::MAX_CHAT_CHARS;

/// A player's request to a club. The host checks who may make it, and answers with what has changed or with
/// [a denial](super::ClubEvent::Denied). Seats are numbered from 0.
#[derive(Clone, Debug, PartialEq, Encode, Decode, Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ClubRequest {
    /// Create a room with two seats, and be its owner.
    CreateRoom {
        /// The title. An empty one is made from the player's name.
        title: String,
        /// The password that others need to come in.
        password: Option<Password>,
    },
    /// Come into a room, and take its first open seat if it has one.
    JoinRoom {
        /// The room.
        room: RoomId,
        /// Its password, if it has one.
        password: Option<Password>,
    },
    /// Leave the room. If its owner leaves, the member who has been there longest is the next.
    LeaveRoom,
    /// Say something to the room, or outside a room to all who are in none.
    Chat {
        /// The message.
        text: String,
    },
    /// Agree to start the match, or take that back. After a match, this asks for a rematch.
    SetReady {
        /// Whether the player is ready.
        is_ready: bool,
        /// The [revision](super::Room::revision) that the player has seen. It can't be ready for any other.
        revision: u32,
    },
    /// Move a member. A player may move itself to an open seat, and the owner anybody to any seat.
    MovePlayer {
        /// The member.
        player: PlayerKey,
        /// The seat, or `None` to have none.
        seat: Option<u8>,
    },
    /// Set a seat's team. Its player and the owner may.
    SetTeam {
        /// The seat.
        seat: u8,
        /// The team's number.
        team: u8,
    },
    /// Set a seat's colour. Its player and the owner may.
    SetColour {
        /// The seat.
        seat: u8,
        /// The colour's number.
        colour: u8,
    },
    /// Choose one of the game's options for a seat. Its player and the owner may.
    SetOption {
        /// The seat.
        seat: u8,
        /// The option.
        name: String,
        /// The choice.
        choice: String,
    },
    /// Choose the map. Only the owner may.
    SetMap {
        /// One that is on offer, or `None` for the host's default.
        map: Option<String>,
    },
    /// Choose the rules. Only the owner may.
    SetRules {
        /// One that is on offer, or `None` for the host's default.
        rules: Option<String>,
    },
    /// Choose the house rules. Only the owner may.
    SetSettings {
        /// The house rules.
        settings: RoomSettings,
    },
    /// Add seats, or remove them, the open ones first. Only the owner may.
    SetSeatCount {
        /// The number of seats.
        seats: u8,
    },
    /// Put a bot into a seat that no member has, or remove it. Only the owner may.
    SetBot {
        /// The seat. The number after the last seat's adds one.
        seat: u8,
        /// One of the strategies on offer, or `None` to open the seat.
        strategy: Option<String>,
    },
    /// Divide the seats into two teams whose ratings are as even as can be. Only the owner may.
    BalanceTeams,
    /// Put a member out of the room for good. Only the owner may.
    Kick {
        /// The member.
        player: PlayerKey,
    },
    /// Make another member the owner. Only the owner may.
    PassOwnership {
        /// The member.
        player: PlayerKey,
    },
    /// Wait for players of a similar rating. The host then puts all into a room, ready.
    JoinQueue {
        /// A duel, two against two, or a free-for-all of four.
        mode: RatingMode,
    },
    /// Stop waiting.
    LeaveQueue,
    /// Ask for a [leaderboard](super::ClubView::leaderboard).
    Leaderboard {
        /// The kind of match.
        mode: RatingMode,
    },
    /// Ask for a player's [latest matches](super::ClubView::history).
    History {
        /// The player.
        player: PlayerKey,
    },
}

impl ClubRequest {
    /// The bytes for the stream. Texts are cut as the host would cut them, so that no request is over its limit.
    #[doc(hidden)]
    pub fn into_bytes(mut self) -> Bytes {
        let (texts, max_chars) = match &mut self {
            Self::CreateRoom { title, .. } => (vec![title], MAX_TITLE_CHARS),
            Self::Chat { text } => (vec![text], MAX_CHAT_CHARS),
            Self::SetOption { name, choice, .. } => (vec![name, choice], MAX_CHAT_CHARS / 2),
            Self::SetMap { map: name } | Self::SetRules { rules: name } | Self::SetBot { strategy: name, .. } => {
                (name.iter_mut().collect(), MAX_CHAT_CHARS)
            }
            _ => (Vec::new(), 0),
        };
        for text in texts {
            *text = sanitize(text, max_chars);
        }
        framed(&self)
    }
}
