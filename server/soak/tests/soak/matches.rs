//! Single matches, and what can go wrong in them.

use std::fs;
use std::time::Duration;

use phalanx_client::{ClientError, CommandId, Event};
use phalanx_host::{HostError, MatchConfig, MatchEvent};
use phalanx_lockstep::limits::MAX_COMMAND_BYTES;
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{EndStatus, Game, MatchOptions, NoteKind, PlayerId, Tick, codec};
use phalanx_math::Rng;
use phalanx_soak::{LinkConditions, SimulatedNetwork};
use tokio::time::{Instant, sleep};

use crate::harness::{Harness, finish, finish_in_sync, note_kinds, seconds, start_harness};

#[tokio::test(start_paused = true)]
async fn one_corrupted_field_is_named_in_a_report_and_the_client_is_repaired() {
    // The last is the last tick, when no later turn could carry the news.
    for tick in [Tick(37), Tick(650), Tick(700)] {
        let (harness, _data) = start_harness(1).await;
        let mut hosted = harness.open("m", 700).await.unwrap();
        let sound = harness.bot(0, hosted.url(), Tally::default(), "steady");
        sleep(seconds(1)).await;
        let corrupt = harness.bot(1, hosted.url(), Tally { corrupt_at: Some(tick) }, "steady");
        // It is several ticks further by the time that it is asked for its state.
        harness
            .network
            .set_conditions(1, LinkConditions { delay: Duration::from_millis(150), ..LinkConditions::PERFECT });
        let (summary, mut events) = finish(&mut hosted).await;
        while let Some(event) = hosted.next_event().await {
            events.push(event);
        }
        let mut reports = events
            .into_iter()
            .filter_map(|event| if let MatchEvent::DesyncReport(it) = event { Some(it) } else { None });
        let report = reports.next().unwrap();
        assert!((report.player, report.tick) == (PlayerId(1), tick) && reports.next().is_none());
        assert!(report.finding.starts_with("unit 0: tally.counter is "), "{}", report.finding);
        let file: serde_json::Value = serde_json::from_slice(&fs::read(report.file.unwrap()).unwrap()).unwrap();
        let [found] = &file["differences"].as_array().unwrap()[..] else { panic!("{file}") };
        assert!(found["unit"] == 0 && found["component"] == "tally" && found["field"] == ".counter", "{found}");
        assert_eq!(found["client"], found["host"].as_u64().unwrap() + 1);

        finish_in_sync(sound, &summary).await;
        let (events, result) = corrupt.await.unwrap();
        assert!(events.contains(&Event::Desynced(tick)));
        let ours = result.unwrap();
        assert_eq!((ours.desyncs, ours.reconnects, ours.hash), (1, 0, summary.end.hash));
        assert_eq!(note_kinds(&summary) == [NoteKind::Desynced, NoteKind::Repaired], tick.0 < 700);
    }
}

#[tokio::test(start_paused = true)]
async fn the_sender_of_a_refused_command_is_told_why_and_nobody_else_is() {
    let (harness, _data) = start_harness(1).await;
    let mut hosted = harness.open("m", 40).await.unwrap();
    let other = harness.bot(0, hosted.url(), Tally::default(), "steady");
    sleep(seconds(1)).await;
    let mut client = harness.client(1, hosted.url(), Tally::default());
    let mut refusals = Vec::new();
    let ours = loop {
        match client.next_event().await.unwrap() {
            Event::Started(me) => {
                for command in [Order::add(me, 3), Order::add(PlayerId(0), 4), vec![9], Order::add(me, 5)] {
                    client.submit(command).unwrap();
                }
            }
            Event::Refused { command, reason, .. } => refusals.push((command, reason)),
            Event::Ended(summary) => break summary,
            _ => {}
        }
    };
    let reasons = ["counter 0 is not yours", "the data is malformed: unknown kind 9"].map(str::to_owned);
    assert!(refusals.into_iter().eq([CommandId(1), CommandId(2)].into_iter().zip(reasons)));
    assert_eq!((ours.commands, ours.refused, client.sim().unwrap().counter(ours.player.unwrap())), (2, 2, 8));
    let (summary, _) = finish(&mut hosted).await;
    let (theirs, _) = finish_in_sync(other, &summary).await;
    assert_eq!((theirs.refused, summary.commands, ours.hash), (0, theirs.commands + 2, summary.end.hash));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_is_cut_off_holds_nobody_up_and_comes_back_by_itself() {
    // Briefly; for longer than a connection lasts; and for longer than is worth catching up on.
    for (cut_s, reconnects, restored) in [(5, 0, false), (20, 1, false), (130, 1, true)] {
        let (harness, _data) = start_harness(1).await;
        let mut hosted = harness.open("m", 20 * (cut_s as u32 + 15)).await.unwrap();
        let started = Instant::now();
        let steady = harness.bot(0, hosted.url(), Tally::default(), "steady");
        let unlucky = harness.bot(1, hosted.url(), Tally::default(), "cheat");
        sleep(seconds(2)).await;
        harness.network.set_conditions(1, LinkConditions::CUT);
        sleep(seconds(cut_s)).await;
        harness.network.set_conditions(1, LinkConditions::PERFECT);

        let (summary, _) = finish(&mut hosted).await;
        assert_eq!(started.elapsed().as_secs(), cut_s + 15);
        let (steady, _) = finish_in_sync(steady, &summary).await;
        let (unlucky, events) = finish_in_sync(unlucky, &summary).await;
        assert_eq!(unlucky.reconnects, reconnects);
        assert_eq!(events.iter().any(|event| matches!(event, Event::Restored(_))), restored);
        assert_eq!(
            events.iter().filter(|event| matches!(event, Event::Refused { .. })).count() as u64,
            unlucky.refused
        );
        assert_eq!(steady.commands + unlucky.commands, summary.commands);
    }
}

#[tokio::test(start_paused = true)]
async fn a_large_map_and_large_commands_cross_a_bad_link_to_a_polled_client() {
    let (harness, _data) = start_harness(1).await;
    let mut rng = Rng::new(1);
    let mut noise = |bytes| (0..bytes).map(|_| rng.next_u64() as u8).collect::<Vec<u8>>();
    let mut setup = Tally::default().setup(&MatchOptions::default().with_max_ticks(1200)).unwrap();
    setup.map = noise(6 << 20);
    let mut hosted = harness.host.open(MatchConfig::new(setup.clone())).await.unwrap();
    let other = harness.bot(0, hosted.url(), Tally::default(), "steady");
    let mut client = harness.client(1, hosted.url(), Tally::default());
    let mut bad = LinkConditions::PERFECT;
    (bad.delay, bad.jitter, bad.loss_percent) = (Duration::from_millis(5), Duration::from_millis(2), 2);
    harness.network.set_conditions(1, bad);

    let ours = loop {
        match client.poll().unwrap() {
            Some(Event::Started(me)) => {
                for amount in 1..=20 {
                    let padding = noise(if amount % 2 == 0 { MAX_COMMAND_BYTES - 8 } else { 0 });
                    client.submit(codec::encode(&Order::Add { counter: me, amount, padding })).unwrap();
                }
            }
            Some(Event::Ended(summary)) => break summary,
            Some(_) => {}
            None => sleep(Duration::from_millis(16)).await,
        }
    };
    assert!(client.setup() == Some(&setup));
    assert_eq!((ours.commands, ours.reconnects, client.sim().unwrap().counter(ours.player.unwrap())), (20, 0, 210));
    let (summary, _) = finish(&mut hosted).await;
    assert_eq!(finish_in_sync(other, &summary).await.0.hash, ours.hash);
}

#[test]
fn a_seed_reproduces_a_match_on_a_bad_network() {
    let play = |seed| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(async {
            let (harness, _data) = start_harness(seed).await;
            let mut hosted = harness.open("m", 400).await.unwrap();
            let bots = harness.spawn_two_bots(0, hosted.url());
            let mut bad = LinkConditions::PERFECT;
            (bad.delay, bad.jitter, bad.loss_percent) = (Duration::from_millis(80), Duration::from_millis(60), 15);
            (0..2).for_each(|client| harness.network.set_conditions(client, bad));
            let (summary, _) = finish(&mut hosted).await;
            for bot in bots {
                assert!(finish_in_sync(bot, &summary).await.0.commands > 50);
            }
            summary.end.hash
        })
    };
    let hashes = [1, 2, 3].map(play);
    assert_eq!([1, 2, 3].map(play), hashes);
    assert_ne!(hashes[0], hashes[1]);
}

#[tokio::test(start_paused = true)]
async fn a_panic_ends_only_its_own_match_and_leaves_its_replay_whole() {
    let (harness, _data) = start_harness(1).await;
    let (mut doomed, mut sound) =
        (harness.open("doomed", 100).await.unwrap(), harness.open("sound", 100).await.unwrap());
    let bots = harness.spawn_two_bots(0, sound.url());
    let bystander = harness.bot(2, doomed.url(), Tally::default(), "steady");
    let mut culprit = harness.client(3, doomed.url(), Tally::default());
    while culprit.next_event().await.unwrap() != Event::Stepped(Tick(10)) {}
    culprit.submit(codec::encode(&Order::Panic)).unwrap();

    let end = finish(&mut doomed).await.0.end;
    let aborted = EndStatus::Aborted("the simulation panicked: ordered to panic".to_owned());
    assert_eq!((end.ticks, end.conclusion), (Tick(10), aborted));
    assert!(matches!(bystander.await.unwrap().1, Err(ClientError::Panicked(_))));
    let (summary, _) = finish(&mut sound).await;
    assert_eq!(summary.end.ticks, Tick(100));
    for bot in bots {
        finish_in_sync(bot, &summary).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_host_resumes_an_unfinished_match_from_a_torn_journal() {
    let (first, data) = start_harness(1).await;
    let url = first.open("m", 200).await.unwrap().url().clone();
    let bots = first.spawn_two_bots(0, &url);
    sleep(seconds(4)).await;
    let network = first.network.clone();
    network.host();
    drop(first);
    sleep(seconds(1)).await;
    let journal = data.path().join("replays/m.phx");
    fs::write(&journal, [fs::read(&journal).unwrap(), vec![2, 9, 1, 2, 3]].concat()).unwrap();

    let restarted = Instant::now();
    let mut second = Harness::start(&network, data.path()).await.unwrap();
    let mut hosted = second.resumed.pop().unwrap();
    assert_eq!(*hosted.url(), url);
    let (summary, _) = finish(&mut hosted).await;
    assert!(restarted.elapsed() < seconds(6 + 2), "{:?}", restarted.elapsed());
    let mut commands = 0;
    for bot in bots {
        let (ours, _) = finish_in_sync(bot, &summary).await;
        assert_eq!(ours.reconnects, 1);
        commands += ours.commands;
    }
    assert_eq!(commands, summary.commands);
    second.host.shut_down().await;
    assert!(Harness::start(&network, data.path()).await.unwrap().resumed.is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_existing_replay_is_never_overwritten() {
    let (harness, data) = start_harness(1).await;
    let mut hosted = harness.open("m", 40).await.unwrap();
    assert!(matches!(harness.open("m", 40).await, Err(HostError::MatchExists(_))));
    // The file appears after the match was opened, and before its journal is.
    let replay = data.path().join("replays/m.phx");
    fs::write(&replay, "precious").unwrap();
    assert!(matches!(harness.open("m", 40).await, Err(HostError::ReplayExists(_))));
    let bots = harness.spawn_two_bots(0, hosted.url());
    while !matches!(hosted.next_event().await.unwrap(), MatchEvent::Failed(HostError::ReplayExists(_))) {}
    for bot in bots {
        assert!(matches!(bot.await.unwrap().1.unwrap().end.conclusion, EndStatus::Aborted(_)));
    }
    assert_eq!(fs::read_to_string(replay).unwrap(), "precious");
}

#[tokio::test(start_paused = true)]
async fn a_client_says_why_it_cannot_join() {
    let (harness, _data) = start_harness(1).await;
    let url = harness.open("m", 4000).await.unwrap().url().clone();
    let _seated = harness.spawn_two_bots(0, &url);
    sleep(seconds(1)).await;
    let (mut impostor, mut unknown, mut absent) = (url.clone(), url.clone(), url.clone());
    impostor.fingerprint.0[31] ^= 1;
    unknown.match_id = "other".parse().unwrap();
    absent.port += 1;
    let cases = [
        (impostor, format!("refusing the host: its fingerprint is {}", url.fingerprint)),
        (unknown, "the host turned us away: there is no open match other".to_owned()),
        (absent, "cannot reach a host at 127.0.0.1:7778: no answer".to_owned()),
        (url, "the host turned us away: every seat of the match is taken".to_owned()),
    ];
    for (number, (url, words)) in (2..).zip(cases) {
        let error = harness.client(number, &url, Tally::default()).next_event().await.unwrap_err();
        assert!(error.to_string().starts_with(&words), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_data_folder_has_one_host_and_keeps_its_key() {
    let (first, data) = start_harness(1).await;
    let (network, fingerprint) = (SimulatedNetwork::new(2), first.host.fingerprint());
    assert!(matches!(Harness::start(&network, data.path()).await, Err(HostError::FolderInUse(_))));
    first.host.shut_down().await;
    assert_eq!(Harness::start(&network, data.path()).await.unwrap().host.fingerprint(), fingerprint);

    let key = data.path().join("identity.key");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&key.metadata().unwrap().permissions()) & 0o077, 0);
    fs::write(&key, "damaged").unwrap();
    assert!(matches!(Harness::start(&network, data.path()).await, Err(HostError::BadKey(_))));
    assert_eq!(fs::read_to_string(key).unwrap(), "damaged");
}
