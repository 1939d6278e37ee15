//! `phalanx serve --from`.

use std::fs;
use std::sync::Arc;

use phalanx_client::{Offline, Pace, Participant};
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Game, MatchOptions, MatchSetup};
use phalanx_recording::{Header, Writer};
use phalanx_skirmish::Skirmish;
use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::program::{run, start};

const SERVE: &str = "serve --listen 127.0.0.1:0 --speed 10 --json";

/// `old.phx` is an offline match of 900 ticks, and `old.save` its save of tick 700.
fn folder() -> TempDir {
    let (folder, game) = (tempdir().unwrap(), Arc::new(Skirmish::default()));
    let setup = game.setup(&MatchOptions::default().with_max_ticks(900)).unwrap();
    let seats = ["rusher", "turtle"].map(|strategy| Participant::Bot(strategy.into())).to_vec();
    let mut offline = Offline::new(game, setup, seats, Pace::Stepped).unwrap();
    let advance = |offline: &mut Offline<Skirmish>, ticks| {
        offline.advance(ticks);
        while offline.poll().unwrap().is_some() {}
    };
    advance(&mut offline, 700);
    offline.save(folder.path().join("old.save")).unwrap();
    advance(&mut offline, 200);
    fs::write(folder.path().join("old.phx"), offline.replay()).unwrap();
    folder
}

#[test]
fn new_players_take_over_and_the_replay_stands_alone() {
    let folder = folder();
    let folder = folder.path();
    let host = start(folder, &format!("{SERVE} --once --match new --from old.phx --at 650"));
    let url = host.url();
    assert_eq!(host.event("taken_over")["tick"], 650);
    let bots =
        [0, 1].map(|seat| start(folder, &format!("bot {url} --seat {seat} --name new{seat} --strategy monkey --json")));
    let end = host.event("match_ended");
    let bots = bots.map(|bot| bot.wait().last_event(0));
    assert!(bots.iter().all(|bot| bot["hash"] == end["hash"] && bot["desyncs"] == 0), "{bots:?}");
    assert_eq!(end["commands"].as_u64(), bots.iter().map(|bot| bot["commands"].as_u64()).sum());
    assert_eq!(host.wait().status, Some(0));

    let replay = "phalanx-data/replays/new.phx";
    let parted = run(folder, &format!("replay diff old.phx {replay} --json")).last_event(1);
    assert!(parted["tick"].as_u64().unwrap() > 650, "{parted}");
    fs::remove_file(folder.join("old.phx")).unwrap();
    let verified = run(folder, &format!("verify {replay} --json")).last_event(0);
    assert_eq!((&verified["hash"], &verified["ticks"]), (&end["hash"], &json!(900)));
    assert_eq!(verified["taken_over_at"], 650);
    let info = run(folder, &format!("replay info {replay} --json")).last_event(0);
    assert_eq!([&info["players"][0]["name"], &info["players"][1]["name"]], ["new0", "new1"]);
    let note = json!({
        "event": "taken_over", "tick": 650, "from_match": null, "from_host": null, "from_players": ["rusher", "turtle"],
    });
    assert_eq!(info["notes"][0], note);
    let told = r#"took over at tick 650 from an offline match, which ["rusher", "turtle"] had played"#;
    assert!(run(folder, &format!("replay info {replay}")).lines.iter().any(|line| line.ends_with(told)));
}

#[test]
fn every_match_starts_from_the_same_moment_of_a_save() {
    let folder = folder();
    let host = start(folder.path(), &format!("{SERVE} --from old.save --bots 2"));
    let [first, second] = [(); 2].map(|()| {
        assert_eq!(host.event("taken_over")["tick"], 700);
        host.event("match_ended")
    });
    assert!(first["match"] != second["match"] && first["hash"] == second["hash"], "{first} {second}");
}

#[test]
fn a_restart_keeps_the_lobby_only_for_the_same_moment() {
    let folder = folder();
    let opened = |options: &str| {
        let host = start(folder.path(), &format!("{SERVE} --once --from old.phx {options}"));
        let (name, tick) = (host.event("listening")["match"].clone(), host.event("taken_over")["tick"].clone());
        (name, tick)
    };
    let first = opened("--at 300");
    assert_eq!(opened("--at 300"), first);
    let (name, tick) = opened("");
    assert!(name != first.0 && tick == 899, "{name} {tick}");
}

#[test]
fn bad_input_is_refused_and_leaves_no_data_folder() {
    let folder = folder();
    let folder = folder.path();
    let write = |file: &str, setup| {
        fs::write(folder.join(file), Writer::new(Vec::new(), &Header::new(setup)).unwrap().get_ref()).unwrap();
    };
    write("tally.phx", Tally::default().setup(&MatchOptions::default()).unwrap());
    write("newer.phx", MatchSetup { version: 999, ..Skirmish::default().setup(&MatchOptions::default()).unwrap() });
    fs::write(folder.join("text.phx"), "no replay at all").unwrap();
    let cases: [(&str, &[&str]); 9] = [
        ("--from missing.phx", &["missing.phx", "cannot read"]),
        ("--from .", &["not a plain file"]),
        ("--from text.phx", &["text.phx", "not a Phalanx replay"]),
        ("--from tally.phx", &["tally", "skirmish"]),
        ("--from newer.phx", &["version 999"]),
        ("--from old.phx --at 900", &["decided at tick 900"]),
        ("--from old.phx --at 901", &["ends at tick 900, before 901"]),
        ("--from old.phx --bots 3", &["2 seats"]),
        ("--at 5", &["--from"]),
    ];
    for (options, words) in cases {
        run(folder, &format!("{SERVE} {options}")).assert_could_not_run(words);
    }
    for option in
        ["--map duel", "--rules r", "--players 2", "--seed 1", "--max-ticks 9", "--tick-rate 20", "--teams 0,1"]
    {
        let flag = option.split(' ').next().unwrap();
        run(folder, &format!("{SERVE} --from old.phx {option}")).assert_could_not_run(&["cannot be used with", flag]);
    }
    assert!(!folder.join("phalanx-data").exists());
}
