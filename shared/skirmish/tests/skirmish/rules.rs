//! Rules files, good and bad.

use std::path::PathBuf;

use phalanx_lockstep::{Game, MatchSetup};
use phalanx_maps::Map;
use phalanx_nav::{Cell, Grid, Rect, Terrain};
use phalanx_skirmish::{Command, Goal, Rules, Skirmish};

use crate::common::*;

fn saved(folder: &tempfile::TempDir, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join("mine.toml");
    std::fs::write(&path, bytes).unwrap();
    path
}

#[test]
fn a_fault_is_named_with_its_file_line_and_cause() {
    let cases = [
        ("seconds = 60", "seconds = 0", 1, "0 is outside the limits of 1 to 604800"),
        ("soldier = 1", "soldeir = 1", 3, "did you mean `soldier`?"),
        ("soldier = 1", "soldier = 0", 2, "an army of 0 is outside the limits"),
        ("soldier = 1", "soldier = 70000", 2, "an army of 70000 is outside the limits"),
        ("radius = 0.4", "radius = 1.6", 5, "a radius of 1.6 is outside the limits"),
        ("speed = 4", "speed = 0", 6, "a speed of 0 is outside the limits"),
        ("speed = 4", "speed = nan", 6, "nan"),
        ("speed = 4", "speed = = 4", 6, "speed"),
        ("health = 100", "health = 0", 7, "0 is outside the limits of 1 to"),
        ("health = 100", "helth = 100", 7, "did you mean `health`?"),
        ("damage = 10", "damage = \"lots\"", 8, "lots"),
        ("range = 0.5", "range = -1", 9, "-1 is outside the limits of 0 to 64"),
        ("reload = 0.5", "reload = 501", 10, "501 is outside the limits of 0 to 500"),
        ("sight = 5\n", "", 4, "sight"),
        ("points = 7", "points = 7\nclass = \"boat\"", 13, "unknown class `boat`"),
        ("points = 7", "points = 7\n[classes.boat]", 13, "a class needs `costs`"),
        ("points = 7", "points = 7\n[classes.boat]\ncosts = { watr = 1 }", 14, "did you mean `water`?"),
        ("points = 7", "points = 7\n[classes.boat]\ncosts = { water = 25 }", 14, "must be from 1 to 24"),
        ("points = 7", "points = 7\n[formations]\nv = { shape = { wedge = 0 } }", 14, "at least 1 wider"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (good, bad, line, cause) in cases {
        let message = Rules::load(&saved(&folder, LONE_SOLDIERS.replace(good, bad))).unwrap_err().to_string();
        assert!(message.contains(&format!("mine.toml, line {line}")) && message.contains(cause), "{bad}: {message}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let (folder, text) =
        (tempfile::tempdir().unwrap(), format!("\u{feff}{}", Rules::DEFAULT_TEXT.replace('\n', " \r\n")));
    let wide = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [text.into_bytes(), wide] {
        assert_eq!(Rules::load(&saved(&folder, bytes)).unwrap(), Rules::default());
    }
}

#[test]
fn damaged_rules_in_a_setup_are_refused_or_playable() {
    let (setup, mut counts) = (on_a_field(LONE_SOLDIERS, &[(20, 10), (23, 10)], 30), [0; 2]);
    for (place, mask) in (0..setup.rules.len()).flat_map(|place| [1, 0x40, 0x80].map(|mask| (place, mask))) {
        let mut rules = setup.rules.clone();
        rules[place] ^= mask;
        let sim = Skirmish::default().create(&MatchSetup { rules, ..setup.clone() });
        counts[usize::from(sim.map(|mut sim| wait(&mut sim, 30)).is_ok())] += 1;
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}

#[test]
fn a_units_class_decides_what_it_crosses() {
    let mut grid = Grid::new(64, 32).unwrap();
    grid.fill(Rect::new(20, 0, 3, 32), Terrain::WATER);
    grid.fill(Rect::new(30, 0, 3, 32), Terrain::WALL);
    let map = Map::new("moat", grid, vec![Cell::new(8, 8), Cell::new(60, 28)]).unwrap().to_bytes();
    for (class, reached) in
        [("costs = { ground = 1 }", 19), ("costs = { ground = 1, water = 3 }", 29), ("flies = true", 40)]
    {
        let rules = format!("{LONE_SOLDIERS}class = \"own\"\n[classes.own]\n{class}\n");
        let setup = MatchSetup { map: map.clone(), ..on_a_field(&rules, &[(8, 8), (60, 28)], 600) };
        let mut sim = Skirmish::default().create(&setup).unwrap();
        step(&mut sim, [input(0, &Command::Move(unit(0), Goal::at(Cell::new(40, 8).centre())))]);
        wait(&mut sim, 300);
        assert_eq!(Cell::of(place(&sim, 0)), Cell::new(reached, 8), "{class}");
    }
}
