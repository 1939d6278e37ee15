//! Checks that the files of every release still open. tests/stored/README.md says what the files are.

#[cfg(unix)]
mod record;
mod upgrades;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use phalanx_client::{Offline, Pace};
use phalanx_maps::Map;
use phalanx_recording::{Reader, Record};
use phalanx_skirmish::{Rules, Skirmish};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use walkdir::WalkDir;

use crate::api::{TestHost, serve};
use crate::program::{run, start};

/// The password of the stored lobby `rematch`.
const PASSWORD: &str = "once more";

fn stored_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored")
}

fn copy(from: &Path, to: &Path) {
    for entry in WalkDir::new(from).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let destination = to.join(entry.path().strip_prefix(from).unwrap());
        fs::create_dir_all(destination.parent().unwrap()).unwrap();
        fs::copy(entry.path(), destination).unwrap();
    }
}

/// Returns a copy of each release's files, with the results that the release itself got from them.
fn releases() -> Vec<(TempDir, Value)> {
    let folders =
        fs::read_dir(stored_folder()).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let unpack = |folder: PathBuf| {
        let scratch = tempdir().unwrap();
        copy(&folder, scratch.path());
        (scratch, serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap())
    };
    let releases = Vec::from_iter(folders.map(unpack));
    assert!(!releases.is_empty());
    releases
}

/// Asserts that `now` has everything that `then` had. Objects may have gained fields.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value) {
    match (now, then) {
        (Value::Object(fields), Value::Object(old)) => {
            old.iter().for_each(|(name, then)| assert_keeps(fields.get(name).expect(name), then));
        }
        (Value::Array(items), Value::Array(old)) if items.len() == old.len() => {
            items.iter().zip(old).for_each(|(now, then)| assert_keeps(now, then));
        }
        _ => assert_eq!(now, then),
    }
}

/// Returns what `verify` and `replay info` say of the replays, apart from which simulation ran them.
fn replays(folder: &Path) -> Value {
    let mut verified = run(folder, "verify finished.phx --json").last_event(0);
    verified.as_object_mut().unwrap().remove("engine");
    let rejected = run(folder, "verify cut.phx --json").last_event(1);
    let info = |file| run(folder, &format!("replay info {file} --json")).last_event(0);
    json!({
        "verified": verified, "finished": info("finished.phx"),
        "cut_at": rejected["tick"], "cut": info("cut.phx")["players"],
    })
}

/// Returns the parsed form of the files that users write: the map, the rules and the scenario.
fn parsed_user_files(folder: &Path) -> Value {
    let (map, rules) = (Map::load("map.tmx", Some(folder)).unwrap(), Rules::load(&folder.join("rules.toml")).unwrap());
    let scenario = run(folder, "sim scenario.toml --json").last_event(0);
    json!({"map": map.outline(), "rules": rules, "scenario": [scenario["units"], scenario["arrived"]]})
}

/// Returns what a host reports of the state that it resumed from its data folder.
fn suspended(server: &TestHost) -> Value {
    let describe = |name: &str| {
        let (it, tokens) =
            (server.get(&format!("/v1/matches/{name}")), server.get(&format!("/v1/matches/{name}/tokens")));
        let names = Value::from_iter(it["seats"].as_array().unwrap().iter().map(|seat| seat["name"].clone()));
        json!({"state": it["state"], "held": it["held"], "names": names, "tokens": tokens["tokens"]})
    };
    json!({
        "fingerprint": server.get("/v1/host")["fingerprint"], "bans": server.get("/v1/bans"),
        "paused": describe("paused"), "lobby": describe("lobby"),
    })
}

#[test]
fn this_version_has_its_files() {
    assert!(stored_folder().join(env!("CARGO_PKG_VERSION")).is_dir(), "record them, as tests/stored/README.md says");
}

#[test]
fn a_finished_replay_verifies_and_a_cut_one_holds_as_far_as_it_did() {
    for (folder, expected) in releases() {
        assert_keeps(&replays(folder.path()), &expected["replays"]);
    }
}

#[test]
fn rules_a_map_and_a_scenario_read_as_they_did() {
    for (folder, expected) in releases() {
        assert_keeps(&parsed_user_files(folder.path()), &expected["written"]);
    }
}

#[test]
fn a_data_folder_keeps_its_identity_and_its_suspended_match_is_played_to_the_end() {
    for (folder, expected) in releases() {
        let (folder, journal) = (folder.path(), folder.path().join("data/replays/paused.phx"));
        let (before, server) =
            (fs::read(&journal).unwrap(), serve(folder, "--listen 127.0.0.1:0 --data data --speed 50"));
        assert_keeps(&suspended(&server), &expected["data"]);

        fs::write(folder.join("token"), expected["data"]["paused"]["tokens"][0]["token"].as_str().unwrap()).unwrap();
        let url = server.get("/v1/matches/paused")["url"].clone();
        let bot = start(folder, &format!("bot {url} --json --token-file token"));
        server.wait_until("/v1/matches/paused", |it| it["seats"][0]["connected"] == true);
        server.post("/v1/matches/paused/unpause", json!({}));
        let ended = bot.wait().last_event(0);
        let verify = format!("verify data/replays/paused.phx --json --signer {url}");
        assert_eq!((&ended["ticks"], &ended["hash"]), (&json!(900), &run(folder, &verify).last_event(0)["hash"]));
        assert!(fs::read(journal).unwrap().starts_with(&before));
    }
}

#[test]
fn a_lobby_keeps_its_password_and_the_moment_that_it_takes_over() {
    for (folder, _) in releases() {
        let folder = folder.path();
        let server = serve(folder, "--listen 127.0.0.1:0 --data data --speed 50");
        let url = server.get("/v1/matches/rematch")["url"].clone();
        run(folder, &format!("bot {url}")).assert_could_not_run(&["needs a password"]);
        fs::write(folder.join("password"), PASSWORD).unwrap();
        let ended = run(folder, &format!("bot {url} --json --password-file password")).last_event(0);
        let verified = run(folder, "verify data/replays/rematch.phx --json").last_event(0);
        assert_eq!((&verified["taken_over_at"], &verified["hash"]), (&json!(650), &ended["hash"]));
    }
}

#[test]
#[cfg(unix)]
fn a_match_that_a_later_release_suspended_is_refused_with_both_versions_and_left_as_it_is() {
    let (folder, _) = releases().remove(0);
    let path = folder.path().join("data/running/paused");
    let later = [&[99], &fs::read(&path).unwrap()[1..]].concat();
    fs::write(&path, &later).unwrap();
    let host = serve(folder.path(), "--listen 127.0.0.1:0 --data data --drain-timeout 0").host;
    host.signal("TERM");
    let errors = host.wait().errors;
    assert!(errors.contains("it has format 99, and this program reads up to format 2"), "{errors}");
    assert_eq!(fs::read(path).unwrap(), later);
}

#[test]
fn a_save_loads_and_is_played_to_the_end() {
    for (folder, expected) in releases() {
        let mut loaded =
            Offline::load(Arc::new(Skirmish::default()), folder.path().join("match.save"), Pace::Stepped).unwrap();
        let (mut reader, _) = Reader::new(loaded.replay()).unwrap();
        let before_upgrade = std::iter::from_fn(|| reader.next_record().ok()?).find_map(|record| match record {
            Record::Upgrade(upgrade) => Some(upgrade.old_hash),
            _ => None,
        });
        assert_eq!(before_upgrade.unwrap_or(loaded.hash()).to_string(), expected["save"]);
        loaded.advance(900);
        while loaded.poll().unwrap().is_some() {}
        fs::write(folder.path().join("loaded.phx"), loaded.replay()).unwrap();
        assert_eq!(run(folder.path(), "verify loaded.phx --json").last_event(0)["ticks"], 900);
    }
}

#[test]
fn a_settings_file_starts_the_same_host() {
    for (folder, _) in releases() {
        let host = start(folder.path(), "serve --config serve.toml");
        assert!(host.url().starts_with("phalanx://play.example.org:7777/stored#"));
        let info =
            run(folder.path(), &format!("replay info --json {}", host.event("match_ended")["replay"])).last_event(0);
        assert_keeps(&info, &json!({"map": "map", "seed": 5, "tick_rate": 30, "ticks": 60}));
    }
}
