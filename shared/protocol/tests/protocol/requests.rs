//! Players' requests: pauses, chat and surrender.

use phalanx_lockstep::{Audience, NoteKind, PlayerId, Simulation};
use phalanx_protocol::{ClientEvent, Request};

use crate::harness::{Harness, credentials, spectator};
use crate::{assert_in_sync, manifest, order};

/// Sends a request, and returns the reason if it is denied.
fn ask(harness: &mut Harness, client: usize, request: Request) -> Option<String> {
    let known = harness.clients[client].events.len();
    harness.clients[client].session.request(request).unwrap();
    harness.run_ms(20);
    let denial =
        |event: &ClientEvent| if let ClientEvent::Denied(reason) = event { Some(reason.clone()) } else { None };
    harness.clients[client].events[known..].iter().find_map(denial)
}

fn chat_heard(harness: &Harness, client: usize) -> Vec<&str> {
    let notes = harness.clients[client].events.iter().filter_map(|event| match event {
        ClientEvent::Note(note) => Some(&note.kind),
        _ => None,
    });
    notes.filter_map(|kind| if let NoteKind::Chat { text, .. } = kind { Some(&**text) } else { None }).collect()
}

#[test]
fn a_pause_budget_survives_a_restarted_client_and_runs_out() {
    let mut harness = Harness::with_manifest(manifest(2, |settings| settings.pause_budget_s = 10), 200, 1).seated();
    harness.run_ms(1000);
    assert_eq!(ask(&mut harness, 1, Request::Pause), None);
    assert_eq!(ask(&mut harness, 0, Request::Unpause).unwrap(), "you have not paused the match");
    assert_eq!(ask(&mut harness, 0, Request::Pause).unwrap(), "the match is paused already");
    harness.clients[0].session.submit(order(0, 4, 0)).unwrap();
    harness.run_ms(5940);
    assert_eq!(ask(&mut harness, 1, Request::Unpause), None);
    assert_eq!((harness.journal.len(), harness.host.status().seats[1].pause_left_ms), (20, 4000));

    harness.add(credentials(1));
    harness.run_ms(100);
    assert_eq!(ask(&mut harness, 2, Request::Pause), None);
    let paused_at = harness.journal.len();
    harness.run_ms(3950);
    assert_eq!(harness.journal.len(), paused_at);
    harness.run_ms(1050);
    assert_eq!(harness.journal.len(), paused_at + 20, "the clock goes on, and does not hurry");
    assert_eq!(ask(&mut harness, 2, Request::Pause).unwrap(), "your pauses are used up");
    harness.run_ms(9000);
    assert_eq!(harness.commands_of(0), [(20, order(0, 4, 0))]);
    assert_in_sync(&harness, [0, 2]);
}

#[test]
fn a_defeated_player_cannot_pause() {
    let mut harness = Harness::started(3, 100, 1);
    harness.clients[2].session.submit(order(2, 9, 0)).unwrap();
    assert_eq!(ask(&mut harness, 2, Request::Surrender), None);
    harness.run_ms(100);
    assert_eq!(harness.noted(&NoteKind::Surrendered), [(0, 2)]);
    assert_eq!((harness.host_sim.is_defeated(PlayerId(2)), harness.host_sim.counter(PlayerId(2))), (true, 9));
    assert_eq!(ask(&mut harness, 2, Request::Pause).unwrap(), "a player who is out can't pause");
    harness.defeated_player = Some(PlayerId(1));
    harness.run_ms(100);
    assert_eq!(ask(&mut harness, 1, Request::Pause).unwrap(), "a player who is out can't pause");
    harness.run_ms(5000);
    assert_in_sync(&harness, 0..3);
}

#[test]
fn a_pause_ends_if_the_turn_that_was_under_way_defeats_its_player() {
    let mut harness = Harness::started(3, 100, 1);
    harness.disk_stalled = true;
    harness.run_ms(100);
    assert_eq!(ask(&mut harness, 1, Request::Pause), None);
    (harness.defeated_player, harness.disk_stalled) = (Some(PlayerId(1)), false);
    harness.run_ms(5100);
    assert_in_sync(&harness, 0..3);
}

#[test]
fn a_surrender_outlasts_a_lost_connection() {
    let mut harness = Harness::started(2, 100, 1);
    harness.disconnect(1);
    harness.clients[1].session.request(Request::Surrender).unwrap();
    harness.connect(1);
    harness.run_ms(500);
    assert_eq!(harness.host_sim.outcome().unwrap().winners, [PlayerId(0)]);
}

#[test]
fn chat_is_cleaned_and_limited_and_reaches_only_its_audience() {
    let mut harness = Harness::with_manifest(manifest(4, |settings| settings.spectator_delay_s = 2), 400, 1).seated();
    harness.add(spectator(9));
    harness.run_ms(3000);
    assert_eq!(ask(&mut harness, 0, Request::Chat(Audience::Team, "go\nleft\u{1b}".into())), None);
    assert_eq!(ask(&mut harness, 1, Request::Chat(Audience::All, "gl".into())), None);
    harness.run_ms(1900);
    let heard = [0, 1, 2, 3, 4].map(|client| chat_heard(&harness, client).join(" "));
    assert_eq!(heard, ["goleft gl", "gl", "goleft gl", "gl", ""]);
    harness.run_ms(200);
    assert_eq!(chat_heard(&harness, 4), ["gl"]);

    let denials: Vec<_> =
        (0..20).filter_map(|_| ask(&mut harness, 3, Request::Chat(Audience::All, "!".into()))).collect();
    assert_eq!(denials, ["you are chatting too fast"; 10]);
    assert_eq!(chat_heard(&harness, 1).len(), 1 + 10);
}
