//! `phalanx bench`, `phalanx sync-test`, and the soak's options for CI.

use std::fs;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::program::run;

const SOAK: &str = "soak --players 2 --max-ticks 120 --json";

#[test]
fn a_timed_soak_keeps_every_replay_and_a_sync_test_takes_one() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let ended = run(folder, &format!("{SOAK} --duration 2 --shard 2/3 --keep all --out kept")).last_event(0);
    let matches = ended["matches"].as_u64().unwrap();
    assert_eq!(fs::read_dir(folder.join("kept")).unwrap().count() as u64, matches);
    let last = format!("kept/seed-{}.phx", 3 * matches - 1);
    let verified = run(folder, &format!("verify {last} --json")).last_event(0);
    let in_sync = run(folder, &format!("sync-test {last} --every 50 --json")).last_event(0);
    assert_eq!(in_sync, json!({"event": "in_sync", "ticks": 120, "restores": 3, "hash": verified["hash"]}));
    assert_eq!(run(folder, "sync-test --players 3 --max-ticks 25 --json").last_event(0)["restores"], 3);
    run(folder, "soak --shard 0/2").assert_could_not_run(&["I from 1 to N"]);
}

#[test]
fn the_default_soak_finds_unsaved_state_and_shows_a_lost_command() {
    let folder = tempdir().unwrap();
    for (bug, words) in [("unsaved-state", "a twin that was restored at tick"), ("dropped-command", "the command {")] {
        let exited = run(folder.path(), &format!("soak --players 2 --matches 4 --plant {bug}"));
        assert!(exited.status == Some(1) && exited.lines.iter().any(|line| line.contains(words)), "{exited:?}");
    }
}

#[test]
fn a_bench_reports_ticks_and_systems_writes_a_trace_and_fails_against_a_better_baseline() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    run(folder, &format!("{SOAK} --matches 1 --keep all --out .")).last_event(0);
    let mut report = run(folder, "bench seed-1.phx --runs 1 --trace trace.json --json").last_event(0);
    let figure = |name: &str| report[name].as_f64().unwrap();
    assert!(figure("mean_us") > 0.0 && figure("p99_us") <= figure("worst_us") && figure("snapshot_bytes") > 1000.0);
    assert_eq!((&report["event"], &report["ticks"]), (&json!("bench"), &json!(120)));
    let systems = Vec::from_iter(report["systems"].as_array().unwrap().iter().map(|it| it["system"].to_string()));
    for name in ["commands", "state hash", "phalanx_sim::movement", "phalanx_skirmish::"] {
        assert!(systems.iter().any(|system| system.contains(name)), "{name} in {systems:?}");
    }
    let trace: Vec<Value> = serde_json::from_slice(&fs::read(folder.join("trace.json")).unwrap()).unwrap();
    assert_eq!(trace.iter().filter(|event| event["name"] == "tick").count(), 120);
    run(folder, "bench seed-1.phx --trace trace.json").assert_could_not_run(&["trace.json"]);

    // Only the snapshot's size is the same in every run.
    for name in ["mean_us", "p99_us", "memory_bytes"] {
        report[name] = json!(1u64 << 50);
    }
    let against = |baseline: &Value, options: &str| {
        fs::write(folder.join("baseline.json"), baseline.to_string()).unwrap();
        run(folder, &format!("bench --runs 1 --baseline baseline.json {options}"))
    };
    assert_eq!(against(&report, "seed-1.phx --threshold 0").status, Some(0));
    report["snapshot_bytes"] = json!(report["snapshot_bytes"].as_u64().unwrap() * 4 / 5);
    let failed = against(&report, "seed-1.phx");
    assert!(failed.status == Some(1) && failed.errors.contains("snapshot_bytes has grown by 25%"), "{failed:?}");
    assert_eq!(against(&report, "seed-1.phx --threshold 30").status, Some(0));
    against(&report, "./seed-1.phx").assert_could_not_run(&["no figures for ./seed-1.phx"]);
    against(&json!({}), "seed-1.phx").assert_could_not_run(&["not the output of `bench --json`"]);
}

#[test]
fn a_soak_counts_what_it_covered_and_fails_if_that_lacks_something_required() {
    let folder = tempdir().unwrap();
    let soak = |options: &str| run(folder.path(), &format!("soak --matches 2 --players 2 --json {options}"));
    let ended = soak("--require event.death,restore").last_event(0);
    assert!(ended["coverage"]["event.death"].as_u64() >= Some(20), "{ended}");
    assert!(ended["coverage"]["command.attack_move.applied"].as_u64() > Some(0), "{ended}");
    assert!(ended["never"].as_array().unwrap().contains(&json!("ending.objective")), "{ended}");
    let short = soak("--max-ticks 2 --require probe --require restore");
    assert_eq!(short.last_event(1)["failures"], 0);
    assert!(short.errors.contains("never reached: probe.") && !short.errors.contains("restore"), "{short:?}");
    soak("--require fault").assert_could_not_run(&["counts nothing as \"fault\"", "event.death"]);
}

#[test]
fn a_failure_is_shrunk_to_one_command_that_fails_alike() {
    let folder = tempdir().unwrap();
    let soak =
        run(folder.path(), "soak --matches 1 --players 3 --max-ticks 200 --net chaos --plant unsaved-state --json");
    let event = |lines: &[String], name: &str| {
        let mut events = lines.iter().map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.find(|event| event["event"] == name).expect(name)
    };
    let shrunk = event(&soak.lines, "failure_shrunk");
    assert_eq!([&shrunk["players"], &shrunk["faults"]], [&json!(2), &json!([])], "{shrunk}");
    assert!(shrunk["max_ticks"].as_u64() < Some(200), "{shrunk}");
    let (_, options) = shrunk["reproduce"].as_str().unwrap().split_once(" soak ").unwrap();
    let again = run(folder.path(), &format!("soak {options} --json"));
    assert_eq!(event(&again.lines, "match_failed")["reason"], shrunk["reason"]);
}

#[test]
fn recorded_matches_are_played_again_through_another_network() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let recorded = run(folder, &format!("{SOAK} --matches 2 --keep all --out recorded")).last_event(0);
    let commands = |ended: &Value| -> u64 {
        let counts = ended["coverage"].as_object().unwrap().iter();
        counts.filter(|(name, _)| name.starts_with("command.")).map(|(_, count)| count.as_u64().unwrap()).sum()
    };
    let again = run(folder, "soak --from recorded --net lossy --json").last_event(0);
    assert_eq!((&again["matches"], &again["ticks"]), (&json!(2), &recorded["ticks"]));
    // The last few are still on their way when the match ends.
    assert!((commands(&recorded) * 2 / 3..=commands(&recorded)).contains(&commands(&again)), "{recorded} {again}");
    run(folder, "soak --from recorded --net chaos --seed 5 --json").last_event(0);
}
