//! `view`, `watch` and `play` without a browser. client-headless/viewer/browser has the tests with one.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::json;
use tempfile::tempdir;

use crate::api::serve;
use crate::program::{run, start};

fn get(address: &str, path: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn the_page_is_in_the_program_and_behind_its_token() {
    let folder = tempdir().unwrap();
    let program = start(folder.path(), "play --json");
    let url = program.url();
    let (address, token) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let page = get(address, &format!("/{token}"));
    assert!(
        page.starts_with("HTTP/1.1 200") && page.contains("default-src 'self'") && page.contains("main.js"),
        "{page}"
    );
    assert!(get(address, &format!("/{token}draw/field.js")).contains("content-type: text/javascript"));
    assert!(get(address, "/main.js").starts_with("HTTP/1.1 403"));
}

#[test]
fn what_cannot_be_shown_is_refused_with_the_cause() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "no replay at all").unwrap();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    for (arguments, words) in [
        ("view lost.phx", &["lost.phx", "cannot read it"][..]),
        ("view notes.txt", &["notes.txt", "not a Phalanx replay"]),
        ("view .", &["not a plain file"]),
        ("watch nowhere", &["not a join URL"]),
        ("play --bot sloth", &["no strategy \"sloth\"", "rusher"]),
        ("play --seat 1", &["need a join URL"]),
        ("play phalanx://x --map duel", &["--map"]),
        (&format!("play --port {port}"), &["cannot listen", &port]),
    ] {
        let exited = run(folder.path(), arguments);
        exited.assert_could_not_run(words);
        assert!(exited.lines.is_empty(), "{exited:?}");
    }
}

#[test]
fn the_same_command_takes_its_seat_again_and_two_in_one_folder_get_two() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let tokens = || {
        let paths = fs::read_dir(folder.join("phalanx-replays")).unwrap().map(|entry| entry.unwrap().path());
        Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|it| it == "token")))
    };
    let server = serve(folder, "--listen 127.0.0.1:0");
    let play = format!("play --json {}", server.post("/v1/matches", json!({"match": "m"}))["url"]);
    let [first, second] = [(); 2].map(|()| start(folder, &play));
    let _first_page = first.open_page();
    let is_waiting = |found: &serde_json::Value| {
        let seats = found["seats"].as_array().unwrap();
        seats.iter().all(|seat| seat["connected"] == true)
            && seats.iter().filter(|seat| seat["ready"] == true).count() == 1
    };
    assert_eq!(server.wait_until("/v1/matches/m", is_waiting)["state"], "lobby", "it waits for the second page");
    let _second_page = second.open_page();
    let seats = [&first, &second].map(|player| player.event("match_started")["player"].clone());
    assert_ne!(seats[0], seats[1]);
    run(folder, &play).assert_could_not_run(&["every seat", "--token-file"]);
    assert_eq!(tokens().len(), 2);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&tokens()[0].metadata().unwrap()) & 0o077, 0);

    second.kill();
    let second = start(folder, &play);
    assert_eq!(second.event("match_started")["player"], seats[1]);
    server.post("/v1/matches/m/end", json!({"reason": "enough", "release": true}));
    for player in [&first, &second] {
        player.event("replay_saved");
    }
    assert!(tokens().is_empty());
}

#[test]
fn a_token_is_kept_when_the_host_cannot_resume_the_match_or_does_not_have_it() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let server = serve(folder, "--listen 127.0.0.1:0");
    let opened = server.post("/v1/matches", json!({"match": "m", "seats": [{}, {"bot": ""}]}));
    let play = format!("play --json --connect-timeout 3 {}", opened["url"]);
    let options = format!("--listen {}", server.get("/v1/host")["address"]);
    let player = start(folder, &play);
    let _page = player.open_page();
    player.event("match_started");
    drop(player);
    server.host.kill();

    let path = folder.join("phalanx-data/running/m");
    let whole = fs::read(&path).unwrap();
    fs::write(&path, "damaged").unwrap();
    let server = serve(folder, &options);
    run(folder, &play).assert_could_not_run(&["could not resume match m"]);
    fs::remove_file(&path).unwrap();
    run(folder, &play).assert_could_not_run(&["no open match m"]);
    server.host.kill();

    fs::write(&path, whole).unwrap();
    let _served = serve(folder, &options);
    assert_eq!(start(folder, &play).event("match_started")["player"], 0);
}
