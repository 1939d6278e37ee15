//! Objects that the engine has no meaning for: reading them, storing them, and reporting those that nobody uses.

use phalanx_maps::{Map, ObjectShape, OrientedBox};
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;

use crate::tiled_files::{WALL, load, tile_layer, tmx};

fn drawn() -> Map {
    let body = format!(
        r##"<properties><property name="title" value="&lt;Zoë&gt;&#10;&#9;2"/></properties>
        <objectgroup name="Rocks">{WALL}<object id="20" x="0" y="0" width="20" height="10"/></objectgroup>{}
        <objectgroup name="Things">
        <object id="1" type="Camp" name="north" x="10" y="20" width="20" height="10"><properties>
         <property name="creeps" type="int" value="7"/><property name="pace" type="float" value="0.25"/>
         <property name="guards" type="object" value="9"/><property name="tint" type="color" value=""/>
         <property name="loot" type="class" propertytype="Loot"><properties><property name="rare" type="bool" value="true"/></properties></property>
         <property name="waves" type="list"><item value="b"/><item value="a"/></property></properties></object>
        <object id="2" type="resorce" x="35" y="35"><point/></object>
        <object id="3" name="Strat 2" x="41.3" y="7.7" width="9" height="3" rotation="-137.5"><ellipse/></object>
        <object id="4" type="door" x="5" y="5"><polygon points="0,0 7,1 3,9"/></object>
        <object id="5" x="5" y="5" rotation="10"><polyline points="0,0 7,1"/></object>
        <object id="6" gid="1" x="50" y="50"/><object id="7" x="1" y="1" width="9" height="2"><text>a
        b</text></object><object id="8" gid="2" x="70" y="60"/>
        <object id="9" type="resource" x="65" y="15"/>
        <object id="10" type="start" x="5" y="55"><properties><property name="faction" value="elves"/></properties></object>
        </objectgroup>"##,
        tile_layer("", &[(1, 0, 1)]).replace("<data", &format!("{}<data", WALL.replace("wall", "road"))),
    );
    load(&tmx(&body), "").unwrap()
}

#[test]
fn a_game_reads_shapes_in_cells_and_properties_of_every_type() {
    let map = drawn();
    let camp = map.objects().iter().find(|object| object.is_a("camp")).unwrap();
    let (middle, size) = (Vec2::new(Fx::from_int(2), Fx::ratio(5, 2)), Vec2::new(Fx::from_int(2), Fx::ONE));
    assert_eq!(camp.shape, ObjectShape::Rectangle(OrientedBox { middle, size, degrees: Fx::ZERO }));
    let property = |name| camp.properties.get(name).unwrap();
    assert_eq!((property("Creeps").as_int(), property("pace").as_fixed()), (Some(7), Some(Fx::ratio(1, 4))));
    assert_eq!(property("loot").members.get("rare").unwrap().as_bool(), Some(true));
    assert_eq!(Vec::from_iter(property("waves").members.iter().map(|item| &item.value)), ["b", "a"]);
    let guarded = map.objects().iter().find(|object| Some(object.id.into()) == property("guards").as_int()).unwrap();
    assert_eq!(Cell::of(guarded.shape.middle()), map.deposits()[0].cell);
    assert_eq!(map.objects().last().unwrap().properties.get("faction").unwrap().value, "elves");
    assert_eq!(map.properties().get("title").unwrap().value, "<Zoë>\n\t2");
}

#[test]
fn converting_and_encoding_lose_nothing() {
    let map = drawn();
    assert_eq!(load(&map.to_tiled("tiles.png"), "").unwrap(), map);
    let bytes = map.to_bytes();
    assert_eq!(Map::from_bytes(&bytes).unwrap(), map);
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 0xfc;
        assert!(Map::from_bytes(&damaged).ok().is_none_or(|other| other != map));
    }
}

#[test]
fn a_match_carries_only_what_its_game_reads() {
    let kept = drawn().keeping_only(&["camp"], &[]);
    assert_eq!((Vec::from_iter(kept.objects().iter().map(|it| it.id)), kept.properties().is_empty()), (vec![1], true));
    assert!(!drawn().keeping_only(&[], &["Title"]).properties().is_empty());
}

#[test]
fn unused_objects_are_listed_with_the_class_that_may_be_meant() {
    let map = drawn();
    let unused = Vec::from_iter(map.unused_objects(&["camp"]).into_iter().map(|object| (object.id, object.suggestion)));
    assert_eq!(unused, [(2, Some("resource")), (3, Some("start")), (4, None), (5, None), (6, None), (7, None)]);
    assert_eq!(map.unused_objects(&["camps"])[0].suggestion, Some("camps"));
}

#[test]
fn a_conversion_keeps_the_terrain_that_overrode_a_tiles_and_the_way_that_an_object_faces() {
    let objects = r#"<objectgroup name="O"><object id="1" gid="2" x="30" y="30" rotation="270"/></objectgroup>"#;
    for text in [tmx(objects), tmx(objects).replace("\"wall\"", "\"grass\"")] {
        let map = load(&text, "#rough=O").unwrap();
        assert!(matches!(map.objects()[0].shape, ObjectShape::Tile(it) if it.degrees == Fx::from_int(270)));
        assert_eq!(load(&map.to_tiled("tiles.png"), "").unwrap(), map);
    }
}

#[test]
fn a_tile_object_keeps_its_own_class_and_is_no_link_even_when_it_is_sheared() {
    let body = r#"<tileset firstgid="9" tilewidth="10" tileheight="5"><tile id="0" type="start"/></tileset>
        <objectgroup><object gid="9" type="bridge" x="30" y="30" rotation="30"/></objectgroup>"#;
    let map = load(&tmx(body).replacen("tileheight=\"10\"", "tileheight=\"5\"", 1), "").unwrap();
    assert!(map.objects()[0].is_a("bridge") && map.starts().is_empty() && map.links().is_empty());
}
