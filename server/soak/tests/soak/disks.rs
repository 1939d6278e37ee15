//! A disk that fills up or fails.

use std::fs;
use std::time::Duration;

use phalanx_client::Event;
use phalanx_host::{AdminCommand, AdminCommandError, AdminHandleError, HostConfig, SeatConfig};
use phalanx_lockstep::NoteKind;
use phalanx_lockstep::testing::Tally;
use phalanx_math::Rng;
use tokio::time::{Instant, sleep};

use crate::harness::{
    Harness, finish, finish_in_sync, match_config, note_kinds, poll_to_tick, seconds, spawn_bot, start_harness, turns,
};

#[tokio::test(start_paused = true)]
async fn a_full_disk_pauses_the_match_with_a_reason_until_there_is_room() {
    let (harness, data) = start_harness(1).await;
    let (mut hosted, started) = (harness.open("m", 100).await.unwrap(), Instant::now());
    let other = harness.bot(0, hosted.url(), Tally::default(), "steady");
    let mut client = harness.client(1, hosted.url(), Tally::default());
    poll_to_tick(&mut client, 20).await;
    harness.disk.set_free_bytes(Some(7));
    sleep(Duration::from_millis(29_900)).await;
    while let Some(event) = client.poll().unwrap() {
        assert!(!matches!(event, Event::Stepped(_)));
    }
    assert!(client.status().held.as_ref().unwrap().contains("its disk is full"));
    assert_eq!(turns(&fs::read(data.path().join("replays/m.phx")).unwrap()), 20);

    harness.disk.set_free_bytes(None);
    let (summary, _) = finish(&mut hosted).await;
    assert_eq!(started.elapsed().as_secs(), 35);
    assert!(matches!(note_kinds(&summary)[..], [NoteKind::HostPaused { .. }, NoteKind::HostResumed]));
    finish_in_sync(other, &summary).await;
    finish_in_sync(spawn_bot(client, "none"), &summary).await;
}

#[tokio::test(start_paused = true)]
async fn a_failed_sync_pauses_the_match_with_a_reason_until_all_that_clients_saw_is_on_the_disk() {
    // The second time the host is restarted meanwhile, and the next one knows nothing of the failure.
    for restart in [false, true] {
        let (mut harness, data) = start_harness(1).await;
        let mut hosted = harness.open("m", 100).await.unwrap();
        let other = harness.bot(0, hosted.url(), Tally::default(), "steady");
        let mut client = harness.client(1, hosted.url(), Tally::default());
        poll_to_tick(&mut client, 20).await;
        let disk = harness.disk.clone();
        disk.fail_syncs(true);
        sleep(seconds(30)).await;
        let mut seen = 20;
        while let Some(event) = client.poll().unwrap() {
            seen += u32::from(matches!(event, Event::Stepped(_)));
        }
        assert!((21..=40).contains(&seen), "the match stops within a second, and has reached {seen}");
        assert!(client.status().held.as_ref().unwrap().contains("its disk fails to save the journal"));

        if restart {
            let same_disk = |config: &mut HostConfig| config.disk = disk.clone();
            harness = Harness::start_with(&harness.kill().await, data.path(), same_disk).await.unwrap();
            hosted = harness.resumed.pop().unwrap();
        }
        disk.fail_syncs(false);
        let ours = spawn_bot(client, "none");
        let (summary, _) = finish(&mut hosted).await;
        finish_in_sync(other, &summary).await;
        finish_in_sync(ours, &summary).await;
        assert!(restart || matches!(note_kinds(&summary)[..], [NoteKind::HostPaused { .. }, NoteKind::HostResumed]));
        let whole = fs::read(&summary.replay).unwrap();
        disk.cut_power(&mut Rng::new(1)).unwrap();
        assert!(fs::read(&summary.replay).unwrap() == whole, "what the failed sync dropped was not written again");
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_sync_of_the_first_or_the_last_record_holds_back_the_start_or_the_result() {
    for fail_at in [0, 99] {
        let (harness, _data) = start_harness(1).await;
        let (mut hosted, opened) = (harness.open("m", 100).await.unwrap(), Instant::now());
        let (bots, disk) = (harness.spawn_two_bots(0, hosted.url()), harness.disk.clone());
        if fail_at > 0 {
            sleep(Duration::from_millis(50) * fail_at).await;
        }
        disk.fail_syncs(true);
        let mend = async {
            sleep(seconds(20)).await;
            disk.fail_syncs(false);
        };
        let ((summary, ended), ()) = tokio::join!(async { (finish(&mut hosted).await.0, opened.elapsed()) }, mend);
        assert!(ended > seconds(24), "{ended:?}");
        for bot in bots {
            finish_in_sync(bot, &summary).await;
        }
        let whole = fs::read(&summary.replay).unwrap();
        disk.cut_power(&mut Rng::new(1)).unwrap();
        assert!(fs::read(&summary.replay).unwrap() == whole, "what the failed sync dropped was not written again");
    }
}

#[tokio::test(start_paused = true)]
async fn a_torn_journal_is_resumed_even_if_no_copy_of_its_end_can_be_kept() {
    let (first, data) = start_harness(1).await;
    let mut config = match_config(2, 100);
    config.seats.fill(SeatConfig::Bot(String::new()));
    first.host.open(config).await.unwrap();
    sleep(seconds(2)).await;
    let (network, journal) = (first.kill().await, data.path().join("replays/m.phx"));
    let whole = fs::read(&journal).unwrap();
    fs::create_dir(journal.with_extension(format!("torn-{}", whole.len()))).unwrap();
    fs::write(&journal, [whole, vec![0; 500]].concat()).unwrap();
    let mut second = Harness::start(&network, data.path()).await.unwrap();
    assert_eq!(finish(&mut second.resumed[0]).await.0.end.ticks.0, 100);
}

#[tokio::test(start_paused = true)]
async fn an_admin_is_told_when_a_command_is_not_in_the_journal() {
    let (harness, _data) = start_harness(1).await;
    let hosted = harness.open("m", 100).await.unwrap();
    let _other = harness.bot(0, hosted.url(), Tally::default(), "steady");
    poll_to_tick(&mut harness.client(1, hosted.url(), Tally::default()), 20).await;
    let admin = harness.host.admin_handle();
    let announce = || admin.execute(&hosted.url().match_id, AdminCommand::Announce("hello".to_owned()));
    announce().await.unwrap();
    harness.disk.set_free_bytes(Some(0));
    assert!(matches!(announce().await, Err(AdminHandleError::Refused(AdminCommandError::NotSaved))));
}
