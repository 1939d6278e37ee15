//! Builds that claim one version and differ, and snapshots that a build does not restore.

use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use phalanx_client::{Client, ClientConfig, Offline, Pace, Participant};
use phalanx_host::{Host, HostConfig, HostedMatch, SeatConfig, WorkerThreads};
use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{Bot, BuildFingerprint, Game, GameError, MatchOptions, MatchSetup, PlayerId, Simulation, Tick};
use phalanx_recording::{Record, verify};
use phalanx_soak::SimulatedNetwork;
use tempfile::tempdir;
use tokio::runtime::Handle;
use tokio::time::sleep;

use crate::harness::{finish, match_config, records, seconds, turns};

/// `Tally` with a fingerprint.
#[derive(Clone, Copy)]
struct Build {
    fingerprint: u64,
    /// It refuses its own snapshots of this tick and later.
    restores_before: u32,
    tally: Tally,
}

fn build(fingerprint: u64) -> Build {
    Build { fingerprint, restores_before: u32::MAX, tally: Tally::default() }
}

impl Game for Build {
    type Sim = TallySim;

    fn name(&self) -> &str {
        self.tally.name()
    }

    fn version(&self) -> u32 {
        self.tally.version()
    }

    fn fingerprint(&self) -> Option<BuildFingerprint> {
        Some(BuildFingerprint(self.fingerprint))
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        self.tally.setup(options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<TallySim, GameError> {
        self.tally.create(setup)
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<TallySim, GameError> {
        let sim = self.tally.restore(setup, snapshot)?;
        if sim.tick().0 < self.restores_before { Ok(sim) } else { Err(GameError::invalid("unit 3 has no position")) }
    }

    fn strategies(&self) -> &[&str] {
        self.tally.strategies()
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<TallySim>>> {
        self.tally.bot(strategy, player, seed)
    }
}

async fn start_host(game: Build, network: &SimulatedNetwork, data: &Path) -> (Host<Build>, Vec<HostedMatch>) {
    let mut config = HostConfig::new((Ipv4Addr::LOCALHOST, 0).into(), data);
    (config.listen, config.workers) = (network.host(), WorkerThreads::Inline);
    Host::start(Arc::new(game), config).await.unwrap()
}

/// Suspends a match of two bots after some 110 of its 200 ticks, with a snapshot every 20. Returns its journal.
async fn suspend(game: Build, data: &Path) -> Vec<u8> {
    let (host, _) = start_host(game, &SimulatedNetwork::new(1), data).await;
    let mut config = match_config(2, 200);
    (config.settings.snapshot_interval_s, config.seats) = (1, vec![SeatConfig::Bot(String::new()); 2]);
    let _hosted = host.open(config).await.unwrap();
    sleep(seconds(11) / 2).await;
    host.shut_down().await;
    fs::read(data.join("replays/m.phx")).unwrap()
}

fn offline(game: Build, ticks: u32) -> Offline<Build> {
    let setup = game.setup(&MatchOptions::default()).unwrap();
    let seats = vec![Participant::Bot("steady".into()); 2];
    let mut offline = Offline::new(Arc::new(game), setup, seats, Pace::Stepped).unwrap();
    advance(&mut offline, ticks);
    offline
}

fn advance(offline: &mut Offline<Build>, ticks: u32) {
    offline.advance(ticks);
    while offline.poll().unwrap().is_some() {}
}

#[tokio::test(start_paused = true)]
async fn a_client_of_another_build_is_refused_with_both_fingerprints() {
    let (network, data) = (SimulatedNetwork::new(1), tempdir().unwrap());
    let (host, _) = start_host(build(0xa), &network, data.path()).await;
    let hosted = host.open(match_config(2, 200)).await.unwrap();
    let connect = |number, game| {
        let mut config = ClientConfig::new(hosted.url().clone());
        config.socket = network.client(number);
        Client::connect_on(&Handle::current(), Arc::new(game), config).unwrap()
    };
    let refusal = connect(0, build(0xb)).next_event().await.unwrap_err().to_string();
    let words = ["the build differs", "000000000000000a", "000000000000000b"];
    assert!(words.iter().all(|word| refusal.contains(word)), "{refusal}");
    connect(1, build(0xa)).next_event().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn another_build_leaves_a_suspended_match_to_the_one_that_played_it() {
    let data = tempdir().unwrap();
    let journal = suspend(build(0xa), data.path()).await;
    let (host, resumed) = start_host(build(0xb), &SimulatedNetwork::new(1), data.path()).await;
    host.shut_down().await;
    assert!(resumed.is_empty());
    assert_eq!(fs::read(data.path().join("replays/m.phx")).unwrap(), journal);

    let (_host, mut resumed) = start_host(build(0xa), &SimulatedNetwork::new(1), data.path()).await;
    assert_eq!(finish(&mut resumed[0]).await.0.end.ticks.0, 200);
}

#[tokio::test(start_paused = true)]
async fn a_host_falls_back_to_the_last_snapshot_that_it_can_restore() {
    for restores_before in [90, 30, 0] {
        let data = tempdir().unwrap();
        let game = Build { restores_before, ..build(1) };
        let journal = suspend(game, data.path()).await;
        assert!(turns(&journal) > 100);
        let (_host, mut resumed) = start_host(game, &SimulatedNetwork::new(1), data.path()).await;
        let (summary, _) = finish(&mut resumed[0]).await;
        assert_eq!(summary.end.ticks.0, 200);
        assert!(fs::read(summary.replay).unwrap().starts_with(&journal));
    }
}

#[test]
fn a_save_and_a_replay_of_another_build_are_not_taken_for_damaged() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("match.save");
    let mut played = offline(build(0xa), 30);
    played.save(&path).unwrap();
    let refusal = Offline::load(Arc::new(build(0xb)), &path, Pace::Stepped).err().unwrap().to_string();
    assert!(refusal.contains("the build differs"), "{refusal}");

    advance(&mut played, 200);
    verify(&build(0xb), played.replay()).expect("a build that reproduces a replay verifies it");
    let changed = Build { tally: Tally { corrupt_at: Some(Tick(50)) }, ..build(0xb) };
    let fault = verify(&changed, played.replay()).unwrap_err().fault;
    assert!(fault.to_string().contains("the build differs") && !fault.is_conclusive(), "{fault}");
}

#[test]
fn a_state_that_would_not_load_is_saved_as_its_turns() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("match.save");
    let game = Build { restores_before: 10, ..build(1) };
    let mut saved = offline(game, 30);
    saved.save(&path).unwrap();
    assert!(!records(&fs::read(&path).unwrap()).iter().any(|record| matches!(record, Record::Snapshot(_))));

    let mut loaded = Offline::load(Arc::new(game), &path, Pace::Stepped).unwrap();
    advance(&mut saved, 200);
    advance(&mut loaded, 200);
    assert_eq!(loaded.replay(), saved.replay());
}
