//! `serve --agones`.

use std::path::Path;

use serde_json::json;
use tempfile::tempdir;

use crate::api::TestHost;
use crate::program::{RunningProgram, command};
use crate::sidecar::MockSidecar;

fn start(folder: &Path, port: &str, options: &str) -> RunningProgram {
    let mut command = command(
        folder,
        &format!("serve --json --agones --listen 127.0.0.1:0 --admin 127.0.0.1:0 --workers 64 {options}"),
    );
    command.env("AGONES_SDK_HTTP_PORT", port);
    RunningProgram::of(command)
}

#[test]
fn a_game_server_gets_ready_frees_a_room_for_each_match_and_shuts_down() {
    let (folder, sidecar) = (tempdir().unwrap(), MockSidecar::start("Scheduled"));
    let server = TestHost::of(folder.path(), start(folder.path(), &sidecar.port.to_string(), "--drain-timeout 0"));
    let fingerprint = sidecar.wait_until(|it| it.state == "Ready").fingerprint.unwrap();
    assert_eq!(server.get("/v1/matches")["matches"], json!([]));

    let bots = json!([{"bot": ""}, {"bot": ""}]);
    for request in [
        json!({"match": "long", "seats": bots}),
        json!({"match": "lobby"}),
        json!({"match": "short", "seats": bots, "max_ticks": 20}),
    ] {
        sidecar.allocate();
        let url = format!("phalanx://node.example:7654/{}#{fingerprint}", request["match"].as_str().unwrap());
        assert_eq!(server.post("/v1/matches", request)["url"], url);
    }
    sidecar.wait_until(|it| it.rooms == 2);
    server.post("/v1/matches/lobby/end", json!({}));
    let pings = sidecar.wait_until(|it| it.rooms == 1).pings;

    // The room of a running match stays taken, and so does one whose match is still to come.
    sidecar.allocate();
    assert_eq!(sidecar.wait_until(|it| it.pings >= pings + 2).rooms, 2);
    server.host.signal("TERM");
    assert_eq!(server.host.wait().last_event(0)["suspended"], 1);
    assert_eq!(sidecar.wait_until(|it| it.state == "Shutdown").rooms, 2);
}

#[test]
fn a_full_host_says_so_a_lost_allocation_is_restored_and_an_empty_lobby_gives_its_room_back() {
    let (folder, sidecar) = (tempdir().unwrap(), MockSidecar::start("Scheduled"));
    let host = start(folder.path(), &sidecar.port.to_string(), "--max-matches 1 --lobby-expiry 4");
    let server = TestHost::of(folder.path(), host);
    sidecar.wait_until(|it| it.state == "Ready" && it.is_open);
    sidecar.allocate();
    server.post("/v1/matches", json!({"match": "nobody", "seats": [{"reserved": true}, {}]}));
    sidecar.forget_allocation();
    sidecar.wait_until(|it| it.state == "Allocated" && !it.is_open && it.capacity == 1);
    assert_eq!(server.host.event("match_cancelled")["reason"], "it did not start in time");
    sidecar.wait_until(|it| it.rooms == 0 && it.is_open && it.capacity == 8);
    assert!(!folder.path().join("phalanx-data/tokens/nobody").exists());
}

#[test]
fn a_retired_and_a_draining_host_have_no_free_room() {
    for is_draining in [false, true] {
        let (folder, sidecar) = (tempdir().unwrap(), MockSidecar::start("Scheduled"));
        let server = TestHost::of(folder.path(), start(folder.path(), &sidecar.port.to_string(), ""));
        sidecar.wait_until(|it| it.state == "Ready");
        for name in ["a", "b"] {
            sidecar.allocate();
            server.post("/v1/matches", json!({"match": name, "seats": [{"bot": ""}, {"bot": ""}]}));
        }
        if is_draining {
            server.host.signal("TERM")
        } else {
            sidecar.retire()
        }
        sidecar.wait_until(|it| !it.is_open && it.capacity == 2);
        server.post("/v1/matches/a/end", json!({}));
        sidecar.wait_until(|it| it.rooms == 1 && it.capacity == 1);
    }
}

#[test]
fn the_example_matchmaker_allocates_again_until_it_has_a_room() {
    let (folder, sidecar) = (tempdir().unwrap(), MockSidecar::start("Scheduled"));
    let server = TestHost::of(folder.path(), start(folder.path(), &sidecar.port.to_string(), ""));
    let allocated = json!({"state": "Allocated", "addresses": [{"type": "PodIP", "address": "127.0.0.1"}]});
    let answers = [json!({"state": "UnAllocated"}), json!({"state": "Contention"}), allocated];
    let answers = String::from_iter(answers.map(|status| format!("{}\n", json!({"status": status}))));
    std::fs::write(folder.path().join("answers"), answers).unwrap();
    // It stands in for kubectl, and gives the next answer at each call.
    std::fs::write(folder.path().join("kubectl.sh"), "echo >> calls; sed -n \"$(($(wc -l < calls)))p\" answers")
        .unwrap();
    let matchmaker = |seconds: &str| {
        let mut python = std::process::Command::new("python3");
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/matchmaker.py")).current_dir(folder.path());
        python.args(["--kubectl", "sh kubectl.sh", "--token-file", "phalanx-data/admin.token", "--timeout", seconds]);
        python.args(["--admin-port", server.url.rsplit_once(':').unwrap().1, "Ada", "Bo"]).output().unwrap()
    };
    let impatient = matchmaker("0");
    assert!(!impatient.status.success() && String::from_utf8_lossy(&impatient.stderr).contains("UnAllocated"));
    std::fs::remove_file(folder.path().join("calls")).unwrap();
    let opened: serde_json::Value = serde_json::from_slice(&matchmaker("60").stdout).unwrap();
    assert_eq!(server.get("/v1/matches")["matches"][0]["match"], opened["match"]);
    assert_eq!(opened["tokens"].as_array().unwrap().len(), 2);
}

#[test]
fn a_game_server_that_is_allocated_already_does_not_ask_to_be_ready() {
    let (folder, sidecar) = (tempdir().unwrap(), MockSidecar::start("Allocated"));
    let server =
        TestHost::of(folder.path(), start(folder.path(), &sidecar.port.to_string(), "--advertise play.example"));
    assert_eq!(server.get("/v1/host")["address"], "play.example:7654");
    let pings = sidecar.wait_until(|it| it.fingerprint.is_some()).pings;
    assert_eq!(sidecar.wait_until(|it| it.pings > pings).state, "Allocated");
}

#[test]
fn a_wrong_setting_for_agones_stops_the_start() {
    let (folder, sidecar) = (tempdir().unwrap(), MockSidecar::start("Scheduled"));
    start(folder.path(), "http", "").wait().assert_could_not_run(&["AGONES_SDK_HTTP_PORT", "not a port"]);
    start(folder.path(), &sidecar.port.to_string(), "--matches 2")
        .wait()
        .assert_could_not_run(&["--agones", "--matches"]);
}
