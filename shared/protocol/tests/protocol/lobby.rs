//! Who gets which seat, and when a match starts.

use phalanx_lockstep::{DisconnectPolicy, NoteKind, PlayerId, TeamId};
use phalanx_protocol::limits::REJOIN_RATE;
use phalanx_protocol::{ClientEvent, Credentials, MatchManifest, Password, SeatOwner, SeatRequest};

use crate::bench::{Bench, credentials, spectator};
use crate::{assert_in_sync, manifest};

/// Joins from an address, and gives the seat or the reason for having none.
fn join(bench: &mut Bench, address: u8, credentials: Credentials) -> Result<Option<u8>, String> {
    bench.add(credentials);
    bench.clients.last_mut().unwrap().address = address;
    bench.run_ms(20);
    let client = bench.clients.last().unwrap();
    let seat =
        |event: &ClientEvent| if let ClientEvent::Seated(seat) = event { Some(seat.map(|seat| seat.0)) } else { None };
    client.events.iter().find_map(seat).ok_or_else(|| client.dismissal.clone().unwrap().reason)
}

#[test]
fn a_player_picks_a_seat_or_a_team_and_a_reserved_seat_is_only_its_tokens() {
    let mut manifest = MatchManifest::open(5);
    manifest.seats[0].owner = SeatOwner::Token(credentials(7).token.digest());
    let mut bench = Bench::chartered(manifest, 60, 1);
    let mut sit = |token, place| join(&mut bench, 1, Credentials { place, ..credentials(token) });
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
    bench.run_ms(3100);
    assert_in_sync(&bench, [1, 2, 4, 5, 7]);
}

#[test]
fn a_password_guards_seats_and_watching_and_guesses_are_limited_by_address() {
    let manifest = MatchManifest { password: Some(Password::new("sesame").digest()), ..MatchManifest::open(3) };
    let mut bench = Bench::chartered(manifest, 60, 1);
    let with = |text, credentials| Credentials { password: Some(Password::new(text)), ..credentials };
    assert_eq!(join(&mut bench, 1, spectator(1)).unwrap_err(), "the match needs a password");
    assert_eq!(join(&mut bench, 1, with("sesame", spectator(1))), Ok(None));
    for _ in 0..5 {
        assert_eq!(join(&mut bench, 2, with("open", credentials(2))).unwrap_err(), "the password is wrong");
    }
    assert!(join(&mut bench, 2, with("sesame", credentials(2))).unwrap_err().starts_with("too many wrong passwords"));
    assert_eq!(join(&mut bench, 3, with("sesame", credentials(3))), Ok(Some(0)));
    assert_eq!(join(&mut bench, 2, credentials(3)), Ok(Some(0)), "a seat's token needs no password");
    bench.run_ms(30_000);
    assert_eq!(join(&mut bench, 2, with("sesame", credentials(2))), Ok(Some(1)));
}

#[test]
fn bots_take_the_seats_that_stay_empty() {
    let mut bench = Bench::chartered(manifest(3, |settings| settings.lobby_wait_s = Some(5)), 60, 1);
    bench.run_ms(60_000);
    bench.add(credentials(0));
    bench.run_ms(4900);
    assert!(bench.journal.is_empty());
    bench.run_ms(3300);
    assert_eq!(bench.host.status().seats.iter().map(|seat| seat.bot).collect::<Vec<_>>(), [false, true, true]);
    assert_in_sync(&bench, [0]);
    assert!(bench.host.is_closed());
}

#[test]
fn a_client_that_never_loads_does_not_hold_up_the_start_and_then_counts_as_absent() {
    let mut bench =
        Bench::chartered(manifest(3, |settings| (settings.load_deadline_s, settings.grace_s) = (4, 2)), 60, 1);
    (0..3).for_each(|token| bench.add(credentials(token)));
    bench.clients[2].hung = true;
    bench.run_ms(4000);
    assert!(bench.journal.is_empty());
    bench.run_ms(3100);
    assert_eq!(bench.noted(&NoteKind::Forfeited), [(40, 2)]);
    assert_in_sync(&bench, 0..2);
}

#[test]
fn a_bot_stands_in_for_a_connected_client_until_it_has_loaded() {
    let rules = manifest(2, |settings| {
        (settings.load_deadline_s, settings.grace_s, settings.disconnect_policy) = (1, 2, DisconnectPolicy::Bot)
    });
    let mut bench = Bench::chartered(rules, 100, 1);
    (0..2).for_each(|token| bench.add(credentials(token)));
    bench.clients[1].hung = true;
    bench.run_ms(4000);
    assert_eq!((bench.noted(&NoteKind::BotTookOver), bench.host.status().seats[1].bot), (vec![(40, 1)], true));
    bench.clients[1].hung = false;
    bench.run_ms(2200);
    assert_eq!((bench.noted(&NoteKind::Rejoined).len(), bench.host.status().seats[1].bot), (1, false));
    assert_in_sync(&bench, 0..2);
}

#[test]
fn a_seat_cannot_be_rejoined_without_end() {
    let mut bench = Bench::started(2, 100, 1);
    (0..100).for_each(|_| bench.add(credentials(1)));
    bench.run_ms(20);
    assert_eq!(1 + bench.noted(&NoteKind::Rejoined).len(), REJOIN_RATE.burst as usize, "the first join counts");
    let refusal = bench.clients[101].dismissal.clone().unwrap();
    assert!(refusal.is_temporary() && refusal.reason.contains("rejoined too often"), "{refusal}");
    bench.run_ms(1000);
    bench.connect(101);
    bench.run_ms(4200);
    assert_in_sync(&bench, [0, 101]);
}

#[test]
fn many_addresses_cannot_take_and_leave_an_open_seat_without_end() {
    let mut bench = Bench::lobby(3, 20, 1);
    bench.add(credentials(0));
    for token in 1..=200 {
        _ = join(&mut bench, token, Credentials { place: SeatRequest::Seat(PlayerId(1)), ..credentials(token) });
        bench.disconnect(token.into());
    }
    // That took 4 s, and the last second's is not due yet.
    assert_eq!(bench.drops().len(), REJOIN_RATE.burst as usize + 3);
    assert!(bench.clients[200].dismissal.as_ref().unwrap().is_temporary());
    bench.run_ms(1000);
    assert_eq!(join(&mut bench, 201, credentials(201)), Ok(Some(1)));
    assert_eq!(join(&mut bench, 202, credentials(202)), Ok(Some(2)));
    bench.run_ms(1100);
    assert_in_sync(&bench, [0, 201, 202]);
}
