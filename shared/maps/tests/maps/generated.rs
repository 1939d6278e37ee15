//! The generator, the built-in maps and the choice of starts.

use phalanx_maps::{Map, MapError};
use phalanx_nav::{Cell, Class, Grid, MoveClass, Navigator, Rect, Size, Terrain};

fn navigator(map: &Map) -> Navigator {
    Navigator::new(map.grid(), &[MoveClass::ground()]).unwrap()
}

#[test]
fn every_start_is_roomy_and_the_largest_unit_reaches_the_next() {
    for (players, seed) in (2..=16).flat_map(|players| [(players, 1), (players, players as u64)]) {
        let map = Map::generate(players, seed).unwrap();
        let (nav, starts) = (navigator(&map), map.starts_for(players).unwrap());
        let layer = nav.layer(Class(0), Size::Large);
        let cost = |i: usize| {
            layer.path_cost(&layer.astar(starts[i].offset(-1, -1), starts[(i + 1) % players].offset(-1, -1))?)
        };
        let costs = Vec::from_iter((0..players).map(|i| cost(i).unwrap_or_else(|| panic!("{} is cut", map.name()))));
        let (least, most) = (*costs.iter().min().unwrap(), *costs.iter().max().unwrap());
        // Paths in eight directions are up to 8% longer at one angle than at another.
        assert!(if 4 % players == 0 { most == least } else { most * 100 < least * 115 }, "{}: {costs:?}", map.name());
        assert!(starts.iter().all(|&start| nav.clearance(Class(0), start) >= 8), "{}", map.name());
    }
}

#[test]
fn maps_for_two_and_four_are_the_same_from_every_start() {
    for (players, seed) in (0..10).flat_map(|seed| [(2, seed), (4, seed)]) {
        let map = Map::generate(players, seed).unwrap();
        let quarter = |cell: Cell, _| Cell::new(map.width() as i32 - 1 - cell.y, cell.x);
        let rotated = |cell: Cell| (0..4 / players).fold(cell, quarter);
        assert!(map.grid().bounds().cells().all(|cell| map.grid().get(cell) == map.grid().get(rotated(cell))));
        assert_eq!(rotated(map.starts()[0]), map.starts()[1]);
    }
}

#[test]
fn a_seed_names_one_map() {
    let map = Map::generate(2, 5).unwrap();
    assert_eq!(Map::load(map.name(), None).unwrap(), map);
    assert_ne!(Map::generate(2, 6).unwrap().grid(), map.grid());
}

#[test]
fn built_in_maps_load_and_have_every_kind_of_terrain() {
    for name in Map::built_in_names() {
        let map = Map::load(name, None).unwrap();
        assert_eq!((map.name(), map.starts_for(2).unwrap().len()), (name, 2));
        assert!(name == "field" || Terrain::NAMED.iter().all(|(_, kind)| map.grid().cells().contains(kind)), "{name}");
    }
    assert_eq!(Map::default_for(2).map(|map| (map.name().to_owned(), map.width())).unwrap(), ("duel".to_owned(), 96));
    assert_eq!(Map::default_for(5).unwrap().starts().len(), 5);
}

#[test]
fn chosen_starts_are_roomy_far_apart_and_in_one_region() {
    let mut grid = Grid::new(160, 100).unwrap();
    grid.fill(Rect::new(120, 0, 2, 98), Terrain::WALL);
    let map = Map::new("split", grid, Vec::new()).unwrap();
    let (nav, starts) = (navigator(&map), map.starts_for(4).unwrap());
    for (i, &start) in starts.iter().enumerate() {
        assert!(start.x < 120 && nav.clearance(Class(0), start) >= 10, "{starts:?}");
        assert!(starts[..i].iter().all(|&other| other.steps_to(start) > 60), "{starts:?}");
    }
    let cramped = Map::new("cramped", Grid::new(6, 6).unwrap(), Vec::new()).unwrap();
    assert_eq!(cramped.starts_for(1).unwrap().len(), 1);
    assert!(matches!(cramped.starts_for(5), Err(MapError::NoRoom { players: 5, .. })));
}

/// People pass maps on by name, so a name must keep its map.
#[test]
fn generated_maps_are_pinned() {
    let sum = |name| {
        let bytes = Map::load(name, None).unwrap().to_bytes();
        bytes.into_iter().fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
    };
    assert_eq!(["duel", "generated:7:99"].map(sum), [339_067_252, 534_283_329]);
}

#[test]
fn a_maze_has_exactly_one_way_between_any_two_places() {
    let maze = Map::load("maze:41:1:7", None).unwrap();
    let nav = navigator(&maze);
    let layer = nav.layer(Class(0), Size::Small);
    let open = Vec::from_iter(nav.bounds().cells().filter(|&cell| layer.is_open(cell)));
    let links = open.iter().flat_map(|cell| [cell.offset(1, 0), cell.offset(0, 1)]).filter(|&next| layer.is_open(next));
    assert_eq!((open.len(), links.count()), (2 * 21 * 21 - 1, 2 * 21 * 21 - 2));
    assert!(open.iter().all(|&cell| layer.connects(open[0], cell)));
    assert_ne!(maze.grid(), Map::maze(41, 1, 8).unwrap().grid());

    let wide = navigator(&Map::maze(64, 3, 1).unwrap());
    assert!(wide.layer(Class(0), Size::Large).connects(Cell::new(0, 0), Cell::new(60, 60)));
    for (name, cause) in [("maze:5000:1:1", "from 1 to 4096"), ("maze:9:0:1", "from 1 to 9"), ("maze:9", "maze:SIDE:")]
    {
        assert!(Map::load(name, None).unwrap_err().to_string().contains(cause), "{name}");
    }
}
