//! `phalanx load`.

use std::path::Path;

use serde_json::Value;
use tempfile::tempdir;

use crate::api::serve;
use crate::program::{run, start};

/// Has two bots on a host play 300 ticks, and returns the `match_ended` event.
fn record(folder: &Path) -> Value {
    let host = "serve --json --once --listen 127.0.0.1:0 --data first --bots 2 --seed 5 --max-ticks 300 --speed 100";
    start(folder, host).event("match_ended")
}

#[test]
fn matches_are_opened_and_played_with_the_recorded_commands_and_no_desync() {
    let folder = tempdir().unwrap();
    let (folder, recorded) = (folder.path(), record(folder.path()));
    let server = serve(folder, "--listen 127.0.0.1:0 --speed 5");
    let load = format!("load --json {} {} --matches 5 --at-once 3", server.url, recorded["replay"]);
    let ended = run(folder, &load).last_event(0);
    assert_eq!(["matches", "failures", "mismatched", "turns"].map(|field| &ended[field]), [5, 0, 0, 5 * 2 * 300]);
    assert!(ended["commands"].as_u64() >= Some(5 * recorded["commands"].as_u64().unwrap()), "{ended}");
    for _ in 0..5 {
        let end = server.host.event("match_ended");
        assert!(end["ticks"] == 300 && end["commands"].as_u64() > Some(0), "{end}");
    }
    assert!(server.raw("GET /metrics", &server.bearer(), "").1.contains("phalanx_desyncs_total 0"));
    run(folder, "verify phalanx-data/replays --json").last_event(0);

    let strict = run(folder, &format!("load {} {} --seconds 2 --max-late 0", server.url, recorded["replay"]));
    assert!(strict.status == Some(1) && strict.errors.contains("over 0 ms late"), "{strict:?}");
}

#[test]
fn a_join_url_is_one_match_which_ends_with_the_replay_and_another_seed_is_noticed() {
    let folder = tempdir().unwrap();
    let (folder, replay) = (folder.path(), &record(folder.path())["replay"]);
    let host = start(folder, "serve --json --once --listen 127.0.0.1:0 --seed 6 --speed 5");
    let url = host.url();
    run(folder, &format!("load {url} {replay} --matches 2")).assert_could_not_run(&["one match", "admin API"]);
    run(folder, &format!("load {url} first/identity.key")).assert_could_not_run(&["identity.key"]);
    let exited = run(folder, &format!("load --json {url} {replay} --seconds 2"));
    assert!(exited.last_event(1)["mismatched"] == 1 && exited.errors.contains("refused"), "{exited:?}");
    assert_eq!(host.event("match_ended")["outcome"]["ending"], "elimination");
}
