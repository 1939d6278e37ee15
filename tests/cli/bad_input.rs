//! Each mistake gets one message that names it, and exit status 2.

use std::fs;
use std::net::UdpSocket;

use tempfile::tempdir;

use crate::golden;
use crate::program::{run, start};

const SCENARIO: &str = "map = \"field\"\nticks = 5\n[[spawn]]\nname = \"red\"\nat = [[4.5, 4.5]]\n";

#[test]
fn wrong_urls_and_options() {
    let folder = tempdir().unwrap();
    // A port that this test owns, and on which nothing answers.
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (address, key) = (socket.local_addr().unwrap().to_string(), "ab".repeat(32));
    let cases: [(String, &[&str]); 9] = [
        (format!("bot {address}"), &["is not a join URL", "phalanx://"]),
        (format!("bot phalanx://{address}/m"), &["fingerprint is missing"]),
        (format!("bot phalanx://{address}/\x1b[2J#{key}"), &["\\u{1b}[2J"]),
        (format!("bot phalanx://{address}/m#{key} --strategy nonesuch"), &["no strategy \"nonesuch\"; there are "]),
        (
            format!("bot phalanx://{address}/m#{key} --connect-timeout 1"),
            &["cannot reach a host", &address, "running on this machine"],
        ),
        (format!("serve --listen {address}"), &["cannot listen on", &address]),
        ("serve --listen 7777".to_owned(), &["--listen", "an IP address and a port", "--advertise"]),
        ("serve --players 17".to_owned(), &["--players", "2..=16"]),
        ("soak --net carrier-pigeon".to_owned(), &["perfect", "quic"]),
    ];
    for (arguments, words) in cases {
        run(folder.path(), &arguments).assert_could_not_run(words);
    }
}

#[test]
fn wrong_files_and_folders() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "not a replay at all").unwrap();
    let cases: [(&str, &[&str]); 4] = [
        ("verify missing.phx", &["missing.phx: cannot read it"]),
        ("verify notes.txt", &["notes.txt: it is not a Phalanx replay"]),
        ("verify .", &[".: it holds no .phx file"]),
        ("serve --listen 127.0.0.1:0 --data notes.txt", &["cannot create the folder notes.txt"]),
    ];
    for (arguments, words) in cases {
        run(folder.path(), arguments).assert_could_not_run(words);
    }
}

#[test]
fn an_impostor_and_a_second_host_on_one_folder() {
    let folder = tempdir().unwrap();
    let host = start(folder.path(), "serve --json --listen localhost:0");
    let url = host.url();
    let (place, fingerprint) = url.split_once('#').unwrap();
    let other = "ab".repeat(32);
    run(folder.path(), &format!("bot {place}#{other}")).assert_could_not_run(&["fingerprint", fingerprint, &other]);
    run(folder.path(), "serve --listen 127.0.0.1:0").assert_could_not_run(&["another host is using", "phalanx-data"]);
}

#[test]
fn wrong_maps_and_rules_stop_every_command_before_it_writes_anything() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("bad.map"), "type octile\nheight 2\nwidth 2\nmap\n..\n.?\n").unwrap();
    fs::write(folder.path().join("bad.toml"), "\n\nunits = = 3\n").unwrap();
    let cases: [(&str, &[&str]); 4] = [
        ("--map nonesuch", &["nonesuch"]),
        ("--map bad.map", &["bad.map", "6", "?"]),
        ("--rules missing.toml", &["missing.toml"]),
        ("--rules bad.toml", &["bad.toml", "3"]),
    ];
    for subcommand in ["serve --listen 127.0.0.1:0", "soak", "demo"] {
        for (option, words) in cases {
            run(folder.path(), &format!("{subcommand} {option}")).assert_could_not_run(words);
        }
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn wrong_scenarios_leave_no_trace() {
    let folder = tempdir().unwrap();
    let cases: [(&str, &str, &[&str]); 4] = [
        ("ticks = 5", "ticks = = 5", &["line 2"]),
        ("\"field\"", "\"missing.map\"", &["line 1", "missing.map"]),
        ("[[4.5, 4.5]]", "[[400.5, 4.5]]", &["line 5", "400.5"]),
        ("name =", "nmae =", &["line 4", "nmae"]),
    ];
    for (good, bad, words) in cases {
        fs::write(folder.path().join("walk.toml"), SCENARIO.replace(good, bad)).unwrap();
        run(folder.path(), "sim walk.toml --trace out").assert_could_not_run(&[words, &["walk.toml"]].concat());
    }
    run(folder.path(), "sim missing.toml --trace out").assert_could_not_run(&["missing.toml"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_trace_replaces_an_earlier_trace_and_nothing_else() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("walk.toml"), SCENARIO).unwrap();
    fs::copy(golden::folder().join("duel.phx"), folder.path().join("duel.phx")).unwrap();
    for precious in ["walk.toml", "duel.phx"] {
        let before = fs::read(folder.path().join(precious)).unwrap();
        run(folder.path(), &format!("sim walk.toml --trace {precious}"))
            .assert_could_not_run(&[precious, "would overwrite"]);
        assert_eq!(fs::read(folder.path().join(precious)).unwrap(), before);
    }
    for _ in 0..2 {
        run(folder.path(), "sim walk.toml --trace out --json").last_event(0);
        assert_eq!(fs::read_to_string(folder.path().join("out")).unwrap().lines().count(), 6);
    }
}

#[test]
fn json_holds_no_control_character_and_loses_none() {
    let (folder, name) = (tempdir().unwrap(), "é\u{9b}2J\u{202e}");
    let exited = run(folder.path(), &format!("verify --json {name}"));
    assert!(exited.lines[0].contains(r"é\u009b2J\u202e"), "{exited:?}");
    assert_eq!(exited.last_event(2)["file"], name);
}
