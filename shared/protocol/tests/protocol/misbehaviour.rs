//! Peers that misbehave: false hashes, floods and control characters.

use phalanx_lockstep::{NoteKind, PlayerId, Simulation};
use phalanx_match::limits::{COMMAND_BURST_BYTES, COMMAND_BYTES_A_SECOND};
use phalanx_protocol::limits::MAX_DESYNC_DUMPS;
use phalanx_protocol::{ClientEvent, DisconnectCode};

use crate::harness::{Harness, spectator};
use crate::{assert_in_sync, manifest, order};

#[test]
fn a_losing_player_and_a_spectator_send_wrong_hashes_and_the_result_stands() {
    let play = |sends_false_hashes| {
        let mut harness =
            Harness::with_manifest(manifest(2, |settings| settings.spectator_delay_s = 1), 1200, 1).seated();
        harness.add(spectator(9));
        harness.clients[0].session.submit(order(0, 7, 0)).unwrap();
        harness.run_ms(1000);
        (harness.clients[1].sends_false_hashes, harness.clients[2].sends_false_hashes) =
            (sends_false_hashes, sends_false_hashes);
        harness.run_ms(59_100);
        harness
    };
    let (honest, harness) = (play(false), play(true));
    assert_eq!((&harness.journal, harness.host_sim.outcome()), (&honest.journal, honest.host_sim.outcome()));
    assert_eq!(harness.host_sim.outcome().unwrap().winners, [PlayerId(0)]);
    assert!(harness.clients.iter().all(|client| client.session.is_done()));

    // The player is repaired every ten seconds and at the end, and only its first desyncs ask for a dump.
    let repairs = harness.noted(&NoteKind::Repaired);
    assert_eq!(repairs.iter().map(|(tick, _)| tick / 20).collect::<Vec<_>>(), [1, 11, 21, 31, 41, 51, 60]);
    assert_eq!((harness.noted(&NoteKind::Desynced)[0], harness.desync_dumps.len()), ((21, 1), MAX_DESYNC_DUMPS.into()));
    assert!(harness.clients[2].events.iter().any(|event| matches!(event, ClientEvent::Desync { .. })));
    assert!(harness.noted(&NoteKind::Desynced).iter().all(|&(_, player)| player == 1));
}

#[test]
fn false_hashes_after_the_end_bring_one_repair() {
    let mut harness = Harness::started(2, 10, 1);
    harness.run_ms(300);
    harness.clients[1].hung = true;
    harness.run_ms(500);
    // The test speaks for the client from here on.
    let peer = harness.clients[1].peer.take().unwrap();
    harness.host.handle_frame(harness.now, peer, &[&[2, 0, 0, 11][..], &[0; 11]].concat());
    for epoch in 1..20 {
        harness.run_ms(20);
        harness.host.handle_frame(harness.now, peer, &[2, epoch, 10, 1, 0]);
    }
    assert_eq!(harness.noted(&NoteKind::Repaired), [(10, 1)]);
}

#[test]
fn a_flood_of_bytes_disconnects_only_its_sender() {
    let mut harness = Harness::started(2, 100, 1);
    let (peer, nothing_new) = (harness.clients[1].peer.unwrap(), [0, 0, 0, 0, 0, 0]);
    (0..200_000).for_each(|_| harness.host.handle_datagram(harness.now, peer, &nothing_new));
    harness.run_ms(5100);
    let disconnect_reason = harness.clients[1].disconnect_reason.clone().unwrap();
    assert!(
        disconnect_reason.kind == DisconnectCode::OverLimit && disconnect_reason.reason.contains("bytes a second"),
        "{disconnect_reason}"
    );
    assert_in_sync(&harness, [0]);
}

#[test]
fn one_player_cannot_make_the_others_download_more_than_its_share() {
    let mut harness = Harness::started(2, 200, 1);
    while harness.clients[1].session.submit(order(1, 1, 30_000)).is_ok() {}
    harness.run_ms(10_100);
    let sealed_bytes: usize = harness.commands_of(1).iter().map(|(_, command)| command.len()).sum();
    assert!((COMMAND_BURST_BYTES + 10 * COMMAND_BYTES_A_SECOND).abs_diff(sealed_bytes) < 35_000, "{sealed_bytes}");
    assert_in_sync(&harness, 0..2);
}

#[test]
fn text_from_the_host_reaches_the_game_loop_without_control_characters() {
    let mut harness = Harness::started(2, 100, 1);
    let text = || "a\u{1b}[2J\u{202e}b".to_owned();
    for kind in [
        NoteKind::Announced { text: text() },
        NoteKind::Kicked { reason: text(), banned: false },
        NoteKind::AdminPaused { reason: text() },
        NoteKind::BotFailed { reason: text() },
    ] {
        // The frame of a note, as a host that cleans nothing would send it.
        let frame = phalanx_lockstep::codec::encode(&(9u8, phalanx_lockstep::Tick(0), None::<PlayerId>, kind));
        let session = &mut harness.clients[0].session;
        session.handle_frame(harness.now, &frame).unwrap();
        let shown = format!("{:?}", session.poll_event(harness.now).unwrap());
        assert!(shown.contains(r#""a[2Jb""#), "{shown}");
    }
}
