//! Replays of other simulation versions, and the archive that keeps those.

use std::fs;

use phalanx_engines::{Module, ModuleLimits, earlier_version};
use phalanx_lockstep::testing::{Order, Tally};
use phalanx_lockstep::{
    Action, Compressed, EndStatus, Game, Input, MatchEnd, MatchOptions, MatchSetup, PlayerId, Simulation, Tick, Turn,
    codec,
};
use phalanx_recording::{Header, Snapshot, Writer};
use phalanx_sandbox::Sandbox;
use phalanx_skirmish::Skirmish;
use tempfile::TempDir;

use crate::program::run;

const MODULE: &[u8] = include_bytes!("../../replays/wasm/runtime/tests/tally-0.wasm.gz");

/// A folder with `old.wasm.gz`, and with `old.phx`, which that module recorded. It adds 2 to a counter every tick.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old.wasm.gz"), MODULE).unwrap();
    let setup = MatchSetup { version: 0, ..Tally::default().setup(&MatchOptions::default()).unwrap() };
    let mut sim = Module::read(MODULE, ModuleLimits::default()).unwrap().create(&setup).unwrap();
    let mut writer = Writer::create(&folder.path().join("old.phx"), &Header::new(setup)).unwrap();
    while sim.outcome().is_none() {
        let (tick, action) = (sim.tick(), Action::Command(Order::add(PlayerId(0), 1)));
        if tick.0 == 100 {
            writer
                .snapshot(&Snapshot { tick, state: Compressed::new(&sim.snapshot()), session_state: Vec::new() })
                .unwrap();
        }
        let turn = Turn { tick, inputs: vec![Input { player: PlayerId(0), action }] };
        writer.turn(sim.hash(), &turn).unwrap();
        sim.step(&turn);
    }
    let conclusion = EndStatus::Decided(sim.outcome().unwrap());
    writer.end(&MatchEnd::new(sim.tick(), sim.hash(), conclusion)).unwrap();
    folder
}

#[test]
fn a_named_module_verifies_and_seeks_its_replay() {
    let folder = folder();
    let run = |arguments| run(folder.path(), arguments);
    run("verify old.phx").assert_could_not_run(&["old.phx", r#"a match of "tally""#]);
    let verified = run("verify old.phx --engine old.wasm.gz --json").last_event(0);
    assert_eq!((&verified["ticks"], &verified["engine"]), (&200.into(), &"named".into()));
    let state = run("replay dump old.phx state --at 130 --engine old.wasm.gz").last_event(0);
    assert_eq!(state["units"]["0"]["tally"]["counter"], 260);
    run("replay dump old.phx events --engine old.wasm.gz").assert_could_not_run(&["no views or events"]);
}

#[test]
fn archive_keeps_a_module_that_reproduces_the_replays_and_never_replaces_it() {
    let folder = folder();
    fs::copy(crate::golden::folder().join("drill.phx"), folder.path().join("drill.phx")).unwrap();
    let run = |arguments| run(folder.path(), arguments);
    run("archive kept drill.phx --module old.wasm.gz").assert_could_not_run(&["drill.phx", "skirmish"]);
    assert!(!folder.path().join("kept").exists());
    for is_new in [true, false] {
        assert_eq!(run("archive kept old.phx --module old.wasm.gz --json").last_event(0)["new"], is_new);
    }
    let list = fs::read_to_string(folder.path().join("kept/list.rs")).unwrap();
    assert_eq!(list, "&[\n    Archived::new(\"tally\", 0, include_bytes!(\"0.wasm.gz\")),\n]\n");
    run("verify kept/0 --engine kept/0.wasm.gz --json").last_event(0);
}

#[test]
fn a_module_that_is_wrong_or_over_its_limits_gives_no_verdict() {
    let folder = folder();
    fs::copy(crate::golden::folder().join("drill.phx"), folder.path().join("drill.phx")).unwrap();
    let run = |arguments| run(folder.path(), arguments);
    run("verify drill.phx --engine old.wasm.gz")
        .assert_could_not_run(&["drill.phx", r#"module is version 0 of "tally""#]);
    run("verify old.phx --engine old.phx").assert_could_not_run(&["old.phx: it is not a WebAssembly module"]);
    run("replay stats old.phx --engine lost.wasm").assert_could_not_run(&["lost.wasm: cannot read it"]);
    run("verify old.phx --engine old.wasm.gz --engine-fuel 50").assert_could_not_run(&["used up its fuel"]);
    run("verify old.phx --engine old.wasm.gz --engine-memory 1").assert_could_not_run(&["more memory than its 1 MiB"]);
}

#[test]
fn every_earlier_version_is_archived_and_an_archived_one_does_not_change() {
    check_archive(&Skirmish::default());
    check_archive(&Sandbox::default());
}

/// The archive's replays take minutes here, so `.ci/run` verifies those in release.
fn check_archive(game: &impl Game) {
    for version in 1..game.version() {
        earlier_version(game, version).expect("run `phalanx archive` before a version is raised");
    }
    let fingerprint = game.fingerprint().expect("the canned match can be played");
    for archived in game.archive().iter().filter(|archived| archived.version == game.version()) {
        assert_eq!(archived.build, Some(fingerprint), "this version is archived, so a change needs a higher one");
    }
}

#[test]
fn dump_shows_the_hashes_and_the_turn_in_which_the_host_panicked() {
    let folder = folder();
    let setup = MatchSetup { version: 0, ..Tally::default().setup(&MatchOptions::default()).unwrap() };
    let hash = Module::read(MODULE, ModuleLimits::default()).unwrap().create(&setup).unwrap().hash();
    let mut writer = Writer::create(&folder.path().join("fatal.phx"), &Header::new(setup)).unwrap();
    let fatal = Input { player: PlayerId(1), action: Action::Command(codec::encode(&Order::Panic)) };
    writer.turn(hash, &Turn { tick: Tick(0), inputs: vec![fatal] }).unwrap();
    writer.end(&MatchEnd::new(Tick(0), hash, EndStatus::Aborted("x; signed".to_owned()))).unwrap();
    let run = |arguments: &str| run(folder.path(), &format!("{arguments} --engine old.wasm.gz"));
    assert_eq!(run("replay dump fatal.phx").lines, [r#"{"aborted":true,"bytes":"01","player":1,"tick":0}"#]);
    assert_eq!(run("replay dump fatal.phx hashes").lines, [format!(r#"{{"hash":"{hash}","tick":0}}"#)]);
    let verdict = &run("verify fatal.phx").lines[0];
    assert!(verdict.starts_with("fatal.phx: unsigned") && verdict.ends_with(r#"aborted: "x; signed""#), "{verdict}");
    run("replay dump old.phx --from 20 --to 10").assert_could_not_run(&["--to 10 is before --from 20"]);
}
