//! Writes this version's files, by using the program as people do.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use phalanx_client::{Offline, Pace, Participant};
use phalanx_lockstep::{Game, MatchOptions};
use phalanx_skirmish::{Rules, Skirmish};
use serde_json::{Value, json};
use tempfile::tempdir;

use super::{PASSWORD, copy, parsed_user_files, replays, stored_folder, suspended};
use crate::api::serve;
use crate::program::{run, start};

#[test]
#[ignore = "it writes into the repository, once for each release"]
fn record_this_version() {
    let (destination, scratch) = (stored_folder().join(env!("CARGO_PKG_VERSION")), tempdir().unwrap());
    assert!(!destination.exists(), "what a release stored is never replaced");
    let folder = scratch.path();
    for name in ["scenario.toml", "serve.toml"] {
        fs::copy(stored_folder().join(name), folder.join(name)).unwrap();
    }
    fs::write(folder.join("rules.toml"), Rules::DEFAULT_TEXT.replace("# trails", "trails")).unwrap();
    run(folder, "map convert citadel map.tmx --json").last_event(0);

    let (data, save) = (host(folder), save(folder));
    let expected =
        json!({"replays": replays(folder), "written": parsed_user_files(folder), "data": data, "save": save});
    fs::write(folder.join("expected.json"), format!("{expected:#}\n")).unwrap();
    copy(folder, &destination);
}

/// Plays one match to its end, and stops the host with another one paused and two lobbies open.
fn host(folder: &Path) -> Value {
    let server = serve(folder, "--listen 127.0.0.1:0 --data data --speed 10 --snapshot-interval 10 --drain-timeout 0");
    let open = |name: &str| {
        let seats = json!([{"reserved": true}, {"bot": ""}]);
        server
            .post("/v1/matches", json!({"match": name, "seats": seats, "map": "citadel", "max_ticks": 900, "seed": 3}))
    };
    let join = |opened: Value| {
        fs::write(folder.join("token"), opened["tokens"][0]["token"].as_str().unwrap()).unwrap();
        start(folder, &format!("bot {} --json --name Zoë --token-file token", opened["url"]))
    };
    join(open("finished")).wait().last_event(0);
    let finished = fs::read(folder.join("data/replays/finished.phx")).unwrap();
    fs::write(folder.join("cut.phx"), &finished[..finished.len() * 2 / 3]).unwrap();
    fs::write(folder.join("finished.phx"), finished).unwrap();

    let _player = join(open("paused"));
    server.wait_until("/v1/matches/paused", |it| it["tick"].as_u64() > Some(450));
    server.post("/v1/matches/paused/pause", json!({"reason": "an upgrade"}));
    open("lobby");
    let (from, seats) = (json!({"replay": "finished", "at": 650}), json!([{}, {"bot": ""}]));
    server.post("/v1/matches", json!({"match": "rematch", "from": from, "seats": seats, "password": PASSWORD}));
    server.admin_client.call("PUT", "/v1/bans/192.0.2.1", Some(&json!({"reason": "an example"}))).unwrap();
    let expected = suspended(&server);
    server.host.signal("TERM");
    assert_eq!(server.host.wait().last_event(0)["suspended"], 3);
    fs::remove_file(folder.join("token")).unwrap();
    expected
}

/// Writes a save of an offline match, and returns its state hash.
fn save(folder: &Path) -> String {
    let game = Arc::new(Skirmish::default());
    let setup = game.setup(&MatchOptions::default().with_map("citadel").with_max_ticks(900)).unwrap();
    let seats = vec![Participant::Local("Zoë".into()), Participant::Bot("economic".into())];
    let mut offline = Offline::new(game, setup, seats, Pace::Stepped).unwrap();
    offline.advance(700);
    while offline.poll().unwrap().is_some() {}
    offline.save(folder.join("match.save")).unwrap();
    offline.hash().to_string()
}
