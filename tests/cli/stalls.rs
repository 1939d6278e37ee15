//! A host whose output is not read, or can't be written, and one that is killed at the worst moment.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Command;

use phalanx_admin::AdminClient;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::api::{serve, webhook};
use crate::program::{TIMEOUT, command, start};

const SERVE: &str = "serve --json --listen 127.0.0.1:0 --admin 127.0.0.1:0 --matches 0 --workers 64 --log info";

fn admin_client(folder: &std::path::Path, url: &str) -> AdminClient {
    AdminClient::new(url, fs::read_to_string(folder.join("phalanx-data/admin.token")).unwrap().trim()).unwrap()
}

#[test]
fn full_pipes_hold_up_neither_a_result_nor_a_signal() {
    let (folder, (hook, posts)) = (tempdir().unwrap(), webhook());
    fs::write(folder.path().join("secret"), "a secret").unwrap();
    let options = format!("{SERVE} --webhook {hook} --webhook-secret-file secret");
    let mut host = command(folder.path(), &options).spawn().unwrap();
    let (mut output, mut line) = (BufReader::new(host.stdout.take().unwrap()), String::new());
    output.read_line(&mut line).unwrap();
    let admin_client =
        admin_client(folder.path(), serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap());
    let call = |path: &str, body: Value| admin_client.call("POST", path, Some(&body));
    let filled = (|| {
        call("/v1/matches", json!({"match": "lobby"}))?;
        (0..600).try_for_each(|_| call("/v1/announce", json!({"text": "a".repeat(200)})).map(drop))?;
        call("/v1/matches", json!({"match": "late", "max_ticks": 5, "seats": [{"bot": ""}, {"bot": ""}]}))
    })();
    let posted = posts.recv_timeout(TIMEOUT);
    Command::new("sh").args(["-c", &format!("kill {}", host.id())]).status().unwrap();
    if posted.is_err() {
        host.kill().unwrap();
    }
    assert_eq!((host.wait().unwrap().code(), filled.is_ok()), (Some(0), true));
    assert!(posted.unwrap().1.contains("late"));
}

#[test]
#[cfg(target_os = "linux")]
fn with_the_api_a_host_outlasts_an_output_that_fails() {
    let folder = tempdir().unwrap();
    let full = || File::options().write(true).open("/dev/full").unwrap();
    let alone = command(folder.path(), "serve --listen 127.0.0.1:0 --data alone").stdout(full()).output().unwrap();
    assert_eq!(alone.status.code(), Some(2));

    let mut host = command(folder.path(), &format!("{SERVE} --matches 1").replace("--matches 0", ""));
    let mut host = host.stdout(full()).spawn().unwrap();
    let log = BufReader::new(host.stderr.take().unwrap());
    let mut log = log.lines().map(Result::unwrap);
    let first: Vec<String> = log.by_ref().take(2).collect();
    Command::new("sh").args(["-c", &format!("kill {}", host.id())]).status().unwrap();
    assert_eq!(host.wait().unwrap().code(), Some(0), "{first:?} {:?}", Vec::from_iter(log));
    assert!(["may be missing", "join at"].iter().all(|words| first.join("").contains(words)), "{first:?}");
}

#[test]
fn a_result_is_posted_although_its_host_never_heard_of_the_end() {
    let (folder, (hook, posts)) = (tempdir().unwrap(), webhook());
    let once = "serve --json --once --listen 127.0.0.1:0 --match lost --bots 2 --max-ticks 5";
    assert_eq!(start(folder.path(), once).wait().status, Some(0));
    fs::create_dir(folder.path().join("phalanx-data/awaited")).unwrap();
    fs::write(folder.path().join("phalanx-data/awaited/lost"), "").unwrap();
    fs::write(folder.path().join("secret"), "a secret").unwrap();
    let _served = serve(folder.path(), &format!("--listen 127.0.0.1:0 --webhook {hook} --webhook-secret-file secret"));
    assert!(posts.recv_timeout(TIMEOUT).unwrap().1.contains("lost"));
}
