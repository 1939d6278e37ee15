//! `phalanx replay`.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use phalanx_client::{Offline, Pace, Participant};
use phalanx_lockstep::testing::Tally;
use phalanx_lockstep::{Game, MatchOptions, Note, NoteKind, PlayerId, Tick, codec};
use phalanx_math::Vec2;
use phalanx_recording::{Header, Writer};
use phalanx_sim::UnitId;
use phalanx_skirmish::{Command, MoveArgs, Skirmish};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::program::run;

/// A match of 700 ticks. At tick 620 player 0 sends a soldier to `x`, and gives a wrong order.
fn record(x: i32) -> Vec<u8> {
    let game = Arc::new(Skirmish::default());
    let setup = game.setup(&MatchOptions::default().with_max_ticks(700)).unwrap();
    let seats = vec![Participant::Local("=SUM(A1), \"Zoë\"".into()), Participant::Bot("rusher".into())];
    let mut offline = Offline::new(game, setup, seats, Pace::Stepped).unwrap();
    let advance = |offline: &mut Offline<Skirmish>, ticks| {
        offline.advance(ticks);
        while offline.poll().unwrap().is_some() {}
    };
    advance(&mut offline, 620);
    let go = Command::Move(MoveArgs::new(vec![UnitId(1)].into(), Vec2::from_ints(x, 20)));
    offline.submit(codec::encode(&go)).unwrap();
    offline.submit(vec![99]).unwrap();
    advance(&mut offline, 80);
    offline.replay().to_vec()
}

fn folder() -> TempDir {
    let (folder, whole) = (tempdir().unwrap(), record(20));
    fs::write(folder.path().join("cut.phx"), &whole[..whole.len() - 500]).unwrap();
    fs::write(folder.path().join("a.phx"), whole).unwrap();
    folder
}

fn lines(folder: &Path, arguments: &str) -> Vec<Value> {
    let exited = run(folder, arguments);
    assert_eq!(exited.status, Some(0), "{exited:?}");
    exited.lines.iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn info_describes_a_whole_replay_and_a_cut_one() {
    let folder = folder();
    let info = run(folder.path(), "replay info a.phx --json").last_event(0);
    assert_eq!(
        [&info["map"], &info["ticks"], &info["outcome"]["ending"]],
        [&json!("duel"), &json!(700), &json!("tick_limit")]
    );
    assert_eq!(info["players"][1]["name"], "rusher");
    let cut = run(folder.path(), "replay info cut.phx --json").last_event(0);
    assert!(
        cut["unfinished"].as_str().unwrap().contains("cut short")
            && (621..700).contains(&cut["ticks"].as_u64().unwrap())
    );

    fs::write(folder.path().join("notes.txt"), "no replay").unwrap();
    run(folder.path(), "replay info notes.txt").assert_could_not_run(&["notes.txt: it is not a Phalanx replay"]);
    assert_eq!(run(folder.path(), "verify notes.txt --json").last_event(2)["conclusive"], false);
    assert_eq!(run(folder.path(), "verify cut.phx --json").last_event(1)["conclusive"], true);
}

#[test]
fn info_counts_pauses_and_drops_and_knows_who_joined_late() {
    let (folder, setup) = (tempdir().unwrap(), Tally::default().setup(&MatchOptions::default()).unwrap());
    let (mut header, left) = (Header::new(setup), NoteKind::Left { silent_from: Tick(420) });
    (header.match_id, header.started_unix_s) = ("final".to_owned(), 1_709_251_199);
    let mut writer = Writer::create(&folder.path().join("t.phx"), &header).unwrap();
    for kind in [NoteKind::Joined { name: "Ada".into() }, left.clone(), NoteKind::Paused, left] {
        writer.note(&Note { tick: Tick(620), player: Some(PlayerId(1)), kind }).unwrap();
    }
    let lines = run(folder.path(), "replay info t.phx").lines;
    for line in [
        "player 1 \"Ada\": team 1, pauses 1, drops 2, desyncs 0",
        "match    \"final\"",
        "started  2024-02-29 23:59:59 UTC",
        "0:00:31  tick 620  player 1 paused the match",
        "0:00:31  tick 620  player 1 lost the connection, and was last heard at tick 420",
    ] {
        assert!(lines.iter().any(|it| it == line), "{lines:?}");
    }
}

#[test]
fn dump_prints_commands_events_and_a_state() {
    let folder = folder();
    let mut commands = lines(folder.path(), "replay dump cut.phx --from 620 --to 621");
    commands.retain(|line| line["player"] == 0);
    assert_eq!([&commands[0]["command"]["do"], &commands[0]["command"]["units"]], [&json!("move"), &json!([1])]);
    assert!(commands.len() == 2 && commands[1]["bytes"] == "63" && commands[1]["refused"].is_string(), "{commands:?}");

    let mut events = lines(folder.path(), "replay dump a.phx events");
    assert!(events[0]["event"] == "finished" && events.last().unwrap()["tick"].as_u64() > Some(400), "{events:?}");
    events.retain(|event| event["tick"].as_u64() > Some(400));
    assert_eq!(lines(folder.path(), "replay dump a.phx events --from 400"), events);

    let state = lines(folder.path(), "replay dump a.phx state --at 650").remove(0);
    assert_eq!([&state["tick"], &state["units"]["0"]["health"]], [650, 1500]);
    run(folder.path(), "replay dump a.phx state --at 701").assert_could_not_run(&["ends at tick 700"]);
}

#[test]
fn a_tick_beyond_a_cut_or_damage_is_refused_with_that_reason() {
    let folder = folder();
    let mut bytes = fs::read(folder.path().join("a.phx")).unwrap();
    let place = bytes.len() - 500;
    bytes[place] ^= 1;
    fs::write(folder.path().join("damaged.phx"), bytes).unwrap();
    for command in ["dump FILE state --at 700", "dump FILE commands --from 700", "png FILE a.png --at 700"] {
        let of = |file| run(folder.path(), &format!("replay {}", command.replace("FILE", file)));
        of("cut.phx").assert_could_not_run(&["cut short", "ends at tick"]);
        let damaged = of("damaged.phx");
        assert!(damaged.status == Some(1) && damaged.errors.contains("damaged at byte"), "{damaged:?}");
    }
}

#[test]
fn stats_count_orders_and_keep_a_name_from_becoming_a_formula() {
    let folder = folder();
    let rows = lines(folder.path(), "replay stats a.phx --every 30 --json");
    let of = |field: &str| Vec::from_iter(rows.iter().map(|row| row[field].as_u64().unwrap()));
    assert_eq!((of("tick"), of("player")), (vec![600, 600, 700, 700], vec![0, 1, 0, 1]));
    assert_eq!([of("orders_a_minute")[0], of("orders_a_minute")[2], of("gathered")[2]], [0, 24, 0]);
    assert!(rows.iter().all(|row| row["event"] == "stats"));
    assert!(of("gathered")[3] > of("gathered")[1]);
    let csv = run(folder.path(), "replay stats a.phx --csv").lines;
    assert!(csv[0].starts_with("time,tick,player,name,orders_a_minute,") && csv[0].contains("army"), "{csv:?}");
    assert!(csv[1].starts_with("0:00:35,700,0,\"'=SUM(A1), \"\"Zoë\"\"\",3,"), "{csv:?}");
}

#[test]
fn diff_names_the_tick_the_unit_and_the_field() {
    let folder = folder();
    let folder = folder.path();
    fs::write(folder.join("b.phx"), record(21)).unwrap();
    assert_eq!(run(folder, "replay diff a.phx cut.phx --json").last_event(0)["event"], "same");
    let found = run(folder, "replay diff a.phx b.phx --json").last_event(1);
    assert_eq!([&found["tick"], &found["difference"]["unit"]], [621, 1]);
    assert_eq!([&found["cause"], &found["difference"]["component"]], ["other commands led there", "motion"]);

    let mut state = lines(folder, "replay dump a.phx state --at 650").remove(0);
    fs::write(folder.join("true.json"), format!("\u{feff}{state:#}\r\n")).unwrap();
    state["units"]["3"]["health"] = 7.into();
    fs::write(folder.join("false.json"), state.to_string()).unwrap();
    assert_eq!(run(folder, "replay diff true.json a.phx --json").last_event(0)["tick"], 650);
    let found = run(folder, "replay diff true.json false.json --json").last_event(1);
    assert_eq!([&found["difference"]["first"], &found["difference"]["second"]], [50, 7]);
    assert_eq!(
        run(folder, "replay diff true.json false.json").lines,
        ["they part at tick 650: unit 3: health is 50 against 7"]
    );
}

#[test]
fn diff_reads_a_state_that_a_tool_has_rewritten_and_says_what_is_wrong_with_one() {
    let folder = folder();
    let folder = folder.path();
    let mut state = lines(folder, "replay dump a.phx state --at 650").remove(0);
    assert_eq!((&state["units"]["3"]["health"], &state["units"]["1"]["body"]["speed"]), (&json!(50), &json!(3.0)));
    (state["tick"], state["units"]["3"]["health"]) = (650.0.into(), 50.0.into());
    state["units"]["1"]["body"]["speed"] = 3.into();
    fs::write(folder.join("state.json"), state.to_string()).unwrap();
    assert_eq!(run(folder, "replay diff state.json a.phx --json").last_event(0)["tick"], 650);

    fs::write(folder.join("state.json"), format!("\n// saved by me\n{state}")).unwrap();
    run(folder, "replay diff state.json a.phx").assert_could_not_run(&["state.json", "nor a state", "line 2"]);
    fs::write(folder.join("state.json"), b"{\xff}").unwrap();
    run(folder, "replay diff state.json a.phx").assert_could_not_run(&["state.json", "nor a state", "UTF-8"]);
}

#[test]
fn png_draws_the_tick_that_is_asked_for() {
    let folder = folder();
    let colour_at = |tick: u32, x: usize, y: usize| {
        run(folder.path(), &format!("replay png a.phx a.png --scale 4 --at {tick} --json")).last_event(0);
        let file = std::io::Cursor::new(fs::read(folder.path().join("a.png")).unwrap());
        let mut pixels = vec![0; 384 * 384 * 3];
        png::Decoder::new(file).read_info().unwrap().next_frame(&mut pixels).unwrap();
        pixels[(y * 384 + x) * 3..][..3].to_vec()
    };
    let blue = [0x00, 0x72, 0xb2];
    assert!(colour_at(0, 66, 66) == blue && colour_at(600, 80, 80) != blue && colour_at(700, 80, 80) == blue);
    run(folder.path(), "replay png a.phx cut.phx").assert_could_not_run(&["not a PNG"]);
}
