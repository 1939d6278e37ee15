//! Matches between separate processes on loopback.

use std::fs;
use std::time::Duration;

use serde_json::Value;
use tempfile::tempdir;

use crate::program::{command, run, start};

const SERVE: &str = "serve --json --listen 127.0.0.1:0 --seed 7 --max-ticks 200";

fn ticks_and_hash(event: &Value) -> (u64, &str) {
    (event["ticks"].as_u64().unwrap(), event["hash"].as_str().unwrap())
}

#[test]
fn host_bots_and_replay_agree_and_the_replay_is_then_safe() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let host = start(folder, &format!("{SERVE} --speed 5 --once --match final --players 3"));
    let url = host.url();
    let bots = [(); 3].map(|()| start(folder, &format!("bot {url} --json")));
    let end = host.wait().last_event(0);
    assert_eq!((end["event"].as_str(), end["ticks"].as_u64()), (Some("match_ended"), Some(200)));
    let mut commands = 0;
    for bot in bots {
        let ours = bot.wait().last_event(0);
        assert_eq!(ticks_and_hash(&ours), ticks_and_hash(&end));
        assert_eq!((ours["desyncs"].as_u64(), ours["reconnects"].as_u64()), (Some(0), Some(0)));
        commands += ours["commands"].as_u64().filter(|&commands| commands > 0).unwrap();
    }
    assert_eq!(end["commands"], commands);
    let replay = end["replay"].as_str().unwrap();
    assert_eq!(ticks_and_hash(&run(folder, &format!("verify --json {replay}")).last_event(0)), ticks_and_hash(&end));

    let whole = fs::read(folder.join(replay)).unwrap();
    run(folder, &format!("{SERVE} --once --match final")).assert_could_not_run(&[replay, "never overwritten"]);
    assert_eq!(fs::read(folder.join(replay)).unwrap(), whole);

    fs::write(folder.join("cut.phx"), &whole[..whole.len() - 1]).unwrap();
    let rejected = run(folder, &format!("verify --json {replay} cut.phx")).last_event(1);
    assert_eq!((rejected["file"].as_str(), rejected["tick"].as_u64()), (Some("cut.phx"), Some(199)));
    assert!(rejected["reason"].as_str().unwrap().contains("cut short"));

    // A closed standard output changes neither the verdict nor the exit status.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let unread = command(folder, "verify --json cut.phx").stdout(writer).output().unwrap();
    assert_eq!((unread.status.code(), &*unread.stderr), (Some(1), &b"error: the replay was rejected\n"[..]));
}

#[test]
fn a_host_opens_match_after_match_under_one_fingerprint() {
    let folder = tempdir().unwrap();
    let host = start(folder.path(), &format!("{SERVE} --speed 20"));
    let [(first_url, first), (second_url, second)] = [(); 2].map(|()| {
        let url = host.url();
        let bots = [(); 2].map(|()| start(folder.path(), &format!("bot {url} --json")));
        let end = host.event("match_ended");
        bots.into_iter().for_each(|bot| assert_eq!(bot.wait().last_event(0)["hash"], end["hash"]));
        (url, end)
    });
    assert_eq!(first_url.split_once('#').unwrap().1, second_url.split_once('#').unwrap().1);
    assert_ne!(first["replay"], second["replay"]);
}

#[test]
fn a_killed_host_is_resumed_by_the_next() {
    let folder = tempdir().unwrap();
    let host = start(folder.path(), &format!("{SERVE} --once"));
    let url = host.url();
    let bots = [(); 2].map(|()| start(folder.path(), &format!("bot {url} --json")));
    bots.iter().for_each(|bot| drop(bot.event("match_started")));
    host.event("match_started");
    std::thread::sleep(Duration::from_millis(500));
    drop(host);

    let address = url.split('/').nth(2).unwrap();
    let host = start(folder.path(), &format!("serve --json --once --speed 10 --listen {address}"));
    assert_eq!(host.url(), url);
    let end = host.wait().last_event(0);
    for bot in bots {
        let ours = bot.wait().last_event(0);
        assert_eq!((ticks_and_hash(&ours), ours["reconnects"].as_u64()), (ticks_and_hash(&end), Some(1)));
    }
}

#[test]
fn the_soak_gives_one_digest_every_time_and_on_either_network() {
    let folder = tempdir().unwrap();
    let soak = |more| run(folder.path(), &format!("soak --json --matches 3 --max-ticks 150 {more}")).last_event(0);
    let first = soak("--seed 1");
    assert_eq!((first["matches"].as_u64(), first["failures"].as_u64()), (Some(3), Some(0)));
    assert_eq!(soak("--seed 1 --jobs 1 --threads 2"), first);
    assert_eq!(soak("--seed 1 --net quic"), first);
    assert_ne!(soak("--seed 2")["digest"], first["digest"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn the_demo_plays_and_verifies_a_match_and_leaves_nothing_behind() {
    let folder = tempdir().unwrap();
    let demo = run(folder.path(), "demo --max-ticks 300");
    assert_eq!((demo.status, demo.errors.as_str()), (Some(0), ""));
    let hash = demo.lines.iter().find(|line| line.ends_with("verified")).unwrap().split_once("hash ").unwrap().1;
    assert!(demo.lines.iter().filter(|line| line.contains(&format!("has hash {}", &hash[..16]))).count() == 4);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn an_interrupted_demo_or_soak_leaves_nothing_behind_and_reports_no_failure() {
    fn has_replay(path: &std::path::Path) -> bool {
        let mut inside = fs::read_dir(path).into_iter().flatten().flatten();
        path.extension().is_some_and(|extension| extension == "phx") || inside.any(|entry| has_replay(&entry.path()))
    }
    for (arguments, signal, status) in [("demo --json --speed 1", "INT", 130), ("soak --matches 1000", "TERM", 143)] {
        let folder = tempdir().unwrap();
        let running = start(folder.path(), arguments);
        let mut looks = (0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(20)));
        assert!(looks.any(|_| has_replay(folder.path())), "no match was started");
        running.signal(signal);
        let exited = running.wait();
        assert_eq!((exited.status, exited.lines.len(), exited.errors.as_str()), (Some(status), 0, ""), "{exited:?}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}

#[test]
fn the_debug_log_follows_an_order_from_the_client_to_its_turn() {
    let folder = tempdir().unwrap();
    let log = "--log debug --log-format json";
    let host = start(folder.path(), &format!("{SERVE} --speed 10 --once --match final --bots 1 {log}"));
    let bot = run(folder.path(), &format!("bot {} {log}", host.url()));
    let host = host.wait();
    let first = |log: &str, message: &str| {
        let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.enumerate().find(|(_, line)| line["message"] == message).unwrap_or_else(|| panic!("{message}: {log}"))
    };

    let on_client = ["welcomed by the host", "command submitted", "turn received", "input applied", "match ended"];
    for message in on_client {
        first(&bot.errors, message);
    }
    let on_host = ["peer welcomed", "turn sealed", "turn written to the journal", "input applied", "match ended"];
    let on_host = on_host.map(|message| first(&host.errors, message));
    assert!(on_host.is_sorted_by_key(|(number, _)| *number), "{on_host:?}");
    for (_, line) in on_host.iter().chain([&first(&host.errors, "command received")]) {
        assert!(line["spans"].to_string().contains("final"), "the line names no match: {line}");
    }
}
