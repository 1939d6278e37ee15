//! The request for a host's list of public matches, and its response.

use bincode::{Decode, Encode};
use bytes::Bytes;
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{Tick, codec};
use serde::Serialize;

use crate::frame::framed;
use crate::limits::MAX_CHAT_CHARS;
use crate::message::NO_HELLO;
use crate::{MatchId, MatchPhase, PROTOCOL_VERSION, ProtocolViolation};

/// An entry in a host's list of public matches.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, Serialize)]
#[non_exhaustive]
pub struct MatchListing {
    /// Its name in a join URL.
    pub id: MatchId,
    /// The map's name.
    pub map_name: String,
    /// The match's phase.
    pub phase: MatchPhase,
    /// The tick that it has reached.
    pub tick: Tick,
    /// The players' names by seat. A name is empty while its seat is untaken, unless the organiser has named it.
    pub players: Vec<String>,
    /// The number of seats that anyone may take.
    pub open_seats: u8,
    /// Whether a password is needed to join or watch.
    pub has_password: bool,
    /// Whether the join URL is enough to watch.
    pub open_spectating: bool,
}

#[doc(hidden)]
impl MatchListing {
    /// The most matches in one answer.
    pub const MAX: usize = 1000;
    /// The largest answer.
    pub const MAX_ANSWER_BYTES: usize = 4 << 20;

    /// Creates the entry for a match.
    pub fn of(id: MatchId, info: &crate::MatchInfo) -> Self {
        Self {
            id,
            map_name: info.map_name.clone(),
            phase: info.phase,
            tick: info.tick,
            players: info.status.seats.iter().map(|seat| seat.name.clone()).collect(),
            open_seats: info.seats.iter().filter(|seat| seat.is_open).count() as u8,
            has_password: info.has_password,
            open_spectating: info.open_spectating,
        }
    }

    /// The frame that requests the list. A client sends it in place of a hello.
    pub fn request() -> Bytes {
        framed(&(NO_HELLO, PROTOCOL_VERSION))
    }

    /// Whether a connection's first frame is a [request](Self::request).
    pub fn is_request(frame: &[u8]) -> bool {
        codec::decode::<(u16, u16), 16>(frame) == Ok((NO_HELLO, PROTOCOL_VERSION))
    }

    /// Encodes the host's answer, which is all that its stream carries.
    pub fn answer(listings: &[Self]) -> Bytes {
        codec::encode(&listings[..listings.len().min(Self::MAX)]).into()
    }

    /// Reads an [answer](Self::answer).
    pub fn from_answer(bytes: &[u8]) -> Result<Vec<Self>, ProtocolViolation> {
        let mut listings = codec::decode_large::<Vec<Self>, { 2 * Self::MAX_ANSWER_BYTES }>(bytes)?;
        for text in listings.iter_mut().flat_map(Self::texts) {
            *text = sanitize(text, MAX_CHAT_CHARS);
        }
        Ok(listings)
    }

    pub(crate) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.players.iter_mut().chain([&mut self.map_name])
    }
}
