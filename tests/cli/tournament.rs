//! A tournament through the admin API, and stopping a host that has matches.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ring::hmac;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::api::{TestHost, serve, webhook};
use crate::program::{RunningProgram, TIMEOUT, run, start};

fn open(server: &TestHost, name: &str) -> Value {
    let seats = json!([{"reserved": true}, {"reserved": true}]);
    server.post("/v1/matches", json!({"match": name, "seats": seats, "max_ticks": 900, "seed": 3}))
}

/// Hands each entrant, a strategy, its seat's token.
fn seat(folder: &Path, opened: &Value, entrants: [&str; 2]) -> [RunningProgram; 2] {
    [0, 1].map(|seat| {
        let file = format!("{}-{seat}.token", opened["match"].as_str().unwrap());
        fs::write(folder.join(&file), opened["tokens"][seat]["token"].as_str().unwrap()).unwrap();
        let url = opened["url"].as_str().unwrap();
        start(folder, &format!("bot {url} --json --strategy {} --token-file {file}", entrants[seat]))
    })
}

#[test]
fn a_tournament_outlasts_a_restart_and_every_replay_is_the_hosts() {
    let (folder, (hook, posts)) = (tempdir().unwrap(), webhook());
    let folder = folder.path();
    fs::write(folder.join("secret"), "shared\n").unwrap();
    let options = format!("--speed 8 --drain-timeout 0 --webhook {hook} --webhook-secret-file secret");
    let server = serve(folder, &format!("--listen 127.0.0.1:0 {options}"));
    let (about, last) = (server.get("/v1/host"), open(&server, "final"));
    let mut bots = Vec::new();
    for (name, entrants) in [("semi-1", ["rusher", "monkey"]), ("semi-2", ["turtle", "economic"])] {
        bots.extend(seat(folder, &open(&server, name), entrants));
        server.wait_until(&format!("/v1/matches/{name}"), |it| it["tick"].as_u64() > Some(20));
        server.post(&format!("/v1/matches/{name}/pause"), json!({"reason": "a restart"}));
    }
    server.host.signal("TERM");
    assert_eq!(server.host.wait().last_event(0), json!({"event": "stopped", "suspended": 3}));

    let server = serve(folder, &format!("--listen {} {options}", about["address"].as_str().unwrap()));
    assert_eq!(server.get("/v1/matches/final/tokens")["tokens"], last["tokens"]);
    let winners = ["semi-1", "semi-2"].map(|name| {
        let path = format!("/v1/matches/{name}");
        let resumed =
            server.wait_until(&path, |it| it["seats"][0]["connected"] == true && it["seats"][1]["connected"] == true);
        assert_eq!(resumed["held"], "a restart");
        server.post(&format!("{path}/unpause"), json!({}));
        let result = server.wait_until(&format!("/v1/results/{name}"), |it| it["outcome"].is_object());
        let winner = result["outcome"]["winners"][0].as_u64().unwrap_or(0) as usize;
        result["players"][winner]["name"].as_str().unwrap().to_owned()
    });
    bots.extend(seat(folder, &last, [&winners[0], &winners[1]]));
    assert!(bots.into_iter().all(|bot| bot.wait().last_event(0)["ticks"] == 900));

    let (mut posted, key) = (BTreeMap::new(), hmac::Key::new(hmac::HMAC_SHA256, b"shared"));
    while posted.len() < 3 {
        let (signature, body) = posts.recv_timeout(TIMEOUT).unwrap();
        let tag =
            String::from_iter(hmac::sign(&key, body.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")));
        assert_eq!(signature, format!("sha256={tag}"));
        let result: Value = serde_json::from_str(&body).unwrap();
        posted.insert(result["match"].to_string(), result);
    }
    let results = server.get("/v1/results")["results"].clone();
    assert_eq!(results, Value::from_iter(posted.into_values()));
    assert_eq!(server.get("/v1/results?after=final&limit=1"), json!({"results": [results[1]], "next": "semi-1"}));
    for result in results.as_array().unwrap() {
        let name = result["match"].as_str().unwrap();
        run(folder, &format!("admin replay {name} --json --url {}", server.url)).last_event(0);
        let verify = format!("verify {name}.phx --json --signer {}", about["fingerprint"].as_str().unwrap());
        let verified = run(folder, &verify).last_event(0);
        assert_eq!([&verified["hash"], &verified["outcome"]], [&result["hash"], &result["outcome"]]);
    }
    let notes = run(folder, "replay info semi-1.phx --json").last_event(0)["notes"].clone();
    let events = notes.as_array().unwrap().iter().map(|note| note["event"].as_str().unwrap());
    assert!(
        events.filter(|event| !event.starts_with("player_") && !event.starts_with("outage_")).eq([
            "admin_paused",
            "resumed",
            "admin_unpaused"
        ]),
        "{notes}"
    );
}

#[test]
fn a_draining_host_opens_nothing_and_lets_its_match_finish() {
    let folder = tempdir().unwrap();
    let server = serve(folder.path(), "--listen 127.0.0.1:0");
    server.post("/v1/matches", json!({"match": "m", "seats": [{"bot": ""}, {"bot": ""}]}));
    server.wait_until("/v1/matches/m", |it| it["state"] == "running");
    server.post("/v1/matches/m/pause", json!({}));
    assert_eq!(server.raw("GET /readyz", "", "").0, 200);
    server.host.signal("TERM");
    server.host.event("draining");
    assert_eq!((server.raw("GET /readyz", "", "").0, server.raw("GET /healthz", "", "").0), (503, 200));
    assert_eq!(server.refusal("/v1/matches", json!({})), (503, "the host is draining".to_owned()));
    let tick = server.post("/v1/matches/m/unpause", json!({}))["tick"].as_u64().unwrap();
    server.wait_until("/v1/matches/m", |it| it["tick"].as_u64() > Some(tick + 10));
    assert_eq!(server.raw("POST /v1/matches/m/end", &server.bearer(), "{}").0, 202);
    assert!(server.host.event("match_ended")["ticks"].as_u64() > Some(tick + 10));
    assert_eq!(server.host.wait().last_event(0)["suspended"], 0);
}

#[test]
fn a_confirmed_pause_outlasts_a_stop_during_a_slow_tick() {
    let folder = tempdir().unwrap();
    let server = serve(folder.path(), "--listen 127.0.0.1:0 --drain-timeout 0");
    server.post("/v1/matches", json!({"match": "m", "seats": vec![json!({"bot": ""}); 16]}));
    server.wait_until("/v1/matches/m", |it| it["state"] == "running");
    server.post("/v1/matches/m/pause", json!({"reason": "r"}));
    server.host.signal("TERM");
    server.host.wait().last_event(0);
    assert_eq!(serve(folder.path(), "--listen 127.0.0.1:0").get("/v1/matches/m")["held"], "r");
}

#[test]
fn the_hosts_password_holds_unless_a_request_lifts_it() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("password"), "sesame\n").unwrap();
    let server = serve(folder.path(), "--listen 127.0.0.1:0 --password-file password");
    assert_eq!(server.post("/v1/matches", json!({}))["password"], true);
    assert_eq!(server.post("/v1/matches", json!({"password": ""}))["password"], false);
}

#[test]
fn a_single_match_that_is_suspended_does_not_count_as_played() {
    let folder = tempdir().unwrap();
    let host = start(folder.path(), "serve --listen 127.0.0.1:0 --once --json");
    host.url();
    host.signal("TERM");
    assert_eq!(host.wait().last_event(143)["suspended"], 1);
}
