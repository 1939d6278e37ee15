//! `phalanx map`.

use std::fs;

use phalanx_lockstep::{Game, MatchOptions};
use phalanx_skirmish::Skirmish;
use tempfile::tempdir;

use crate::program::run;

#[test]
fn a_generated_map_is_written_once_and_passes_its_check() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    assert_eq!(run(folder, "map generate a.tmx --players 3 --json").last_event(0)["width"], 128);
    run(folder, "map convert duel a.tmx").assert_could_not_run(&["a.tmx", "never overwrites"]);
    run(folder, "map convert duel a.txt").assert_could_not_run(&["a.txt", ".tmx", ".map"]);
    let report = run(folder, "map check a.tmx --json").last_event(0);
    assert_eq!(["starts", "problems"].map(|list| report[list].as_array().unwrap().len()), [3, 0]);
    run(folder, "map png a.tmx a.png --json").last_event(0);
    for picture in ["a.png", "phalanx-terrain.png"] {
        assert!(fs::read(folder.join(picture)).unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn an_unused_object_is_listed_survives_a_conversion_and_stays_out_of_the_match() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    run(folder, "map generate a.tmx --json").last_event(0);
    let setup = || Skirmish::default().setup(&MatchOptions::default().with_map(folder.join("a.tmx").to_string_lossy()));
    let plain = setup().unwrap();
    let object = r#"<object id="99" type="resorce" x="40" y="56"/></objectgroup>"#;
    let text = fs::read_to_string(folder.join("a.tmx")).unwrap().replace("</objectgroup>", object);
    fs::write(folder.join("a.tmx"), text).unwrap();
    assert!(setup().unwrap() == plain);
    run(folder, "map convert a.tmx b.tmx --json").last_event(0);
    let unused = &run(folder, "map check b.tmx --json").last_event(0)["unused_objects"][0];
    assert_eq!([&unused["class"], &unused["suggestion"]], ["resorce", "resource"]);
    let line = r#"unused: 1 object of class "resorce" (it is object 99 at (2, 3)); did you mean "resource"?"#;
    assert!(run(folder, "map check b.tmx").lines.contains(&line.to_owned()));
}

#[test]
fn a_start_in_a_wall_fails_the_check() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    run(folder, "map generate a.tmx --json").last_event(0);
    let report = run(folder, "map check a.tmx#Terrain --json").last_event(1);
    assert_eq!(report["problems"][0]["kind"], "buried");
}

#[test]
fn a_map_on_which_the_game_cannot_start_fails_the_check() {
    let folder = tempdir().unwrap();
    let text = format!("type octile\nheight 3\nwidth 9\nmap\n{}", ".........\n".repeat(3));
    fs::write(folder.path().join("tiny.map"), text).unwrap();
    let problem = &run(folder.path(), "map check tiny.map --json").last_event(1)["problems"][0];
    assert!(problem["kind"] == "unplayable" && problem["reason"].as_str().unwrap().contains("no room"), "{problem}");
}
