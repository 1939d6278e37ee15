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
        run(folder.path(), &format!("ladder --max-ticks 10 {options}")).assert_could_not_run(words);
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

#[test]
fn a_lone_program_plays_every_match_and_its_refused_orders_are_shown_and_counted() {
    let folder = tempfile::tempdir().unwrap();
    let script = "import sys, json\nfor turn in map(json.loads, sys.stdin):\n if turn['type'] == 'turn': \
        print(json.dumps({'tick': turn['tick'], 'orders': [{'do': 'dance'}]}), flush=True)";
    fs::write(folder.path().join("mine.py"), script).unwrap();
    let exited = run(folder.path(), "ladder --json --exec 'python3 mine.py' --matches 2 --max-ticks 50");
    let totals = exited.last_event(0);
    let mine = totals["standings"].as_array().unwrap().iter().find(|row| row["name"] == "mine").unwrap();
    assert_eq!(mine["refused"], 2 * 5);
    assert_eq!(exited.errors.matches(r#"had an order refused: {"do":"dance"}"#).count(), 2 * 3, "{exited:?}");
    assert!(exited.errors.contains("plays in none of the 2 matches"), "{exited:?}");
}

#[test]
fn a_program_that_never_answers_fails_its_matches() {
    let folder = tempfile::tempdir().unwrap();
    let exited = run(folder.path(), "ladder --json --exec 'mine=python3 nope.py' --matches 2 --junit junit.xml");
    assert_eq!(exited.last_event(1)["failures"], 2);
    let report = fs::read_to_string(folder.path().join("junit.xml")).unwrap();
    assert_eq!(report.matches("<failure message=\"mine never gave an answer").count(), 2, "{report}");
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_a_report_of_the_finished_matches_and_one_error() {
    let soak = "soak --players 2 --max-ticks 200 --net lossy --plant dropped-command";
    for (command, event, case, signal, status) in [
        ("ladder --max-ticks 20", "match_ended", "name=\"match 1,", "TERM", 143),
        (soak, "match_failed", "name=\"seed 1\"", "INT", 130),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let running =
            crate::program::start(folder.path(), &format!("{command} --json --matches 9999 --jobs 1 --junit j.xml"));
        running.event(event);
        running.signal(signal);
        assert_eq!(running.wait().status, Some(status));
        let report = fs::read_to_string(folder.path().join("j.xml")).unwrap();
        assert!(report.contains(case) && report.contains("errors=\"1\"") && report.ends_with("</testsuites>\n"));
        assert_eq!(report.matches("<error message=\"interrupted\"").count(), 1, "{report}");
    }
}

#[test]
fn a_soak_warns_of_a_planted_bug_that_its_network_cannot_find() {
    let folder = tempfile::tempdir().unwrap();
    for (bug, warns) in [("unsaved-state", false), ("early-turn", true), ("dropped-command", false)] {
        let exited = run(folder.path(), &format!("soak --matches 1 --players 2 --max-ticks 10 --plant {bug}"));
        assert_eq!(exited.errors.contains("needs --net chaos"), warns, "{exited:?}");
    }
}

#[test]
#[cfg(unix)]
fn a_program_that_crashes_or_hangs_after_a_good_answer_fails_the_ladder_and_its_replay_says_so() {
    for (then, reason) in [("exit 3", "its program ended (exit status: 3)"), ("sleep 60", "did not answer within")] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let script = format!("read start; read turn; echo '{{\"tick\": 0, \"orders\": []}}'; {then}");
        std::fs::write(folder.join("bot.sh"), script).unwrap();
        let ladder = "ladder --json --exec 'sh bot.sh' --bot turtle --matches 1 --turn-timeout 1 --junit report.xml";
        let exited = run(folder, ladder);
        assert_eq!(exited.last_event(1)["failures"], 2);
        let report = std::fs::read_to_string(folder.join("report.xml")).unwrap();
        assert!(report.contains(r#"failures="2""#) && report.contains(reason), "{report}");
        let first: serde_json::Value = serde_json::from_str(&exited.lines[0]).unwrap();
        let info = run(folder, &format!("replay info --json {}", first["replay"])).last_event(0);
        assert_eq!([&info["decided_by"], &info["notes"][0]["event"]], ["forfeit", "bot_failed"]);
    }
}
