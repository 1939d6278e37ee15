//! Rules files, good and bad.

use std::path::PathBuf;

use phalanx_lockstep::{Game, MatchOptions, MatchSetup, Simulation};
use phalanx_maps::Map;
use phalanx_nav::{Cell, Grid, Rect, Terrain};
use phalanx_skirmish::{Command, MoveArgs, Rules, Skirmish};

use crate::common::*;

fn saved(folder: &tempfile::TempDir, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join("mine.toml");
    std::fs::write(&path, bytes).unwrap();
    path
}

#[test]
fn a_fault_is_named_with_its_file_line_and_cause() {
    let cases = [
        ("seconds = 60", "seconds = 0", 2, "0 is outside the limits of 1 to 604800"),
        ("soldier = 1", "soldeir = 1", 4, "did you mean `soldier`?"),
        ("soldier = 1", "soldier = 0", 3, "a start of 0 is outside the limits"),
        ("soldier = 1", "soldier = 70000", 3, "a start of 70000 is outside the limits"),
        ("radius = 0.4", "radius = 1.6", 6, "a radius of 1.6 is outside the limits"),
        ("speed = 4", "speed = 0", 7, "a speed of 0 is outside the limits"),
        ("speed = 4", "speed = nan", 7, "nan"),
        ("speed = 4", "speed = = 4", 7, "speed"),
        ("health = 100", "health = 0", 8, "0 is outside the limits of 1 to"),
        ("health = 100", "helth = 100", 8, "did you mean `health`?"),
        ("damage = 10", "damage = \"lots\"", 9, "lots"),
        ("range = 0.5", "range = -1", 10, "-1 is outside the limits of 0 to 64"),
        ("reload = 0.5", "reload = 501", 11, "501 is outside the limits of 0 to 500"),
        ("sight = 5\n", "", 5, "sight"),
        ("points = 7", "points = 7\nclass = \"boat\"", 14, "unknown class `boat`"),
        ("points = 7", "points = 7\n[classes.boat]", 14, "a class needs `costs`"),
        ("points = 7", "points = 7\n[classes.boat]\ncosts = { watr = 1 }", 15, "did you mean `water`?"),
        ("points = 7", "points = 7\n[classes.boat]\ncosts = { water = 25 }", 15, "must be from 1 to 24"),
        ("points = 7", "points = 7\n[formations]\nv = { shape = { wedge = 0 } }", 15, "at least 1 wider"),
        ("reload = 0.5\n", "", 5, "missing field `reload`"),
        ("points = 7", "armor = 7", 13, "did you mean `armour`?"),
        ("points = 7", "cost = 4000000000", 13, "outside the limits of 0 to 1000000000"),
        ("points = 7", "shot_speed = 0", 13, "0 is outside the limits of 1 to 1000"),
        ("points = 7", "size = 2", 13, "this key is only for buildings"),
        (
            "points = 7",
            "builds = [\"huts\"]\n[buildings.hut]\nsize = 1\nhealth = 1\nsight = 1",
            13,
            "did you mean `hut`?",
        ),
        ("points = 7", "[buildings.hut]\nhealth = 1\nsight = 1", 13, "missing field `size`"),
        ("points = 7", "[buildings.soldier]\nhealth = 1\nsight = 1", 13, "this name is taken"),
        ("points = 7", "[economy]\nqueue = 65", 14, "65 is outside the limits of 1 to 64"),
        ("fog = false", "defeat = \"no_building\"", 1, "did you mean `no_buildings`?"),
        ("fog = false", "defeat = \"no_buildings\"", 1, "[start] has no building"),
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
        counts[usize::from(sim.map(|mut sim| run(&mut sim, 30)).is_ok())] += 1;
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
        step(&mut sim, [input(0, &Command::Move(MoveArgs::new(unit(0), Cell::new(40, 8).centre())))]);
        wait(&mut sim, 300);
        assert_eq!(Cell::of(place(&sim, 0)), Cell::new(reached, 8), "{class}");
    }
}

#[test]
fn bots_play_rules_whose_names_are_not_ascii() {
    let text = Rules::DEFAULT_TEXT.replace("\"barracks\"", "\"兵舎\"").replace(".barracks]", ".\"兵舎\"]");
    let setup = MatchSetup {
        rules: phalanx_lockstep::rules::encode(&Rules::parse(&format!("{text}\n\n")).unwrap()).unwrap(),
        ..standard(1)
    };
    let (mut sim, mut bots) = (Skirmish::default().create(&setup).unwrap(), bots(&["rusher", "rusher"], 1));
    (0..200).for_each(|_| _ = sim.step(&bots.turn(&sim)));
    assert!(!own(&sim, 0, "兵舎").is_empty());
}

#[test]
fn a_map_without_room_for_a_hall_is_refused_with_the_place() {
    let map = Map::new("ledge", Grid::new(40, 2).unwrap(), vec![Cell::new(3, 0), Cell::new(35, 1)]).unwrap();
    let error = Skirmish::default().setup_with(&map, &Rules::default(), &MatchOptions::default()).unwrap_err();
    assert_eq!(error.to_string(), "the map ledge has no room near the start at (3, 0) for its `hall`");
}

#[test]
fn every_seed_and_number_of_players_has_a_soak_match() {
    use phalanx_lockstep::{Game, MatchOptions};
    for seed in 0..300 {
        let options = MatchOptions::default().with_seed(seed).with_players(2 + (seed % 15) as u8);
        let setup = phalanx_skirmish::Skirmish::default().soak_setup(&options);
        assert_eq!(
            setup.map(|it| it.players()).map_err(|it| it.to_string()),
            Ok(options.players.into()),
            "seed {seed}"
        );
    }
}
