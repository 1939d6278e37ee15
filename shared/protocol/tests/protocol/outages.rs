//! The clock stands still while the players' absence may be the host's own fault.

use std::time::Duration;

use phalanx_lockstep::{DisconnectPolicy, NoteKind, OutageCause, PlayerId};
use phalanx_protocol::{AdminCommand, AdminCommandError, ClientEvent, MatchManifest, OutageStatus, Request};

use crate::bench::{Bench, credentials};

/// Two or more players, five seconds into a match whose grace period is five seconds.
fn playing(players: usize, change: impl FnOnce(&mut MatchManifest)) -> Bench {
    let mut manifest = MatchManifest::open(players);
    (manifest.settings.grace_s, manifest.settings.outage_wait_s) = (5, 60);
    change(&mut manifest);
    let mut bench = Bench::chartered(manifest, 100_000, 1).seated();
    bench.run_ms(5000);
    bench
}

/// The wait as a client was last told of it.
fn told(bench: &Bench, client: usize) -> Option<OutageStatus> {
    let last = bench.clients[client].events.iter().rev().find_map(|event| match event {
        ClientEvent::Status(status) => Some(status),
        _ => None,
    });
    last.unwrap().outage.clone()
}

fn has_lost_a_seat(bench: &Bench) -> bool {
    bench.notes.iter().any(|note| matches!(note.kind, NoteKind::Forfeited | NoteKind::BotTookOver))
}

#[test]
fn the_first_to_come_back_waits_for_the_other_whatever_becomes_of_absent_seats() {
    for disconnect_policy in [DisconnectPolicy::Forfeit, DisconnectPolicy::Bot] {
        let mut bench = playing(2, |manifest| manifest.settings.disconnect_policy = disconnect_policy);
        bench.disconnect(0);
        bench.run_ms(200);
        bench.disconnect(1);
        bench.run_ms(20_000);
        let stopped_at = bench.host.tick();
        assert!(stopped_at.0 < 110, "{stopped_at}");

        bench.connect(1);
        bench.run_ms(20_000);
        let wait = told(&bench, 1).unwrap();
        assert_eq!((bench.host.tick(), wait.missing, wait.seconds_left), (stopped_at, vec![PlayerId(0)], Some(39)));

        bench.connect(0);
        bench.run_ms(10_000);
        assert!(bench.host.tick().0 > stopped_at.0 + 190 && !has_lost_a_seat(&bench));
        assert_eq!(told(&bench, 1), None);
    }
}

#[test]
fn silence_stops_the_clock_in_two_seconds_and_a_short_grace_period_does_not_run_out_in_them() {
    let mut bench = playing(2, |manifest| manifest.settings.grace_s = 1);
    bench.clients[1].is_cut_off = true;
    bench.disconnect(0);
    bench.run_ms(30_000);
    assert!((135..=142).contains(&bench.host.tick().0), "{}", bench.host.tick());
    assert!(!has_lost_a_seat(&bench));
}

#[test]
fn a_wait_that_runs_out_abandons_the_match() {
    let mut bench = playing(2, |_| {});
    (0..2).for_each(|client| bench.disconnect(client));
    bench.run_ms(1000);
    bench.connect(0);
    bench.run_ms(58_000);
    assert!(!bench.clients[0].session.has_ended());
    bench.run_ms(2000);
    let end = bench.clients[0].session.end().unwrap();
    assert_eq!(end.to_string(), "aborted: abandoned: player 1 did not come back within 60 s of an outage");
    assert_eq!(end.decided_by, None);
}

#[test]
fn all_who_are_back_have_to_agree_and_the_missing_then_get_a_whole_grace_period() {
    let mut bench = playing(3, |_| {});
    (0..3).for_each(|client| bench.disconnect(client));
    bench.run_ms(1000);
    (0..2).for_each(|client| bench.connect(client));
    bench.run_ms(1000);
    let stopped_at = bench.host.tick().0;
    bench.clients[0].session.request(Request::Continue).unwrap();
    bench.run_ms(10_000);
    assert_eq!((bench.host.tick().0, told(&bench, 1).unwrap().agreed), (stopped_at, vec![PlayerId(0)]));

    bench.clients[1].session.request(Request::Continue).unwrap();
    bench.run_ms(6000);
    assert!(bench.notes.iter().any(|note| note.kind == NoteKind::OutageEnded { without: vec![PlayerId(2)] }));
    assert_eq!(bench.noted(&NoteKind::Forfeited), [(stopped_at + 100, 2)]);
}

#[test]
fn a_player_who_left_long_before_is_not_waited_for() {
    let mut bench = playing(2, |manifest| manifest.settings.grace_s = 30);
    bench.disconnect(0);
    bench.run_ms(15_000);
    bench.disconnect(1);
    bench.run_ms(40_000);
    bench.connect(1);
    bench.run_ms(16_000);
    assert_eq!(bench.noted(&NoteKind::Forfeited), [(700, 0)]);
}

#[test]
fn after_a_stall_only_an_answer_shows_that_a_player_is_still_there() {
    let mut bench = playing(2, |_| {});
    let stopped_at = bench.host.tick();
    bench.clients[1].is_cut_off = true;
    bench.now += Duration::from_secs(100);
    bench.run_ms(30_000);
    let began = NoteKind::OutageBegan { cause: OutageCause::Stall, awaited: vec![PlayerId(0), PlayerId(1)] };
    assert!(bench.notes.iter().any(|note| note.kind == began));
    assert_eq!((bench.host.tick(), told(&bench, 0).unwrap().missing), (stopped_at, vec![PlayerId(1)]));
    bench.clients[1].is_cut_off = false;
    bench.run_ms(1000);
    assert!(bench.host.tick() > stopped_at);
}

#[test]
fn a_near_player_does_not_show_that_the_network_beyond_is_up() {
    let (machine, lan, internet) = (127, 10, 11);
    for (heard, silent, closes, forfeits) in [
        (machine, internet, false, false),
        (machine, lan, false, false),
        (lan, internet, false, false),
        (machine, internet, true, true),
        (lan, lan, false, true),
        (internet, lan, false, true),
    ] {
        let mut manifest = MatchManifest::open(2);
        manifest.settings.grace_s = 5;
        let mut bench = Bench::chartered(manifest, 100_000, 1);
        (0..2).for_each(|token| bench.add(credentials(token)));
        (bench.clients[0].network, bench.clients[1].network) = (heard, silent);
        bench.run_ms(5000);
        bench.clients[1].is_cut_off = true;
        bench.run_ms(if closes { 0 } else { 10_000 });
        bench.disconnect(1);
        bench.run_ms(20_000);
        assert_eq!(has_lost_a_seat(&bench), forfeits, "{heard} is heard, and {silent} is not");
    }
}

#[test]
fn a_pause_is_no_outage_and_an_outage_costs_a_pause_nothing() {
    let mut bench = playing(2, |manifest| manifest.settings.pause_budget_s = 20);
    bench.clients[0].session.request(Request::Pause).unwrap();
    bench.run_ms(10_000);
    assert_eq!(told(&bench, 0), None);
    (0..2).for_each(|client| bench.disconnect(client));
    bench.run_ms(40_000);
    (0..2).for_each(|client| bench.connect(client));
    bench.run_ms(9000);
    assert_eq!(bench.host.status().paused_by, Some(PlayerId(0)));
    bench.run_ms(2000);
    assert_eq!(bench.host.status().paused_by, None);
}

#[test]
fn the_wait_does_not_run_out_in_an_admins_pause_and_an_admin_can_end_it() {
    let mut bench = playing(2, |_| {});
    bench.host.execute(bench.now, AdminCommand::Pause("night".into())).unwrap();
    (0..2).for_each(|client| bench.disconnect(client));
    bench.run_ms(100_000);
    bench.host.execute(bench.now, AdminCommand::Unpause).unwrap();
    assert_eq!(bench.host.execute(bench.now, AdminCommand::Unpause), Err(AdminCommandError::NobodyBack));
    bench.connect(0);
    bench.run_ms(50_000);
    assert_eq!(told(&bench, 0).unwrap().missing, [PlayerId(1)]);
    bench.host.execute(bench.now, AdminCommand::Unpause).unwrap();
    bench.run_ms(6000);
    assert_eq!(bench.noted(&NoteKind::Forfeited).len(), 1);
}

#[test]
fn a_surrender_during_the_wait_ends_the_match() {
    let mut bench = playing(2, |_| {});
    (0..2).for_each(|client| bench.disconnect(client));
    bench.run_ms(1000);
    bench.connect(0);
    bench.run_ms(1000);
    bench.clients[0].session.request(Request::Surrender).unwrap();
    bench.run_ms(1000);
    assert!(bench.clients[0].session.end().unwrap().to_string().starts_with("player 1 won"));
}
