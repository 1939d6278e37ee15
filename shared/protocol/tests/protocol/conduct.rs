//! Pauses, chat, surrender, absence, false hashes and floods.

use phalanx_lockstep::{Action, Audience, DisconnectPolicy, NoteKind, PlayerId, Simulation};
use phalanx_match::limits::{COMMAND_BURST_BYTES, COMMAND_BYTES_A_SECOND};
use phalanx_protocol::limits::MAX_INQUESTS;
use phalanx_protocol::{ClientEvent, DisconnectCode, Request};

use crate::bench::{Bench, credentials, spectator};
use crate::{assert_in_sync, manifest, order};

/// Asks, and gives the reason if that is denied.
fn ask(bench: &mut Bench, client: usize, request: Request) -> Option<String> {
    let known = bench.clients[client].events.len();
    bench.clients[client].session.request(request).unwrap();
    bench.run_ms(20);
    let denial =
        |event: &ClientEvent| if let ClientEvent::Denied(reason) = event { Some(reason.clone()) } else { None };
    bench.clients[client].events[known..].iter().find_map(denial)
}

fn chat_heard(bench: &Bench, client: usize) -> Vec<&str> {
    let notes = bench.clients[client].events.iter().filter_map(|event| match event {
        ClientEvent::Note(note) => Some(&note.kind),
        _ => None,
    });
    notes.filter_map(|kind| if let NoteKind::Chat { text, .. } = kind { Some(&**text) } else { None }).collect()
}

#[test]
fn a_pause_budget_survives_a_restarted_client_and_runs_out() {
    let mut bench = Bench::chartered(manifest(2, |settings| settings.pause_budget_s = 10), 200, 1).seated();
    bench.run_ms(1000);
    assert_eq!(ask(&mut bench, 1, Request::Pause), None);
    assert_eq!(ask(&mut bench, 0, Request::Unpause).unwrap(), "you have not paused the match");
    assert_eq!(ask(&mut bench, 0, Request::Pause).unwrap(), "the match is paused already");
    bench.clients[0].session.submit(order(0, 4, 0)).unwrap();
    bench.run_ms(5940);
    assert_eq!(ask(&mut bench, 1, Request::Unpause), None);
    assert_eq!((bench.journal.len(), bench.host.status().seats[1].pause_left_ms), (20, 4000));

    bench.add(credentials(1));
    bench.run_ms(100);
    assert_eq!(ask(&mut bench, 2, Request::Pause), None);
    let paused_at = bench.journal.len();
    bench.run_ms(3950);
    assert_eq!(bench.journal.len(), paused_at);
    bench.run_ms(1050);
    assert_eq!(bench.journal.len(), paused_at + 20, "the clock goes on, and does not hurry");
    assert_eq!(ask(&mut bench, 2, Request::Pause).unwrap(), "your pauses are used up");
    bench.run_ms(9000);
    assert_eq!(bench.commands_of(0), [(20, order(0, 4, 0))]);
    assert_in_sync(&bench, [0, 2]);
}

#[test]
fn a_defeated_player_cannot_pause() {
    let mut bench = Bench::started(3, 100, 1);
    bench.clients[2].session.submit(order(2, 9, 0)).unwrap();
    assert_eq!(ask(&mut bench, 2, Request::Surrender), None);
    bench.run_ms(100);
    assert_eq!(bench.noted(&NoteKind::Surrendered), [(0, 2)]);
    assert_eq!((bench.referee.is_defeated(PlayerId(2)), bench.referee.counter(PlayerId(2))), (true, 9));
    assert_eq!(ask(&mut bench, 2, Request::Pause).unwrap(), "a player who is out can't pause");
    bench.beaten = Some(PlayerId(1));
    bench.run_ms(100);
    assert_eq!(ask(&mut bench, 1, Request::Pause).unwrap(), "a player who is out can't pause");
    bench.run_ms(5000);
    assert_in_sync(&bench, 0..3);
}

#[test]
fn a_pause_ends_if_the_turn_that_was_under_way_defeats_its_player() {
    let mut bench = Bench::started(3, 100, 1);
    bench.disk_stalled = true;
    bench.run_ms(100);
    assert_eq!(ask(&mut bench, 1, Request::Pause), None);
    (bench.beaten, bench.disk_stalled) = (Some(PlayerId(1)), false);
    bench.run_ms(5100);
    assert_in_sync(&bench, 0..3);
}

#[test]
fn a_surrender_outlasts_a_lost_connection() {
    let mut bench = Bench::started(2, 100, 1);
    bench.disconnect(1);
    bench.clients[1].session.request(Request::Surrender).unwrap();
    bench.connect(1);
    bench.run_ms(500);
    assert_eq!(bench.referee.outcome().unwrap().winners, [PlayerId(0)]);
}

#[test]
fn chat_is_cleaned_and_limited_and_reaches_only_its_audience() {
    let mut bench = Bench::chartered(manifest(4, |settings| settings.spectator_delay_s = 2), 400, 1).seated();
    bench.add(spectator(9));
    bench.run_ms(3000);
    assert_eq!(ask(&mut bench, 0, Request::Chat(Audience::Team, "go\nleft\u{1b}".into())), None);
    assert_eq!(ask(&mut bench, 1, Request::Chat(Audience::All, "gl".into())), None);
    bench.run_ms(1900);
    let heard = [0, 1, 2, 3, 4].map(|client| chat_heard(&bench, client).join(" "));
    assert_eq!(heard, ["goleft gl", "gl", "goleft gl", "gl", ""]);
    bench.run_ms(200);
    assert_eq!(chat_heard(&bench, 4), ["gl"]);

    let denials: Vec<_> =
        (0..20).filter_map(|_| ask(&mut bench, 3, Request::Chat(Audience::All, "!".into()))).collect();
    assert_eq!(denials, ["you are chatting too fast"; 10]);
    assert_eq!(chat_heard(&bench, 1).len(), 1 + 10);
}

#[test]
fn a_dropped_player_has_a_grace_period_and_then_forfeits_or_is_stood_in_for() {
    for disconnect_policy in [DisconnectPolicy::Forfeit, DisconnectPolicy::Bot] {
        let rules = manifest(3, |settings| (settings.grace_s, settings.disconnect_policy) = (5, disconnect_policy));
        let mut bench = Bench::chartered(rules, 400, 1).seated();
        for away_ms in [4900, 6000] {
            bench.run_ms(1000);
            bench.disconnect(2);
            bench.run_ms(away_ms);
            assert_eq!(bench.host.status().seats[2].bot, disconnect_policy == DisconnectPolicy::Bot && away_ms > 5000);
            bench.connect(2);
        }
        bench.run_ms(8000);
        let kind = if disconnect_policy == DisconnectPolicy::Bot { NoteKind::BotTookOver } else { NoteKind::Forfeited };
        assert_eq!(bench.noted(&kind), [(bench.drops()[1].0 + 100, 2)]);
        let resigned = bench.journal.iter().flat_map(|turn| &turn.inputs).any(|input| input.action == Action::Resign);
        assert_eq!(
            (resigned, bench.host.status().seats[2].bot),
            (disconnect_policy == DisconnectPolicy::Forfeit, false)
        );
        assert_in_sync(&bench, 0..3);
    }
}

#[test]
fn a_drop_is_noted_with_the_start_of_its_silence_even_if_the_player_is_back_before_the_timeout() {
    for is_back in [true, false] {
        let mut bench = Bench::started(2, 400, 1);
        bench.run_ms(1000);
        // The host is not told that the client is gone.
        let peer = bench.clients[1].peer.take().unwrap();
        bench.run_ms(8000);
        if is_back {
            bench.add(credentials(1));
        } else {
            bench.host.handle_disconnected(bench.now, peer);
        }
        bench.run_ms(100);
        let drops = bench.drops();
        let [(noted, silent_from)] = drops[..] else { panic!("{drops:?}") };
        assert!(silent_from >= 15 && (155..=165).contains(&(noted - silent_from)), "{drops:?}");
        assert_eq!(bench.notes.last().unwrap().kind == NoteKind::Rejoined, is_back);
    }
}

#[test]
fn a_losing_player_and_a_spectator_send_wrong_hashes_and_the_result_stands() {
    let play = |lies| {
        let mut bench = Bench::chartered(manifest(2, |settings| settings.spectator_delay_s = 1), 1200, 1).seated();
        bench.add(spectator(9));
        bench.clients[0].session.submit(order(0, 7, 0)).unwrap();
        bench.run_ms(1000);
        (bench.clients[1].lies, bench.clients[2].lies) = (lies, lies);
        bench.run_ms(59_100);
        bench
    };
    let (honest, bench) = (play(false), play(true));
    assert_eq!((&bench.journal, bench.referee.outcome()), (&honest.journal, honest.referee.outcome()));
    assert_eq!(bench.referee.outcome().unwrap().winners, [PlayerId(0)]);
    assert!(bench.clients.iter().all(|client| client.session.is_done()));

    // The liar is repaired every ten seconds and at the end, and only its first desyncs are looked into.
    let repairs = bench.noted(&NoteKind::Repaired);
    assert_eq!(repairs.iter().map(|(tick, _)| tick / 20).collect::<Vec<_>>(), [1, 11, 21, 31, 41, 51, 60]);
    assert_eq!((bench.noted(&NoteKind::Desynced)[0], bench.inquests.len()), ((21, 1), MAX_INQUESTS.into()));
    assert!(bench.clients[2].events.iter().any(|event| matches!(event, ClientEvent::Desync { .. })));
    assert!(bench.noted(&NoteKind::Desynced).iter().all(|&(_, player)| player == 1));
}

#[test]
fn false_hashes_after_the_end_bring_one_repair() {
    let mut bench = Bench::started(2, 10, 1);
    bench.run_ms(300);
    bench.clients[1].hung = true;
    bench.run_ms(500);
    // The test speaks for the client from here on.
    let peer = bench.clients[1].peer.take().unwrap();
    bench.host.handle_frame(bench.now, peer, &[&[2, 0, 0, 11][..], &[0; 11]].concat());
    for era in 1..20 {
        bench.run_ms(20);
        bench.host.handle_frame(bench.now, peer, &[2, era, 10, 1, 0]);
    }
    assert_eq!(bench.noted(&NoteKind::Repaired), [(10, 1)]);
}

#[test]
fn a_flood_of_bytes_gets_its_sender_a_reason_and_changes_nothing_for_the_rest() {
    let mut bench = Bench::started(2, 100, 1);
    let (peer, nothing_new) = (bench.clients[1].peer.unwrap(), [0, 0, 0, 0, 0, 0]);
    (0..200_000).for_each(|_| bench.host.handle_datagram(bench.now, peer, &nothing_new));
    bench.run_ms(5100);
    let dismissal = bench.clients[1].dismissal.clone().unwrap();
    assert!(dismissal.kind == DisconnectCode::OverLimit && dismissal.reason.contains("bytes a second"), "{dismissal}");
    assert_in_sync(&bench, [0]);
}

#[test]
fn one_player_cannot_make_the_others_download_more_than_its_share() {
    let mut bench = Bench::started(2, 200, 1);
    while bench.clients[1].session.submit(order(1, 1, 30_000)).is_ok() {}
    bench.run_ms(10_100);
    let sealed_bytes: usize = bench.commands_of(1).iter().map(|(_, command)| command.len()).sum();
    assert!((COMMAND_BURST_BYTES + 10 * COMMAND_BYTES_A_SECOND).abs_diff(sealed_bytes) < 35_000, "{sealed_bytes}");
    assert_in_sync(&bench, 0..2);
}

#[test]
fn no_text_of_a_hosts_reaches_the_game_loop_with_control_characters() {
    let mut bench = Bench::started(2, 100, 1);
    let text = || "a\u{1b}[2J\u{202e}b".to_owned();
    for kind in [
        NoteKind::Announced { text: text() },
        NoteKind::Kicked { reason: text(), banned: false },
        NoteKind::AdminPaused { reason: text() },
        NoteKind::BotFailed { reason: text() },
    ] {
        // The frame of a note, as a host that cleans nothing would send it.
        let frame = phalanx_lockstep::codec::encode(&(9u8, phalanx_lockstep::Tick(0), None::<PlayerId>, kind));
        let session = &mut bench.clients[0].session;
        session.handle_frame(bench.now, &frame).unwrap();
        let shown = format!("{:?}", session.poll_event(bench.now).unwrap());
        assert!(shown.contains(r#""a[2Jb""#), "{shown}");
    }
}
