//! Bots that are programs of their own, on a host and in a ladder.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::program::{RunningProgram, run, start};

/// Writes the program `./bot`.
fn install(folder: &Path, script: &str) {
    fs::write(folder.join("bot"), script).unwrap();
    fs::set_permissions(folder.join("bot"), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Starts a host whose match waits for one player, and `./bot` as that player.
fn play(folder: &Path, host: &str, bot: &str) -> (RunningProgram, RunningProgram) {
    let host = start(folder, &format!("serve --listen 127.0.0.1:0 --once --json --bots 1 {host}"));
    let bot = start(folder, &format!("bot {} --json --exec ./bot {bot}", host.url()));
    (host, bot)
}

#[test]
fn a_program_plays_over_quic_and_hears_of_its_refused_order() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"#!/usr/bin/env python3
import json, sys
print("\x1b[2Jhello", file=sys.stderr)
print("a stray line")
with open("lines", "w") as log:
    for number, line in enumerate(sys.stdin):
        log.write(line)
        line = json.loads(line)
        if line["type"] == "turn":
            print(json.dumps({"tick": line["tick"], "orders": ["dance"] if number == 2 else []}), flush=True)
"#;
    install(folder.path(), script);
    let (host, bot) = play(folder.path(), "--max-ticks 120", "--seed 5 --every 4");
    assert_eq!(host.event("player_joined")["name"], "bot");
    assert!(bot.event("turn_lost")["reason"].as_str().unwrap().contains("`a stray line`"));
    let exited = bot.wait();
    assert_eq!(exited.last_event(0)["hash"], host.event("match_ended")["hash"]);
    assert!(exited.errors.contains("[bot] \\u{1b}[2Jhello\n"), "{exited:?}");

    let lines = fs::read_to_string(folder.path().join("lines")).unwrap();
    let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [start, turns @ .., end] = &lines[..] else { panic!("{lines:?}") };
    assert_eq!(
        [&start["type"], &start["seed"], &end["type"], &end["tick"]],
        [&json!("start"), &json!(5), &json!("end"), &json!(120)]
    );
    assert!(turns.is_sorted_by(|first, next| first["tick"].as_u64() < next["tick"].as_u64()));
    let refused = lines[1..].iter().flat_map(|line| line["refused"].as_array().unwrap());
    assert_eq!(Vec::from_iter(refused.map(|refusal| &refusal["order"])), ["dance"]);
}

#[test]
fn a_match_does_not_wait_for_a_program_that_hangs() {
    let folder = tempfile::tempdir().unwrap();
    install(folder.path(), "#!/bin/sh\nsleep 1000\n");
    let (_host, bot) = play(folder.path(), "--max-ticks 40 --speed 4", "--start-timeout 1000");
    let ended = bot.wait().last_event(0);
    assert_eq!([&ended["ticks"], &ended["commands"]], [40, 0]);
}

#[test]
fn a_program_that_fails_forfeits() {
    for (script, words) in [("sleep 1000", "did not"), ("read line; exit 3", "its program ended (exit status: 3)")] {
        let folder = tempfile::tempdir().unwrap();
        install(folder.path(), &format!("#!/bin/sh\n{script}\n"));
        let (host, bot) = play(folder.path(), "--max-ticks 600", "--start-timeout 1");
        assert!(bot.event("bot_forfeited")["reason"].as_str().unwrap().contains(words));
        assert_eq!(host.event("bot_failed")["player"], 0);
        let exited = bot.wait();
        assert_eq!(exited.last_event(1)["outcome"]["winners"], json!([1]));
        assert!(exited.errors.starts_with("error: bot loses the match at tick ") && exited.errors.contains(words));
    }
}

#[test]
fn a_program_and_its_child_end_however_the_runner_does() {
    for signal in ["INT", "KILL"] {
        // The pipe has a writer for as long as either lives.
        let folder = tempfile::tempdir().unwrap();
        assert!(Command::new("mkfifo").arg(folder.path().join("pipe")).status().unwrap().success());
        let script = "#!/bin/sh\nexec 3>pipe\n(sleep 60; echo child >&3) &\necho >&3\nsleep 60\necho bot >&3\n";
        install(folder.path(), script);
        let ladder = start(folder.path(), "ladder --bot rusher --exec ./bot --jobs 1 --matches 1 --max-ticks 10");
        let (mut pipe, mut survivors) = (File::open(folder.path().join("pipe")).unwrap(), String::new());
        pipe.read_exact(&mut [0]).unwrap();
        ladder.signal(signal);
        pipe.read_to_string(&mut survivors).unwrap();
        assert_eq!(survivors, "");
    }
}

#[test]
fn a_program_that_is_missing_is_named_before_any_match() {
    let folder = tempfile::tempdir().unwrap();
    let host = start(folder.path(), "serve --listen 127.0.0.1:0 --once --json --max-ticks 10");
    for command in [format!("bot {}", host.url()), "ladder --max-ticks 10".to_owned()] {
        run(folder.path(), &format!("{command} --exec ./bot")).assert_could_not_run(&["cannot start", "\"./bot\""]);
    }
}
