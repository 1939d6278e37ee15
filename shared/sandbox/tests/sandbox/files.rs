//! Scenario files, good and bad.

use std::fs;

use phalanx_sandbox::{Sandbox, Scenario};

use crate::run::ScenarioRun;

const GOOD: &str = r#"map = "yard.map"
ticks = 30

[[spawn]]
name = "red"
radius = 0.4
at = [[1.5, 1.5], [2.5, 1.5]]

[[order]]
units = ["red"]
do = "move"
to = [6.5, 2.5]

[[wall]]
cells = [4, 0, 1, 2]
"#;

const YARD: &str = "type octile\nheight 4\nwidth 8\nmap\n........\n........\n........\n........\n";

/// Loads a scenario that lies beside its map.
fn load(bytes: &[u8]) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("yard.map"), YARD).unwrap();
    fs::write(folder.path().join("torn.map"), &YARD[..YARD.len() - 4]).unwrap();
    fs::write(folder.path().join("test.toml"), bytes).unwrap();
    Scenario::load(&folder.path().join("test.toml")).map_err(|error| error.to_string())
}

#[test]
fn a_file_saved_on_windows_plays_like_a_clean_one() {
    let hashes = |bytes: &[u8]| ScenarioRun::on(&Sandbox::default(), &load(bytes).unwrap()).hashes;
    let windows = format!("\u{feff}{}", GOOD.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(hashes(windows.as_bytes()), hashes(GOOD.as_bytes()));
    assert_eq!(hashes(&utf16), hashes(GOOD.as_bytes()));
}

#[test]
fn a_fault_is_told_once_with_its_file_line_and_cause() {
    let (at, to) = ("at = [[1.5, 1.5], [2.5, 1.5]]", "to = [6.5, 2.5]");
    for (good, bad, line, cause) in [
        ("yard.map", "nowhere.map", 1, "no such file"),
        ("yard.map", "torn.map", 1, "torn.map, line 8: the row has 5 cells"),
        ("ticks = 30", "ticks = 0", 2, "outside the limits of 1 to"),
        ("ticks = 30", "ticks = 3 0", 2, "`ticks = 3 0`"),
        ("ticks = 30", "", 1, "missing field `ticks`"),
        ("ticks = 30", "ticks = 30\ntick_rate = 500", 3, "limits of 10 to 120"),
        ("radius = 0.4", "raduis = 0.4", 6, "did you mean `radius`?"),
        ("radius = 0.4", "radius = 2", 6, "a radius of 2"),
        ("radius = 0.4", "speed = nan", 6, "NaN"),
        ("radius = 0.4", "player = 16", 6, "limits of 0 to 15"),
        ("radius = 0.4", "class = \"naval\"", 6, "ground, amphibious, air"),
        (at, "", 4, "either `at` or `block`"),
        (at, "at = [[1.5, 1.5],\n[9, 1]]", 8, "outside the map, which is 8 by 4"),
        (at, "at = [[1.5, 1.5, 3]]", 7, "[x, y]"),
        (at, "block = { from = [1, 1], count = 9, columns = 2 }", 7, "unit 8 of the block"),
        (at, "block = { from = [1, 1], count = 4000000000, columns = 2 }", 4, "at most 1000000 units"),
        ("[\"red\"]", "[\"rde\"]", 10, "did you mean `red`?"),
        ("\"move\"", "\"mvoe\"", 11, "did you mean `move`?"),
        ("\"move\"", "\"hold\"", 9, "takes only `tick` and `units`"),
        (to, "", 9, "either `to` or `each`"),
        (to, "to = [1e9, 1]", 12, "1000000000"),
        (to, "each = [[1, 1]]", 12, "1 goals for 2 units"),
        (to, "to = [1, 1]\nformation = \"wegde\"", 13, "did you mean `wedge`?"),
        ("[4, 0, 1, 2]", "[4, 0, 1]", 15, "[x, y, width, height]"),
        ("[4, 0, 1, 2]", "[4, 0, 1, 5]", 15, "a part of the wall is outside the map"),
    ] {
        let message = load(GOOD.replace(good, bad).as_bytes()).expect_err(bad);
        assert!(message.contains(&format!("test.toml, line {line} (")), "{bad}: {message}");
        assert!(message.contains(cause) && !message.contains('\n'), "{bad}: {message}");
    }
}

#[test]
fn the_example_in_the_manual_runs() {
    let manual = include_str!("../../../../docs/scenarios.md");
    let example = manual.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    ScenarioRun::of(example).all_ended(phalanx_sim::MoveResult::Arrived);
}
