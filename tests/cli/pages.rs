//! `view`, `watch` and `play` without a browser. replays/viewer/browser has the tests with one.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use tempfile::tempdir;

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
        exited.could_not_run(words);
        assert!(exited.lines.is_empty(), "{exited:?}");
    }
}
