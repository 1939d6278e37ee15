//! Watching a match.

use phalanx_lockstep::{Audience, Note, NoteKind, PlayerId, Simulation, Tick};
use phalanx_protocol::{
    ClientEvent, ClientSession, DisconnectCode, FeedStall, HostPace, MatchManifest, Request, SeatOwner,
    SessionRecovery, Status, SubmitError,
};

use crate::harness::{Harness, credentials, spectator};
use crate::{assert_in_sync, manifest, order};

#[test]
fn neither_turns_nor_snapshots_reach_a_spectator_before_the_delay() {
    let manifest = manifest(2, |settings| (settings.spectator_delay_s, settings.snapshot_interval_s) = (20, 10));
    let mut harness = Harness::with_manifest(manifest, 2000, 1).seated();
    harness.add(spectator(8));
    harness.run_ms(65_000);
    // A player's rejoin makes the host take a snapshot that is far too new for them.
    harness.add(credentials(1));
    harness.run_ms(100);
    let taken = harness.snapshots_taken;
    harness.add(spectator(9));
    for _ in 0..50 {
        harness.run_ms(50);
        assert_eq!([harness.tick_of(2), harness.tick_of(4)], [harness.host_sim.tick().0 - 400; 2]);
    }
    assert!(
        harness.clients[4].events.iter().any(|event| matches!(event, ClientEvent::Snapshot { tick: Tick(800), .. }))
    );
    assert_eq!(harness.snapshots_taken, taken, "a spectator causes no snapshot");
    harness.run_ms(33_000);
    assert_in_sync(&harness, [0, 2, 3, 4]);
}

#[test]
fn a_spectator_can_only_watch_and_only_as_many_as_there_is_room_for() {
    let mut harness = Harness::with_manifest(manifest(2, |settings| settings.spectators = 1), 60, 1).seated();
    harness.add(spectator(8));
    harness.add(spectator(9));
    harness.run_ms(100);
    assert_eq!(harness.clients[3].disconnect_reason.as_ref().unwrap().kind, DisconnectCode::Full);
    assert_eq!(harness.clients[2].session.submit(order(0, 1, 0)), Err(SubmitError::Spectator));
    assert_eq!(harness.clients[2].session.request(Request::Pause), Err(SubmitError::Spectator));

    // What a client that ignores that would send: a command, and a request to pause.
    for frame in [&[1, 0, 1, 1, 42][..], &[4, 0]] {
        harness.add(spectator(8));
        harness.run_ms(20);
        harness.host.handle_frame(harness.now, harness.clients.last().unwrap().peer.unwrap(), frame);
        harness.run_ms(20);
        let disconnect_reason = harness.clients.last().unwrap().disconnect_reason.as_ref().unwrap();
        assert_eq!(disconnect_reason.reason, "protocol violation: a spectator can only watch");
    }
    harness.run_ms(2900);
    assert!(harness.journal.iter().all(|turn| turn.inputs.is_empty()));
    assert_in_sync(&harness, 0..2);
}

#[test]
fn a_resumed_match_tells_a_spectator_nothing_from_within_the_delay() {
    let mut harness = Harness::started(2, 100, 1);
    harness.run_ms(1000);
    let mut recovery = SessionRecovery::new(&harness.setup, MatchManifest::open(2), HostPace::REAL_TIME, harness.now);
    harness.journal.iter().for_each(|turn| recovery.turn(harness.host_sim.hash(), turn));
    recovery.note(&Note { tick: Tick(20), player: Some(PlayerId(1)), kind: NoteKind::BotTookOver });
    (0..2).for_each(|client| harness.disconnect(client));
    harness.host = recovery.finish(harness.now, harness.host_sim.hash(), &[], None);
    harness.host.set_spectator_key(spectator(9).spectator_key.unwrap());
    harness.add(spectator(9));
    harness.run_ms(100);
    let bot_flags = harness.clients[2].events.iter().filter_map(|event| match event {
        ClientEvent::Status(status) => Some(status.seats[1].bot),
        _ => None,
    });
    assert_eq!((bot_flags.collect::<Vec<_>>(), harness.host.status().seats[1].bot), (vec![false], true));
}

fn last_status(harness: &Harness, client: usize) -> &Status {
    let mut events = harness.clients[client].events.iter().rev();
    events.find_map(|event| if let ClientEvent::Status(status) = event { Some(status) } else { None }).unwrap()
}

#[test]
fn a_spectator_is_told_its_delay_and_why_its_feed_stands_still_but_nothing_else_that_is_new() {
    let mut harness = Harness::with_manifest(manifest(2, |settings| settings.spectator_delay_s = 3), 2000, 1).seated();
    harness.add(spectator(8));
    harness.run_ms(5000);
    let told = |harness: &Harness| {
        let status = last_status(harness, 2);
        (status.feed.map(|feed| (feed.delay_s, feed.stall)), status.paused_by, status.seats[1].is_resigning)
    };
    assert_eq!(told(&harness), (Some((3, None)), None, false));
    harness.clients[0].session.request(Request::Pause).unwrap();
    harness.run_ms(1000);
    harness.clients[1].session.request(Request::Surrender).unwrap();
    harness.run_ms(100);
    assert_eq!(told(&harness), (Some((3, Some(FeedStall::PlayerPause))), None, false));

    // The players hear of the surrender at once, with the time that the pause has left by then.
    let status = last_status(&harness, 0);
    let used_ms = status.seats[0].pause_left_ms - status.pause_ends_in_ms.unwrap();
    assert!(status.seats[1].is_resigning && (950..1100).contains(&used_ms), "{status:?}");
}

#[test]
fn a_spectator_with_a_jitter_buffer_sees_the_end_at_the_matchs_pace_and_the_host_does_not_wait() {
    let mut harness = Harness::with_manifest(manifest(2, |settings| settings.spectator_delay_s = 20), 600, 1).seated();
    harness.add_session(ClientSession::new(spectator(8)).with_jitter_buffer(true));
    harness.run_ms(25_000);
    harness.clients[0].session.request(Request::Chat(Audience::All, "gg".into())).unwrap();
    harness.run_ms(6000);
    assert!(harness.host.is_closed() && harness.tick_of(2) < 250);
    harness.run_ms(20_000);
    let watcher = &harness.clients[2];
    let gaps_ms = Vec::from_iter(watcher.steps.windows(2).map(|pair| (pair[1] - pair[0]).as_millis()));
    assert!(gaps_ms.len() == 599 && gaps_ms.iter().all(|gap_ms| (40..=60).contains(gap_ms)), "{gaps_ms:?}");

    let mut turns = 0;
    let chat = watcher.events.iter().find_map(|event| {
        turns += u32::from(matches!(event, ClientEvent::Turn(..)));
        if let ClientEvent::Note(Note { tick, kind: NoteKind::Chat { .. }, .. }) = event { Some(*tick) } else { None }
    });
    assert_eq!(chat, Some(Tick(turns)));
    assert!(matches!(watcher.events.last(), Some(ClientEvent::Ended(_))));
}

#[test]
fn a_spectator_that_comes_back_after_the_end_sees_it_at_pace_too() {
    let mut harness = Harness::with_manifest(manifest(2, |settings| settings.spectator_delay_s = 5), 200, 1).seated();
    harness.add_session(ClientSession::new(spectator(8)).with_jitter_buffer(true));
    harness.run_ms(9500);
    harness.disconnect(2);
    harness.clients[0].hung = true;
    harness.run_ms(1500);
    harness.connect(2);
    harness.run_ms(2500);
    assert!((145..=155).contains(&harness.tick_of(2)), "{}", harness.tick_of(2));
}

#[test]
fn after_a_restart_a_spectator_sees_who_was_connected_at_its_own_tick() {
    let mut harness = Harness::started(2, 2000, 1);
    harness.run_ms(5000);
    let mut manifest = manifest(2, |settings| settings.spectator_delay_s = 3);
    for (token, seat) in (1..).zip(&mut manifest.seats) {
        (seat.name, seat.owner) = (format!("p{token}"), SeatOwner::Token(credentials(token).token.digest()));
    }
    let mut recovery = SessionRecovery::new(&harness.setup, manifest, HostPace::REAL_TIME, harness.now);
    for turn in &harness.journal {
        let kind = match turn.tick.0 {
            10 => Some((1, NoteKind::Left { silent_from: turn.tick })),
            20 => Some((0, NoteKind::Left { silent_from: turn.tick })),
            30 => Some((0, NoteKind::Rejoined)),
            90 => Some((1, NoteKind::Rejoined)),
            _ => None,
        };
        if let Some((seat, kind)) = kind {
            recovery.note(&Note { tick: turn.tick, player: Some(PlayerId(seat)), kind });
        }
        recovery.turn(harness.host_sim.hash(), turn);
    }
    (0..2).for_each(|client| harness.disconnect(client));
    harness.host = recovery.finish(harness.now, harness.host_sim.hash(), &[], None);
    harness.host.set_spectator_key(spectator(9).spectator_key.unwrap());
    harness.add(spectator(9));
    harness.run_ms(100);
    assert_eq!(Vec::from_iter(last_status(&harness, 2).seats.iter().map(|seat| seat.connected)), [true, false]);
}
