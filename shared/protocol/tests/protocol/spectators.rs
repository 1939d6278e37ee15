//! Watching a match.

use phalanx_lockstep::{Note, NoteKind, PlayerId, Simulation, Tick};
use phalanx_protocol::{ClientEvent, DisconnectCode, HostPace, MatchManifest, Request, SessionRecovery, SubmitError};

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
