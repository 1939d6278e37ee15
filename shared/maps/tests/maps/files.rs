//! Reading maps and queries.

use std::fs;

use phalanx_maps::{BenchmarkQuery, Map, MapError, read_queries, read_text};
use phalanx_math::Rng;
use phalanx_nav::{Cell, Grid, Terrain};

const TEXT: &str = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n";

fn load(bytes: impl AsRef<[u8]>) -> Result<Map, MapError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tiny.map"), bytes).unwrap();
    Map::load("tiny.map", Some(folder.path()))
}

fn queries(text: &str) -> Result<Vec<BenchmarkQuery>, MapError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    read_queries(file.path(), &load(TEXT)?)
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, impl std::error::Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_map_reads_the_same_however_it_was_saved() {
    let clean = load(TEXT).unwrap();
    let (open, wall) = (Terrain::GROUND, Terrain::WALL);
    assert_eq!((clean.name(), clean.width(), clean.height()), ("tiny", 4, 2));
    assert_eq!(clean.grid().cells(), [open, open, open, wall, wall, wall, Terrain::WATER, open]);

    let texts =
        [TEXT.replace('\n', "\r\n"), TEXT.replace('\n', "\r"), TEXT.replace('\n', " \t\n\n"), TEXT.trim().to_owned()];
    for text in &texts {
        let marked = format!("\u{feff}{text}");
        assert_eq!((&load(text).unwrap(), &load(&marked).unwrap()), (&clean, &clean));
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(load(Vec::from_iter(marked.encode_utf16().flat_map(unit))).unwrap(), clean);
            assert_says(load(Vec::from_iter(text.encode_utf16().flat_map(unit))), "UTF-16 with a byte order mark");
        }
    }
}

#[test]
fn a_wrong_map_is_named_with_the_place_and_the_cause() {
    assert_says(load(TEXT.replace("OTW.", "OT\u{1b}.")), "tiny.map, line 6: column 3 has '\\u{1b}'");
    assert_says(load(TEXT.replace("OTW.", "OTW")), "line 6: the row has 3 cells, and the width is 4");
    assert_says(load(TEXT.replace("OTW.", "")), "line 5: the file ends after 1 rows");
    assert_says(load(format!("{TEXT}....")), "line 7: there are more rows");
    assert_says(load(TEXT.replace("width 4", "width 4097")), "line 3: the width must be a whole number from 1 to 4096");
    assert_says(load(TEXT.replace("width 4", "height 2")), "line 3: the height is given twice");
    assert_says(load(""), "line 1: the file ends before");
    assert_says(load(b"type octile\n\xe9"), "line 2 is not UTF-8");
    assert_says(Map::load("dual", None), "did you mean duel?");
    assert_says(Map::load("generated:17:1", None), "1 to 16 players, not 17");
}

#[test]
fn a_file_over_the_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "12345").unwrap();
    assert_eq!(read_text(file.path(), 5).unwrap(), "12345");
    assert_says(read_text(file.path(), 4), "over the limit of 4 bytes");
}

#[test]
fn queries_are_read_and_checked_against_the_map() {
    let expected = [(Cell::new(0, 1), Cell::new(3, 0), 3.5)];
    let rows = |text| Vec::from_iter(queries(text).unwrap().iter().map(|row| (row.start, row.goal, row.optimum)));
    assert_eq!(rows("version 1\n0\tmy maps/a.map\t4\t2\t0\t1\t3\t0\t3.5"), expected);
    assert_eq!(rows("version 1.0\r\n0 a.map 4 2 0 1 3 0 3.5\r\n\r\n"), expected);
    assert_says(queries("version 1\n0 a.map 4 2 0 1 4 0 3"), "line 2: the goal (4, 0) lies outside the map");
    assert_says(queries("version 1\n0 a.map 2 4 0 1 1 0 3"), "line 2: the row is for a map of 2 by 4 cells");
    assert_says(queries("version 1\n0 a.map 4 2 0 1"), "line 2: a row has nine fields");
    assert_says(queries(TEXT), "line 1: expected \"version 1\"");
}

#[test]
fn the_encoding_is_pinned_and_has_one_form() {
    let mut grid = Grid::new(300, 1).unwrap();
    grid.set(Cell::new(0, 0), Terrain::WALL);
    let small = Map::new("a", grid, vec![Cell::new(2, 0)]).unwrap();
    assert_eq!(small.to_bytes(), b"PXM1\x2c\x01\x01\x00\x01a\x01\x02\x00\x00\x00\x24\x00\x2b\x01");

    let (map, mut rng) = (Map::load("duel", None).unwrap(), Rng::new(1));
    let bytes = map.to_bytes();
    assert_eq!(Map::from_bytes(&bytes).unwrap(), map);
    assert!((0..bytes.len()).all(|length| Map::from_bytes(&bytes[..length]).is_err()));
    assert!(Map::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 1 << rng.below(8);
        assert!(Map::from_bytes(&damaged).ok().is_none_or(|other| other != map));
    }
}
