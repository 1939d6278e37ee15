//! Release 1's matches in this version of the simulation.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use phalanx_client::{Offline, Pace};
use phalanx_engines::earlier_version;
use phalanx_lockstep::limits::MAX_SNAPSHOT_BYTES;
use phalanx_lockstep::{Compressed, Game, MatchSetup, OldMatch, Simulation, StateDump, Turn, rules};
use phalanx_recording::{Reader, Record, Upgrade, Writer};
use phalanx_sandbox::Sandbox;
use phalanx_skirmish::{Rules, Skirmish};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::{copy, stored_folder};
use crate::api::serve;
use crate::program::{run, start};

fn release_1() -> TempDir {
    let folder = tempdir().unwrap();
    copy(&stored_folder().join("0.1.0"), folder.path());
    folder
}

fn load(path: &Path) -> Offline<Skirmish> {
    Offline::load(Arc::new(Skirmish::default()), path, Pace::Stepped).unwrap()
}

fn advance(offline: &mut Offline<Skirmish>, ticks: u32) {
    offline.advance(ticks);
    while offline.poll().unwrap().is_some() {}
}

/// Each unit's owner, place and health at a tick of a replay.
fn armies(folder: &Path, file: &str, tick: u32) -> Vec<Value> {
    let state = run(folder, &format!("replay dump {file} state --at {tick}")).last_event(0);
    let units = state["units"].as_object().unwrap();
    units.iter().map(|(id, unit)| json!([id, unit["owner"], unit["position"], unit["health"]])).collect()
}

fn upgrades_at(tick: u32) -> Value {
    json!([{"tick": tick, "game_version": Skirmish::default().version()}])
}

/// A copy of an unsigned replay, with a valid hash chain, in which the upgrade record is changed.
fn with_changed_upgrade(replay: &[u8], change: impl Fn(&mut Upgrade)) -> Vec<u8> {
    let (mut reader, header) = Reader::new(replay).unwrap();
    let mut writer = Writer::new(Vec::new(), &header).unwrap();
    while let Some(mut record) = reader.next_record().unwrap() {
        if let Record::Upgrade(upgrade) = &mut record {
            change(upgrade);
        }
        writer.copy(&record).unwrap();
    }
    writer.get_ref().clone()
}

#[test]
fn an_upgraded_save_keeps_its_armies_and_its_original_until_the_match_is_decided() {
    let folder = release_1();
    let folder = folder.path();
    let (path, copy) = (folder.join("match.save"), folder.join("match.save.version-1"));
    let original = fs::read(&path).unwrap();
    let before = [650, 700].map(|tick| armies(folder, "match.save", tick));
    let mut loaded = load(&path);
    assert_eq!(fs::read(&path).unwrap(), original);
    advance(&mut loaded, 50);
    loaded.save(&path).unwrap();
    assert_eq!(fs::read(&copy).unwrap(), original);

    let mut loaded = load(&path);
    advance(&mut loaded, 900);
    assert!(!copy.exists());
    fs::write(folder.join("loaded.phx"), loaded.replay()).unwrap();
    assert_eq!([650, 700].map(|tick| armies(folder, "loaded.phx", tick)), before);
    assert_ne!(armies(folder, "loaded.phx", 850), before[1]);
    for jobs in [1, 3] {
        let verified = run(folder, &format!("verify loaded.phx --json --jobs {jobs}")).last_event(0);
        assert_eq!((&verified["upgrades"], &verified["hash"]), (&upgrades_at(700), &json!(loaded.hash().to_string())));
    }
    let commands = run(folder, "replay dump loaded.phx commands --from 600").lines;
    let commands = Vec::from_iter(commands.iter().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(commands.iter().all(|line| line["command"]["do"].is_string()), "{commands:?}");
    assert!(commands.iter().any(|line| line["tick"].as_u64() > Some(700)), "the bot has stopped playing");
    for task in ["stats loaded.phx", "dump loaded.phx events --from 600", "png loaded.phx end.png --at 800"] {
        assert_eq!(run(folder, &format!("replay {task}")).status, Some(0), "{task}");
    }
}

#[test]
fn verify_repeats_an_upgrade_and_rejects_a_record_that_says_otherwise() {
    let folder = release_1();
    let folder = folder.path();
    let mut loaded = load(&folder.join("match.save"));
    advance(&mut loaded, 900);
    let richer_rules = |upgrade: &mut Upgrade| {
        let setup = upgrade.setup.to_setup().unwrap();
        let mut richer: Rules = rules::decode(&setup.rules).unwrap();
        richer.economy.deposit_gold += 1;
        upgrade.setup = Compressed::from_setup(&MatchSetup { rules: rules::encode(&richer).unwrap(), ..setup });
    };
    let other_state = |upgrade: &mut Upgrade| {
        let mut state = upgrade.snapshot.state.unpack(MAX_SNAPSHOT_BYTES).unwrap();
        *state.last_mut().unwrap() ^= 1;
        upgrade.snapshot.state = Compressed::new(&state);
    };
    let verify = |change: &dyn Fn(&mut Upgrade), jobs: u8| {
        fs::write(folder.join("changed.phx"), with_changed_upgrade(loaded.replay(), change)).unwrap();
        run(folder, &format!("verify changed.phx --json --jobs {jobs}"))
    };
    verify(&|_| {}, 3).last_event(0);
    for (change, jobs) in [(&richer_rules as &dyn Fn(&mut Upgrade), 3), (&other_state, 3), (&other_state, 1)] {
        let reason = verify(change, jobs).last_event(1)["reason"].to_string();
        assert!(reason.contains("the upgrade at tick 700 is not the one that the simulation makes"), "{reason}");
    }
}

#[test]
fn a_host_keeps_the_original_journal_across_restarts_until_the_upgraded_match_has_ended() {
    let folder = release_1();
    let folder = folder.path();
    let (original, copy) =
        (fs::read(folder.join("data/replays/paused.phx")).unwrap(), folder.join("data/originals/paused/version-1.phx"));
    let info = run(folder, "replay info data/replays/paused.phx --json").last_event(0);
    let tick = info["ticks"].as_u64().unwrap() as u32;
    let before = armies(folder, "data/replays/paused.phx", tick);
    let options = "--listen 127.0.0.1:0 --data data --speed 50";
    serve(folder, options).host.kill();
    let server = serve(folder, options);
    assert_eq!(fs::read(&copy).unwrap(), original);

    let paused = server.get("/v1/matches/paused");
    let token = fs::read_to_string(folder.join("data/tokens/paused/seat-0")).unwrap();
    fs::write(folder.join("token"), token).unwrap();
    let bot = start(folder, &format!("bot {} --json --token-file token", paused["url"]));
    let spectator = start(folder, &format!("spectate {} --json", paused["spectator_url"]));
    server.wait_until("/v1/matches/paused", |it| it["seats"][0]["connected"] == true && it["spectators"] == 1);
    server.post("/v1/matches/paused/unpause", json!({}));
    let ended = bot.wait().last_event(0);
    assert_eq!(spectator.wait().last_event(0)["hash"], ended["hash"]);
    let verified = run(folder, "verify data/replays/paused.phx --json").last_event(0);
    assert_eq!((&verified["upgrades"], &verified["hash"]), (&upgrades_at(tick), &ended["hash"]));
    assert_eq!(armies(folder, "data/replays/paused.phx", tick), before);
    server.wait_until("/v1/matches", |_| !copy.exists());
}

#[test]
fn a_stored_lobby_starts_in_this_version_with_its_token() {
    let folder = release_1();
    let folder = folder.path();
    let server = serve(folder, "--listen 127.0.0.1:0 --data data --speed 50");
    let url = server.get("/v1/matches/lobby")["url"].clone();
    let ended = run(folder, &format!("bot {url} --json --token-file data/tokens/lobby/seat-0")).last_event(0);
    let verified = run(folder, "verify data/replays/lobby.phx --json").last_event(0);
    assert_eq!([&verified["engine"], &verified["upgrades"]], [&json!("native"), &json!([])]);
    assert_eq!(verified["hash"], ended["hash"]);
}

#[test]
fn a_takeover_starts_from_a_replay_of_version_1_and_another_from_that_one() {
    let folder = release_1();
    let folder = folder.path();
    let take_over = |name: &str, from: &str, tick: u32| {
        let options = format!("--match {name} --from {from} --at {tick} --open-seats --bots 2");
        let ended = run(folder, &format!("serve --listen 127.0.0.1:0 --speed 50 --json --once {options}"));
        assert_eq!(ended.status, Some(0), "{ended:?}");
        let replay = format!("phalanx-data/replays/{name}.phx");
        assert_eq!(armies(folder, &replay, tick), armies(folder, from, tick));
        let verified = run(folder, &format!("verify {replay} --json")).last_event(0);
        assert_eq!((&verified["taken_over_at"], &verified["ticks"]), (&json!(tick), &json!(900)));
        verified["upgrades"].clone()
    };
    assert_eq!(take_over("first", "finished.phx", 300), upgrades_at(300));
    let parted = run(folder, "replay diff finished.phx phalanx-data/replays/first.phx --json").last_event(1);
    assert_eq!(parted["cause"], "one of them was upgraded to another version there");
    assert_eq!(take_over("later", "phalanx-data/replays/first.phx", 500), upgrades_at(300));
    assert_eq!(take_over("earlier", "phalanx-data/replays/first.phx", 100), upgrades_at(100));
}

#[test]
fn a_sandbox_match_of_version_1_goes_on_from_where_its_units_stood() {
    let replay = fs::read(stored_folder().join("../../replays/archive/sandbox/1/crowd.phx")).unwrap();
    let (game, (mut reader, header)) = (Sandbox::default(), Reader::new(replay.as_slice()).unwrap());
    let old_game = earlier_version(&game, 1).unwrap();
    let mut old_sim = old_game.create(&header.setup).unwrap();
    while old_sim.tick().0 < 10 {
        if let Some(Record::Turn { turn, .. }) = reader.next_record().unwrap() {
            old_sim.step(&turn);
        }
    }
    let places = |state: StateDump| Vec::from_iter(state.units.into_values().map(|mut unit| unit.remove("position")));
    let (_, mut sim) = game.upgrade(OldMatch::capture(&old_game, &header.setup, &old_sim).unwrap()).unwrap();
    let before = places(old_sim.dump());
    assert_eq!(places(sim.dump()), before);
    for _ in 0..60 {
        sim.step(&Turn::empty(sim.tick()));
    }
    let moved = places(sim.dump()).iter().zip(&before).filter(|(now, then)| now != then).count();
    assert!(moved > before.len() / 2, "{moved} of {}", before.len());
}
