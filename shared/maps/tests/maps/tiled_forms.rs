//! The forms in which Tiled saves the same map, and where it shows tiles and objects.

use phalanx_maps::Deposit;
use phalanx_nav::Cell;

use crate::tiled_files::{WALL, load, load_files, tile_layer, tmx, walls};

#[test]
fn pictures_and_other_programs_properties_never_matter() {
    let plain = tmx(&tile_layer("", &[(1, 2, 2), (3, 3, 1)]));
    let odd = r#"<properties><property name="terrain" value="desert"/><property name="tint" type="color" value=""/>
        <property name="n" type="int" value="many"/><property name="new" type="vector" value="1"/></properties>"#;
    for extra in [
        r#"<image source="gone.png"/>"#,
        r#"<image format="png"><data encoding="base64">iVBORw==</data></image>"#,
        r#"<tile id="7" terrain="0,0,,1"><properties><property name="terrain" value="unused"/></properties></tile>"#,
        r#"<wangsets><wangset name="a"><wangtile tileid="0" wangid="0x1"/></wangset></wangsets>"#,
        odd,
    ] {
        assert_eq!(walls(load(&plain.replace("</tileset>", &format!("{extra}</tileset>")), "")), [(1, 2)], "{extra}");
    }
    let rest =
        format!(r#"{odd}<imagelayer>{odd}</imagelayer><tileset firstgid="9" source=":/automap-tiles.tsx"/></map>"#);
    assert_eq!(walls(load(&plain.replace("</map>", &rest), "")), [(1, 2)]);

    let grass =
        plain.replace("</tileset>", &format!("\n<tile id=\"0\">{}</tile></tileset>", WALL.replace("wall", "grass")));
    assert!(load(&grass, "").unwrap_err().starts_with("a.tmx, line 3: in the property \"terrain\", \"grass\" is no"));
}

const JSON_MAP: &str = r#"{"type": "map", "orientation": "orthogonal", "width": 2, "height": 2, "infinite": false,
 "tilewidth": 10, "tileheight": 10, "tilesets": [{"firstgid": 1, "source": "sets/t.tsj"}],
 "properties": [{"name": "music", "type": "string", "value": "a\nb"}],
 "layers": [{"type": "group", "name": "g", "layers": [
   {"type": "tilelayer", "name": "t", "width": 2, "height": 2, "x": 0, "y": 0, "data": [0, 2,
     0, 0]},
   {"type": "imagelayer", "image": "x.png"},
   {"type": "objectgroup", "name": "o", "objects": [
     {"id": 1, "type": "start", "x": 5, "y": 15, "point": true},
     {"id": 2, "template": "kinds/mine.tj", "x": 10, "y": 20},
     {"id": 3, "type": "zone", "x": 1, "y": 1, "polygon": [{"x": 0, "y": 0}, {"x": 4.5, "y": 0}, {"x": 0, "y": 3}],
      "properties": [{"name": "loot", "type": "class", "propertytype": "Loot", "value": {"gold": 5, "rare": true}},
        {"name": "waves", "type": "list", "value": [{"type": "float", "value": 1.5}, {"type": "string", "value": "é"}]}]},
     {"id": 4, "width": 8, "height": 4, "x": 0, "y": 0, "text": {"text": "a < b", "wrap": true}},
     {"id": 5, "width": 8, "height": 4, "x": 0, "y": 0, "rotation": 30, "ellipse": true}]}]}]}"#;
const JSON_TILESET: &str = r#"{"type": "tileset", "tilewidth": 10, "tileheight": 10, "tiles": [
 {"id": 0, "type": "resource"}, {"id": 1, "properties": [{"name": "solid", "type": "bool", "value": true}]}]}"#;
const JSON_TEMPLATE: &str = r#"{"type": "template", "tileset": {"firstgid": 7, "source": "../sets/t.tsj"},
 "object": {"gid": 7, "width": 10, "height": 10, "properties": [{"name": "amount", "type": "int", "value": 40}]}}"#;
const XML_MAP: &str = r#"<map orientation="orthogonal" width="2" height="2" tilewidth="10" tileheight="10">
 <properties><property name="music">a
b</property></properties><tileset firstgid="1" source="sets/t.tsj"/>
 <group name="g"><layer name="t" width="2" height="2"><data encoding="csv">0,2,0,0</data></layer><objectgroup name="o">
  <object id="1" type="start" x="5" y="15"><point/></object><object id="2" template="kinds/mine.tj" x="10" y="20"/>
  <object id="3" class="zone" x="1" y="1"><properties>
   <property name="loot" type="class" propertytype="Loot"><properties><property name="gold" type="int" value="5"/>
    <property name="rare" type="bool" value="true"/></properties></property>
   <property name="waves" type="list"><item type="float" value="1.5"/><item value="&#233;"/></property>
  </properties><polygon points="0,0 4.5,0 0,3"/></object>
  <object id="4" width="8" height="4"><text wrap="1">a &lt; b</text></object>
  <object id="5" width="8" height="4" rotation="30"><ellipse/></object></objectgroup></group></map>"#;

fn load_with_json_parts(name: &str, text: &str, selection: &str) -> Result<phalanx_maps::Map, String> {
    load_files(&[(name, text), ("sets/t.tsj", JSON_TILESET), ("kinds/mine.tj", JSON_TEMPLATE)], selection)
}

#[test]
fn json_files_read_like_their_xml_forms() {
    let map = load_with_json_parts("a.tmj", JSON_MAP, "").unwrap();
    assert_eq!(load_with_json_parts("a.tmx", XML_MAP, "").unwrap(), map);
    assert_eq!((map.starts(), map.objects().len()), (&[Cell::new(0, 1)][..], 3));
    assert_eq!(map.deposits(), [Deposit::new(Cell::new(1, 1)).with_amount(40)]);
    assert_eq!(walls(Ok(map.clone())), [(1, 0)]);

    let array = "\"data\": [0, 2,\n     0, 0]";
    let base64 =
        JSON_MAP.replace(array, r#""encoding": "base64", "compression": "", "data": "AAAAAAIAAAAAAAAAAAAAAA==""#);
    assert_eq!(load_with_json_parts("a.json", &base64, "#wall=t").unwrap(), map);
    let chunks =
        JSON_MAP.replace(array, r#""chunks": [{"x": 0, "y": 0, "width": 2, "height": 2, "data": [0, 2, 3, 0]}]"#);
    assert_eq!(load_with_json_parts("a.tmj", &chunks.replace("false", "true"), "").unwrap(), map);
    let old = r#"{"firstgid": 1, "tiles": {"1": {"type": "rock"}}, "tileproperties": {"1": {"collides": true}}}"#;
    let old = JSON_MAP.replace(r#"{"firstgid": 1, "source": "sets/t.tsj"}"#, old);
    assert_eq!(load_with_json_parts("a.json", &old, "").unwrap(), map);
}

#[test]
fn a_fault_in_json_is_named_with_its_file_and_line() {
    let deep = format!("{{\"layers\": {}{}}}", "[{\"layers\": ".repeat(200) + "[]", "}]".repeat(200));
    for (text, expected) in [
        (JSON_MAP.replace("\"x\": 5,", "\"x\": 5"), "a.tmj, line 9: this is not well-formed JSON: expected `,`"),
        (JSON_MAP.replace("\"x\": 5,", "\"x\": 500,"), "a.tmj, line 9: the start at (50, 1) is outside"),
        (JSON_MAP.replace("[0, 2,", "[2,"), "a.tmj, line 5: the layer has 3 tiles"),
        (JSON_MAP.replace("kinds/mine.tj", "sets/t.tsj"), "sets/t.tsj, line 1: expected a Tiled <template>"),
        (JSON_MAP[..200].to_owned(), "a.tmj, line 3: the file ends too early"),
        (deep, "a.tmj, line 1: elements are nested"),
    ] {
        let error = load_with_json_parts("a.tmj", &text, "").unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
    for (place, _) in JSON_MAP.char_indices().filter(|(_, it)| it.is_ascii_digit()) {
        for value in ["-1", "1e999", "[]", "null"] {
            let text = [&JSON_MAP[..place], value, &JSON_MAP[place + 1..]].concat();
            assert!(load_with_json_parts("a.tmj", &text, "").err().is_none_or(|error| error.starts_with("a.tmj")));
        }
    }
}

#[test]
fn an_object_inherits_from_its_template_and_then_from_its_tile() {
    let player = |number| format!(r#"<properties><property name="player" type="int" value="{number}"/></properties>"#);
    let flags =
        format!(r#"<tileset tilewidth="10" tileheight="10"><tile id="0" type="start">{}</tile></tileset>"#, player(3));
    let template =
        format!(r#"<template><tileset firstgid="1" source="f.tsx"/><object gid="1">{}</object></template>"#, player(2));
    let map = tmx(&format!(
        r#"<tileset firstgid="5" source="f.tsx"/><objectgroup><object gid="5" x="0" y="10"/>
        <object template="t.tx" x="10" y="10"/><object template="t.tx" x="20" y="10">{}</object></objectgroup>"#,
        player(1)
    ));
    let map = load_files(&[("a.tmx", &map), ("f.tsx", &flags), ("t.tx", &template)], "").unwrap();
    assert_eq!(map.starts(), [2, 1, 0].map(|x| Cell::new(x, 0)));
}

#[test]
fn files_that_refer_to_each_other_are_read_once() {
    let tileset = r#"<tileset><tile id="0"><objectgroup><object template="t.tx"/></objectgroup></tile></tileset>"#;
    let template = r#"<template><tileset firstgid="1" source="s.tsx"/><object gid="1" template="t.tx"/></template>"#;
    let map = tmx(&format!("<objectgroup>{}</objectgroup>", r#"<object template="t.tx"/>"#.repeat(2000)));
    assert_eq!(
        load_files(&[("a.tmx", &map), ("s.tsx", tileset), ("t.tx", template)], "").unwrap().objects().len(),
        2000
    );

    let large = format!(r#"<template><object name="{}"/></template>"#, "x".repeat(40_000));
    assert!(load_files(&[("a.tmx", &map), ("t.tx", &large)], "").unwrap_err().contains("the map's objects take over"));
}

#[track_caller]
fn start_in(text: &str) -> (i32, i32) {
    let start = load(text, "").unwrap().starts()[0];
    (start.x, start.y)
}

#[test]
fn a_tile_object_lies_where_its_tileset_aligns_it() {
    let start = |tileset: &str, object: &str| {
        let object = format!(r#"<objectgroup><object type="start" gid="9" x="45" y="35" {object}/></objectgroup>"#);
        start_in(&tmx(&format!(r#"<tileset firstgid="9" tilewidth="40" tileheight="20" {tileset}</tileset>{object}"#)))
    };
    let names = ["topleft", "top", "topright", "left", "center", "right", "bottomleft", "bottom", "bottomright"];
    for (name, index) in names.into_iter().zip(0..) {
        assert_eq!(start(&format!(r#"objectalignment="{name}">"#), ""), (6 - index % 3 * 2, 4 - index / 3), "{name}");
    }
    assert_eq!(start(r#"objectalignment="unspecified">"#, r#"width="20" height="40""#), (5, 1));
    assert_eq!(start(">", r#"rotation="90""#), (5, 5));
    assert_eq!(start(r#"><tileoffset x="-20" y="10"/>"#, ""), (4, 3));
}

#[test]
fn offsets_move_tiles_as_they_move_objects() {
    let map = |group: &str, layer: &str| {
        let start = format!(r#"<objectgroup {layer}><object type="start" x="15" y="25"/></objectgroup>"#);
        tmx(&format!("<group {group}>{}{start}</group>", tile_layer(layer, &[(1, 2, 2)])))
    };
    let moved = map(r#"offsetx="20" offsety="-10""#, r#"offsetx="9.5""#);
    assert_eq!((walls(load(&moved, "")), start_in(&moved)), (vec![(4, 1)], (4, 1)));
    assert_eq!(walls(load(&map(r#"offsetx="5" offsety="-5""#, ""), "")), [(1, 2)]);
    assert_eq!(walls(load(&map(r#"offsetx="1e30""#, "").replace("start", "far"), "")), []);
    let isometric = map(r#"offsetx="10" offsety="10""#, "").replace("orthogonal", "isometric");
    assert_eq!((walls(load(&isometric, "")), start_in(&isometric)), (vec![(3, 2)], (3, 2)));
    let oblique = map(r#"offsetx="5" offsety="10""#, "").replace("\"orthogonal\"", "\"oblique\" skewx=\"5\"");
    assert_eq!((walls(load(&oblique, "")), start_in(&oblique)), (vec![(1, 3)], (1, 3)));
}

#[test]
fn the_middle_of_a_polygon_is_its_centroid_wherever_its_first_point_is() {
    for (x, points) in [(5, "0,0 60,0 60,30"), (65, "0,0 0,30 -60,0"), (5, "0,0 10,0 20,0 30,0 60,0 60,30")] {
        let object = format!(
            r#"<objectgroup><object type="start" x="{x}" y="5"><polygon points="{points}"/></object></objectgroup>"#
        );
        assert_eq!(start_in(&tmx(&object)), (4, 1), "{points}");
    }
}
