//! Players who drop out and come back.

use std::time::Duration;

use phalanx_client::{CommandId, Event};
use phalanx_host::SeatConfig;
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{Action, DisconnectPolicy, NoteKind, PlayerId};
use phalanx_recording::Record;
use phalanx_soak::LinkConditions;
use tokio::time::{Instant, sleep};

use crate::harness::{
    connect, finish, finish_in_sync, match_config, note_kinds, poll_to_tick, records, seconds, spawn_bot, start_harness,
};

const SLOW: LinkConditions =
    LinkConditions { delay: Duration::from_millis(80), loss_percent: 10, ..LinkConditions::PERFECT };

#[tokio::test(start_paused = true)]
async fn one_of_ten_clients_drops_with_orders_in_flight_and_the_rest_stay_in_sync() {
    for seed in 0..5 {
        let (harness, _data) = start_harness(seed).await;
        let mut config = match_config(10, 600);
        config.settings.grace_s = 5;
        let mut hosted = harness.host.open(config).await.unwrap();
        (0..10).for_each(|number| harness.network.set_conditions(number, SLOW));
        let others: Vec<_> =
            (0..9).map(|number| harness.bot(number, hosted.url(), Tally::default(), "steady")).collect();
        sleep(seconds(5)).await;
        let mut dropper = harness.client(9, hosted.url(), Tally::default());
        poll_to_tick(&mut dropper, 20).await;
        for _ in 0..20 {
            dropper.submit(Order::add(PlayerId(9), 1)).unwrap();
            sleep(Duration::from_millis(3)).await;
        }
        harness.network.unplug_client(9);

        let (summary, _) = finish(&mut hosted).await;
        let mut theirs = 0;
        for other in others {
            theirs += finish_in_sync(other, &summary).await.0.commands;
        }
        assert!((1..=20).contains(&(summary.commands - theirs)), "{summary:?}");
        assert_eq!(summary.end.ticks.0, 600);
        assert!(matches!(note_kinds(&summary)[..], [NoteKind::Left { .. }, NoteKind::Forfeited]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_released_after_ten_seconds_has_each_order_of_its_backlog_applied_or_refused() {
    // Just before its connection would be given up, and just after.
    for held_ms in [9800, 10_000, 10_600] {
        let (harness, _data) = start_harness(1).await;
        let mut hosted = harness.open("m", 600).await.unwrap();
        let other = harness.bot(0, hosted.url(), Tally::default(), "steady");
        sleep(seconds(1)).await;
        let mut client = harness.client(1, hosted.url(), Tally::default());
        poll_to_tick(&mut client, 20).await;
        harness.network.stall_client(1, Duration::from_millis(held_ms));
        for number in 0..1000 {
            client.submit(Order::add(PlayerId(u8::from(number % 10 != 0)), 1)).unwrap();
            sleep(Duration::from_millis(10)).await;
        }
        let (summary, _) = finish(&mut hosted).await;
        finish_in_sync(other, &summary).await;
        let (ours, events) = finish_in_sync(spawn_bot(client, "none"), &summary).await;
        assert_eq!((ours.commands, ours.refused), (900, 100));
        let refused = events.into_iter().filter_map(|event| match event {
            Event::Refused { command, reason, .. } if reason == "counter 0 is not yours" => Some(command),
            _ => None,
        });
        assert!(refused.eq((0..1000).step_by(10).map(CommandId)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_bot_on_the_host_stands_in_until_a_restarted_client_is_back_from_a_snapshot() {
    let (harness, _data) = start_harness(1).await;
    let mut config = match_config(3, 1600);
    config.seats[2] = SeatConfig::Bot("steady".to_owned());
    (config.settings.disconnect_policy, config.settings.grace_s) = (DisconnectPolicy::Bot, 5);
    let mut hosted = harness.host.open(config).await.unwrap();
    let other = harness.bot(0, hosted.url(), Tally::default(), "steady");
    sleep(seconds(1)).await;
    let (mut first, started) = (harness.client(1, hosted.url(), Tally::default()), Instant::now());
    poll_to_tick(&mut first, 20).await;
    let mut config = harness.config(5, hosted.url());
    config.token = Some(first.token());
    drop(first);
    sleep(seconds(50)).await;
    let second = spawn_bot(connect(Tally::default(), config), "steady");

    let (summary, _) = finish(&mut hosted).await;
    assert_eq!(started.elapsed().as_secs(), 80, "nobody paused for it");
    finish_in_sync(other, &summary).await;
    let (ours, events) = finish_in_sync(second, &summary).await;
    assert!(ours.commands > 100 && events.iter().any(|event| matches!(event, Event::Restored(tick) if tick.0 >= 1000)));
    assert!(matches!(note_kinds(&summary)[..], [NoteKind::Left { .. }, NoteKind::BotTookOver, NoteKind::Rejoined]));
    let proxied = |seat| {
        let is_proxied = |record| match record {
            Record::Turn { turn, .. } => {
                let mut inputs = turn.inputs.iter().filter(|input| input.player == PlayerId(seat));
                inputs.any(|input| matches!(input.action, Action::BotCommand(_))).then_some(turn.tick.0 / 20)
            }
            _ => None,
        };
        let seconds: Vec<_> =
            records(&std::fs::read(&summary.replay).unwrap()).into_iter().filter_map(is_proxied).collect();
        (seconds[0], seconds[seconds.len() - 1])
    };
    assert!(matches!([proxied(1), proxied(2)], [(6, 50..=51), (0, 79)]), "{:?}", [proxied(1), proxied(2)]);
}

#[tokio::test(start_paused = true)]
async fn a_new_address_costs_a_client_nothing() {
    let (harness, _data) = start_harness(1).await;
    let mut hosted = harness.open("m", 400).await.unwrap();
    let bots = harness.spawn_two_bots(0, hosted.url());
    for _ in 0..5 {
        sleep(seconds(3)).await;
        harness.network.move_client(1);
    }
    let (summary, _) = finish(&mut hosted).await;
    for bot in bots {
        assert_eq!(finish_in_sync(bot, &summary).await.0.reconnects, 0);
    }
}
