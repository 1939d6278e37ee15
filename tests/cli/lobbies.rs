//! Passwords, tokens, bots on the host and spectators, between separate processes.

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use crate::program::{run, start};

const SERVE: &str = "serve --json --listen 127.0.0.1:0 --seed 7 --max-ticks 200";

fn contains(path: &Path, text: &str) -> bool {
    fs::read(path).unwrap().windows(text.len()).any(|bytes| bytes == text.as_bytes())
}

#[test]
fn tokens_and_a_password_guard_a_match_and_reach_no_log_and_no_replay() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("ours"), "correct horse").unwrap();
    fs::write(folder.join("theirs"), "\u{feff}correct horse\r\n").unwrap();
    fs::write(folder.join("wrong"), "correct pony").unwrap();
    let lobby = "--players 4 --teams 0,1,0,1 --bots 3 --tokens --password-file ours --spectator-delay 1";
    let host = start(folder, &format!("{SERVE} --once --speed 4 --log trace {lobby}"));
    let listening = host.event("listening");
    let [url, spectator_url] = ["url", "spectator_url"].map(|field| listening[field].as_str().unwrap().to_owned());
    let token_file = host.event("seat_reserved")["token_file"].as_str().unwrap().to_owned();
    run(folder, &format!("spectate {spectator_url}")).assert_could_not_run(&[
        "needs a password",
        "--password-file",
        "PHALANX_PASSWORD",
    ]);
    run(folder, &format!("spectate {spectator_url} --password-file wrong"))
        .assert_could_not_run(&["the password is wrong"]);
    run(folder, &format!("bot {url} --password-file theirs")).assert_could_not_run(&["every seat", "--token-file"]);
    run(folder, &format!("bot {url} --password-file theirs --token-file typo"))
        .assert_could_not_run(&["the token in typo has no seat", "a new token was made"]);
    assert!(!folder.join("typo").exists());
    run(folder, &format!("bot {url} --token-file wrong"))
        .assert_could_not_run(&["wrong as a token file", "32 hex digits"]);

    let spectator = start(folder, &format!("spectate {spectator_url} --json --log trace --password-file theirs"));
    spectator.event("watching");
    let bot = start(folder, &format!("bot {url} --json --log trace --name Eve\x1b[2J --token-file {token_file}"));
    assert_eq!(host.event("player_joined")["name"], "Eve[2J");
    let exited = [host.wait(), bot.wait(), spectator.wait()];
    let end = exited[0].last_event(0);
    assert_eq!(end["outcome"]["winners"].as_array().unwrap().len() % 2, 0);
    assert!(end["commands"].as_u64() > exited[1].last_event(0)["commands"].as_u64(), "the host's bots played");
    let token = fs::read_to_string(folder.join(token_file)).unwrap();
    for secret in [token.trim(), "correct horse"] {
        assert!(!contains(&folder.join(end["replay"].as_str().unwrap()), secret));
        for program in &exited {
            assert_eq!(program.last_event(0)["hash"], end["hash"]);
            assert!(!program.errors.contains(secret) && !program.lines.concat().contains(secret));
        }
    }
    let spectator_key = spectator_url.split(['=', '#']).nth(1).unwrap();
    assert!(exited.iter().all(|program| !program.errors.contains(spectator_key)));
}

#[test]
fn a_killed_bot_comes_back_to_its_seat_by_its_token_file() {
    let folder = tempdir().unwrap();
    let host = start(folder.path(), &format!("{SERVE} --once --speed 2 --bots 1"));
    let bot = format!("bot {} --json --token-file token", host.url());
    start(folder.path(), &bot).event("match_started");
    let again = run(folder.path(), &bot).last_event(0);
    assert!(host.event("player_left")["silent_from"].is_u64());
    assert_eq!(host.event("player_rejoined")["player"], 0);
    assert_eq!(host.wait().last_event(0)["hash"], again["hash"]);
}

#[test]
fn one_port_serves_several_lobbies_at_once() {
    let folder = tempdir().unwrap();
    let host = start(folder.path(), &format!("{SERVE} --speed 10 --matches 3 --lobby-wait 0"));
    let urls = [(); 3].map(|()| host.url());
    let bots = urls.each_ref().map(|url| start(folder.path(), &format!("bot {url} --json")));
    let mut theirs = bots.map(|bot| bot.wait().last_event(0)["hash"].to_string());
    let mut ours = [(); 3].map(|()| host.event("match_ended")["hash"].to_string());
    theirs.sort();
    ours.sort();
    assert!(ours == theirs && ours[0] != ours[1], "{ours:?} and {theirs:?}");
}

#[test]
fn wrong_settings_are_named_before_anything_is_written() {
    let folder = tempdir().unwrap();
    let cases: [(&str, &[&str]); 5] = [
        ("--teams 0,1,1", &["--teams", "2 players"]),
        ("--bots 3", &["--bots is 3", "2 seats"]),
        ("--bot-strategy nonesuch", &["no strategy \"nonesuch\""]),
        ("--spectator-delay 9999", &["spectators' delay", "1800"]),
        ("--password-file missing", &["missing as a password file"]),
    ];
    for (option, words) in cases {
        run(folder.path(), &format!("{SERVE} {option}")).assert_could_not_run(words);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn open_matches_go_on_while_the_next_cannot_be_opened() {
    let folder = tempdir().unwrap();
    let (folder, map) = (folder.path(), folder.path().join("plain.map"));
    let text = format!("type octile\nheight 48\nwidth 48\nmap\n{}", format!("{}\n", ".".repeat(48)).repeat(48));
    fs::write(&map, &text).unwrap();
    let host = start(folder, &format!("{SERVE} --matches 2 --bots 1 --speed 10 --map plain.map"));
    let urls = [host.url(), host.url()];
    fs::remove_file(&map).unwrap();
    for url in &urls {
        assert_eq!(run(folder, &format!("bot {url} --json")).last_event(0)["ticks"], 200);
    }
    fs::write(&map, &text).unwrap();
    assert!(!urls.contains(&host.url()));
}

#[test]
fn a_killed_hosts_lobby_comes_back_under_its_url_unless_the_options_have_changed() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("secret"), "correct horse").unwrap();
    let serve = "serve --json --once --speed 10 --max-ticks 100";
    let url = start(folder, &format!("{serve} --listen 127.0.0.1:0")).url();
    let serve = format!("{serve} --listen {}", url.split('/').nth(2).unwrap());
    let mut urls = vec![url];
    for options in ["--seed 1", "--seed 1 --password-file secret", "--seed 1 --players 3", "--seed 1", "--match m"] {
        let again = [(); 2].map(|()| start(folder, &format!("{serve} {options}")).url());
        assert!(again[0] == again[1] && !urls.contains(&again[0]), "{options}: {again:?} after {urls:?}");
        assert_eq!(fs::read_dir(folder.join("phalanx-data/running")).unwrap().count(), 1);
        urls.extend(again);
    }
    let host = start(folder, &serve);
    let bots = [(); 2].map(|()| start(folder, &format!("bot {} --json", urls.last().unwrap())));
    let end = host.wait().last_event(0);
    bots.into_iter().for_each(|bot| assert_eq!(bot.wait().last_event(0)["hash"], end["hash"]));
}

#[test]
fn a_host_for_other_machines_says_when_its_url_is_only_for_this_one() {
    let folder = tempdir().unwrap();
    for (options, warns) in [("0.0.0.0:0", true), ("0.0.0.0:0 --advertise localhost", false), ("127.0.0.1:0", false)] {
        let exited = run(folder.path(), &format!("serve --once --bots 2 --max-ticks 1 --listen {options}"));
        assert_eq!(["--advertise", "UDP port"].map(|words| exited.errors.contains(words)), [warns; 2], "{exited:?}");
    }
}
