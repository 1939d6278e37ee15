//! A user's key, and what an admin does with keys, seats' options, metadata and rulings.

use std::fs;

use serde_json::json;
use tempfile::tempdir;

use crate::api::serve;
use crate::program::{run, start};

#[test]
fn a_key_is_made_once_and_moves_to_another_machine_without_a_loss() {
    let [here, there] = [(); 2].map(|()| tempdir().unwrap());
    let identity = |folder: &tempfile::TempDir, task: &str| run(folder.path(), &format!("identity --json {task}"));
    let [key, other_key] = [&here, &there].map(|folder| identity(folder, "").last_event(0)["key"].clone());
    assert_ne!(key, other_key);
    assert_eq!(identity(&here, "export mine.key").last_event(0)["key"], key);
    identity(&here, "export mine.key").assert_could_not_run(&["mine.key"]);
    #[cfg(unix)]
    for file in ["identity", "mine.key"] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(here.path().join(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    let text = fs::read_to_string(here.path().join("mine.key")).unwrap();
    fs::write(there.path().join("cut.key"), &text[..40]).unwrap();
    identity(&there, "import cut.key").assert_could_not_run(&["cut.key"]);
    fs::write(there.path().join("mailed.key"), format!("\u{feff}{}\r\n\r\n", text.trim())).unwrap();
    let imported = identity(&there, "import mailed.key").last_event(0);
    assert_eq!([&imported["key"], &identity(&there, "").last_event(0)["key"]], [&key; 2]);
    let restored = identity(&there, &format!("import '{}'", imported["backup"].as_str().unwrap()));
    assert_eq!(restored.last_event(0)["key"], other_key);
}

#[test]
fn keys_options_and_metadata_reach_the_result_and_an_admin_rules_on_it() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let server = serve(folder, "--listen 127.0.0.1:0 --speed 20");
    let admin = |task: &str| run(folder, &format!("admin --json --url {} {task}", server.url));
    let (status, reason) = server.refusal("/v1/matches", json!({"seats": [{"options": {"handicap": "99%"}}, {}]}));
    assert!(status == 422 && reason.contains("it can be 0%, 10%"), "{reason}");
    assert_eq!(server.refusal("/v1/matches", json!({"metadata": "x".repeat(20_000)})).0, 422);

    let metadata = json!({"league": ["autumn", 3]});
    let seats = json!([{"options": {"handicap": "30%"}, "colour": 7}, {}]);
    let created =
        server.post("/v1/matches", json!({"match": "m", "max_ticks": 40, "seats": seats, "metadata": metadata}));
    let url = created["url"].as_str().unwrap();
    let bots = [("Ada L/1", 0), ("Bo", 1)]
        .map(|(name, seat)| start(folder, &format!("bot {url} --name '{name}' --seat {seat} --identity {seat}.key")));
    assert_eq!(bots.map(|bot| bot.wait().status), [Some(0); 2]);
    assert_eq!(server.host.event("match_ended")["metadata"], metadata);
    let result = server.get("/v1/results/m");
    assert_eq!((&result["metadata"], &result["options"]), (&metadata, &json!([{"handicap": "30%"}, {}])));
    let key = &result["players"][0]["key"];
    let info = run(folder, "replay info --json phalanx-data/replays/m.phx").last_event(0);
    assert_eq!((&info["players"][0]["key"], key.as_str().map(str::len)), (key, Some(64)));

    let awarded = admin("award m 0 'by the rules'").last_event(0);
    assert_eq!((&awarded["ruling"]["winners"], &awarded["outcome"]), (&json!([0]), &result["outcome"]));
    assert_eq!(&admin("leaderboard").last_event(0)["players"][0]["key"], key);
    assert_eq!(admin("player 'Ada L/1'").last_event(0)["matches"][0]["seats"][0]["has_won"], true);
    admin("void m").last_event(0);
    assert_eq!(admin("leaderboard duel").last_event(0)["players"], json!([]));
    admin("void other").assert_could_not_run(&["match other has no result"]);

    assert_eq!(&admin("ban 'Ada L/1' cheating").last_event(0)["key"], key);
    let url = server.post("/v1/matches", json!({}))["url"].as_str().unwrap().to_owned();
    run(folder, &format!("bot {url} --identity 0.key --name Cy")).assert_could_not_run(&["cheating"]);
    run(folder, &format!("bot {url} --identity new.key --name Bo"))
        .assert_could_not_run(&["belongs to another", "--name"]);
    admin("ban nobody").assert_could_not_run(&["belongs to nobody"]);
}
