//! Maps from Tiled.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use phalanx_maps::{Deposit, Map};
use phalanx_nav::{Cell, Terrain};

/// Tile 1 is plain, 2 a wall, 3 rough, and 4 a wall in the way that many games write it.
const TILESET: &str = r#"name="set" tilewidth="10" tileheight="10" tilecount="4" columns="4">
<image source="missing.png" width="40" height="10"/>
<tile id="1"><properties><property name="terrain" value="wall"/></properties></tile>
<tile id="2"><properties><property name="Terrain" value="Rough"/></properties></tile>
<tile id="3"><properties><property name="collides" type="bool" value="true"/></properties></tile>
</tileset>"#;
const BARE_TILESET: &str = r#"<tileset firstgid="1" name="bare" tilewidth="10" tileheight="10" tilecount="4" columns="4"><image source="x.png" width="40" height="10"/></tileset>"#;
const EXTERNAL_TILESET: &str = r#"<tileset firstgid="1" source="set.tsx"/>"#;

fn document(tileset: &str, body: &str) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<map version=\"1.10\" orientation=\"orthogonal\" width=\"3\" height=\"2\" \
         tilewidth=\"10\" tileheight=\"10\" infinite=\"0\">\n{tileset}\n{body}\n</map>\n"
    )
}

fn layer(name: &str, tiles: &str) -> String {
    format!(r#"<layer id="1" name="{name}" width="3" height="2"><data encoding="csv">{tiles}</data></layer>"#)
}

fn load(text: impl AsRef<[u8]>, layers: &str) -> Result<Map, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("set.tsx"), format!("\u{feff}<tileset {TILESET}")).unwrap();
    std::fs::write(folder.path().join("région.tmx"), text).unwrap();
    let map = Map::load(format!("région.tmx{layers}"), Some(folder.path()));
    map.map_err(|error| error.to_string().split_once("région.tmx").expect("it names the file").1.to_owned())
}

fn letters(map: Result<Map, String>) -> String {
    let letter =
        |terrain: &Terrain| b".=~w#"[Terrain::NAMED.iter().position(|named| named.1 == *terrain).unwrap()] as char;
    map.unwrap().grid().cells().iter().map(letter).collect()
}

#[test]
fn every_encoding_gives_the_same_grid() {
    // The last tile is flipped.
    let tiles: [u32; 6] = [1, 2, 0, 3, 4, 0x8000_0002];
    let bytes = Vec::from_iter(tiles.iter().flat_map(|tile| tile.to_le_bytes()));
    let (mut gzip, mut zlib) =
        (GzEncoder::new(Vec::new(), Compression::fast()), ZlibEncoder::new(Vec::new(), Compression::fast()));
    gzip.write_all(&bytes).and(zlib.write_all(&bytes)).unwrap();
    let packed = [
        ("", bytes.clone()),
        ("gzip", gzip.finish().unwrap()),
        ("zlib", zlib.finish().unwrap()),
        ("zstd", zstd::encode_all(&bytes[..], 1).unwrap()),
    ];
    let mut forms = Vec::from(packed.map(|(name, bytes)| {
        format!("<data encoding=\"base64\" compression=\"{name}\">\n {}\n</data>", STANDARD.encode(bytes))
    }));
    forms.push(format!("<data encoding=\"csv\">{}</data>", tiles.map(|tile| tile.to_string()).join(",\n")));
    forms.push(format!(
        "<data>{}</data>",
        tiles.map(|tile| if tile == 0 { "<tile/>".to_owned() } else { format!("<tile gid=\"{tile}\"/>") }).join("\n")
    ));
    for form in forms {
        for tileset in [EXTERNAL_TILESET, &format!("<tileset firstgid=\"1\" {TILESET}")] {
            let text = document(tileset, &format!(r#"<layer id="1" name="a" width="3" height="2">{form}</layer>"#));
            assert_eq!(letters(load(&text, "")), ".#.~##", "{text}");
        }
    }
}

#[test]
fn a_file_as_windows_saves_it_reads_like_a_clean_one() {
    let text = document(EXTERNAL_TILESET, &layer("Mür", "1,2,1,\n1,1,3"));
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(load(format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n")), ""), load(&text, ""));
    assert_eq!(load(utf16, "#Mür"), load(&text, "#Mür"));
    assert_eq!(load(&text, "").unwrap().name(), "région");
}

#[test]
fn layers_are_named_by_the_user_or_by_a_property() {
    let layers = format!(
        r#"{}<group id="3" name="Solid">{}</group>"#,
        layer("Mud", "1,1,0,0,0,0"),
        layer("Rocks, big", "0,1,0,0,0,1")
    );
    let text = document(BARE_TILESET, &layers);
    assert_eq!(letters(load(&text, "#Rocks, big")), ".#...#");
    assert_eq!(letters(load(&text, "#Solid,rough=Mud")), "~#...#");
    let water = r#"name="Solid"><properties><property name="terrain" value="water"/></properties>"#;
    assert_eq!(letters(load(text.replace(r#"name="Solid">"#, water), "")), ".w...w");

    let untold = load(&text, "").unwrap_err();
    for part in ["does not say what is a wall", "\"terrain\"", "MAP.tmx#LAYER", r#""Mud", "Rocks, big", "Solid""#] {
        assert!(untold.contains(part), "{untold}");
    }
    assert_eq!(load(&text, "#mud").unwrap_err(), r#": there is no layer "mud"; did you mean "Mud"?"#);
}

#[test]
fn objects_give_starts_and_resources() {
    let objects = r#"<objectgroup id="2" name="o" offsetx="10">
        <object id="1" name="Start 2" x="-10" y="0" width="10" height="10"><properties><property name="player" value="2"/></properties></object>
        <object id="2" class="start" x="15" y="15"><properties><property name="player" type="int" value="1"/></properties><point/></object>
        <object id="3" type="Resource" gid="1" x="0" y="10" width="10" height="10"><properties><property name="amount" type="float" value="500"/></properties></object>
        <object id="4" name="signpost" x="900" y="900"/>
        </objectgroup>"#;
    let text = document(EXTERNAL_TILESET, &(layer("a", "1,1,1,1,1,1") + objects));
    let map = load(&text, "").unwrap();
    assert_eq!(map.starts(), [Cell::new(2, 1), Cell::new(0, 0)]);
    assert_eq!(map.deposits(), [Deposit::new(Cell::new(1, 0)).with_amount(500)]);
    assert_eq!(Map::from_bytes(&map.to_bytes()).unwrap(), map);
    assert_eq!(load(map.to_tiled("a&b.png"), "").unwrap(), map);

    let outside = load(text.replace("signpost", "start"), "").unwrap_err();
    assert!(outside.starts_with(", line 8: the start at") && outside.contains("outside the map"), "{outside}");
    assert!(load(text.replace("500", "1.5"), "").unwrap_err().starts_with(", line 7: the property \"amount\""));
}

#[test]
fn an_infinite_map_is_cut_to_its_tiles() {
    let chunks = r#"<layer id="1" name="a" width="9" height="9"><data encoding="csv">
        <chunk x="-2" y="-1" width="2" height="1">0,2</chunk><chunk x="0" y="0" width="2" height="1">1,3</chunk></data></layer>
        <objectgroup id="2"><object id="1" type="start" x="5" y="5"/></objectgroup>"#;
    let map = load(document(EXTERNAL_TILESET, chunks).replace("infinite=\"0\"", "infinite=\"1\""), "");
    assert_eq!(map.as_ref().unwrap().starts(), [Cell::new(1, 1)]);
    assert_eq!(letters(map), "#....~");
}

#[test]
fn a_generated_map_survives_both_formats() {
    let map = Map::generate(3, 5).unwrap();
    let tiled = load(map.to_tiled("set.png"), "").unwrap();
    assert_eq!((tiled.grid(), tiled.starts()), (map.grid(), map.starts()));
    let plain = Map::from_moving_ai("plain", &map.to_moving_ai()).unwrap();
    assert_eq!(letters(Ok(plain)), letters(Ok(map)).replace(['=', '~'], "."));
}

#[test]
fn faults_are_named_with_their_lines() {
    let good = document(EXTERNAL_TILESET, &layer("a", "1,1,1,1,1,1"));
    let bomb = STANDARD.encode(zstd::encode_all(&vec![0; 1 << 24][..], 1).unwrap());
    let terrain = r#"<properties><property name="terrain" value="wal"/></properties><data"#;
    for (text, expected) in [
        (good.replace("1,1,1,1,1,1", "1,1"), ", line 4: the layer has 2 tiles, and its size is 6"),
        (good.replace("1,1,1,1,1,1", "1,x"), ", line 4: the layer has \"x\" where"),
        (
            good.replace("\"csv\">1,1,1,1,1,1", &format!("\"base64\" compression=\"zstd\">{bomb}")),
            ", line 4: the layer has more tiles",
        ),
        (
            good.replace("<data", terrain),
            ", line 4: in the property \"terrain\", \"wal\" is no terrain; did you mean \"wall\"?",
        ),
        (
            good.replacen("width=\"3\"", "width=\"5000\"", 1),
            ", line 2: the width must be a whole number from 1 to 4096",
        ),
        (good.replace("</map>", ""), ", line 6: the file ends too early"),
        (good.replace("orthogonal", "hexagonal"), ", line 2: the map is \"hexagonal\""),
        (good.replace("set.tsx", "gone.tsx"), ", line 3: the tileset can't be loaded"),
        (document(EXTERNAL_TILESET, &"<group>".repeat(99)), ", line 4: elements are nested"),
        (format!("<tileset {TILESET}"), ", line 1: expected a Tiled <map>"),
        (String::new(), ", line 1: there is no Tiled map"),
    ] {
        let error = load(&text, "").unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn no_damage_to_one_byte_panics() {
    let objects =
        r#"<objectgroup id="2"><object id="1" type="start" gid="1" x="5" y="15" width="1" height="1"/></objectgroup>"#;
    let text =
        document(&format!("<tileset firstgid=\"1\" {TILESET}"), &(layer("a", "1,2,3,4,0,1") + objects)).into_bytes();
    let damaged = |(place, byte): (usize, u8)| [&text[..place], &[byte], &text[place + 1..]].concat();
    let results = Vec::from_iter(
        (0..text.len())
            .flat_map(|place| [(place, b'0'), (place, b'9'), (place, b'<')])
            .map(|damage| load(damaged(damage), "").is_ok()),
    );
    assert!(results.contains(&true) && results.contains(&false));
}

#[test]
fn objects_on_an_isometric_map_count_in_tile_heights_and_an_empty_resource_is_refused() {
    let map = |more: &str| {
        let objects = format!(
            r#"<objectgroup id="2"><object id="1" name="start" x="25" y="5"><point/></object>
            <object id="2" name="resource" gid="1" x="20" y="20" width="20" height="10">{more}</object></objectgroup>"#
        );
        let text = document(EXTERNAL_TILESET, &format!("{}{objects}", layer("ground", "1,1,1,2,1,1")));
        load(text.replace("orthogonal", "isometric").replacen("tilewidth=\"10\"", "tilewidth=\"20\"", 1), "")
    };
    let plain = map("").unwrap();
    assert_eq!((plain.starts(), plain.deposits()[0].cell), (&[Cell::new(2, 0)][..], Cell::new(1, 1)));
    let empty = map(r#"<properties><property name="amount" type="int" value="0"/></properties>"#).unwrap_err();
    assert!(empty.contains("line 5") && empty.contains("must be above 0"), "{empty}");
}
