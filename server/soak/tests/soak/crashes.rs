//! A host that dies or loses power.

use std::fs;
use std::time::Duration;

use phalanx_client::{Event, Password, Request, SeatToken};
use phalanx_host::{MatchEvent, SeatConfig};
use phalanx_lockstep::codec::encode;
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{Audience, DisconnectPolicy, Note, NoteKind, PlayerId};
use phalanx_recording::Record;
use phalanx_soak::SimulatedNetwork;
use tokio::time::sleep;

use crate::harness::{
    Harness, connect, finish, finish_in_sync, match_config, note_kinds, poll_to_tick, records, seconds, spawn_bot,
    start_harness, turns,
};

#[tokio::test(start_paused = true)]
async fn a_journal_cut_at_any_byte_of_its_last_records_resumes() {
    let (first, data) = start_harness(1).await;
    let mut config = match_config(3, 46);
    (config.settings.snapshot_interval_s, config.seats[2]) = (2, SeatConfig::Bot(String::new()));
    let url = first.host.open(config).await.unwrap().url().clone();
    let other = first.client(0, &url, Tally::default());
    let other_token = other.token();
    let _other = spawn_bot(other, "steady");
    let mut client = first.client(1, &url, Tally::default());
    poll_to_tick(&mut client, 40).await;
    client.request(Request::Chat(Audience::All, "brb".into())).unwrap();
    poll_to_tick(&mut client, 43).await;
    first.kill().await;

    let (journal, manifest) = (data.path().join("replays/m.phx"), data.path().join("running/m"));
    let (whole, manifest_bytes) = (fs::read(&journal).unwrap(), fs::read(&manifest).unwrap());
    let from = whole.len() - 300;
    let last = records(&whole).split_off(records(&whole[..from]).len() + 1);
    assert!(last.iter().any(|record| matches!(record, Record::Snapshot(_))));
    assert!(last.iter().any(|record| matches!(record, Record::Note(_))));
    // The first bytes too, for a crash in the middle of the header.
    for length in (0..40).chain(from..=whole.len()) {
        fs::write(&journal, &whole[..length]).unwrap();
        fs::write(&manifest, &manifest_bytes).unwrap();
        let mut next = Harness::start(&SimulatedNetwork::new(1), data.path()).await.unwrap();
        let mut hosted = next.resumed.pop().unwrap();
        assert_eq!(*hosted.url(), url);
        if length >= from {
            for (number, token) in [(0, other_token), (1, client.token())] {
                let mut config = next.config(number, &url);
                config.token = Some(token);
                spawn_bot(connect(Tally::default(), config), "none");
            }
            let (summary, events) = finish(&mut hosted).await;
            let resumed =
                matches!(&events[0], MatchEvent::Note(Note { tick, .. }) if tick.0 == turns(&whole[..length]));
            assert!(resumed && summary.end.ticks.0 == 46, "{length}: {events:?}");
        }
        next.kill().await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_is_ahead_after_a_power_cut_is_put_right_and_loses_no_command() {
    // Back at once; and back only when the new history has grown past the ticks that it saw of the old one.
    for away_s in [0, 14] {
        let (first, data) = start_harness(1).await;
        let url = first.open("m", 400).await.unwrap().url().clone();
        let other = first.bot(0, &url, Tally::default(), "steady");
        sleep(seconds(1)).await;
        let mut client = first.client(1, &url, Tally::default());
        poll_to_tick(&mut client, 40).await;
        let journal = data.path().join("replays/m.phx");
        let synced = fs::read(&journal).unwrap();
        for tick in 41..55 {
            client.submit(Order::add(PlayerId(1), 1)).unwrap();
            poll_to_tick(&mut client, tick).await;
        }
        let network = first.kill().await;
        fs::write(&journal, [synced, vec![0; 500]].concat()).unwrap();
        network.cut_client(1, seconds(away_s));

        let mut second = Harness::start(&network, data.path()).await.unwrap();
        let ahead = spawn_bot(client, "none");
        let (summary, _) = finish(&mut second.resumed[0]).await;
        finish_in_sync(other, &summary).await;
        let (ours, events) = finish_in_sync(ahead, &summary).await;
        assert!(ours.commands == 14 && events.iter().any(|event| matches!(event, Event::Restored(_))), "{events:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_names_its_command_after_a_restart_of_the_client_and_then_of_the_host() {
    let (first, data) = start_harness(1).await;
    let url = first.open("m", 100).await.unwrap().url().clone();
    let _other = first.bot(0, &url, Tally::default(), "steady");
    sleep(seconds(1)).await;
    let mut old = first.client(1, &url, Tally::default());
    poll_to_tick(&mut old, 20).await;
    // During a pause commands wait at the host, and so are lost with it.
    old.request(Request::Pause).unwrap();
    sleep(seconds(1)).await;
    old.submit(Order::add(PlayerId(1), 1)).unwrap();
    sleep(seconds(1)).await;
    let mut config = first.config(2, &url);
    config.token = Some(old.token());
    drop(old);
    let mut new = connect(Tally::default(), config);
    poll_to_tick(&mut new, 20).await;
    let before = new.submit(Order::add(PlayerId(0), 1)).unwrap();

    let _second = Harness::start(&first.kill().await, data.path()).await.unwrap();
    while new.next_event().await.unwrap() != Event::Reconnected {}
    let after = new.submit(Order::add(PlayerId(0), 1)).unwrap();
    let (events, _) = spawn_bot(new, "none").await.unwrap();
    let refused = events.iter().filter_map(|event| match event {
        Event::Refused { command, .. } => Some(command.0),
        _ => None,
    });
    assert_eq!(([before.0, after.0], refused.collect::<Vec<_>>()), ([1, 2], vec![1, 2]));
}

#[tokio::test(start_paused = true)]
async fn damage_in_the_middle_of_a_long_journal_is_not_taken_for_a_torn_end() {
    let (first, data) = start_harness(1).await;
    let mut config = match_config(2, 100_000);
    config.seats.fill(SeatConfig::Bot(String::new()));
    first.host.open(config).await.unwrap();
    sleep(seconds(400)).await;
    let (network, journal) = (first.kill().await, data.path().join("replays/m.phx"));
    let mut damaged = fs::read(&journal).unwrap();
    damaged[1000] ^= 1;
    fs::write(&journal, &damaged).unwrap();
    assert!(Harness::start(&network, data.path()).await.unwrap().resumed.is_empty());
    assert!(fs::read(&journal).unwrap() == damaged);
}

#[tokio::test(start_paused = true)]
async fn a_journal_waits_untouched_for_the_key_that_signed_it() {
    let (first, data) = start_harness(1).await;
    let mut config = match_config(2, 300);
    config.seats.fill(SeatConfig::Bot(String::new()));
    config.settings.snapshot_interval_s = 2;
    let url = first.host.open(config).await.unwrap().url().clone();
    sleep(seconds(5)).await;
    let network = first.kill().await;
    let (key, kept) = (data.path().join("identity.key"), data.path().join("kept.key"));
    let files = || ["replays/m.phx", "running/m"].map(|file| fs::read(data.path().join(file)).unwrap());
    let before = files();

    fs::rename(&key, &kept).unwrap();
    let stranger = Harness::start(&network, data.path()).await.unwrap();
    assert!(stranger.resumed.is_empty() && files() == before);
    let network = stranger.kill().await;

    fs::rename(&kept, &key).unwrap();
    let mut second = Harness::start(&network, data.path()).await.unwrap();
    let (summary, _) = finish(&mut second.resumed[0]).await;
    assert!(*second.resumed[0].url() == url && note_kinds(&summary).contains(&NoteKind::Resumed));
}

#[tokio::test(start_paused = true)]
async fn an_open_lobby_comes_back_under_its_url_and_so_does_whoever_waited_in_it() {
    let (first, data) = start_harness(1).await;
    let mut config = match_config(2, 40);
    config.id = None;
    let url = first.host.open(config).await.unwrap().url().clone();
    let early = first.bot(0, &url, Tally::default(), "steady");
    sleep(seconds(1)).await;

    let mut second = Harness::start(&first.kill().await, data.path()).await.unwrap();
    assert_eq!(second.resumed.iter().map(|hosted| hosted.url()).collect::<Vec<_>>(), [&url]);
    let late = second.bot(1, &url, Tally::default(), "steady");
    let (summary, _) = finish(&mut second.resumed[0]).await;
    assert_eq!(finish_in_sync(early, &summary).await.0.reconnects, 1);
    finish_in_sync(late, &summary).await;
}

#[tokio::test(start_paused = true)]
async fn a_client_does_not_take_another_match_of_the_same_name_for_its_own() {
    let (first, data) = start_harness(1).await;
    let url = first.open("m", 40).await.unwrap().url().clone();
    let waiting = first.bot(0, &url, Tally::default(), "steady");
    sleep(seconds(1)).await;
    let network = first.kill().await;
    fs::remove_dir_all(data.path().join("running")).unwrap();
    let second = Harness::start(&network, data.path()).await.unwrap();
    second.open("m", 80).await.unwrap();
    let error = tokio::time::timeout(seconds(60), waiting).await.unwrap().unwrap().1.unwrap_err();
    assert!(error.to_string().ends_with("another match has taken its name"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_crash_refunds_less_than_a_second_of_a_running_pause() {
    let (mut harness, data) = start_harness(1).await;
    let url = harness.open("m", 400).await.unwrap().url().clone();
    let _other = harness.bot(0, &url, Tally::default(), "steady");
    sleep(seconds(1)).await;
    let mut client = harness.client(1, &url, Tally::default());
    poll_to_tick(&mut client, 10).await;
    // The last crash comes with no pause running, and costs nothing more.
    for (tick, paused_ms) in [(40, 50_500), (80, 30_900), (120, 0)] {
        let due_ms = client.status().seats[1].pause_left_ms - paused_ms;
        if paused_ms > 0 {
            client.request(Request::Pause).unwrap();
            sleep(Duration::from_millis(paused_ms.into())).await;
        }
        harness = Harness::start(&harness.kill().await, data.path()).await.unwrap();
        poll_to_tick(&mut client, tick).await;
        let left_ms = client.status().seats[1].pause_left_ms;
        assert!((due_ms..=due_ms + paused_ms.min(999)).contains(&left_ms), "{left_ms} ms are left, and {due_ms} due");
    }
}

#[tokio::test(start_paused = true)]
async fn a_reserved_seat_that_is_taken_after_the_start_gets_its_players_name_and_keeps_it_through_a_crash() {
    let (first, data) = start_harness(1).await;
    let (mut config, token) = (match_config(2, 300), SeatToken([7; 16]));
    (config.seats[1], config.settings.lobby_wait_s) = (SeatConfig::Reserved(token), Some(1));
    (config.settings.disconnect_policy, config.settings.grace_s) = (DisconnectPolicy::Bot, 1);
    let url = first.host.open(config).await.unwrap().url().clone();
    let mut client = first.client(0, &url, Tally::default());
    poll_to_tick(&mut client, 10).await;
    // One restart before the player comes, and one after.
    let second = Harness::start(&first.kill().await, data.path()).await.unwrap();
    poll_to_tick(&mut client, 60).await;
    let mut config = second.config(1, &url);
    (config.token, config.name) = (Some(token), "Ada".to_owned());
    let late = spawn_bot(connect(Tally::default(), config), "steady");
    poll_to_tick(&mut client, 100).await;
    assert_eq!(client.status().seats[1].name, "Ada");

    let mut third = Harness::start(&second.kill().await, data.path()).await.unwrap();
    third.network.cut_client(1, seconds(5));
    while client.next_event().await.unwrap() != Event::Reconnected {}
    while client.next_event().await.unwrap() != Event::Status {}
    let seat = &client.status().seats[1];
    assert_eq!((seat.name.as_str(), seat.connected, seat.bot), ("Ada", false, false));
    let (summary, _) = finish(&mut third.resumed[0]).await;
    finish_in_sync(late, &summary).await;
    assert!(note_kinds(&summary).contains(&NoteKind::Joined { name: "Ada".to_owned() }));
}

#[tokio::test(start_paused = true)]
async fn a_reserved_lobby_tokens_the_password_and_spent_pauses_outlast_restarts_and_stay_out_of_the_replay() {
    let (first, data) = start_harness(1).await;
    let (token, password) = (SeatToken(*b"0123456789abcdef"), Password::new("sesame"));
    let mut config = match_config(2, 200);
    (config.seats[1], config.password, config.settings.pauses) = (SeatConfig::Reserved(token), Some(password), 1);
    let url = first.host.open(config).await.unwrap().url().clone();
    let second = Harness::start(&first.kill().await, data.path()).await.unwrap();
    let (mut guest, mut invited) = (second.config(0, &url), second.config(1, &url));
    (guest.password, invited.token) = (Some(password), Some(token));
    let (other, mut client) =
        (spawn_bot(connect(Tally::default(), guest), "steady"), connect(Tally::default(), invited));
    poll_to_tick(&mut client, 10).await;
    client.request(Request::Pause).unwrap();
    sleep(seconds(1)).await;

    let mut third = Harness::start(&second.kill().await, data.path()).await.unwrap();
    let stranger = third.client(2, &url, Tally::default()).next_event().await.unwrap_err();
    assert!(stranger.to_string().ends_with("the match needs a password"), "{stranger}");
    poll_to_tick(&mut client, 30).await;
    client.request(Request::Pause).unwrap();
    let (summary, _) = finish(&mut third.resumed[0]).await;
    finish_in_sync(other, &summary).await;
    let (_, events) = finish_in_sync(spawn_bot(client, "none"), &summary).await;
    assert!(events.contains(&Event::Denied("your pauses are used up".to_owned())));

    let replay = fs::read(&summary.replay).unwrap();
    for secret in [encode(&token), encode(&token.digest()), encode(&password), encode(&password.digest())] {
        assert!(!replay.windows(secret.len()).any(|bytes| bytes == secret));
    }
}

#[tokio::test(start_paused = true)]
async fn clients_learn_the_result_from_the_next_host_if_the_first_dies_at_the_end() {
    let (first, data) = start_harness(1).await;
    let mut hosted = first.open("m", 100).await.unwrap();
    let bots = first.spawn_two_bots(0, hosted.url());
    sleep(seconds(4)).await;
    first.network.cut_client(1, seconds(3));
    let (summary, _) = finish(&mut hosted).await;
    let second = Harness::start(&first.kill().await, data.path()).await.unwrap();
    assert!(second.resumed[0].was_over());
    for bot in bots {
        finish_in_sync(bot, &summary).await;
    }
}
