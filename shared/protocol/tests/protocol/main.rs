//! The state machines of host and client against each other, without sockets.

mod disconnects;
mod harness;
mod jitter_buffer;
mod lobby;
mod misbehaviour;
mod mutation;
mod outages;
mod replays;
mod requests;
mod spectators;
mod votes;

use phalanx_lockstep::limits::MAX_COMMAND_BYTES;
use phalanx_lockstep::testing::Order;
use phalanx_lockstep::{EndStatus, MatchEnd, NoteKind, PlayerId, Simulation, Tick, codec};
use phalanx_match::limits::MAX_COMMANDS_A_TURN;
use phalanx_protocol::limits::{KEPT_TURNS, MAX_PENDING_COMMANDS};
use phalanx_protocol::{ClientEvent, CommandId, Credentials, DisconnectCode, FrameReader, SubmitError};

use crate::harness::{Harness, credentials};

fn manifest(
    players: usize,
    change: impl FnOnce(&mut phalanx_lockstep::MatchSettings),
) -> phalanx_protocol::MatchManifest {
    let mut manifest = phalanx_protocol::MatchManifest::open(players);
    change(&mut manifest.settings);
    manifest
}

fn order(player: u8, amount: u32, padding_bytes: usize) -> Vec<u8> {
    codec::encode(&Order::Add { counter: PlayerId(player), amount, padding: vec![7; padding_bytes] })
}

#[track_caller]
fn assert_in_sync(harness: &Harness, clients: impl IntoIterator<Item = usize>) {
    assert!(harness.host_sim.outcome().is_some());
    for player in clients.into_iter().map(|client| &harness.clients[client]) {
        assert!(player.session.is_done());
        assert_eq!(player.sim.as_ref().unwrap().hash(), harness.host_sim.hash());
    }
    assert_eq!(harness.noted(&NoteKind::Desynced), []);
}

#[test]
fn a_late_command_goes_into_a_later_turn() {
    let mut harness = Harness::started(2, 60, 1);
    harness.clients[1].delay_ms = 500;
    for player in 0..2 {
        harness.clients[usize::from(player)].session.submit(order(player, 9, 0)).unwrap();
    }
    harness.run_ms(6000);
    assert_eq!(harness.commands_of(0), [(0, order(0, 9, 0))]);
    assert_eq!(harness.commands_of(1), [(10, order(1, 9, 0))]);
    assert_in_sync(&harness, 0..2);
    assert!(harness.host.is_closed());
}

#[test]
fn commands_arrive_once_and_in_order_through_loss_repeats_and_reconnects() {
    for seed in 0..40 {
        let players = 2 + (seed % 15) as u8;
        let mut harness = Harness::started(players, 300, seed);
        for player in &mut harness.clients {
            (player.delay_ms, player.loss_percent) = (harness.rng.below(150).into(), 1 + harness.rng.below(40));
        }
        let mut given = vec![Vec::new(); players.into()];
        for amount in 0..200 {
            let client = harness.rng.below(players.into()) as usize;
            let command = order(client as u8, amount, *harness.rng.pick(&[0, 0, 0, 0, 300, 900, 5000]).unwrap());
            let id = harness.clients[client].session.submit(command.clone()).unwrap();
            assert_eq!(id, CommandId(given[client].len() as u64));
            given[client].push(command);
            let pause_ms = harness.rng.below(60).into();
            harness.run_ms(pause_ms);
            if harness.rng.chance(1, 20) {
                harness.disconnect(client);
                harness.connect(client);
            }
        }
        harness.run_ms(12_000);
        for (player, given) in (0..).zip(given) {
            let sealed = harness.commands_of(player).into_iter().map(|(_, command)| command);
            assert!(sealed.eq(given), "seed {seed}, player {player}");
        }
        assert_in_sync(&harness, 0..players.into());
    }
}

#[test]
fn no_client_sees_a_turn_before_the_journal_has_it() {
    let mut harness = Harness::started(2, 60, 1);
    harness.run_ms(500);
    harness.disk_stalled = true;
    harness.disconnect(1);
    harness.run_ms(300);
    harness.connect(1);
    harness.run_ms(300);
    assert!(harness.clients.iter().all(|player| player.sim.as_ref().unwrap().tick() == Tick(10)));
    assert_eq!(harness.journal.len(), 10);
    harness.disk_stalled = false;
    harness.run_ms(2000);
    assert_in_sync(&harness, 0..2);
}

#[test]
fn a_hung_client_holds_nobody_up_and_catches_up() {
    let mut harness = Harness::started(2, 400, 1);
    (harness.clients[1].hung, harness.clients[1].loss_percent) = (true, 100);
    harness.run_ms(15_000);
    assert_eq!(harness.clients[0].sim.as_ref().unwrap().tick(), Tick(300));
    (harness.clients[1].hung, harness.clients[1].loss_percent) = (false, 0);
    harness.run_ms(100);
    assert_eq!(harness.clients[1].sim.as_ref().unwrap().tick(), Tick(302));
    harness.run_ms(5000);
    assert_in_sync(&harness, 0..2);
}

#[test]
fn a_client_that_is_too_far_behind_gets_a_snapshot_and_its_refusals() {
    let mut harness =
        Harness::with_manifest(manifest(2, |settings| settings.grace_s = 600), KEPT_TURNS as u32 + 200, 1).seated();
    harness.clients[1].session.submit(order(1, 5, 0)).unwrap();
    harness.clients[1].session.submit(order(0, 5, 0)).unwrap();
    harness.run_ms(10);
    harness.disconnect(1);
    harness.clients[1].session.submit(order(1, 6, 0)).unwrap();
    harness.run_ms(50 * (KEPT_TURNS as u64 + 100));
    harness.connect(1);
    harness.run_ms(6000);

    let skipped = harness.clients[1].events.iter().find_map(|event| match event {
        ClientEvent::Snapshot { skipped, .. } => Some((skipped.settled, skipped.applied, skipped.refused.clone())),
        _ => None,
    });
    assert_eq!(skipped, Some((2, 1, vec![(CommandId(1), "counter 0 is not yours".to_owned())])));
    assert_eq!(harness.host_sim.counter(PlayerId(1)), 11);
    assert_in_sync(&harness, 0..2);
}

#[test]
fn a_restarted_client_takes_its_seat_by_its_token_and_goes_on_counting() {
    let mut harness = Harness::started(2, 60, 1);
    harness.clients[1].session.submit(order(1, 5, 0)).unwrap();
    harness.run_ms(1000);
    harness.add(credentials(1));
    harness.add(credentials(9));
    harness.run_ms(100);
    assert_eq!(harness.clients[1].disconnect_reason.as_ref().unwrap().kind, DisconnectCode::Replaced);
    assert_eq!(harness.clients[3].disconnect_reason.as_ref().unwrap().kind, DisconnectCode::Full);
    assert_eq!(harness.clients[2].session.submit(order(1, 6, 0)), Ok(CommandId(1)));
    harness.run_ms(3000);
    assert_eq!(harness.host_sim.counter(PlayerId(1)), 11);
    assert_in_sync(&harness, [0, 2]);
}

#[test]
fn the_lobby_frees_seats_checks_versions_cleans_names_and_does_not_wait_for_ever() {
    let mut harness = Harness::lobby(2, 60, 1);
    harness.add(credentials(0));
    harness.add(Credentials { game_version: 7, ..credentials(1) });
    harness.run_ms(60_000);
    let refusal = harness.clients[1].disconnect_reason.as_ref().unwrap();
    assert_eq!(refusal.reason, "the host runs tally version 1, the client tally 7");
    assert_eq!(harness.clients[0].session.submit(order(0, 1, 0)), Err(SubmitError::NotRunning));

    harness.disconnect(0);
    harness.add(Credentials { name: format!("\x1b[2J\n{}", "é".repeat(900)), ..credentials(2) });
    harness.add(credentials(3));
    harness.clients[3].hung = true;
    harness.run_ms(29_900);
    assert_eq!(harness.noted(&NoteKind::Joined { name: format!("[2J{}", "é".repeat(29)) }), [(0, 0)]);
    assert!(harness.journal.is_empty());
    harness.run_ms(4000);
    assert_in_sync(&harness, [2]);
    assert!(!harness.host.is_closed());
    harness.run_ms(10_000);
    assert!(harness.host.is_closed());
}

#[test]
fn a_flood_is_spread_over_turns_and_a_limit_is_told_to_the_sender() {
    let mut harness = Harness::started(2, 100, 1);
    let session = &mut harness.clients[0].session;
    assert_eq!(session.submit(vec![0; MAX_COMMAND_BYTES + 1]), Err(SubmitError::TooLarge(MAX_COMMAND_BYTES + 1)));
    let taken = std::iter::from_fn(|| session.submit(order(0, 1, 0)).ok()).count();
    assert_eq!((taken, session.submit(order(0, 1, 0))), (MAX_PENDING_COMMANDS, Err(SubmitError::Backlog)));
    for _ in 0..3 {
        harness.clients[1].session.submit(order(1, 1, MAX_COMMAND_BYTES - 8)).unwrap();
    }
    harness.run_ms(6000);
    assert_eq!(harness.host_sim.counter(PlayerId(0)), MAX_PENDING_COMMANDS as u64);
    assert_eq!(harness.journal.iter().map(|turn| turn.inputs.len()).max(), Some(MAX_COMMANDS_A_TURN + 1));
    assert_eq!(harness.commands_of(1).iter().map(|(tick, _)| *tick).collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!(harness.host_sim.counter(PlayerId(1)), 3);
    assert_in_sync(&harness, 0..2);
}

#[test]
fn the_reason_for_an_abort_is_cleaned() {
    let mut harness = Harness::started(2, 100, 1);
    let (ticks, hash) = (harness.host_sim.tick(), harness.host_sim.hash());
    let end = |reason: &str| MatchEnd::new(ticks, hash, EndStatus::Aborted(reason.to_owned()));
    harness.host.end(harness.now, end("no\u{9b}\u{1b} luck"));
    harness.run_ms(100);
    assert!(harness.clients[0].events.contains(&ClientEvent::Ended(end("no luck"))));
}

#[test]
fn an_idle_player_sends_one_small_datagram_a_tick() {
    let mut harness = Harness::started(2, 200, 1);
    harness.run_ms(11_000);
    assert!(harness.clients[0].bytes_sent < 200 * 16, "{}", harness.clients[0].bytes_sent);
}

#[test]
fn noise_gets_its_sender_disconnected_and_harms_nobody_else() {
    let mut disconnected = 0;
    for seed in 0..500 {
        let mut harness = Harness::started(2, 10, seed);
        harness.run_ms(120);
        for _ in 0..3 {
            let length = harness.rng.below(14);
            let noise: Vec<u8> =
                (0..length).map(|_| *harness.rng.pick(&[0, 0, 1, 1, 2, 3, 253, 255]).unwrap()).collect();
            let peer = harness.clients[1].peer.unwrap();
            if seed % 2 == 0 {
                harness.host.handle_frame(harness.now, peer, &noise)
            } else {
                harness.host.handle_datagram(harness.now, peer, &noise)
            }
            // Whatever a client makes of it, it must not panic.
            let _ = (
                harness.clients[1].session.handle_frame(harness.now, &noise),
                harness.clients[1].session.handle_datagram(harness.now, &noise),
            );
        }
        harness.clients[1].hung = true;
        harness.run_ms(600);
        assert!(harness.clients[0].session.is_done());
        assert_eq!(harness.clients[0].sim.as_ref().unwrap().hash(), harness.host_sim.hash());
        disconnected +=
            harness.clients[1].disconnect_reason.iter().filter(|why| why.kind == DisconnectCode::Violation).count();
    }
    assert!(disconnected > 490, "{disconnected}");

    let mut reader = FrameReader::default();
    reader.push(&[0, 0, 0, 64]);
    assert!(reader.next_frame(1024).unwrap_err().to_string().contains("1073741824 bytes is over the limit of 1024"));
}
