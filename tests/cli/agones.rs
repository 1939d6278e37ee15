//! `serve --agones`.

use std::path::Path;

use serde_json::json;
use tempfile::tempdir;

use crate::api::Served;
use crate::program::{Running, command};
use crate::sidecar::Sidecar;

fn start(folder: &Path, port: &str, options: &str) -> Running {
    let mut command = command(
        folder,
        &format!("serve --json --agones --listen 127.0.0.1:0 --admin 127.0.0.1:0 --workers 64 {options}"),
    );
    command.env("AGONES_SDK_HTTP_PORT", port);
    Running::of(command)
}

#[test]
fn a_game_server_gets_ready_frees_a_room_for_each_match_and_shuts_down() {
    let (folder, sidecar) = (tempdir().unwrap(), Sidecar::start("Scheduled"));
    let served = Served::of(folder.path(), start(folder.path(), &sidecar.port.to_string(), "--drain-timeout 0"));
    let fingerprint = sidecar.until(|server| server.state == "Ready").fingerprint.unwrap();
    assert_eq!(served.get("/v1/matches")["matches"], json!([]));

    let bots = json!([{"bot": ""}, {"bot": ""}]);
    for request in [
        json!({"match": "long", "seats": bots}),
        json!({"match": "lobby"}),
        json!({"match": "short", "seats": bots, "max_ticks": 20}),
    ] {
        sidecar.allocate();
        let url = format!("phalanx://node.example:7654/{}#{fingerprint}", request["match"].as_str().unwrap());
        assert_eq!(served.post("/v1/matches", request)["url"], url);
    }
    sidecar.until(|server| server.rooms == 2);
    served.post("/v1/matches/lobby/end", json!({}));
    let pings = sidecar.until(|server| server.rooms == 1).pings;

    // The room of a running match stays taken, and so does one whose match is still to come.
    sidecar.allocate();
    assert_eq!(sidecar.until(|server| server.pings >= pings + 2).rooms, 2);
    served.host.signal("TERM");
    assert_eq!(served.host.wait().last_event(0)["suspended"], 1);
    assert_eq!(sidecar.until(|server| server.state == "Shutdown").rooms, 2);
}

#[test]
fn a_full_host_says_so_a_lost_allocation_is_mended_and_an_empty_lobby_gives_its_room_back() {
    let (folder, sidecar) = (tempdir().unwrap(), Sidecar::start("Scheduled"));
    let host = start(folder.path(), &sidecar.port.to_string(), "--max-matches 1 --lobby-expiry 4");
    let served = Served::of(folder.path(), host);
    sidecar.until(|server| server.state == "Ready" && server.is_open);
    sidecar.allocate();
    served.post("/v1/matches", json!({"match": "nobody", "seats": [{"reserved": true}, {}]}));
    sidecar.forget_allocation();
    sidecar.until(|server| server.state == "Allocated" && !server.is_open);
    assert_eq!(served.host.event("match_cancelled")["reason"], "it did not start in time");
    sidecar.until(|server| server.rooms == 0 && server.is_open);
    assert!(!folder.path().join("phalanx-data/tokens/nobody").exists());
}

#[test]
fn a_game_server_that_is_allocated_already_does_not_ask_to_be_ready() {
    let (folder, sidecar) = (tempdir().unwrap(), Sidecar::start("Allocated"));
    let served = Served::of(folder.path(), start(folder.path(), &sidecar.port.to_string(), "--advertise play.example"));
    assert_eq!(served.get("/v1/host")["address"], "play.example:7654");
    let pings = sidecar.until(|server| server.fingerprint.is_some()).pings;
    assert_eq!(sidecar.until(|server| server.pings > pings).state, "Allocated");
}

#[test]
fn a_wrong_setting_for_agones_stops_the_start() {
    let (folder, sidecar) = (tempdir().unwrap(), Sidecar::start("Scheduled"));
    start(folder.path(), "http", "").wait().could_not_run(&["AGONES_SDK_HTTP_PORT", "not a port"]);
    start(folder.path(), &sidecar.port.to_string(), "--matches 2").wait().could_not_run(&["--agones", "--matches"]);
}
