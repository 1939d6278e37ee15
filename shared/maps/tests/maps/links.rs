//! Links and waypoints in Tiled files.

use phalanx_maps::Map;
use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Grid, LinkKind, OffMeshLink, Size, Terrain};

fn load(name: &str, text: &str) -> Result<Map, String> {
    let (folder, file) = (tempfile::tempdir().unwrap(), format!("{name}.tmx"));
    std::fs::write(folder.path().join(&file), text).unwrap();
    Map::load(&file, Some(folder.path())).map_err(|error| error.to_string().split_once(&file).unwrap().1.to_owned())
}

/// A map of 8 by 4 tiles of 16 pixels, with a wall at (7, 0). The objects begin on line 20.
fn drawn(objects: &str) -> Result<Map, String> {
    let mut grid = Grid::new(8, 4).unwrap();
    grid.set(Cell::new(7, 0), Terrain::WALL);
    let text = Map::new("drawn", grid, Vec::new()).unwrap().to_tiled("tiles.png");
    load("drawn", &text.replace(" </objectgroup>", &format!("{objects}\n</objectgroup>")))
}

fn line(attributes: &str, points: &str, properties: &[(&str, &str, &str)]) -> String {
    let property = |&(name, kind, value)| format!(r#"<property name="{name}" type="{kind}" value="{value}"/>"#);
    let properties = String::from_iter(properties.iter().map(property));
    format!(
        r#"<object id="7" x="8" y="8" {attributes}><properties>{properties}</properties><polyline points="{points}"/></object>"#
    )
}

fn gate(properties: &[(&str, &str, &str)]) -> String {
    line(r#"name="Postern" type="gate""#, "0,0 48,0", properties)
}

#[test]
fn citadel_comes_back_as_it_was() {
    let map = Map::load("citadel", None).unwrap();
    assert_eq!(load("citadel", &map.to_tiled("tiles.png")).as_ref(), Ok(&map));
    assert_eq!(Map::from_bytes(&map.to_bytes()).unwrap(), map);
}

#[test]
fn every_value_of_a_link_comes_back() {
    let mut rng = Rng::new(1);
    let links = (0..OffMeshLink::MAX).map(|number| {
        let mut end = |low: i32| Vec2::new(Fx::ratio(rng.range(0, 1 << 20) - 1, 256).abs(), Fx::ratio(low * 3, 2));
        let mut link = OffMeshLink::new(&format!(" <é> & \"{number}\""), LinkKind::NAMED[number % 5].1, end(0), end(1));
        (link.two_way, link.capacity) = (rng.chance(1, 2), rng.range(1, 4096) as u16);
        [link.width, link.cost, link.seconds] = [32, 8192, 600].map(|most| rng.between(Fx::ONE, Fx::from_int(most)));
        (link.largest, link.owner) = (Size::ALL[number % 3], rng.chance(1, 2).then_some(number as u8 % 16));
        link
    });
    let map = Map::new("all", Grid::new(4096, 2).unwrap(), vec![Cell::new(0, 0)]).unwrap();
    let map = map.with_links(links.collect()).unwrap();
    assert_eq!(load("all", &map.to_tiled("tiles.png")).unwrap().links(), map.links());
}

#[test]
fn a_line_is_a_link_by_its_class_or_its_name_and_scenery_is_not() {
    let ends = [Cell::new(0, 0), Cell::new(3, 0)].map(Cell::centre);
    for (attributes, name) in [(r#"class="Drop""#, "drop 7"), (r#"name="Drop 2""#, "Drop 2")] {
        let map = drawn(&line(attributes, "0,0 48,0", &[])).unwrap();
        assert_eq!(map.links(), [OffMeshLink::new(name, LinkKind::Drop, ends[0], ends[1])]);
    }
    let rotated = drawn(&line(r#"type="tunnel" name="start" rotation="90""#, "0,0 48,0", &[])).unwrap();
    assert_eq!((rotated.links()[0].to, rotated.starts()), (Cell::new(0, 3).centre(), &[][..]));
    let scenery = r#"<object id="1" name="Bridge" x="0" y="0" width="9" height="9"/>
        <object id="2" type="gate" gid="1" x="16" y="16" width="16" height="16"/>"#;
    assert_eq!(drawn(scenery).unwrap().links(), []);
}

#[test]
fn properties_may_be_strings_and_an_owner_is_a_starts_player() {
    let typed = [("Two_Way", "False"), ("width", " 2.5"), ("largest", "Medium"), ("player", "1"), ("_sprite", "x")];
    let gate = gate(&typed.map(|(name, value)| (name, "string", value)));
    let link = drawn(&gate).unwrap().links()[0].clone();
    assert_eq!((link.two_way, link.width, link.largest, link.owner), (false, Fx::ratio(5, 2), Size::Medium, Some(0)));

    let start = |player: u32| {
        format!(
            r#"<object type="start" x="8" y="8"><properties><property name="player" value="{player}"/></properties></object>"#
        )
    };
    assert_eq!(drawn(&[gate.clone(), start(1), start(0)].concat()).unwrap().links()[0].owner, Some(1));
    assert!(drawn(&[gate, start(5), start(0)].concat()).unwrap_err().ends_with("is 1, and no start has that"));
}

#[test]
fn waypoints_are_the_corners_of_polylines_and_polygons() {
    let open = line(r#"type="waypoints""#, "0,0 35,3 32,32", &[]);
    let map = drawn(&(open.replace("polyline", "polygon") + &open)).unwrap();
    let cells = [(0, 0), (2, 0), (2, 2), (0, 0)].map(|(x, y)| Cell::new(x, y));
    assert_eq!(map.waypoints(), [&cells[..], &cells[..3]]);
}

#[test]
fn an_error_names_the_line_and_the_link() {
    let tunnel = |points: &str| line(r#"name="Mine" type="tunnel""#, points, &[]);
    let road = |points: &str| line(r#"name="Road" type="waypoints""#, points, &[]);
    let cases = [
        (tunnel("0,0 112,0"), r#"the tunnel "Mine" ends in a wall, at (7.5, 0.5)"#),
        (tunnel("0,0 -16,0"), r#"the tunnel "Mine" ends at (-0.5, 0.5), off the map"#),
        (tunnel("0,0 1e30,0"), "off the map"),
        (tunnel("0,0 NaN,0"), "off the map"),
        (tunnel("0,0 4,0"), r#""Mine" has a length of 0.25"#),
        (tunnel("0,0 16,0 32,0"), r#""Mine" must be a polyline of two points"#),
        (r#"<object id="7" type="bridge" x="0" y="0" width="9"/>"#.to_owned(), r#""bridge 7" must be a polyline"#),
        (gate(&[("widht", "int", "2")]), r#"gate "Postern", there is no property "widht"; did you mean "width"?"#),
        (gate(&[("width", "int", "33")]), r#""Postern" has a width of 33, which must be from 1 to 32"#),
        (gate(&[("cost", "float", "-1")]), r#""Postern" has a cost of -1"#),
        (gate(&[("seconds", "string", "2,5")]), r#""Postern", the property "seconds" must be a number"#),
        (gate(&[("capacity", "int", "70000")]), r#""capacity" must be a whole number from 1 to 4096"#),
        (gate(&[("largest", "int", "0")]), r#""largest" must be 1, 2 or 3"#),
        (gate(&[("two_way", "string", "maybe")]), r#""two_way" must be true or false"#),
        (gate(&[("player", "int", "0")]), r#""player" must be from 1 to 16"#),
        (gate(&[]).repeat(OffMeshLink::MAX + 1), "at most 128 links"),
        (road("0,0 112,0"), r#"the waypoints "Road" have a point in a wall, at (7, 0)"#),
        (road("0,0 0,64"), "have a point at (0, 4), off the map"),
        (road("0,0"), "two points or more"),
        (road(&["0,0"; Map::MAX_WAYPOINTS + 1].join(" ")), "at most 4096 waypoints"),
    ];
    for (objects, cause) in cases {
        let error = drawn(&objects).unwrap_err();
        assert!(error.starts_with(", line 20: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn the_outline_has_links_and_waypoints() {
    let map = drawn(&(gate(&[("player", "int", "2")]) + &line(r#"type="waypoints""#, "0,0 16,0", &[]))).unwrap();
    let outline = toml::Value::try_from(map.outline()).unwrap();
    let link = &outline["links"][0];
    assert_eq!([&link["kind"], &link["owner"], &link["largest"]], [&"gate".into(), &1.into(), &3.into()]);
    assert_eq!(outline["waypoints"][0][1]["x"], 1.5.into());
}
