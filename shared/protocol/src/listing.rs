//! Asking a host for its public matches.

use bincode::{Decode, Encode};
use bytes::Bytes;
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{Tick, codec};

use crate::frame::framed;
use crate::limits::MAX_CHAT_CHARS;
use crate::message::NO_HELLO;
use crate::{MatchId, MatchPhase, PROTOCOL_VERSION, Violation};

/// A match that anyone may know of.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub struct Listing {
    /// Its name in a join URL.
    pub id: MatchId,
    /// The map's name.
    pub map_name: String,
    /// How far it has come.
    pub progress: MatchPhase,
    /// The tick that it has reached.
    pub tick: Tick,
    /// Its players' names by seat. It is empty for a seat that nobody has taken, unless the organiser has named it.
    pub players: Vec<String>,
    /// How many seats the first comers can get.
    pub open_seats: u8,
    /// Whether it takes a password to join or watch.
    pub has_password: bool,
    /// Whether the join URL is enough to watch.
    pub open_spectating: bool,
}

#[doc(hidden)]
impl Listing {
    /// The most matches in one answer.
    pub const MAX: usize = 1000;
    /// The largest answer.
    pub const MAX_ANSWER_BYTES: usize = 4 << 20;

    /// A match as it is listed.
    pub fn of(id: MatchId, info: &crate::MatchInfo) -> Self {
        Self {
            id,
            map_name: info.map_name.clone(),
            progress: info.progress,
            tick: info.tick,
            players: info.status.seats.iter().map(|seat| seat.name.clone()).collect(),
            open_seats: info.seats.iter().filter(|seat| seat.is_open).count() as u8,
            has_password: info.has_password,
            open_spectating: info.open_spectating,
        }
    }

    /// What a client sends in place of a hello.
    pub fn request() -> Bytes {
        framed(&(NO_HELLO, PROTOCOL_VERSION))
    }

    /// Whether a connection's first frame is a [request](Self::request).
    pub fn is_request(frame: &[u8]) -> bool {
        codec::decode::<(u16, u16), 16>(frame) == Ok((NO_HELLO, PROTOCOL_VERSION))
    }

    /// The host's answer, which is all that its stream carries.
    pub fn answer(listings: &[Self]) -> Bytes {
        codec::encode(&listings[..listings.len().min(Self::MAX)]).into()
    }

    /// Reads an [answer](Self::answer).
    pub fn from_answer(bytes: &[u8]) -> Result<Vec<Self>, Violation> {
        let mut listings = codec::decode_large::<Vec<Self>, { 2 * Self::MAX_ANSWER_BYTES }>(bytes)?;
        for listing in &mut listings {
            for text in listing.players.iter_mut().chain([&mut listing.map_name]) {
                *text = sanitize(text, MAX_CHAT_CHARS);
            }
        }
        Ok(listings)
    }
}
