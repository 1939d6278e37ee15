//! Who gets which seat, and when a match starts.

use phalanx_lockstep::{DisconnectPolicy, NoteKind, PlayerId, PlayerKey, TeamId};
use phalanx_protocol::limits::REJOIN_RATE;
use phalanx_protocol::{
    AdminCommand, ClientEvent, Credentials, DisconnectCode, MatchManifest, MatchPhase, Password, SeatOwner, SeatRequest,
};

use crate::harness::{Harness, credentials, spectator};
use crate::{assert_in_sync, manifest};

/// Joins from an address, and gives the seat or the reason for having none.
fn join(harness: &mut Harness, address: u8, credentials: Credentials) -> Result<Option<u8>, String> {
    harness.add(credentials);
    harness.clients.last_mut().unwrap().address = address;
    harness.run_ms(20);
    let client = harness.clients.last().unwrap();
    let seat =
        |event: &ClientEvent| if let ClientEvent::Seated(seat) = event { Some(seat.map(|seat| seat.0)) } else { None };
    client.events.iter().find_map(seat).ok_or_else(|| client.disconnect_reason.clone().unwrap().reason)
}

#[test]
fn a_player_picks_a_seat_or_a_team_and_a_reserved_seat_is_only_its_tokens() {
    let mut manifest = MatchManifest::open(5);
    manifest.seats[0].owner = SeatOwner::Token(credentials(7).token.digest());
    let mut harness = Harness::with_manifest(manifest, 60, 1);
    let mut sit = |token, seat_request| join(&mut harness, 1, Credentials { seat_request, ..credentials(token) });
    assert_eq!(sit(1, SeatRequest::Seat(PlayerId(0))).unwrap_err(), "seat 0 of the match is not open");
    assert_eq!(sit(1, SeatRequest::Seat(PlayerId(3))), Ok(Some(3)));
    assert_eq!(sit(2, SeatRequest::Team(TeamId(1))), Ok(Some(1)));
    assert_eq!(sit(3, SeatRequest::Team(TeamId(1))).unwrap_err(), "team 1 has no open seat");
    assert_eq!([sit(3, SeatRequest::Any), sit(4, SeatRequest::Any)], [Ok(Some(2)), Ok(Some(4))]);
    assert_eq!(
        sit(5, SeatRequest::Any).unwrap_err(),
        "every seat of the match is taken, or reserved for another token"
    );
    assert_eq!(sit(7, SeatRequest::Any), Ok(Some(0)));
    harness.run_ms(3100);
    assert_in_sync(&harness, [1, 2, 4, 5, 7]);
}

#[test]
fn a_password_guards_seats_and_watching_and_guesses_are_limited_by_address() {
    let manifest = MatchManifest { password: Some(Password::new("sesame").digest()), ..MatchManifest::open(3) };
    let mut harness = Harness::with_manifest(manifest, 60, 1);
    let with = |text, credentials| Credentials { password: Some(Password::new(text)), ..credentials };
    assert_eq!(join(&mut harness, 1, spectator(1)).unwrap_err(), "the match needs a password");
    assert_eq!(join(&mut harness, 1, with("sesame", spectator(1))), Ok(None));
    for _ in 0..5 {
        assert_eq!(join(&mut harness, 2, with("open", credentials(2))).unwrap_err(), "the password is wrong");
    }
    assert!(join(&mut harness, 2, with("sesame", credentials(2))).unwrap_err().starts_with("too many wrong passwords"));
    assert_eq!(join(&mut harness, 3, with("sesame", credentials(3))), Ok(Some(0)));
    assert_eq!(join(&mut harness, 2, credentials(3)), Ok(Some(0)), "a seat's token needs no password");
    harness.run_ms(30_000);
    assert_eq!(join(&mut harness, 2, with("sesame", credentials(2))), Ok(Some(1)));
}

#[test]
fn bots_take_the_seats_that_stay_empty() {
    let mut harness = Harness::with_manifest(manifest(3, |settings| settings.lobby_wait_s = Some(5)), 60, 1);
    harness.run_ms(60_000);
    harness.add(credentials(0));
    harness.run_ms(4900);
    assert!(harness.journal.is_empty());
    harness.run_ms(3300);
    assert_eq!(harness.host.status().seats.iter().map(|seat| seat.bot).collect::<Vec<_>>(), [false, true, true]);
    assert_in_sync(&harness, [0]);
    assert!(harness.host.is_closed());
}

#[test]
fn a_client_that_never_loads_does_not_hold_up_the_start_and_then_counts_as_absent() {
    let mut harness =
        Harness::with_manifest(manifest(3, |settings| (settings.load_deadline_s, settings.grace_s) = (4, 2)), 60, 1);
    (0..3).for_each(|token| harness.add(credentials(token)));
    harness.clients[2].hung = true;
    harness.run_ms(4000);
    assert!(harness.journal.is_empty());
    harness.run_ms(3100);
    assert_eq!(harness.noted(&NoteKind::Forfeited), [(40, 2)]);
    assert_in_sync(&harness, 0..2);
}

#[test]
fn a_bot_stands_in_for_a_connected_client_until_it_has_loaded() {
    let manifest = manifest(2, |settings| {
        (settings.load_deadline_s, settings.grace_s, settings.disconnect_policy) = (1, 2, DisconnectPolicy::Bot)
    });
    let mut harness = Harness::with_manifest(manifest, 100, 1);
    (0..2).for_each(|token| harness.add(credentials(token)));
    harness.clients[1].hung = true;
    harness.run_ms(4000);
    assert_eq!((harness.noted(&NoteKind::BotTookOver), harness.host.status().seats[1].bot), (vec![(40, 1)], true));
    harness.clients[1].hung = false;
    harness.run_ms(2200);
    assert_eq!((harness.noted(&NoteKind::Rejoined).len(), harness.host.status().seats[1].bot), (1, false));
    assert_in_sync(&harness, 0..2);
}

#[test]
fn a_seat_cannot_be_rejoined_without_end() {
    let mut harness = Harness::started(2, 100, 1);
    (0..100).for_each(|_| harness.add(credentials(1)));
    harness.run_ms(20);
    assert_eq!(1 + harness.noted(&NoteKind::Rejoined).len(), REJOIN_RATE.burst as usize, "the first join counts");
    let refusal = harness.clients[101].disconnect_reason.clone().unwrap();
    assert!(refusal.is_temporary() && refusal.reason.contains("rejoined too often"), "{refusal}");
    harness.run_ms(1000);
    harness.connect(101);
    harness.run_ms(4200);
    assert_in_sync(&harness, [0, 101]);
}

#[test]
fn many_addresses_cannot_take_and_leave_an_open_seat_without_end() {
    let mut harness = Harness::lobby(3, 20, 1);
    harness.add(credentials(0));
    for token in 1..=200 {
        _ = join(
            &mut harness,
            token,
            Credentials { seat_request: SeatRequest::Seat(PlayerId(1)), ..credentials(token) },
        );
        harness.disconnect(token.into());
    }
    // That took 4 s, and the last second's is not due yet.
    assert_eq!(harness.disconnects().len(), REJOIN_RATE.burst as usize + 3);
    assert!(harness.clients[200].disconnect_reason.as_ref().unwrap().is_temporary());
    harness.run_ms(1000);
    assert_eq!(join(&mut harness, 201, credentials(201)), Ok(Some(1)));
    assert_eq!(join(&mut harness, 202, credentials(202)), Ok(Some(2)));
    harness.run_ms(1100);
    assert_in_sync(&harness, [0, 201, 202]);
}

#[test]
fn a_match_waits_for_a_player_who_is_not_ready_beyond_every_deadline() {
    let mut harness = Harness::with_manifest(manifest(2, |settings| settings.lobby_wait_s = Some(5)), 60, 1);
    harness.add(credentials(0));
    harness.clients[0].session.set_ready(false);
    harness.add(credentials(1));
    harness.run_ms(100_000);
    assert_eq!(harness.host.phase(), MatchPhase::Lobby);
    harness.clients[0].session.set_ready(true);
    harness.run_ms(100);
    assert_eq!(harness.host.phase(), MatchPhase::Running);
}

#[test]
fn a_player_who_is_kicked_from_a_lobby_stays_out_with_a_new_token() {
    let mut harness = Harness::lobby(3, 60, 1);
    let join_as = |harness: &mut Harness, token, key| {
        harness.add(credentials(token));
        harness.clients.last_mut().unwrap().identity.key = Some(PlayerKey([key; 32]));
        harness.run_ms(20);
        harness.clients.last().unwrap().disconnect_reason.as_ref().map(|reason| reason.kind)
    };
    assert_eq!(join_as(&mut harness, 1, 1), None);
    let kick = AdminCommand::Kick { player: PlayerId(0), reason: String::new(), banned: false };
    harness.host.execute(harness.now, kick).unwrap();
    assert_eq!(join_as(&mut harness, 2, 1), Some(DisconnectCode::Kicked));
    assert_eq!(join_as(&mut harness, 3, 2), None, "another key at the same address is let in");
}
