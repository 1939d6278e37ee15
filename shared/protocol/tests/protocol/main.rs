//! The state machines of host and client against each other, without sockets.

mod bench;
mod conduct;
mod lobby;
mod mutation;
mod outages;
mod playout;
mod replays;
mod spectators;

use phalanx_lockstep::limits::MAX_COMMAND_BYTES;
use phalanx_lockstep::testing::Order;
use phalanx_lockstep::{EndStatus, MatchEnd, NoteKind, PlayerId, Simulation, Tick, codec};
use phalanx_match::limits::MAX_COMMANDS_A_TURN;
use phalanx_protocol::limits::{KEPT_TURNS, MAX_PENDING_COMMANDS};
use phalanx_protocol::{ClientEvent, CommandId, Credentials, DisconnectCode, FrameReader, SubmitError};

use crate::bench::{Bench, credentials};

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
fn assert_in_sync(bench: &Bench, clients: impl IntoIterator<Item = usize>) {
    assert!(bench.referee.outcome().is_some());
    for player in clients.into_iter().map(|client| &bench.clients[client]) {
        assert!(player.session.is_done());
        assert_eq!(player.sim.as_ref().unwrap().hash(), bench.referee.hash());
    }
    assert_eq!(bench.noted(&NoteKind::Desynced), []);
}

#[test]
fn a_late_command_goes_into_a_later_turn() {
    let mut bench = Bench::started(2, 60, 1);
    bench.clients[1].delay_ms = 500;
    for player in 0..2 {
        bench.clients[usize::from(player)].session.submit(order(player, 9, 0)).unwrap();
    }
    bench.run_ms(6000);
    assert_eq!(bench.commands_of(0), [(0, order(0, 9, 0))]);
    assert_eq!(bench.commands_of(1), [(10, order(1, 9, 0))]);
    assert_in_sync(&bench, 0..2);
    assert!(bench.host.is_closed());
}

#[test]
fn commands_arrive_once_and_in_order_through_loss_repeats_and_reconnects() {
    for seed in 0..40 {
        let players = 2 + (seed % 15) as u8;
        let mut bench = Bench::started(players, 300, seed);
        for player in &mut bench.clients {
            (player.delay_ms, player.loss_percent) = (bench.rng.below(150).into(), 1 + bench.rng.below(40));
        }
        let mut given = vec![Vec::new(); players.into()];
        for amount in 0..200 {
            let client = bench.rng.below(players.into()) as usize;
            let command = order(client as u8, amount, *bench.rng.pick(&[0, 0, 0, 0, 300, 900, 5000]).unwrap());
            let id = bench.clients[client].session.submit(command.clone()).unwrap();
            assert_eq!(id, CommandId(given[client].len() as u64));
            given[client].push(command);
            let pause_ms = bench.rng.below(60).into();
            bench.run_ms(pause_ms);
            if bench.rng.chance(1, 20) {
                bench.disconnect(client);
                bench.connect(client);
            }
        }
        bench.run_ms(12_000);
        for (player, given) in (0..).zip(given) {
            let sealed = bench.commands_of(player).into_iter().map(|(_, command)| command);
            assert!(sealed.eq(given), "seed {seed}, player {player}");
        }
        assert_in_sync(&bench, 0..players.into());
    }
}

#[test]
fn no_client_sees_a_turn_before_the_journal_has_it() {
    let mut bench = Bench::started(2, 60, 1);
    bench.run_ms(500);
    bench.disk_stalled = true;
    bench.disconnect(1);
    bench.run_ms(300);
    bench.connect(1);
    bench.run_ms(300);
    assert!(bench.clients.iter().all(|player| player.sim.as_ref().unwrap().tick() == Tick(10)));
    assert_eq!(bench.journal.len(), 10);
    bench.disk_stalled = false;
    bench.run_ms(2000);
    assert_in_sync(&bench, 0..2);
}

#[test]
fn a_hung_client_holds_nobody_up_and_catches_up() {
    let mut bench = Bench::started(2, 400, 1);
    (bench.clients[1].hung, bench.clients[1].loss_percent) = (true, 100);
    bench.run_ms(15_000);
    assert_eq!(bench.clients[0].sim.as_ref().unwrap().tick(), Tick(300));
    (bench.clients[1].hung, bench.clients[1].loss_percent) = (false, 0);
    bench.run_ms(100);
    assert_eq!(bench.clients[1].sim.as_ref().unwrap().tick(), Tick(302));
    bench.run_ms(5000);
    assert_in_sync(&bench, 0..2);
}

#[test]
fn a_client_that_is_too_far_behind_gets_a_snapshot_and_its_refusals() {
    let mut bench =
        Bench::chartered(manifest(2, |settings| settings.grace_s = 600), KEPT_TURNS as u32 + 200, 1).seated();
    bench.clients[1].session.submit(order(1, 5, 0)).unwrap();
    bench.clients[1].session.submit(order(0, 5, 0)).unwrap();
    bench.run_ms(10);
    bench.disconnect(1);
    bench.clients[1].session.submit(order(1, 6, 0)).unwrap();
    bench.run_ms(50 * (KEPT_TURNS as u64 + 100));
    bench.connect(1);
    bench.run_ms(6000);

    let skipped = bench.clients[1].events.iter().find_map(|event| match event {
        ClientEvent::Snapshot { skipped, .. } => Some((skipped.settled, skipped.applied, skipped.refused.clone())),
        _ => None,
    });
    assert_eq!(skipped, Some((2, 1, vec![(CommandId(1), "counter 0 is not yours".to_owned())])));
    assert_eq!(bench.referee.counter(PlayerId(1)), 11);
    assert_in_sync(&bench, 0..2);
}

#[test]
fn a_restarted_client_takes_its_seat_by_its_token_and_goes_on_counting() {
    let mut bench = Bench::started(2, 60, 1);
    bench.clients[1].session.submit(order(1, 5, 0)).unwrap();
    bench.run_ms(1000);
    bench.add(credentials(1));
    bench.add(credentials(9));
    bench.run_ms(100);
    assert_eq!(bench.clients[1].dismissal.as_ref().unwrap().kind, DisconnectCode::Replaced);
    assert_eq!(bench.clients[3].dismissal.as_ref().unwrap().kind, DisconnectCode::Full);
    assert_eq!(bench.clients[2].session.submit(order(1, 6, 0)), Ok(CommandId(1)));
    bench.run_ms(3000);
    assert_eq!(bench.referee.counter(PlayerId(1)), 11);
    assert_in_sync(&bench, [0, 2]);
}

#[test]
fn the_lobby_frees_seats_checks_versions_cleans_names_and_does_not_wait_for_ever() {
    let mut bench = Bench::lobby(2, 60, 1);
    bench.add(credentials(0));
    bench.add(Credentials { game_version: 7, ..credentials(1) });
    bench.run_ms(60_000);
    let refusal = bench.clients[1].dismissal.as_ref().unwrap();
    assert_eq!(refusal.reason, "the host runs tally version 1, the client tally 7");
    assert_eq!(bench.clients[0].session.submit(order(0, 1, 0)), Err(SubmitError::NotRunning));

    bench.disconnect(0);
    bench.add(Credentials { name: format!("\x1b[2J\n{}", "é".repeat(900)), ..credentials(2) });
    bench.add(credentials(3));
    bench.clients[3].hung = true;
    bench.run_ms(29_900);
    assert_eq!(bench.noted(&NoteKind::Joined { name: format!("[2J{}", "é".repeat(29)) }), [(0, 0)]);
    assert!(bench.journal.is_empty());
    bench.run_ms(4000);
    assert_in_sync(&bench, [2]);
    assert!(!bench.host.is_closed());
    bench.run_ms(10_000);
    assert!(bench.host.is_closed());
}

#[test]
fn a_flood_is_spread_over_turns_and_a_limit_is_told_to_the_sender() {
    let mut bench = Bench::started(2, 100, 1);
    let session = &mut bench.clients[0].session;
    assert_eq!(session.submit(vec![0; MAX_COMMAND_BYTES + 1]), Err(SubmitError::TooLarge(MAX_COMMAND_BYTES + 1)));
    let taken = std::iter::from_fn(|| session.submit(order(0, 1, 0)).ok()).count();
    assert_eq!((taken, session.submit(order(0, 1, 0))), (MAX_PENDING_COMMANDS, Err(SubmitError::Backlog)));
    for _ in 0..3 {
        bench.clients[1].session.submit(order(1, 1, MAX_COMMAND_BYTES - 8)).unwrap();
    }
    bench.run_ms(6000);
    assert_eq!(bench.referee.counter(PlayerId(0)), MAX_PENDING_COMMANDS as u64);
    assert_eq!(bench.journal.iter().map(|turn| turn.inputs.len()).max(), Some(MAX_COMMANDS_A_TURN + 1));
    assert_eq!(bench.commands_of(1).iter().map(|(tick, _)| *tick).collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!(bench.referee.counter(PlayerId(1)), 3);
    assert_in_sync(&bench, 0..2);
}

#[test]
fn the_reason_for_an_abort_is_cleaned() {
    let mut bench = Bench::started(2, 100, 1);
    let (ticks, hash) = (bench.referee.tick(), bench.referee.hash());
    let end = |reason: &str| MatchEnd::new(ticks, hash, EndStatus::Aborted(reason.to_owned()));
    bench.host.end(bench.now, end("no\u{9b}\u{1b} luck"));
    bench.run_ms(100);
    assert!(bench.clients[0].events.contains(&ClientEvent::Ended(end("no luck"))));
}

#[test]
fn an_idle_player_sends_one_small_datagram_a_tick() {
    let mut bench = Bench::started(2, 200, 1);
    bench.run_ms(11_000);
    assert!(bench.clients[0].bytes_sent < 200 * 16, "{}", bench.clients[0].bytes_sent);
}

#[test]
fn noise_gets_its_sender_dismissed_and_harms_nobody_else() {
    let mut dismissed = 0;
    for seed in 0..500 {
        let mut bench = Bench::started(2, 10, seed);
        bench.run_ms(120);
        for _ in 0..3 {
            let length = bench.rng.below(14);
            let noise: Vec<u8> = (0..length).map(|_| *bench.rng.pick(&[0, 0, 1, 1, 2, 3, 253, 255]).unwrap()).collect();
            let peer = bench.clients[1].peer.unwrap();
            if seed % 2 == 0 {
                bench.host.handle_frame(bench.now, peer, &noise)
            } else {
                bench.host.handle_datagram(bench.now, peer, &noise)
            }
            // Whatever a client makes of it, it must not panic.
            let _ = (
                bench.clients[1].session.handle_frame(bench.now, &noise),
                bench.clients[1].session.handle_datagram(bench.now, &noise),
            );
        }
        bench.clients[1].hung = true;
        bench.run_ms(600);
        assert!(bench.clients[0].session.is_done());
        assert_eq!(bench.clients[0].sim.as_ref().unwrap().hash(), bench.referee.hash());
        dismissed += bench.clients[1].dismissal.iter().filter(|why| why.kind == DisconnectCode::Violation).count();
    }
    assert!(dismissed > 490, "{dismissed}");

    let mut reader = FrameReader::default();
    reader.push(&[0, 0, 0, 64]);
    assert!(reader.next_frame(1024).unwrap_err().to_string().contains("1073741824 bytes is over the limit of 1024"));
}
