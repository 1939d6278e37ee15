//! Watching a match.

use phalanx_lockstep::{Note, NoteKind, PlayerId, Simulation, Tick};
use phalanx_protocol::{ClientEvent, DisconnectCode, HostPace, MatchManifest, Request, SessionRecovery, SubmitError};

use crate::bench::{Bench, credentials, spectator};
use crate::{assert_in_sync, manifest, order};

#[test]
fn neither_turns_nor_snapshots_reach_a_spectator_before_the_delay() {
    let rules = manifest(2, |settings| (settings.spectator_delay_s, settings.snapshot_interval_s) = (20, 10));
    let mut bench = Bench::chartered(rules, 2000, 1).seated();
    bench.add(spectator(8));
    bench.run_ms(65_000);
    // A player's rejoin makes the host take a snapshot that is far too new for them.
    bench.add(credentials(1));
    bench.run_ms(100);
    let taken = bench.snapshots_taken;
    bench.add(spectator(9));
    for _ in 0..50 {
        bench.run_ms(50);
        assert_eq!([bench.tick_of(2), bench.tick_of(4)], [bench.referee.tick().0 - 400; 2]);
    }
    assert!(bench.clients[4].events.iter().any(|event| matches!(event, ClientEvent::Snapshot { tick: Tick(800), .. })));
    assert_eq!(bench.snapshots_taken, taken, "a spectator causes no snapshot");
    bench.run_ms(33_000);
    assert_in_sync(&bench, [0, 2, 3, 4]);
}

#[test]
fn a_spectator_can_only_watch_and_only_as_many_as_there_is_room_for() {
    let mut bench = Bench::chartered(manifest(2, |settings| settings.spectators = 1), 60, 1).seated();
    bench.add(spectator(8));
    bench.add(spectator(9));
    bench.run_ms(100);
    assert_eq!(bench.clients[3].dismissal.as_ref().unwrap().kind, DisconnectCode::Full);
    assert_eq!(bench.clients[2].session.submit(order(0, 1, 0)), Err(SubmitError::Spectator));
    assert_eq!(bench.clients[2].session.request(Request::Pause), Err(SubmitError::Spectator));

    // What a client that ignores that would send: a command, and a request to pause.
    for frame in [&[1, 0, 1, 1, 42][..], &[4, 0]] {
        bench.add(spectator(8));
        bench.run_ms(20);
        bench.host.handle_frame(bench.now, bench.clients.last().unwrap().peer.unwrap(), frame);
        bench.run_ms(20);
        let dismissal = bench.clients.last().unwrap().dismissal.as_ref().unwrap();
        assert_eq!(dismissal.reason, "protocol violation: a spectator can only watch");
    }
    bench.run_ms(2900);
    assert!(bench.journal.iter().all(|turn| turn.inputs.is_empty()));
    assert_in_sync(&bench, 0..2);
}

#[test]
fn a_resumed_match_tells_a_spectator_nothing_from_within_the_delay() {
    let mut bench = Bench::started(2, 100, 1);
    bench.run_ms(1000);
    let mut recovery = SessionRecovery::new(&bench.setup, MatchManifest::open(2), HostPace::REAL_TIME, bench.now);
    bench.journal.iter().for_each(|turn| recovery.turn(bench.referee.hash(), turn));
    recovery.note(&Note { tick: Tick(20), player: Some(PlayerId(1)), kind: NoteKind::BotTookOver });
    (0..2).for_each(|client| bench.disconnect(client));
    bench.host = recovery.finish(bench.now, bench.referee.hash(), &[], None);
    bench.host.set_spectator_key(spectator(9).spectator_key.unwrap());
    bench.add(spectator(9));
    bench.run_ms(100);
    let told = bench.clients[2].events.iter().filter_map(|event| match event {
        ClientEvent::Status(status) => Some(status.seats[1].bot),
        _ => None,
    });
    assert_eq!((told.collect::<Vec<_>>(), bench.host.status().seats[1].bot), (vec![false], true));
}
