//! The requests of a soak's players in a club: random ones, and those that lead to a match.

use phalanx_client::Password;
use phalanx_client::club::{ClubRequest, ClubView, RatingMode, RoomId, RoomPhase};
use phalanx_lockstep::PlayerKey;
use phalanx_math::Rng;

/// The title of the room whose match is played.
const FINAL_TITLE: &str = "final";
/// Each number of seats has the host set up a map, so rooms stay small.
const MAX_SEATS: u32 = 4;

/// Draws a request. It fits the player's view only as far as being in a room goes, so many are to be denied.
pub(super) fn random_request(view: &ClubView, keys: &[PlayerKey], rng: &mut Rng) -> ClubRequest {
    let password = rng.chance(1, 4).then(|| Password::new("soak"));
    let Some(room) = &view.room else {
        let listed = rng.pick(&view.directory.rooms).map(|room| room.id);
        return match rng.below(8) {
            0 => ClubRequest::JoinQueue { mode: *rng.pick(&RatingMode::ALL).unwrap_or(&RatingMode::Duel) },
            1 => ClubRequest::Leaderboard { mode: RatingMode::Duel },
            2 => ClubRequest::CreateRoom { title: String::new(), password },
            _ if listed.is_none() && rng.chance(1, 2) => ClubRequest::CreateRoom { title: "soak".to_owned(), password },
            _ => ClubRequest::JoinRoom { room: listed.unwrap_or(RoomId(1)), password },
        };
    };
    let player = keys[rng.below(keys.len() as u32) as usize];
    let [seat, number] = [(); 2].map(|()| rng.below(MAX_SEATS) as u8);
    let option =
        rng.pick(&view.offer.seat_options).and_then(|it| Some((it.name.clone(), rng.pick(&it.choices)?.clone())));
    let (name, choice) = option.unwrap_or_default();
    let mut settings = room.settings;
    settings.allows_spectators ^= true;
    match rng.below(20) {
        0 => ClubRequest::LeaveRoom,
        1 => ClubRequest::Chat { text: format!("seat {seat}") },
        2 => ClubRequest::MovePlayer { player, seat: rng.chance(3, 4).then_some(seat) },
        3 => ClubRequest::SetTeam { seat, team: number },
        4 => ClubRequest::SetColour { seat, colour: number },
        5 => ClubRequest::SetOption { seat, name, choice },
        6 => ClubRequest::SetMap { map: rng.chance(1, 2).then(|| "not on offer".to_owned()) },
        7 => ClubRequest::SetSettings { settings },
        8 => ClubRequest::SetSeatCount { seats: number + 1 },
        9 => ClubRequest::SetBot { seat, strategy: rng.pick(&view.offer.strategies).cloned() },
        10 => ClubRequest::BalanceTeams,
        11 => ClubRequest::Kick { player },
        12 => ClubRequest::PassOwnership { player },
        _ => ClubRequest::SetReady { is_ready: rng.chance(7, 8), revision: room.revision },
    }
}

/// The next request, if any, on the way to a duel of players 0 and 1 in a room that player 0 creates.
pub(super) fn request_towards_match(number: usize, view: &ClubView) -> Option<ClubRequest> {
    match &view.room {
        _ if view.queue.is_some() => Some(ClubRequest::LeaveQueue),
        Some(room) if number > 1 || room.title != FINAL_TITLE => Some(ClubRequest::LeaveRoom),
        Some(room) => {
            let is_ready = room.member(view.me.as_ref()?.key)?.is_ready;
            (room.phase == RoomPhase::Lobby && !is_ready)
                .then_some(ClubRequest::SetReady { is_ready: true, revision: room.revision })
        }
        None => match view.directory.rooms.iter().find(|room| room.title == FINAL_TITLE) {
            Some(room) if number <= 1 => Some(ClubRequest::JoinRoom { room: room.id, password: None }),
            _ => (number == 0).then(|| ClubRequest::CreateRoom { title: FINAL_TITLE.to_owned(), password: None }),
        },
    }
}
