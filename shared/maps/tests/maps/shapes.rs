//! Terrain from objects and from tiles' collision shapes.

use phalanx_math::Rng;

use crate::tiled_files::{WALL, load, rows, tile_layer, tmx, walls};

fn wall_layer(objects: &str) -> String {
    tmx(&format!("<objectgroup>{WALL}{objects}</objectgroup>"))
}

#[test]
fn a_shape_covers_the_cells_whose_centres_it_holds() {
    for (object, expected) in [
        (r#"x="12" y="8" width="21" height="19">"#, "........ .##..... .##..... ........ ........ ........"),
        (
            r#"x="30" y="10" width="30" height="10" rotation="90">"#,
            "........ ..#..... ..#..... ..#..... ........ ........",
        ),
        (r#"x="0" y="0" width="60" height="40"><ellipse/>"#, ".####... ######.. ######.. .####... ........ ........"),
        (r#"x="0" y="0" width="80" height="40"><capsule/>"#, ".######. ######## ######## .######. ........ ........"),
        (
            r#"x="0" y="0"><polygon points="0,0 30,0 30,30 20,30 20,10 0,10"/>"#,
            "###..... ..#..... ..#..... ........ ........ ........",
        ),
        (r#"x="0" y="0"><polygon points="0,0 38,0 0,38"/>"#, "###..... ##...... #....... ........ ........ ........"),
        (r#"gid="1" x="10" y="60" width="20" height="10">"#, "........ ........ ........ ........ ........ .##....."),
        (r#"x="-9e9" y="50" width="1e10" height="1e6">"#, "........ ........ ........ ........ ........ ########"),
    ] {
        assert_eq!(rows(load(&wall_layer(&format!("<object {object}</object>")), "")), expected, "{object}");
    }
    let square = wall_layer(r#"<object x="10" y="20" width="20" height="10"/>"#).replace("orthogonal", "isometric");
    assert_eq!(walls(load(&square.replacen("tilewidth=\"10\"", "tilewidth=\"20\"", 1), "")), [(1, 2), (2, 2)]);
}

#[test]
fn a_thin_wall_has_no_gap_and_a_small_one_does_not_vanish() {
    assert_eq!(walls(load(&wall_layer(r#"<object x="21" y="11" width="2" height="2"/>"#), "")), [(2, 1)]);
    assert_eq!(
        walls(load(&wall_layer(r#"<object x="26" y="0" width="3" height="30"/>"#), "")),
        [(2, 0), (2, 1), (2, 2)]
    );
    let mut rng = Rng::new(1);
    for _ in 0..200 {
        let (top, bottom, width) = (rng.range(15, 60), rng.range(15, 60), rng.range(0, 9));
        let shape = match width {
            0 => format!(r#"<polyline points="{top},0 {bottom},60"/>"#),
            _ => format!(r#"<polygon points="{top},0 {},0 {},60 {bottom},60"/>"#, top + width, bottom + width),
        };
        let walls = walls(load(&wall_layer(&format!("<object>{shape}</object>")), ""));
        let mut reached = vec![(0, 0)];
        let mut next = 0;
        while let Some(&(x, y)) = reached.get(next) {
            for cell in [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)] {
                if (0..8).contains(&cell.0)
                    && (0..6).contains(&cell.1)
                    && !walls.contains(&cell)
                    && !reached.contains(&cell)
                {
                    reached.push(cell);
                }
            }
            next += 1;
        }
        assert!(reached.iter().all(|cell| cell.0 < 7) && walls.len() <= 12, "{shape}: {walls:?}");
    }
}

#[test]
fn an_objects_terrain_is_its_own_or_its_layers_or_its_tiles() {
    let class = r#"<properties><property name="physics" type="class" propertytype="Body"><properties>
        <property name="terrain" value="water"/></properties></property></properties>"#;
    let not_wall = r#"<properties><property name="collides" type="bool" value="false"/></properties>"#;
    let objects = format!(
        r#"<object x="0" width="10" height="10"/><object x="10" width="10" height="10">{class}</object>
        <object x="20" width="10" height="10">{not_wall}</object><object gid="2" x="30" y="10"/>
        <object type="start" x="40" width="10" height="10"/><object x="55" y="5"><point/></object>
        <object x="60" width="10" height="10"><text>north</text></object><object gid="2" x="70" y="10">{not_wall}</object>"#
    );
    let first_row = |properties: &str, selection: &str| {
        let text =
            tmx(&format!(r#"<group name="G">{properties}<objectgroup name="O">{objects}</objectgroup></group>"#));
        rows(load(&text, selection))[..8].to_owned()
    };
    assert_eq!(first_row("", ""), ".w.#....");
    assert_eq!(first_row("", "#O"), "#w.#....");
    assert_eq!(first_row(class, ""), "ww.w....");
    assert_eq!(first_row(class, "#rough=G"), "~w.~....");
}

#[test]
fn later_layers_replace_earlier_ones_of_either_kind() {
    let road =
        format!(r#"<objectgroup>{}<object width="20" height="10"/></objectgroup>"#, WALL.replace("wall", "road"));
    let text = tmx(&[tile_layer("", &[(0, 0, 2), (2, 0, 2)]), road, tile_layer("", &[(1, 0, 2)])].concat());
    assert!(rows(load(&text, "")).starts_with("=##....."));
}

#[test]
fn collision_shapes_count_on_request_and_follow_their_tiles() {
    // A picture of 2 by 3 cells, whose bottom left cell is solid.
    let tree = r#"<tileset firstgid="9" tilewidth="20" tileheight="30"><tile id="0"><objectgroup>
        <object x="0" y="20" width="10" height="10"/><object x="15" y="5"><point/></object></objectgroup></tile></tileset>"#;
    let in_layer = |flags: u32| tmx(&format!("{tree}{}", tile_layer("", &[(2, 4, 9 | flags << 29)])));
    assert_eq!(walls(load(&in_layer(0), "")), []);
    for (flags, cell) in [(0, (2, 4)), (0b100, (3, 4)), (0b010, (2, 2)), (0b001, (4, 3)), (0b101, (2, 3))] {
        assert_eq!(walls(load(&in_layer(flags), "#+collision")), [cell], "{flags:03b}");
    }
    let asked = r#"<properties><property name="tile_collision" type="bool" value="true"/></properties></map>"#;
    assert_eq!(walls(load(&in_layer(0).replace("</map>", asked), "")), [(2, 4)]);

    let object =
        r#"<objectgroup name="O"><object gid="2147483657" x="10" y="60" width="40" height="30"/></objectgroup>"#;
    assert_eq!(walls(load(&tmx(&format!("{tree}{object}")), "#O,+collision")), [(3, 5), (4, 5)]);

    let diamond = r#"<tileset firstgid="9" tilewidth="20" tileheight="30"><grid orientation="isometric" width="20" height="10"/>
        <tile id="0"><objectgroup><object x="-10" y="0" width="20" height="10"/></objectgroup></tile></tileset>"#;
    let text = tmx(&format!("{diamond}{}", tile_layer("", &[(2, 4, 9)]))).replace("orthogonal", "isometric");
    assert_eq!(walls(load(&text.replacen("tilewidth=\"10\"", "tilewidth=\"20\"", 1), "#+collision")), [(1, 4), (2, 4)]);
}

#[test]
fn an_infinite_map_reaches_as_far_as_its_walls() {
    let objects = r#"<object x="-30" y="-10" width="80" height="10"/><object x="41" y="11" width="2" height="2"/>"#;
    assert_eq!(
        rows(load(&wall_layer(objects).replace("<map", "<map infinite=\"1\""), "")),
        "######## ........ .......#"
    );
}

#[test]
fn a_reference_to_an_object_is_no_flag_and_an_unused_unknown_terrain_says_nothing() {
    let lever = r#"<objectgroup><object width="9" height="9"><properties><property name="wall" type="object" value="1"/>
        </properties></object></objectgroup>"#;
    assert_eq!(walls(load(&tmx(lever), "")), []);
    assert!(
        load(&tmx(lever).replace("value=\"wall\"", "value=\"grass\""), "").unwrap_err().contains("does not say what")
    );
}
