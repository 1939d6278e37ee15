//! What happens to a data folder's files by accident.

use std::fs;

use phalanx_client::{ClientError, Event};
use phalanx_host::HostError;
use phalanx_lockstep::testing::Tally;
use phalanx_soak::SimulatedNetwork;
use tokio::time::sleep;

use crate::harness::{Harness, finish, finish_in_sync, seconds, start_harness};

#[tokio::test(start_paused = true)]
#[cfg(unix)]
async fn a_second_host_stays_out_although_the_lock_file_is_gone() {
    let (harness, data) = start_harness(1).await;
    let mut hosted = harness.open("m", 200).await.unwrap();
    let _bots = harness.spawn_two_bots(0, hosted.url());
    sleep(seconds(3)).await;
    fs::remove_file(data.path().join("lock")).unwrap();
    assert!(matches!(Harness::start(&SimulatedNetwork::new(2), data.path()).await, Err(HostError::FolderInUse(_))));

    // Another folder that leads to the same files has no lock in common with this one but the journal's.
    let other = tempfile::tempdir().unwrap();
    for name in ["identity.key", "replays", "running"] {
        std::os::unix::fs::symlink(data.path().join(name), other.path().join(name)).unwrap();
    }
    assert!(matches!(Harness::start(&SimulatedNetwork::new(2), other.path()).await, Err(HostError::JournalInUse(_))));
    finish(&mut hosted).await;
}

#[tokio::test(start_paused = true)]
async fn a_deleted_data_folder_is_written_again_so_that_the_next_host_resumes_its_matches() {
    let (harness, data) = start_harness(1).await;
    let url = harness.open("m", 400).await.unwrap().url().clone();
    let lobby = harness.open("lobby", 400).await.unwrap().url().clone();
    let bots = harness.spawn_two_bots(0, &url);
    sleep(seconds(3)).await;
    fs::remove_dir_all(data.path()).unwrap();
    sleep(seconds(2)).await;
    assert!(data.path().join("replays/m.phx").exists());

    let mut harness = Harness::start(&harness.kill().await, data.path()).await.unwrap();
    assert_eq!(Vec::from_iter(harness.resumed.iter().map(|hosted| hosted.url())), [&lobby, &url]);
    let (summary, _) = finish(&mut harness.resumed[1]).await;
    for bot in bots {
        finish_in_sync(bot, &summary).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_match_that_cannot_be_resumed_keeps_its_file_and_its_name_and_its_clients_keep_trying() {
    let (harness, data) = start_harness(1).await;
    let url = harness.open("m", 400).await.unwrap().url().clone();
    let mut client = harness.client(0, &url, Tally::default());
    while !matches!(client.next_event().await.unwrap(), Event::Joined(_)) {}
    let network = harness.kill().await;
    let path = data.path().join("running/m");
    let whole = fs::read(&path).unwrap();
    fs::write(&path, b"damaged").unwrap();

    let harness = Harness::start(&network, data.path()).await.unwrap();
    assert!(matches!(harness.open("m", 400).await, Err(HostError::Suspended(_))));
    assert_eq!(fs::read(&path).unwrap(), b"damaged");
    let refused = harness.client(1, &url, Tally::default()).next_event().await;
    assert!(matches!(refused, Err(ClientError::Unreachable { cause, .. }) if cause.contains("could not resume")));

    let network = harness.kill().await;
    fs::write(&path, whole).unwrap();
    let _harness = Harness::start(&network, data.path()).await.unwrap();
    while client.next_event().await.unwrap() != Event::Reconnected {}
}
