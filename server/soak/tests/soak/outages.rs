//! Outages of the real host, and what decides a match.

use phalanx_client::{Event, Request};
use phalanx_host::{AdminCommand, MatchEvent};
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{DecidedBy, NoteKind, OutageCause, PlayerId};
use tokio::time::{Instant, sleep};

use crate::harness::{Harness, finish, finish_in_sync, match_config, note_kinds, poll_to_tick, seconds, start_harness};

#[tokio::test(start_paused = true)]
async fn clients_outlast_fourteen_minutes_without_the_host_and_the_first_back_wins_nothing() {
    let (harness, data) = start_harness(1).await;
    let mut config = match_config(2, 400);
    config.settings.grace_s = 5;
    let url = harness.host.open(config).await.unwrap().url().clone();
    let bots = harness.spawn_two_bots(0, &url);
    sleep(seconds(5)).await;
    let network = harness.kill().await;
    network.cut_client(1, seconds(14 * 60));
    sleep(seconds(10 * 60)).await;

    let mut harness = Harness::start(&network, data.path()).await.unwrap();
    let (summary, _) = finish(&mut harness.resumed[0]).await;
    assert_eq!(summary.end.decided_by, Some(DecidedBy::TickLimit));
    let awaited = vec![PlayerId(0), PlayerId(1)];
    assert!(note_kinds(&summary).contains(&NoteKind::OutageBegan { cause: OutageCause::Restart, awaited }));
    for bot in bots {
        finish_in_sync(bot, &summary).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_match_that_nobody_comes_back_to_is_abandoned_after_fifteen_minutes() {
    let (harness, _data) = start_harness(1).await;
    let mut hosted = harness.open("m", 4000).await.unwrap();
    let _bots = harness.spawn_two_bots(0, hosted.url());
    sleep(seconds(5)).await;
    harness.network.unplug_host();
    let since = Instant::now();
    let (summary, _) = finish(&mut hosted).await;
    assert_eq!(since.elapsed().as_secs_f32().round(), 902.0);
    assert!(summary.end.to_string().starts_with("aborted: abandoned: players 0, 1"), "{}", summary.end);
}

#[tokio::test(start_paused = true)]
async fn a_second_restart_still_waits_for_the_player_who_was_not_back_after_the_first() {
    let (mut harness, data) = start_harness(1).await;
    let url = harness.open("m", 400).await.unwrap().url().clone();
    let _bots = harness.spawn_two_bots(0, &url);
    sleep(seconds(5)).await;
    harness.network.cut_client(1, seconds(600));
    for _ in 0..2 {
        harness = Harness::start(&harness.kill().await, data.path()).await.unwrap();
        sleep(seconds(100)).await;
    }
    let info = harness.host.admin_handle().inspect(&url.match_id).await.unwrap().info;
    assert_eq!(info.status.outage.unwrap().missing, [PlayerId(1)]);
}

#[tokio::test(start_paused = true)]
async fn the_host_the_winner_and_the_replay_say_what_decided_a_match() {
    use DecidedBy::{Admin, Forfeit, Kick, Surrender};
    for (decided_by, crashes) in [(Surrender, false), (Forfeit, false), (Forfeit, true), (Kick, false), (Admin, false)]
    {
        let (harness, _data) = start_harness(1).await;
        let mut config = match_config(2, 4000);
        // So that a snapshot lies between the note and the turn, for some of them.
        (config.settings.grace_s, config.settings.snapshot_interval_s) = (3, 1);
        let mut hosted = harness.host.open(config).await.unwrap();
        let (admin_handle, id) = (harness.host.admin_handle(), hosted.url().match_id.clone());
        let winner = harness.bot(0, hosted.url(), Tally::default(), "steady");
        sleep(seconds(1)).await;
        let mut loser = harness.client(1, hosted.url(), Tally::default());
        poll_to_tick(&mut loser, 39).await;
        match decided_by {
            Surrender => loser.request(Request::Surrender).unwrap(),
            Forfeit if crashes => loser.request(Request::BotFailed("it\u{1b} hung".into())).unwrap(),
            Forfeit => harness.network.unplug_client(1),
            Kick => {
                let kick = AdminCommand::Kick { player: PlayerId(1), reason: String::new(), banned: false };
                admin_handle.execute(&id, kick).await.unwrap();
            }
            _ => admin_handle.end(&id, "rain").await.unwrap(),
        }
        // This also checks the replay's end against the host's.
        let (summary, events) = finish(&mut hosted).await;
        assert_eq!(summary.end.decided_by, Some(decided_by));
        assert_eq!(finish_in_sync(winner, &summary).await.0.end, summary.end);
        let failed = NoteKind::BotFailed { reason: "it hung".into() };
        assert_eq!(events.iter().any(|event| matches!(event, MatchEvent::Note(note) if note.kind == failed)), crashes);
    }
}

#[tokio::test(start_paused = true)]
async fn players_who_give_the_same_name_are_told_apart() {
    let (harness, _data) = start_harness(1).await;
    let mut hosted = harness.host.open(match_config(3, 20)).await.unwrap();
    let mut clients = Vec::new();
    for (number, name) in [(0, "Ann"), (1, "ann\u{200b}"), (2, "Ann")] {
        let mut config = harness.config(number, hosted.url());
        config.name = name.to_owned();
        let mut client = crate::harness::connect(Tally::default(), config);
        while !matches!(client.next_event().await.unwrap(), Event::Joined(_)) {}
        clients.push(client);
    }
    let players = finish(&mut hosted).await.0.players;
    assert_eq!(Vec::from_iter(players.iter().map(|it| &it.name)), ["Ann", "ann\u{200b} (2)", "Ann (3)"]);
}
