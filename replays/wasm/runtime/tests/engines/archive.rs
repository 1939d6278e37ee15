//! A replay of an earlier simulation.
//!
//! `tally-0.wasm.gz` is release 1's build of `modules/tally.rs`, packed with gzip. Like an archived module it is never built again,
//! and so it pins version 1 of the interface.

use std::io::Cursor;
use std::num::NonZeroUsize;

use phalanx_engines::{Module, ModuleLimits, SimSource, SimVersions};
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{
    Action, Archived, Compressed, EndStatus, Game, Input, MatchEnd, MatchOptions, MatchSetup, Panicked, PlayerId,
    Simulation, StateHash, Tick, Turn, WithArchive, catch_panic, codec,
};
use phalanx_recording::{Header, Index, ReplayFault, Snapshot, Writer, verify};

const MODULE: &[u8] = include_bytes!("../tally-0.wasm.gz");
const ARCHIVE: &[Archived] = &[Archived::new("tally", 0, MODULE)];

fn module() -> Module {
    Module::read(MODULE, ModuleLimits::default()).unwrap()
}

fn setup(version: u32) -> MatchSetup {
    MatchSetup { version, ..Tally::default().setup(&MatchOptions::default()).unwrap() }
}

fn order(player: u8, command: Vec<u8>) -> Input {
    Input { player: PlayerId(player), action: Action::Command(command) }
}

/// A match that the module plays, with its first order at tick 17, under a header that names `version`.
fn record(version: u32) -> (Vec<u8>, Vec<StateHash>) {
    let (mut sim, mut bytes) = (module().create(&setup(0)).unwrap(), Vec::new());
    let (mut writer, mut hashes) = (Writer::new(&mut bytes, &Header::new(setup(version))).unwrap(), vec![sim.hash()]);
    while sim.outcome().is_none() {
        let tick = sim.tick();
        if tick.0 > 0 && tick.0 % 50 == 0 {
            writer
                .snapshot(&Snapshot { tick, state: Compressed::new(&sim.snapshot()), session_state: Vec::new() })
                .unwrap();
        }
        let turn =
            Turn { tick, inputs: Vec::from_iter((tick.0 % 20 == 17).then(|| order(1, Order::add(PlayerId(1), 5)))) };
        writer.turn(sim.hash(), &turn).unwrap();
        sim.step(&turn);
        hashes.push(sim.hash());
    }
    let conclusion = EndStatus::Decided(sim.outcome().unwrap());
    writer.end(&MatchEnd::new(sim.tick(), sim.hash(), conclusion)).unwrap();
    (bytes, hashes)
}

#[test]
fn the_native_simulation_cannot_reproduce_what_the_module_recorded() {
    let rejected = verify(&Tally::default(), record(0).0.as_slice()).unwrap_err();
    assert!(!rejected.is_conclusive(), "{rejected}");
    // Under the current version's number it gets as far as the first order.
    let rejected = verify(&Tally::default(), record(1).0.as_slice()).unwrap_err();
    assert!(matches!(rejected.fault, ReplayFault::Diverged { tick: Tick(18), .. }), "{rejected}");
}

#[test]
fn the_archive_verifies_and_seeks_it() {
    let ((replay, hashes), open) = (record(0), |replay| Cursor::new(replay));
    let index = Index::build(replay.as_slice()).unwrap();
    let versions = SimVersions::default().with_native(WithArchive::new(Tally::default(), ARCHIVE));
    let sim_version = versions.for_match(&index.header().setup, None).unwrap();
    assert_eq!(
        (sim_version.source(), versions.for_match(&setup(1), None).unwrap().source()),
        (SimSource::Archive, SimSource::Native)
    );

    let verified = index.verify(&sim_version, || Ok(open(&replay)), NonZeroUsize::new(3).unwrap(), |_| {}).unwrap();
    assert_eq!(
        (verified.end.hash, verified.end.conclusion.to_string()),
        (hashes[200], "player 1 won on points".into())
    );
    for tick in [163, 0, 50, 200, 99] {
        let playback = index.seek(&sim_version, open(&replay), Tick(tick)).unwrap();
        assert_eq!(playback.sim().hash(), hashes[tick as usize]);
        // Natively, each of the orders would have added 5.
        assert_eq!(playback.sim().dump().units[&1]["tally"]["counter"], (tick + 2) / 20 * 10);
    }
}

#[test]
fn refusals_defeats_and_panics_come_through() {
    let mut sim = module().create(&setup(0)).unwrap();
    let resign = Input { player: PlayerId(1), action: Action::Resign };
    let refusals = sim.step(&Turn { tick: Tick(0), inputs: vec![resign, order(0, Order::add(PlayerId(1), 1))] });
    let theirs = refusals.iter().find(|refusal| refusal.player == PlayerId(0)).unwrap();
    assert_eq!((theirs.input, theirs.reason.as_str()), (1, "counter 1 is not yours"));
    assert_eq!([0, 1].map(|seat| sim.is_defeated(PlayerId(seat))), [false, true]);
    assert_eq!(sim.outcome().unwrap().winners, [PlayerId(0)]);

    let mut sim = module().create(&setup(0)).unwrap();
    let turn = Turn { tick: Tick(0), inputs: vec![order(0, codec::encode(&Order::Panic))] };
    assert_eq!(catch_panic(|| sim.step(&turn)), Err(Panicked::InGame("ordered to panic".to_owned())));
    assert_eq!(module().restore(&setup(0), &[3]).unwrap_err().to_string(), "the data ends too early");
}

#[test]
fn a_match_without_a_sim_version_is_told_why() {
    const MISLABELLED: &[Archived] = &[Archived::new("tally", 7, MODULE)];
    let with = |archive| SimVersions::default().with_native(WithArchive::new(Tally::default(), archive));
    let why = |versions: SimVersions, setup| versions.for_match(&setup, None).unwrap_err().to_string();
    assert!(why(with(&[]), setup(0)).ends_with("has version 1 and no archived module of that one"));
    assert!(why(with(ARCHIVE), setup(2)).ends_with("it needs a newer program"));
    let chess = MatchSetup { game: "chess".to_owned(), ..setup(1) };
    assert_eq!(why(with(&[]), chess), r#"this is a match of "chess", and this program plays "tally""#);
    assert!(why(with(&[]).with_named(module()), setup(1)).ends_with(r#"module is version 0 of "tally""#));
    assert!(why(with(MISLABELLED), setup(7)).ends_with(r#"version 7 is unusable: it is version 0 of "tally""#));
}
