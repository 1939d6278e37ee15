//! `phalanx ladder`, and the JUnit reports.

use std::fs;

use serde_json::{Value, json};

use crate::program::run;

#[test]
fn a_ladder_repeats_whatever_its_jobs_and_its_replays_verify() {
    let folder = tempfile::tempdir().unwrap();
    let ladder = |more: &str| {
        let exited =
            run(folder.path(), &format!("ladder --bot rusher,rusher --mirror --matches 4 --max-ticks 60 {more}"));
        assert_eq!(exited.status, Some(0), "{exited:?}");
        exited.lines
    };
    let [first, second] = ["--json --jobs 1 --junit junit.xml", "--json --jobs 3"]
        .map(|more| Vec::from_iter(ladder(more).iter().map(|line| serde_json::from_str::<Value>(line).unwrap())));
    for key in ["event", "seed", "bots", "hash", "starts"] {
        assert!(first.iter().map(|line| &line[key]).eq(second.iter().map(|line| &line[key])), "{key}");
    }
    assert_eq!(
        [&first[0]["bots"], &first[1]["bots"]],
        [&json!(["rusher", "rusher-2"]), &json!(["rusher-2", "rusher"])]
    );
    assert!(first[0]["map"] == first[1]["map"] && first[1]["map"] != first[2]["map"], "{first:?}");
    assert_eq!([&first[4]["matches"], &first[4]["ticks"], &first[4]["mirror_starts"]["matches"]], [4, 240, 2]);
    for line in [&first[3], &second[3]] {
        let verified = run(folder.path(), &format!("verify --json {}", line["replay"].as_str().unwrap()));
        assert_eq!(verified.last_event(0)["hash"], line["hash"]);
    }
    let report = fs::read_to_string(folder.path().join("junit.xml")).unwrap();
    assert!(report.contains("tests=\"4\" failures=\"0\"") && report.contains("match 2, seed 1, rusher-2 vs rusher"));

    let text = ladder("--map duel").join("\n");
    assert!(
        ["95% interval", "won-drew-lost", "mirror matches", "by elimination"].iter().all(|words| text.contains(words))
    );
    assert_eq!(folder.path().join("ladder-replays").read_dir().unwrap().count(), 12);
}

#[test]
fn wrong_options_stop_a_ladder_before_it_plays() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes"), "mine").unwrap();
    for (options, words) in [
        ("--bot rasher", &["no strategy \"rasher\"", "rusher"][..]),
        ("--map dual", &["did you mean duel?"]),
        ("--teams 0,0", &["two that differ"]),
        ("--teams 0,1 --players 3", &["each of the 3 players"]),
        ("--exec mine=", &["the command is empty"]),
        ("--exec true --turn-timeout 0", &["from 0.001 to 86400"]),
        ("--every 5", &["--exec"]),
        ("--out notes", &["cannot keep replays in notes"]),
        ("--junit notes", &["notes: the JUnit report would overwrite"]),
    ] {
        run(folder.path(), &format!("ladder --max-ticks 10 {options}")).could_not_run(words);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    assert_eq!(fs::read(folder.path().join("notes")).unwrap(), b"mine");
}

#[test]
fn a_soak_reports_each_match_in_junit() {
    let folder = tempfile::tempdir().unwrap();
    let report = |options: &str, status| {
        let exited = run(folder.path(), &format!("soak --players 2 --junit out/soak.xml --json {options}"));
        (exited.last_event(status), fs::read_to_string(folder.path().join("out/soak.xml")).unwrap())
    };
    let (_, passed) = report("--matches 2 --seed 7 --max-ticks 40", 0);
    assert!(
        passed.contains("name=\"soak\" tests=\"2\" failures=\"0\"") && passed.contains("name=\"seed 8\""),
        "{passed}"
    );
    let (totals, failed) = report("--matches 1 --max-ticks 200 --net lossy --plant dropped-command", 1);
    assert_eq!(totals["failures"], failed.matches("<failure message=").count());
    assert!(failed.contains("To play it again"), "{failed}");
}
