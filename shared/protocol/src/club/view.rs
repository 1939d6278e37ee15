//! A client's side of the club protocol.

use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{MapPreview, PlayerKey, codec};
use serde::Serialize;

use super::limits::{KEPT_MESSAGES, MAX_FRAME_BYTES};
use super::message::ClubFrame;
use super::{
    ChatMessage, ClubCatalog, ClubDirectory, ClubPlayer, LeaderboardEntry, MatchCredentials, Occupant, PastMatch,
    QueueStatus, RatingMode, Room,
};
use crate::limits::MAX_CHAT_CHARS;
use crate::{MatchListing, ProtocolViolation};

/// All that a client knows of a club. Every text in it is without control characters.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClubView {
    /// Our own player, once the host has let us in.
    pub me: Option<ClubPlayer>,
    /// What rooms can choose from.
    pub offer: ClubCatalog,
    /// The host's rooms, and who is online. It is not updated while we are in a room.
    pub directory: ClubDirectory,
    /// The room that we are in.
    pub room: Option<Room>,
    /// A picture of that room's map, if the game makes one.
    pub preview: Option<MapPreview>,
    /// The latest messages of our room, or outside a room of the club.
    pub chat: Vec<ChatMessage>,
    /// Our wait in the quick-match queue.
    pub queue: Option<QueueStatus>,
    /// The leaderboard that was asked for last, with its mode.
    pub leaderboard: Option<(RatingMode, Vec<LeaderboardEntry>)>,
    /// The matches that were asked for last, the latest first, with their player.
    pub history: Option<(PlayerKey, Vec<PastMatch>)>,
    /// Our pass to the room's match.
    #[serde(skip)]
    #[doc(hidden)]
    pub pass: Option<MatchCredentials>,
}

/// An event of a client's connection to a club.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClubEvent {
    /// The host has let us in, for the first time or after a lost connection.
    Connected,
    /// The [view](ClubView) has changed.
    Changed,
    /// Our room has a match that we may join. It comes once for each match.
    MatchOpened,
    /// The host has not granted a request, or has put us out of a room, for this reason.
    Denied(String),
    /// The connection was lost, and the client is reconnecting. The host keeps our place, and no longer counts us as ready.
    Disconnected,
}

impl ClubView {
    /// Applies a frame from the host.
    #[doc(hidden)]
    pub fn handle_frame(&mut self, frame: &[u8]) -> Result<ClubEvent, ProtocolViolation> {
        let mut frame = codec::decode_large::<ClubFrame, { 4 * MAX_FRAME_BYTES }>(frame)?;
        for text in texts_of(&mut frame) {
            *text = sanitize(text, MAX_CHAT_CHARS);
        }
        match frame {
            ClubFrame::Welcome(offer) => {
                self.offer = offer;
                self.queue = None;
                return Ok(ClubEvent::Connected);
            }
            ClubFrame::Me(me) => self.me = Some(me),
            ClubFrame::Directory(directory) => self.directory = directory,
            ClubFrame::Room(room, pass) => {
                self.room = room.map(|room| *room);
                self.preview.take_if(|_| self.room.is_none());
                if std::mem::replace(&mut self.pass, pass) != self.pass && self.pass.is_some() {
                    return Ok(ClubEvent::MatchOpened);
                }
            }
            ClubFrame::Preview(preview) => self.preview = preview,
            ClubFrame::ChatLog(messages) => self.chat = messages,
            ClubFrame::Chat(message) => {
                self.chat.drain(..self.chat.len().saturating_sub(4 * KEPT_MESSAGES));
                self.chat.push(message);
            }
            ClubFrame::Queue(queue) => self.queue = queue,
            ClubFrame::Leaderboard(mode, entries) => self.leaderboard = Some((mode, entries)),
            ClubFrame::History(player, matches) => self.history = Some((player, matches)),
            ClubFrame::Denied(reason) => return Ok(ClubEvent::Denied(reason)),
        }
        Ok(ClubEvent::Changed)
    }
}

/// Every text in a frame. The host has sanitized them too, but a client does not trust the host.
fn texts_of(frame: &mut ClubFrame) -> Vec<&mut String> {
    let mut texts = Vec::new();
    match frame {
        ClubFrame::Welcome(ClubCatalog { has_rooms: _, maps, rules, strategies, seat_options }) => {
            texts.extend([maps, rules, strategies].into_iter().flatten());
            texts.extend(seat_options.iter_mut().flat_map(|it| it.choices.iter_mut().chain([&mut it.name])));
        }
        ClubFrame::Me(me) => texts.push(&mut me.name),
        ClubFrame::Directory(ClubDirectory { rooms, matches, online, online_count: _ }) => {
            texts.extend(rooms.iter_mut().flat_map(|it| it.map.iter_mut().chain([&mut it.title, &mut it.owner])));
            texts.extend(matches.iter_mut().flat_map(MatchListing::texts));
            texts.extend(online.iter_mut().map(|(_, name)| name));
        }
        ClubFrame::Room(Some(room), _) => {
            let Room { title, map, rules, seats, members, problem, .. } = &mut **room;
            texts.extend([map, rules, problem].into_iter().flatten().chain([title]));
            texts.extend(members.iter_mut().map(|member| &mut member.player.name));
            for seat in seats {
                seat.choices.retain(|name, _| *name == sanitize(name, MAX_CHAT_CHARS));
                texts.extend(seat.choices.values_mut());
                if let Occupant::Bot(strategy) = &mut seat.occupant {
                    texts.push(strategy);
                }
            }
        }
        ClubFrame::Preview(Some(preview)) => texts.extend(preview.rows.iter_mut().chain([&mut preview.name])),
        ClubFrame::ChatLog(log) => texts.extend(log.iter_mut().flat_map(|it| it.from.iter_mut().chain([&mut it.text]))),
        ClubFrame::Chat(message) => texts.extend(message.from.iter_mut().chain([&mut message.text])),
        ClubFrame::Leaderboard(_, entries) => texts.extend(entries.iter_mut().map(|entry| &mut entry.name)),
        ClubFrame::History(_, matches) => {
            for PastMatch { id, map, seats, link, .. } in matches {
                texts.extend(seats.iter_mut().map(|seat| &mut seat.name).chain([id, map]).chain(link));
            }
        }
        ClubFrame::Denied(reason) => texts.push(reason),
        ClubFrame::Room(None, _) | ClubFrame::Preview(None) | ClubFrame::Queue(_) => {}
    }
    texts
}
