//! The clock stands still while the players' absence may be the host's own fault.

use std::time::Duration;

use phalanx_lockstep::{DisconnectPolicy, NoteKind, OutageCause, PlayerId};
use phalanx_protocol::{AdminCommand, AdminCommandError, ClientEvent, MatchManifest, OutageStatus, Request};

use crate::harness::{Harness, credentials};

/// Two or more players, five seconds into a match whose grace period is five seconds.
fn playing(players: usize, change: impl FnOnce(&mut MatchManifest)) -> Harness {
    let mut manifest = MatchManifest::open(players);
    (manifest.settings.grace_s, manifest.settings.outage_wait_s) = (5, 60);
    change(&mut manifest);
    let mut harness = Harness::with_manifest(manifest, 100_000, 1).seated();
    harness.run_ms(5000);
    harness
}

/// The last outage status that a client received.
fn last_outage_status(harness: &Harness, client: usize) -> Option<OutageStatus> {
    let last = harness.clients[client].events.iter().rev().find_map(|event| match event {
        ClientEvent::Status(status) => Some(status),
        _ => None,
    });
    last.unwrap().outage.clone()
}

fn has_lost_a_seat(harness: &Harness) -> bool {
    harness.notes.iter().any(|note| matches!(note.kind, NoteKind::Forfeited | NoteKind::BotTookOver))
}

#[test]
fn the_first_to_reconnect_waits_for_the_other_under_either_disconnect_policy() {
    for disconnect_policy in [DisconnectPolicy::Forfeit, DisconnectPolicy::Bot] {
        let mut harness = playing(2, |manifest| manifest.settings.disconnect_policy = disconnect_policy);
        harness.disconnect(0);
        harness.run_ms(200);
        harness.disconnect(1);
        harness.run_ms(20_000);
        let stopped_at = harness.host.tick();
        assert!(stopped_at.0 < 110, "{stopped_at}");

        harness.connect(1);
        harness.run_ms(20_000);
        let wait = last_outage_status(&harness, 1).unwrap();
        assert_eq!((harness.host.tick(), wait.missing, wait.seconds_left), (stopped_at, vec![PlayerId(0)], Some(39)));

        harness.connect(0);
        harness.run_ms(10_000);
        assert!(harness.host.tick().0 > stopped_at.0 + 190 && !has_lost_a_seat(&harness));
        assert_eq!(last_outage_status(&harness, 1), None);
    }
}

#[test]
fn silence_stops_the_clock_in_two_seconds_and_a_short_grace_period_does_not_run_out_in_them() {
    let mut harness = playing(2, |manifest| manifest.settings.grace_s = 1);
    harness.clients[1].is_cut_off = true;
    harness.disconnect(0);
    harness.run_ms(30_000);
    assert!((135..=142).contains(&harness.host.tick().0), "{}", harness.host.tick());
    assert!(!has_lost_a_seat(&harness));
}

#[test]
fn a_wait_that_runs_out_abandons_the_match() {
    let mut harness = playing(2, |_| {});
    (0..2).for_each(|client| harness.disconnect(client));
    harness.run_ms(1000);
    harness.connect(0);
    harness.run_ms(58_000);
    assert!(!harness.clients[0].session.has_ended());
    harness.run_ms(2000);
    let end = harness.clients[0].session.end().unwrap();
    assert_eq!(end.to_string(), "aborted: abandoned: player 1 did not come back within 60 s of an outage");
    assert_eq!(end.decided_by, None);
}

#[test]
fn all_who_are_back_have_to_agree_and_the_missing_then_get_a_whole_grace_period() {
    let mut harness = playing(3, |_| {});
    (0..3).for_each(|client| harness.disconnect(client));
    harness.run_ms(1000);
    (0..2).for_each(|client| harness.connect(client));
    harness.run_ms(1000);
    let stopped_at = harness.host.tick().0;
    harness.clients[0].session.request(Request::Continue).unwrap();
    harness.run_ms(10_000);
    assert_eq!(
        (harness.host.tick().0, last_outage_status(&harness, 1).unwrap().agreed),
        (stopped_at, vec![PlayerId(0)])
    );

    harness.clients[1].session.request(Request::Continue).unwrap();
    harness.run_ms(6000);
    assert!(harness.notes.iter().any(|note| note.kind == NoteKind::OutageEnded { without: vec![PlayerId(2)] }));
    assert_eq!(harness.noted(&NoteKind::Forfeited), [(stopped_at + 100, 2)]);
}

#[test]
fn a_player_who_left_long_before_is_not_waited_for() {
    let mut harness = playing(2, |manifest| manifest.settings.grace_s = 30);
    harness.disconnect(0);
    harness.run_ms(15_000);
    harness.disconnect(1);
    harness.run_ms(40_000);
    harness.connect(1);
    harness.run_ms(16_000);
    assert_eq!(harness.noted(&NoteKind::Forfeited), [(700, 0)]);
}

#[test]
fn after_a_stall_only_a_pong_shows_that_a_player_is_still_there() {
    let mut harness = playing(2, |_| {});
    let stopped_at = harness.host.tick();
    harness.clients[1].is_cut_off = true;
    harness.now += Duration::from_secs(100);
    harness.run_ms(30_000);
    let began = NoteKind::OutageBegan { cause: OutageCause::Stall, awaited: vec![PlayerId(0), PlayerId(1)] };
    assert!(harness.notes.iter().any(|note| note.kind == began));
    assert_eq!(
        (harness.host.tick(), last_outage_status(&harness, 0).unwrap().missing),
        (stopped_at, vec![PlayerId(1)])
    );
    harness.clients[1].is_cut_off = false;
    harness.run_ms(1000);
    assert!(harness.host.tick() > stopped_at);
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
        let mut harness = Harness::with_manifest(manifest, 100_000, 1);
        (0..2).for_each(|token| harness.add(credentials(token)));
        (harness.clients[0].network, harness.clients[1].network) = (heard, silent);
        harness.run_ms(5000);
        harness.clients[1].is_cut_off = true;
        harness.run_ms(if closes { 0 } else { 10_000 });
        harness.disconnect(1);
        harness.run_ms(20_000);
        assert_eq!(has_lost_a_seat(&harness), forfeits, "{heard} is heard, and {silent} is not");
    }
}

#[test]
fn a_pause_is_no_outage_and_an_outage_costs_a_pause_nothing() {
    let mut harness = playing(2, |manifest| manifest.settings.pause_budget_s = 20);
    harness.clients[0].session.request(Request::Pause).unwrap();
    harness.run_ms(10_000);
    assert_eq!(last_outage_status(&harness, 0), None);
    (0..2).for_each(|client| harness.disconnect(client));
    harness.run_ms(40_000);
    (0..2).for_each(|client| harness.connect(client));
    harness.run_ms(9000);
    assert_eq!(harness.host.status().paused_by, Some(PlayerId(0)));
    harness.run_ms(2000);
    assert_eq!(harness.host.status().paused_by, None);
}

#[test]
fn the_wait_does_not_run_out_in_an_admins_pause_and_an_admin_can_end_it() {
    let mut harness = playing(2, |_| {});
    harness.host.execute(harness.now, AdminCommand::Pause("night".into())).unwrap();
    (0..2).for_each(|client| harness.disconnect(client));
    harness.run_ms(100_000);
    harness.host.execute(harness.now, AdminCommand::Unpause).unwrap();
    assert_eq!(harness.host.execute(harness.now, AdminCommand::Unpause), Err(AdminCommandError::NobodyBack));
    harness.connect(0);
    harness.run_ms(50_000);
    assert_eq!(last_outage_status(&harness, 0).unwrap().missing, [PlayerId(1)]);
    harness.host.execute(harness.now, AdminCommand::Unpause).unwrap();
    harness.run_ms(6000);
    assert_eq!(harness.noted(&NoteKind::Forfeited).len(), 1);
}

#[test]
fn a_surrender_during_the_wait_ends_the_match() {
    let mut harness = playing(2, |_| {});
    (0..2).for_each(|client| harness.disconnect(client));
    harness.run_ms(1000);
    harness.connect(0);
    harness.run_ms(1000);
    harness.clients[0].session.request(Request::Surrender).unwrap();
    harness.run_ms(1000);
    assert!(harness.clients[0].session.end().unwrap().to_string().starts_with("player 1 won"));
}
