//! The actions that a club's session asks of its driver.

use bincode::{Decode, Encode};
use bytes::Bytes;
use phalanx_lockstep::PlayerKey;

use crate::club::{MatchSetupKey, RatingMode, Room};
use crate::{DisconnectReason, MatchId, PeerId, SeatToken, SpectatorKey};

/// An action that a [`ClubSession`](super::ClubSession) asks of its driver. Actions must be carried out in order.
#[derive(Clone, Debug, PartialEq)]
pub enum ClubAction {
    /// Send a frame on a connection's stream.
    Send(PeerId, Bytes),
    /// Close the connection. The session has already forgotten it.
    Disconnect(PeerId, DisconnectReason),
    /// Make a setup of this choice, and call [`handle_setup_checked`](super::ClubSession::handle_setup_checked).
    CheckSetup(MatchSetupKey),
    /// Open the room's match, and call [`handle_match_opened`](super::ClubSession::handle_match_opened).
    OpenMatch(Box<Room>),
    /// Cancel the match for this reason, unless it has started.
    CancelMatch(MatchId, &'static str),
    /// Read the player's ratings, and call [`handle_ratings`](super::ClubSession::handle_ratings).
    ReadRatings(PlayerKey),
    /// Read a leaderboard, and call [`handle_leaderboard`](super::ClubSession::handle_leaderboard).
    ReadLeaderboard(PeerId, RatingMode),
    /// Read a player's latest matches, and call [`handle_history`](super::ClubSession::handle_history).
    ReadHistory(PeerId, PlayerKey),
}

/// The match that a room has opened, with its secrets.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct RoomMatch {
    /// Its name.
    pub id: MatchId,
    /// The token of each member who has a seat.
    pub tokens: Vec<(PlayerKey, SeatToken)>,
    /// Its spectator key, if members may watch.
    pub spectator_key: Option<SpectatorKey>,
}
