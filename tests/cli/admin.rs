//! The admin API's guards, and what an admin does to a match.

use std::fs;
use std::io::{BufRead, BufReader};

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::api::serve;
use crate::program::{run, start};

const ANYWHERE: &str = "--listen 127.0.0.1:0";

#[test]
fn every_route_but_the_health_checks_refuses_a_missing_or_wrong_token() {
    let folder = tempdir().unwrap();
    let server = serve(folder.path(), ANYWHERE);
    let (document, near) = (server.get("/openapi.json"), &server.token[1..]);
    let wrong = [
        String::new(),
        format!("Authorization: Bearer {near}\r\n"),
        format!("Authorization: Basic {}\r\n", server.token),
    ];
    let mut guarded = 0;
    for (path, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys().filter(|key| *key != "parameters") {
            let request = format!(
                "{} {}",
                method.to_uppercase(),
                path.replace("{match}", "m").replace("{target}", "192.0.2.1").replace(['{', '}'], "")
            );
            let is_open = ["/healthz", "/readyz"].contains(&path.as_str());
            wrong.iter().for_each(|header| {
                assert_eq!(server.raw(&request, header, "").0, if is_open { 200 } else { 401 }, "{request}")
            });
            if path != "/v1/events" {
                let (status, body) = server.raw(&request, &server.bearer(), "");
                assert!(
                    ![401, 405].contains(&status) && status < 500 && !body.contains("no such route"),
                    "{request}: {body}"
                );
            }
            guarded += usize::from(!is_open);
        }
    }
    assert_eq!(guarded, 35);
}

#[test]
fn what_is_malformed_too_large_or_outside_the_folders_gets_a_reason() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("maps")).unwrap();
    for file in ["maps/inside.map", "outside.map"] {
        assert_eq!(run(folder, &format!("map generate {file}")).status, Some(0));
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside.map", folder.join("maps/link.map")).unwrap();
    let server = serve(folder, &format!("{ANYWHERE} --map-folder maps --max-matches 2"));
    let large = format!(r#"{{"password": "{}"}}"#, "x".repeat(64 << 10));
    for (request, body, status) in [
        ("POST /v1/matches", "{", 400),
        ("POST /v1/matches", "[]", 400),
        ("POST /v1/matches", &large, 413),
        ("DELETE /v1/matches", "", 405),
        ("GET /v1/nothing", "", 404),
        ("GET /v1/matches/lost", "", 404),
        ("GET /v1/results/..%2Fidentity.key/replay", "", 400),
        ("GET /v1/results?limit=many", "", 400),
        ("PUT /v1/bans/somebody", "", 400),
    ] {
        let answer = server.raw(request, &server.bearer(), body);
        let reason = serde_json::from_str::<Value>(&answer.1).unwrap()["error"].is_string();
        assert!(answer.0 == status && reason, "{request}: {answer:?}");
    }
    let outside = folder.join("outside.map").display().to_string();
    let elsewhere =
        ["outside.map", "../outside.map", "link.map", ".", &outside].map(|map| (json!({"map": map}), "map folder"));
    for (body, words) in elsewhere.into_iter().chain([
        (json!({"rules": "../phalanx-data/admin.token"}), "map folder"),
        (json!({"from": {"replay": "../outside"}}), "from.replay"),
        (json!({"mapp": "duel"}), "mapp"),
        (json!({"match": "Final!"}), "match:"),
        (json!({"seats": [{}]}), "2 to 16"),
        (json!({"seats": [{}, {"team": -1}]}), "seats[1].team"),
        (json!({"seats": [{}, {"bot": "sloth"}]}), "sloth"),
        (json!({"tick_rate": 1}), "tick rate"),
        (json!({"settings": {"grace": 0}}), "grace"),
    ]) {
        let (status, reason) = server.refusal("/v1/matches", body);
        assert!(status == 422 && reason.contains(words), "{status} {reason}");
    }
    assert_eq!(server.post("/v1/matches", json!({"match": "m", "map": "inside.map"}))["map"], "inside");
    assert_eq!(server.refusal("/v1/matches", json!({"match": "m"})).0, 409);
    assert_eq!(server.refusal("/v1/matches/m/pause", json!({})), (409, "the match has not started".to_owned()));
    server.post("/v1/matches", json!({}));
    assert_eq!(server.refusal("/v1/matches", json!({})), (503, "the host is full: it has 2 matches open".to_owned()));
    assert_eq!(server.raw("GET /readyz", "", "").0, 503);
    assert!(server.raw("GET /metrics", &server.bearer(), "").1.contains("phalanx_refusals_total{what=\"match\"} 1\n"));
}

#[test]
fn announcing_kicking_and_ending_are_in_the_replay_and_the_stream() {
    let folder = tempdir().unwrap();
    let (folder, server) = (folder.path(), serve(folder.path(), ANYWHERE));
    let admin = |task: &str| run(folder, &format!("admin {task} --json --url {}", server.url));
    let events = BufReader::new(server.admin_client.stream("GET", "/v1/events", None).unwrap());
    let opened = admin("create m --seats token@0,bot@0,bot:turtle@1").last_event(0);
    fs::write(folder.join("token"), opened["tokens"][0]["token"].as_str().unwrap()).unwrap();
    let join = format!("bot {} --json --token-file token", opened["url"].as_str().unwrap());
    let bot = start(folder, &join);
    bot.event("match_started");
    admin("announce 'five minutes'").last_event(0);
    assert_eq!(bot.event("note")["note"]["text"], "five minutes");
    admin("kick m 1").assert_could_not_run(&["409", "no player"]);
    admin("kick m 0 cheating").last_event(0);
    bot.wait().assert_could_not_run(&["an admin has sent you away: cheating"]);
    run(folder, &join).assert_could_not_run(&["an admin has sent you away"]);
    server.wait_until("/v1/matches/m", |it| it["seats"][0]["out"] == true);
    admin("end m 'called off'").last_event(0);

    let events =
        events.lines().filter_map(|line| serde_json::from_str::<Value>(line.unwrap().strip_prefix("data: ")?).ok());
    let told: Vec<Value> =
        events.map(|event| event["event"].clone()).take_while(|event| event != "match_ended").collect();
    assert_eq!(told, ["listening", "player_joined", "match_started", "announced", "kicked", "forfeited"]);
    assert_eq!(admin("results m").last_event(0)["aborted"], "an admin ended it: called off");
    run(folder, "verify --json phalanx-data/replays/m.phx").last_event(0);
    let info = run(folder, "replay info phalanx-data/replays/m.phx").lines.join("\n");
    assert!(
        info.contains(r#"an admin announces "five minutes""#) && info.contains(r#"kicked by an admin: "cheating""#),
        "{info}"
    );
    let metrics = server.raw("GET /metrics", &server.bearer(), "").1;
    let ticks =
        metrics.lines().find_map(|line| line.strip_prefix("phalanx_tick_cost_seconds_count ")?.parse::<u32>().ok());
    assert!(ticks > Some(0) && metrics.contains(r#"{reason="kicked"} 2"#), "{metrics}");
}

#[test]
fn bans_and_public_lobbies_outlast_a_restart_and_a_cancelled_lobby_does_not() {
    let folder = tempdir().unwrap();
    let (folder, server) = (folder.path(), serve(folder.path(), ANYWHERE));
    for (name, is_public) in [("open", true), ("private", false), ("cancelled", true)] {
        server.post("/v1/matches", json!({"match": name, "public": is_public}));
    }
    server.post("/v1/matches/cancelled/end", json!({}));
    server.host.event("match_cancelled");
    let bot = start(folder, &format!("bot {} --json", server.get("/v1/matches/open")["url"].as_str().unwrap()));
    bot.event("joined");
    server.post("/v1/matches/open/kick", json!({"player": 0, "reason": "spam", "ban": true}));
    bot.wait().assert_could_not_run(&["sent you away: spam"]);
    server.host.kill();

    let server = serve(folder, ANYWHERE);
    let (about, matches) = (server.get("/v1/host"), server.get("/v1/matches")["matches"].clone());
    assert_eq!(Vec::from_iter(matches.as_array().unwrap().iter().map(|it| &it["match"])), ["open", "private"]);
    let list = format!(
        "list --json phalanx://{}#{}",
        about["address"].as_str().unwrap(),
        about["fingerprint"].as_str().unwrap()
    );
    run(folder, &list).assert_could_not_run(&["sent you away: spam"]);
    server.admin_client.call("DELETE", "/v1/bans/127.0.0.1", None).unwrap();
    let listed = run(folder, &list);
    assert_eq!(
        (listed.lines.len(), &listed.last_event(0)["url"], &listed.last_event(0)["open_seats"]),
        (1, &matches[0]["url"], &json!(2))
    );
}

#[test]
fn the_hosts_options_are_the_defaults_of_a_request() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("mine.toml"), include_str!("../../shared/skirmish/rules.toml")).unwrap();
    let options = "--map generated:4:9 --rules mine.toml --players 4 --teams 0,0,1,1 --tick-rate 30 --max-ticks 6";
    let server = serve(folder, &format!("{ANYWHERE} {options}"));
    let teams = |it: &Value| Value::from_iter(it["seats"].as_array().unwrap().iter().map(|seat| seat["team"].clone()));
    let usual = server.post("/v1/matches", json!({}));
    assert_eq!(teams(&usual), json!([0, 0, 1, 1]));

    let bots = json!([{"bot": ""}, {"bot": ""}]);
    for (request, map, tick_rate, ticks) in [
        (json!({"seats": bots}), &usual["map"], 30, 6),
        (json!({"seats": bots, "map": "duel", "tick_rate": 20, "max_ticks": 4}), &json!("duel"), 20, 4),
    ] {
        server.post("/v1/matches", request);
        let replay = &server.host.event("match_ended")["replay"];
        let info = run(folder, &format!("replay info --json {replay}")).last_event(0);
        assert_eq!([&info["map"], &info["tick_rate"], &info["ticks"]], [map, &json!(tick_rate), &json!(ticks)]);
    }
    fs::remove_file(folder.join("mine.toml")).unwrap();
    assert!(server.refusal("/v1/matches", json!({})).1.contains("mine.toml"));
}
