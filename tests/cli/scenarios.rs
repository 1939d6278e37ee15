//! `phalanx sim`, and the files that it writes.

use std::fs::{self, File};
use std::io::BufReader;

use tempfile::TempDir;

use crate::program::run;

/// A crowd that queues at a gap, and one unit that has the ground to itself.
const GAP: &str = r#"
    map = "field"
    ticks = 500
    wall = [{ cells = [30, 0, 2, 128] }, { cells = [30, 20, 2, 1], blocked = false }]
    spawn = [
        { name = "crowd", block = { from = [20.5, 18.5], count = 25, columns = 5 } },
        { name = "scout", player = 1, at = [[60.5, 80.5]] },
    ]
    order = [{ units = ["crowd"], do = "move", to = [42, 20] }, { units = ["scout"], do = "move", to = [80.5, 80.5] }]
"#;

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("gap.toml"), GAP).unwrap();
    folder
}

#[test]
fn the_picture_shows_walls_tracks_units_and_the_queue() {
    let folder = folder();
    run(folder.path(), "sim gap.toml --json --png out.png --scale 9").last_event(0);
    let file = BufReader::new(File::open(folder.path().join("out.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    assert_eq!((frame.width, frame.height), (128 * 9, 128 * 9));
    let at = |x: usize, y: usize| -> [u8; 3] { bytes.as_chunks().0[(y * 9 + 4) * 128 * 9 + x * 9 + 4] };

    let (ground, track, queue) = (at(100, 100), at(70, 80), at(28, 20));
    assert_ne!(at(30, 100), ground, "the wall");
    assert_eq!(at(80, 80), [0x00, 0x9e, 0x73], "the scout, in the second player's green");
    assert!(track != ground && track[1] > track[0], "{track:?} is no green track");
    assert!(queue[0] > queue[2].saturating_add(20), "{queue:?} is no warm colour");
}

#[test]
fn a_recorded_scenario_verifies_to_the_same_hash() {
    let folder = folder();
    let ended = run(folder.path(), "sim gap.toml --json --record gap.replay").last_event(0);
    let verified = run(folder.path(), "verify gap.replay --json").last_event(0);
    assert_eq!(ended["arrived"], 26);
    assert_eq!(verified["event"], "verified");
    assert_eq!((&verified["ticks"], &verified["hash"]), (&ended["ticks"], &ended["hash"]));
}

#[test]
fn a_picture_and_a_trace_replace_only_their_own_kind_and_a_replay_nothing() {
    let folder = folder();
    let sim = |more: &str| run(folder.path(), &format!("sim gap.toml --json {more}"));
    sim("--png out.png --trace out.jsonl --record out.replay").last_event(0);
    sim("--png out.png --trace out.jsonl").last_event(0);

    let contents = || ["gap.toml", "out.jsonl", "out.replay"].map(|name| fs::read(folder.path().join(name)).unwrap());
    let before = contents();
    sim("--png gap.toml --record new.replay").assert_could_not_run(&["gap.toml", "not a PNG"]);
    sim("--trace out.replay").assert_could_not_run(&["out.replay", "not a trace"]);
    sim("--trace out.jsonl --record out.replay").assert_could_not_run(&["out.replay", "exists"]);
    sim("--trace gap.toml --record new.replay").assert_could_not_run(&["gap.toml", "not a trace"]);
    assert!(contents() == before, "a refused run has changed a file");
    assert!(!folder.path().join("new.replay").exists(), "a refused run has left a replay behind");
}
