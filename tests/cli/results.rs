//! What an organiser gets back from a match: entrants, takeovers, cancelled lobbies and withheld replays.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::api::{TestHost, serve, webhook};
use crate::program::{RunningProgram, TIMEOUT, command, run, start};

fn bot(folder: &Path, opened: &Value, token: &Value, name: &str) -> RunningProgram {
    fs::write(folder.join(format!("{name}.token")), token.as_str().unwrap()).unwrap();
    start(folder, &format!("bot {} --json --name {name} --token-file {name}.token", opened["url"]))
}

/// Plays the match `m` of two reserved seats for a moment, has an admin end it, and returns what its creation answered.
fn aborted_match(folder: &Path, server: &TestHost) -> Value {
    let seats = json!([{"reserved": true, "name": "Ada", "entrant": "e-17"}, {"reserved": true}]);
    let settings = json!({"spectators": 3, "spectator_delay": 99});
    let request = json!({"match": "m", "seats": seats, "password": "sesame", "settings": settings});
    let opened = server.post("/v1/matches", request);
    let bots =
        [(0, "impostor"), (1, "bo")].map(|(seat, name)| bot(folder, &opened, &opened["tokens"][seat]["token"], name));
    server.wait_until("/v1/matches/m", |it| it["tick"].as_u64() > Some(10));
    server.post("/v1/matches/m/end", json!({}));
    for bot in bots {
        assert_eq!(bot.wait().last_event(1)["decided_by"], "admin");
    }
    opened
}

#[test]
fn a_takeover_keeps_its_seats_secrets_and_names_and_its_result_says_so() {
    let (folder, (hook, posts)) = (tempdir().unwrap(), webhook());
    let folder = folder.path();
    fs::write(folder.join("secret"), "shared").unwrap();
    let server = serve(folder, &format!("--listen 127.0.0.1:0 --webhook {hook} --webhook-secret-file secret"));
    let first = aborted_match(folder, &server);
    let again = server.post("/v1/matches", json!({"match": "again", "from": {"replay": "m", "at": 10}}));
    assert_eq!((&again["tokens"], &again["password"]), (&first["tokens"], &json!(true)));
    fs::write(folder.join("password"), "sesame").unwrap();
    run(folder, &format!("bot {} --password-file password", again["url"]))
        .assert_could_not_run(&["reserved for another token"]);

    let _bots = [(0, "x"), (1, "y")].map(|(seat, name)| bot(folder, &again, &first["tokens"][seat]["token"], name));
    server.wait_until("/v1/matches/again", |it| it["tick"].as_u64() > Some(20));
    server.post("/v1/matches/again/kick", json!({"player": 1}));
    let mut results = std::iter::from_fn(|| serde_json::from_str::<Value>(&posts.recv_timeout(TIMEOUT).ok()?.1).ok());
    let result = results.find(|result| result["match"] == "again").unwrap();
    assert_eq!(result, server.get("/v1/results/again"));
    assert_eq!(
        [&result["decided_by"], &result["taken_over_at"], &result["taken_over_from"]],
        [&json!("kick"), &json!(10), &json!("m")]
    );
    let player = |player, name, entrant: Value| json!({"player": player, "team": player, "name": name, "bot": false, "entrant": entrant, "key": null});
    assert_eq!(result["players"], json!([player(0, "Ada", json!("e-17")), player(1, "bo", Value::Null)]));
    let replay = fs::read(folder.join("phalanx-data/replays/again.phx")).unwrap();
    let settings = phalanx_recording::Reader::new(replay.as_slice()).unwrap().1.settings;
    assert_eq!((settings.spectators, settings.spectator_delay_s), (3, 99));

    let seats = json!([{"reserved": false}, {"reserved": true, "name": "Cy"}]);
    let replaced = server.post("/v1/matches", json!({"from": {"replay": "m"}, "seats": seats, "password": ""}));
    assert_eq!([&replaced["seats"][0]["open"], &replaced["seats"][0]["entrant"]], [&json!(true), &Value::Null]);
    assert_eq!((&replaced["seats"][1]["name"], &replaced["password"]), (&json!("Cy"), &json!(false)));
    assert_ne!(replaced["tokens"][0]["token"], first["tokens"][1]["token"]);
}

#[test]
fn serve_takes_the_secrets_from_the_replays_own_folder_and_never_opens_a_copy_to_strangers() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let first = aborted_match(folder, &serve(folder, "--listen 127.0.0.1:0"));
    fs::copy(folder.join("phalanx-data/replays/m.phx"), folder.join("copy.phx")).unwrap();
    fs::write(folder.join("password"), "new").unwrap();
    let take_over = |options: &str| start(folder, &format!("serve --listen 127.0.0.1:0 --json --once {options}"));
    let token_of = |host: RunningProgram| {
        let file = host.event("seat_reserved")["token_file"].as_str().unwrap().to_owned();
        json!(fs::read_to_string(folder.join(file)).unwrap().trim())
    };
    assert_eq!(token_of(take_over("--data a --from phalanx-data/replays/m.phx")), first["tokens"][0]["token"]);
    take_over("--data b --from copy.phx").wait().assert_could_not_run(&["had a password", "--open-seats"]);
    assert_ne!(token_of(take_over("--data b --from copy.phx --password-file password")), first["tokens"][0]["token"]);
    let open = take_over("--data c --from copy.phx --open-seats");
    start(folder, &format!("bot --json {}", open.url())).event("joined");
}

#[test]
fn a_player_fetches_an_aborted_matchs_replay_once_it_is_released() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let server = serve(folder, "--listen 127.0.0.1:0");
    let opened = server.post("/v1/matches", json!({"match": "m", "seats": [{}, {"bot": ""}]}));
    run(folder, &format!("spectate {}", opened["url"])).assert_could_not_run(&["spectator URL"]);
    run(folder, &format!("play {}", opened["spectator_url"])).assert_could_not_run(&["needs the join URL"]);
    let player = start(folder, &format!("play --json {}", opened["url"]));
    let _page = player.open_page();
    player.event("match_started");
    server.post("/v1/matches/m/end", json!({}));
    player.event("replay_missed");
    let fetch = format!("replay fetch --json {}", opened["url"]);
    run(folder, &fetch).assert_could_not_run(&["until an admin releases it"]);
    assert_eq!(server.get("/v1/results/m")["withheld"], true);

    assert_eq!(run(folder, &format!("admin release m --json --url {}", server.url)).last_event(0)["withheld"], false);
    let file = run(folder, &fetch).last_event(0)["file"].as_str().unwrap().to_owned();
    assert_eq!(fs::read(folder.join(file)).unwrap(), fs::read(folder.join("phalanx-data/replays/m.phx")).unwrap());
}

#[test]
fn a_cancelled_and_an_expired_lobby_are_posted_even_under_one_name() {
    let (folder, (hook, posts)) = (tempdir().unwrap(), webhook());
    let folder = folder.path();
    fs::write(folder.join("secret"), "shared").unwrap();
    let options = format!("--listen 127.0.0.1:0 --lobby-expiry 5 --webhook {hook} --webhook-secret-file secret");
    let server = serve(folder, &options);
    let create = format!("admin create m --json --name Ada --name Ada --entrant 1 --entrant 2 --url {}", server.url);
    run(folder, &create).last_event(0);
    server.post("/v1/matches/m/end", json!({"reason": "rain"}));
    server.wait_until("/v1/matches", |it| it["matches"] == json!([]));
    run(folder, &create).last_event(0);
    let [cancelled, expired] =
        [(); 2].map(|()| serde_json::from_str::<Value>(&posts.recv_timeout(TIMEOUT).unwrap().1).unwrap());
    assert_eq!([&cancelled["cancelled"], &cancelled["decided_by"]], ["an admin ended it: rain", "admin"]);
    assert_eq!([&expired["cancelled"], &expired["decided_by"]], [&json!("it did not start in time"), &Value::Null]);
    assert_eq!([&expired["players"][1]["name"], &expired["players"][1]["entrant"]], ["Ada (2)", "2"]);
}

#[test]
fn a_create_that_fails_leaves_nothing_and_a_missing_folder_is_created_again_or_not_ready() {
    let folder = tempdir().unwrap();
    let (data, server) =
        (folder.path().join("volume/data"), serve(folder.path(), "--listen 127.0.0.1:0 --data volume/data"));
    let bots = json!({"match": "m", "seats": [{"bot": ""}, {"bot": ""}]});
    fs::write(data.join("managed"), "in the folder's way").unwrap();
    assert_eq!(server.refusal("/v1/matches", bots.clone()).0, 500);
    let long = json!({"match": "m", "seats": [{"reserved": true, "name": "x".repeat(33)}, {}]});
    assert_eq!(server.refusal("/v1/matches", long).0, 422);
    assert_eq!(["replays", "running"].map(|name| data.join(name).read_dir().unwrap().count()), [0, 0]);
    fs::remove_file(data.join("managed")).unwrap();

    fs::remove_dir(data.join("replays")).unwrap();
    assert_eq!((server.raw("GET /readyz", "", "").0, data.join("replays").is_dir()), (200, true));
    server.post("/v1/matches", bots);
    if cfg!(unix) {
        fs::rename(folder.path().join("volume"), folder.path().join("unmounted")).unwrap();
        assert_eq!(server.raw("GET /readyz", "", "").0, 503);
    }
}

#[test]
fn the_tokens_the_bans_and_the_list_of_managed_matches_are_written_again_if_they_are_deleted() {
    let folder = tempdir().unwrap();
    let data = folder.path().join("phalanx-data");
    let files =
        || ["admin.token", "bans.json", "managed/m", "tokens/m/seat-0"].map(|name| fs::read(data.join(name)).ok());
    let delete_and_compare = |server: &TestHost| {
        let before = files();
        assert!(before.iter().all(Option::is_some));
        fs::rename(&data, tempfile::tempdir_in(folder.path()).unwrap().path().join("deleted")).unwrap();
        let deadline = std::time::Instant::now() + TIMEOUT;
        while files() != before {
            assert!(std::time::Instant::now() < deadline, "{:?}", files());
            server.raw("GET /readyz", "", "");
        }
    };
    let server = serve(folder.path(), "--listen 127.0.0.1:0");
    server.post("/v1/matches", json!({"match": "m", "seats": [{"reserved": true}, {}]}));
    server.admin_client.call("PUT", "/v1/bans/192.0.2.1", Some(&json!({}))).unwrap();
    delete_and_compare(&server);
    drop(server);
    delete_and_compare(&serve(folder.path(), "--listen 127.0.0.1:0"));
}

#[test]
fn a_kick_is_named_as_what_decided_the_match_wherever_the_result_is_read() {
    let folder = tempdir().unwrap();
    let server = serve(folder.path(), "--listen 127.0.0.1:0");
    let opened = server.post("/v1/matches", json!({"match": "m", "seats": [{"reserved": true}, {"reserved": true}]}));
    let [stays, _kicked] =
        [(0, "ada"), (1, "bo")].map(|(seat, name)| bot(folder.path(), &opened, &opened["tokens"][seat]["token"], name));
    server.wait_until("/v1/matches/m", |it| it["tick"].as_u64() > Some(10));
    server.post("/v1/matches/m/kick", json!({"player": 1}));
    assert_eq!(stays.wait().last_event(0)["decided_by"], "kick");
    for command in ["verify", "replay info"] {
        let result = run(folder.path(), &format!("{command} phalanx-data/replays/m.phx --json")).last_event(0);
        assert_eq!(result["decided_by"], "kick", "{command}");
    }
}

#[test]
fn the_admin_tokens_variable_may_name_the_default_file_before_the_first_start() {
    let folder = tempdir().unwrap();
    let serve_with = |path: &str| {
        let mut command = command(folder.path(), "serve --json --listen 127.0.0.1:0 --admin 127.0.0.1:0");
        command.env("PHALANX_ADMIN_TOKEN_FILE", path);
        RunningProgram::of(command)
    };
    serve_with("typo.token").wait().assert_could_not_run(&["typo.token"]);
    serve_with("./phalanx-data/admin.token").event("admin_listening");
}

#[test]
fn a_hosts_url_without_a_fingerprint_is_refused_for_that() {
    let folder = tempdir().unwrap();
    for url in ["phalanx://127.0.0.1:7777", "phalanx://127.0.0.1/", "phalanx://127.0.0.1/m"] {
        run(folder.path(), &format!("list {url}")).assert_could_not_run(&["fingerprint is missing"]);
    }
}
