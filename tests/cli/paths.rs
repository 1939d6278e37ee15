//! `phalanx path`.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use crate::program::run;

/// Returns a folder with a map that has a wall to go round, and an island beyond water.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let map = "type octile\nheight 4\nwidth 9\nmap\n..@....W.\n..@....W.\n.......W.\n.......W.\n";
    fs::write(folder.path().join("yard.map"), map).unwrap();
    fs::write(folder.path().join("yard.scen"), "version 1\n0 yard.map 9 4 0 0 8 0 0\n").unwrap();
    folder
}

/// The colour in the middle of each cell, at 16 pixels a cell.
fn colours(file: &Path) -> impl Fn(usize, usize) -> [u8; 3] + use<> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(file).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    assert_eq!((frame.width, frame.height), (9 * 16, 4 * 16));
    move |x, y| bytes.as_chunks().0[(y * 16 + 8) * 9 * 16 + x * 16 + 8]
}

#[test]
fn every_algorithm_goes_round_the_wall_and_stops_short_of_the_island() {
    let folder = folder();
    for algo in ["astar", "dijkstra", "jps", "hierarchy", "flow"] {
        let path = |more: &str| run(folder.path(), &format!("path yard.map --json --algo {algo} {more}")).last_event(0);
        let round = path("--from 1,0 --to 3,0");
        assert_eq!((&round["length"], &round["partial"]), (&json!(6.0), &json!(false)), "{algo}");
        let short = path("--from 5,1 --to 8,1");
        assert_eq!((&short["cells"], &short["partial"]), (&json!([[5, 1], [6, 1]]), &json!(true)), "{algo}");
        assert_eq!(path("--from 5,1 --to 8,1 --class amphibious")["partial"], false);
        assert_eq!(path("--from 3,0 --to 0,0 --size 3")["partial"], true);
        assert_eq!(path("--scen yard.scen")["cells"], json!(null));
    }
}

#[test]
fn the_mesh_gives_corners_in_place_of_cells() {
    let folder = folder();
    for algo in ["mesh", "funnel"] {
        let path = |more: &str| run(folder.path(), &format!("path yard.map --json --algo {algo} {more}")).last_event(0);
        let round = path("--from 1,0 --to 3,0");
        assert_eq!(round["points"], json!([[1.5, 0.5], [2.0, 2.0], [3.0, 2.0], [3.5, 0.5]]), "{algo}");
        assert_eq!((round.get("cells"), &round["partial"]), (None, &json!(false)));
        let short = path("--from 5,1 --to 8,1");
        assert_eq!((&short["points"], &short["partial"]), (&json!([[5.5, 1.5], [6.5, 1.5]]), &json!(true)), "{algo}");
        assert_eq!(path("--from 0,0 --to 3,0 --size 2")["partial"], false);
        assert_eq!(path("--from 3,0 --to 0,0 --size 3")["partial"], true);
        assert_eq!(path("--scen yard.scen").get("points"), Some(&json!(null)));
    }
}

#[test]
fn every_algorithm_takes_the_links_that_the_unit_fits() {
    let folder = folder();
    let path = |more: &str| run(folder.path(), &format!("path citadel --json {more}")).last_event(0);
    for algo in ["astar", "dijkstra", "jps", "hierarchy", "flow", "mesh", "funnel"] {
        let hop = path(&format!("--algo {algo} --from 13,28 --to 42,110"));
        assert_eq!((&hop["links"][0]["name"], &hop["length"]), (&json!("west teleporter"), &json!(4.0)), "{algo}");
        let (line, at) = (hop.get("cells").unwrap_or(&hop["points"]), hop["links"][0]["at"].as_u64().unwrap() as usize);
        assert_eq!([at, at + 1].map(|end| line[end][1].as_f64().unwrap().floor()), [26.0, 112.0], "{algo}");
    }
    let first_link = |size: u8| path(&format!("--algo mesh --from 20,73 --to 20,90 --size {size}"))["links"][0].clone();
    assert!(first_link(1)["name"] == "west tunnel" && first_link(2)["name"] != "west tunnel");
    let short = path("--algo mesh --from 13,30 --to 0,127");
    assert_eq!((&short["partial"], &short["links"][0]["name"]), (&json!(true), &json!("west teleporter")));
}

#[test]
fn a_picture_shows_what_it_is_asked_to() {
    let folder = folder();
    let draw = |more: &str| {
        run(folder.path(), &format!("path yard.map --json --from 1,0 --to 3,0 --png out.png {more}")).last_event(0);
        colours(&folder.path().join("out.png"))
    };
    let path = draw("--show path");
    let (ground, wall, [red, _, blue]) = (path(6, 3), path(2, 0), path(2, 2));
    assert!(ground != wall && blue > 200 && red < 50, "{:?} is not the path's blue", path(2, 2));
    assert!(path(1, 0)[1] > path(1, 0)[0] && path(3, 0)[0] > path(3, 0)[1], "the start is green and the goal red");
    let expanded = draw("--algo astar --show expanded");
    assert!(expanded(1, 1) != ground && expanded(6, 3) == ground);
    let cost = draw("--show cost");
    assert!(cost(3, 0)[1] > cost(0, 0)[1] && cost(8, 0) == ground);
    let field = draw("--show field");
    assert!(field(6, 3) != ground && field(8, 3) == ground);
    let taut = draw("--algo mesh");
    assert!(taut(1, 0) == path(1, 0) && taut(2, 2) == ground);
}

#[test]
fn bad_queries_are_named_and_no_other_file_is_overwritten() {
    let folder = folder();
    for (more, words) in [
        ("--from 0,0 --to 9,1", &["the goal (9, 1)", "9 by 4"][..]),
        ("--from -1,0 --to 1,1", &["the start (-1, 0)"]),
        ("--from 1.5,0 --to 1,1", &["1.5,0", "two whole numbers"]),
        ("--from 0,0", &["--to"]),
        ("--from 0,0 --to 1,1 --png yard.map", &["yard.map", "not a PNG"]),
        ("--from 0,0 --to 1,1 --png no/out.png", &["no/out.png", "can't be written"]),
        ("--from 0,0 --to 1,1 --png out.png --scale 999", &["from 1 to 910"]),
    ] {
        run(folder.path(), &format!("path yard.map {more}")).assert_could_not_run(words);
    }
    assert!(fs::read_to_string(folder.path().join("yard.map")).unwrap().starts_with("type octile"));
}
