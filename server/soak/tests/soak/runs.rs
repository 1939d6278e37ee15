//! Whole soaks.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use phalanx_lockstep::testing::{Tally, TallySim};
use phalanx_lockstep::{Bot, Game, GameError, MatchOptions, MatchSetup, PlayerId, Tick};
use phalanx_soak::{InjectedBug, NetworkProfile, SoakConfig, SoakFault, SoakTotals, run};

fn soak(change: impl FnOnce(&mut SoakConfig)) -> SoakTotals {
    let mut soak = SoakConfig { matches: 12, ..SoakConfig::default() };
    change(&mut soak);
    let mut seeds = Vec::new();
    let totals = run(&Arc::new(Tally::default()), &soak, |report| {
        assert!(report.result.is_ok(), "{report:?}");
        seeds.push(report.seed);
    });
    assert!(seeds.into_iter().eq(soak.seed..soak.seed + soak.matches));
    totals.unwrap()
}

#[test]
fn the_digest_depends_on_the_seed_and_on_nothing_else() {
    let totals = soak(|_| {});
    assert_eq!((totals.matches, totals.ticks, totals.failures), (12, 2400, 0));
    assert_eq!(soak(|soak| soak.jobs = NonZeroUsize::MIN), totals);
    assert_eq!(soak(|soak| soak.net = NetworkProfile::Quic), totals);
    assert_ne!(soak(|soak| soak.seed = 2).digest, totals.digest);
}

#[test]
fn bad_networks_bring_no_failure_and_a_seed_repeats_exactly() {
    for net in [NetworkProfile::Lossy, NetworkProfile::Chaos] {
        let long = |soak: &mut SoakConfig| (soak.net, soak.matches, soak.options.max_ticks) = (net, 16, Some(1500));
        let totals = soak(long);
        assert_eq!(soak(long), totals);
        let threaded = totals.coverage.counts().get("host.worker_threads");
        assert_eq!(threaded.is_some_and(|count| (1..16).contains(count)), net == NetworkProfile::Chaos);
    }
}

#[test]
#[ignore = "takes minutes"]
fn two_thousand_chaotic_matches_of_the_test_game_bring_no_failure() {
    let out = tempfile::tempdir().unwrap();
    let mut soak =
        SoakConfig { net: NetworkProfile::Chaos, matches: 2000, out: out.path().into(), ..SoakConfig::default() };
    soak.options.max_ticks = Some(1200);
    let totals = run(&Arc::new(Tally::default()), &soak, |report| {
        report.result.as_ref().inspect_err(|failure| println!("seed {}: {}", report.seed, failure.fault)).ok();
    });
    assert_eq!(totals.unwrap().failures, 0);
}

#[test]
fn chaos_finds_each_injected_bug() {
    type Recognise = fn(&SoakFault) -> bool;
    let cases: [(InjectedBug, Recognise); 4] = [
        (InjectedBug::UnsavedState, |fault| matches!(fault, SoakFault::Twin(_))),
        (InjectedBug::DroppedCommand, |fault| matches!(fault, SoakFault::Commands { .. })),
        (InjectedBug::EarlyTurn, |fault| matches!(fault, SoakFault::LostTurns { .. })),
        (InjectedBug::NoWait, |fault| matches!(fault, SoakFault::PlayedThroughOutage { .. })),
    ];
    for (plant, is_expected_fault) in cases {
        let out = tempfile::tempdir().unwrap();
        let mut soak = SoakConfig {
            net: NetworkProfile::Chaos,
            plant: Some(plant),
            matches: 10,
            out: out.path().into(),
            ..SoakConfig::default()
        };
        soak.options.max_ticks = Some(1200);
        let mut found = 0;
        let count = |report: &phalanx_soak::MatchReport| {
            found += usize::from(report.result.as_ref().is_err_and(|failure| is_expected_fault(&failure.fault)))
        };
        run(&Arc::new(Tally::default()), &soak, count).unwrap();
        assert!(found >= 2, "{plant:?} was found in {found} of 10 matches");
    }
}

#[test]
fn shards_share_out_the_matches_of_one_soak() {
    let played = |shard: &str| {
        let soak = SoakConfig { matches: 7, seed: 10, shard: shard.parse().unwrap(), ..SoakConfig::default() };
        let mut played = Vec::new();
        let add =
            |report: &phalanx_soak::MatchReport| played.push((report.seed, report.result.as_ref().unwrap().hash.0));
        run(&Arc::new(Tally::default()), &soak, add).unwrap();
        played
    };
    let mut shared_out = ["1/3", "2/3", "3/3"].map(played).concat();
    shared_out.sort_unstable();
    assert_eq!(shared_out, played("1/1"));
    assert_eq!(played("8/8"), []);
}

#[test]
fn shrinking_keeps_the_one_fault_that_a_bug_needs() {
    let out = tempfile::tempdir().unwrap();
    let mut soak = SoakConfig { net: NetworkProfile::Chaos, out: out.path().into(), ..SoakConfig::default() };
    (soak.plant, soak.options.max_ticks) = (Some(InjectedBug::EarlyTurn), Some(1200));
    let game = Arc::new(Tally::default());
    let shrunk = Vec::from_iter((1..=6).filter_map(|seed| phalanx_soak::shrink(&game, &soak, seed).unwrap()));
    assert!(shrunk.len() >= 2, "{shrunk:?}");
    for failure in shrunk {
        let faults = failure.faults.unwrap();
        let stops_the_host = |kind| ["fault.host_kill", "fault.power_cut", "fault.long_outage"].contains(&kind);
        assert!(faults.len() <= 2 && faults.iter().any(|&(_, kind)| stops_the_host(kind)), "{faults:?}");
    }
}

#[test]
fn sixteen_players_stay_in_sync() {
    assert_eq!(soak(|soak| (soak.matches, soak.players) = (1, Some(16))).ticks, 200);
}

/// A game with an injected bug: with seed 3, every other simulation goes wrong at tick 50.
#[derive(Default)]
struct Flaky(AtomicU32);

impl Game for Flaky {
    type Sim = TallySim;

    fn name(&self) -> &str {
        "tally"
    }

    fn version(&self) -> u32 {
        1
    }

    fn setup(&self, options: &MatchOptions) -> Result<MatchSetup, GameError> {
        Tally::default().setup(options)
    }

    fn create(&self, setup: &MatchSetup) -> Result<TallySim, GameError> {
        let wrong = setup.seed == 3 && self.0.fetch_add(1, Ordering::Relaxed) % 2 == 1;
        Tally { corrupt_at: wrong.then_some(Tick(50)) }.create(setup)
    }

    fn restore(&self, setup: &MatchSetup, snapshot: &[u8]) -> Result<TallySim, GameError> {
        Tally::default().restore(setup, snapshot)
    }

    fn strategies(&self) -> &[&str] {
        &["steady"]
    }

    fn bot(&self, strategy: &str, player: PlayerId, seed: u64) -> Option<Box<dyn Bot<TallySim>>> {
        Tally::default().bot(strategy, player, seed)
    }
}

#[test]
fn a_failure_is_named_keeps_its_replay_and_comes_again_from_its_seed() {
    let out = tempfile::tempdir().unwrap();
    for (seed, matches, name) in [(1, 5, "seed-3.phx"), (3, 1, "seed-3-2.phx")] {
        let soak = SoakConfig { seed, matches, out: out.path().into(), ..SoakConfig::default() };
        let totals = run(&Arc::new(Flaky::default()), &soak, |report| {
            let Err(failure) = &report.result else { return };
            assert_eq!((report.seed, failure.fault.tick()), (3, Some(Tick(50))), "{report:?}");
            assert_eq!(*failure.replay.as_ref().unwrap().as_ref().unwrap(), out.path().join(name));
            assert_eq!(failure.desyncs, Some(out.path().join(name).with_extension("desyncs")));
        });
        assert_eq!(totals.unwrap().failures, 1);
        assert!(out.path().join(name).with_extension("desyncs").read_dir().unwrap().count() > 0);
        let replay = std::fs::read(out.path().join(name)).unwrap();
        assert_eq!(phalanx_recording::verify(&Tally::default(), replay.as_slice()).unwrap().end.ticks, Tick(200));
    }
}
