//! The built-in map with every kind of link.

use phalanx_maps::Map;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::graph::Waypoints;
use phalanx_nav::{Algorithm, Cell, Class, LinkKind, MoveClass, Navigator, OffMeshLink, Rect, Size, Terrain};

const GROUND: Class = Class(0);

fn citadel() -> (Map, Navigator) {
    let map = Map::load("citadel", None).unwrap();
    let mut nav = map.navigator(&[MoveClass::ground()]).unwrap();
    map.deposits().iter().for_each(|deposit| nav.block(Rect::spanning(deposit.cell, deposit.cell).grown(1)));
    (map, nav)
}

fn mirrored(cell: Cell) -> Cell {
    Cell::new(127 - cell.x, 127 - cell.y)
}

fn rotated(place: Vec2) -> Vec2 {
    Vec2::from_ints(128, 128) - place
}

/// The cost of a seat's cheapest trip through the links that are `allowed`, in cells of plain ground.
fn trip(nav: &Navigator, seat: u8, size: Size, ends: [Vec2; 2], allowed: impl Fn(&OffMeshLink) -> bool) -> Option<u64> {
    let shortcuts = nav.shortcuts(GROUND, size, |link| link.owner.is_none_or(|owner| owner == seat) && allowed(link));
    let (layer, [from, to]) = (nav.layer(GROUND, size), ends.map(|end| size.node_at(end)));
    Some(layer.journey(Algorithm::Astar, &shortcuts, from, to)?.cost / u64::from(layer.cell_cost()))
}

#[test]
fn it_is_the_same_from_both_starts() {
    let (map, nav) = citadel();
    assert!(map.grid().bounds().cells().all(|cell| map.grid().get(cell) == map.grid().get(mirrored(cell))));
    assert_eq!(map.starts(), [map.starts()[0], mirrored(map.starts()[0])]);
    assert!(map.deposits().iter().all(|one| map.deposits().iter().any(|other| other.cell == mirrored(one.cell))));
    assert!(map.waypoints().iter().all(|line| map.waypoints().contains(&line.iter().copied().map(mirrored).collect())));
    for link in map.links() {
        let is_twin = |other: &OffMeshLink| {
            let (mut expected, ends) = (link.clone(), [link.from, link.to].map(rotated));
            (expected.name, expected.from, expected.to) = (other.name.clone(), other.from, other.to);
            expected.owner = link.owner.map(|seat| 1 - seat);
            expected == *other && (ends == [other.from, other.to] || link.two_way && ends == [other.to, other.from])
        };
        assert!(map.links().iter().any(is_twin), "{}", link.name);
        for (size, end) in Size::ALL.into_iter().flat_map(|size| [(size, link.from), (size, link.to)]) {
            let node = nav.layer(GROUND, size).node_of(end).unwrap();
            let other = nav.layer(GROUND, size).node_of(rotated(end)).unwrap();
            assert_eq!(rotated(size.centre_of(node)), size.centre_of(other), "{}", link.name);
        }
    }
    assert_eq!(map.check(2, 3).unwrap().problems, []);
}

#[test]
fn it_has_room_for_bases_and_large_units_need_no_link() {
    let (map, nav) = citadel();
    let (bare, home) = (map.navigator(&[MoveClass::ground()]).unwrap(), map.starts()[0]);
    let duel = Map::load("duel", None).unwrap();
    assert!(
        bare.clearance(GROUND, home)
            >= duel.navigator(&[MoveClass::ground()]).unwrap().clearance(GROUND, duel.starts()[0])
    );
    assert_eq!(map.deposits().iter().filter(|deposit| deposit.cell.steps_to(home) <= 12).count(), 3);
    assert!(trip(&nav, 0, Size::Large, [home, mirrored(home)].map(Cell::centre), |_| false).is_some());
    let layer = nav.layer(GROUND, Size::Small);
    let pockets = Vec::from_iter(nav.bounds().cells().filter(|&it| layer.is_open(it) && !layer.connects(home, it)));
    assert_eq!(pockets, []);
}

#[test]
fn every_kind_of_link_is_near_a_base_and_shortens_a_common_trip() {
    let (map, nav) = citadel();
    let [home, abroad] = [0, 1].map(|seat| map.starts()[seat].centre());
    let [lowland, ford] = [Cell::new(17, 97), Cell::new(61, 104)].map(Cell::centre);
    let trips = [
        (LinkKind::Bridge, Size::Large, [home, abroad]),
        (LinkKind::Gate, Size::Large, [home, abroad]),
        (LinkKind::Tunnel, Size::Small, [home, lowland]),
        (LinkKind::Drop, Size::Large, [map.links()[0].from, lowland]),
        (LinkKind::Teleporter, Size::Large, [ford, home]),
    ];
    for (kind, size, ends) in trips {
        let with = trip(&nav, 0, size, ends, |_| true).unwrap();
        let without = trip(&nav, 0, size, ends, |link| link.kind != kind).unwrap();
        assert!(with + 10 <= without, "{kind:?}: {with} cells with it, and {without} without");

        let link = map.links().iter().find(|link| link.kind == kind).unwrap();
        // In 600 ticks the slowest unit of a skirmish walks 66 cells.
        assert!(trip(&nav, 0, size, [home, link.from], |_| true).unwrap() <= 66, "{kind:?}");
        let through = [true, false].map(|may| trip(&nav, 0, size, [link.from, link.to], |it| may || it.kind != kind));
        assert!(through[0].unwrap() + 20 < through[1].unwrap(), "{kind:?}: {through:?}");
    }
}

#[test]
fn gates_tunnels_and_drops_are_not_for_everybody() {
    let (map, nav) = citadel();
    let is_direct = |name: &str, seat: u8, size: Size, backwards: bool| {
        let link = map.links().iter().find(|link| link.name == name).unwrap();
        let ends = if backwards { [link.to, link.from] } else { [link.from, link.to] };
        trip(&nav, seat, size, ends, |_| true).unwrap() < 16
    };
    assert!(is_direct("west gate", 0, Size::Large, true) && !is_direct("west gate", 1, Size::Small, true));
    assert!(is_direct("east gate", 1, Size::Large, true) && !is_direct("east gate", 0, Size::Small, true));
    assert!(is_direct("west tunnel", 1, Size::Small, true) && !is_direct("west tunnel", 0, Size::Medium, false));
    assert!(is_direct("west drop", 1, Size::Large, false) && !is_direct("west drop", 0, Size::Small, true));
}

#[test]
fn the_bridge_spans_the_river_and_both_highways() {
    let (map, _) = citadel();
    let bridge = map.links().iter().find(|link| link.kind == LinkKind::Bridge).unwrap();
    let below = (0..=64).map(|part| bridge.from + (bridge.to - bridge.from) * Fx::ratio(part, 64));
    let mut signs = Vec::from_iter(below.map(|place| map.grid().get(Cell::of(place)).unwrap().sign()));
    signs.retain(|&sign| sign != Terrain::GROUND.sign());
    signs.dedup();
    assert_eq!(String::from_iter(signs), "=#=~=#=");
}

#[test]
fn the_largest_unit_can_follow_the_waypoints_from_base_to_base() {
    let (map, nav) = citadel();
    for leg in map.waypoints().iter().flat_map(|line| line.windows(2)) {
        assert!(nav.can_walk(GROUND, leg[0].centre(), leg[1].centre(), Size::Large.radius()), "{leg:?}");
    }
    let way = Waypoints::of_lines(map.waypoints()).way(map.starts()[0].centre(), map.starts()[1].centre()).unwrap();
    assert!(way.len() > 10 && way.windows(2).all(|leg| nav.can_walk(GROUND, leg[0], leg[1], Fx::ONE)), "{way:?}");
}

#[test]
fn the_canyon_is_a_dead_end() {
    let (map, mut nav) = citadel();
    let (home, end) = (map.starts()[0], Cell::new(43, 11));
    assert!(trip(&nav, 0, Size::Large, [home, end].map(Cell::centre), |_| false).is_some());
    nav.block(Rect::new(33, 8, 1, 14));
    assert_eq!(trip(&nav, 0, Size::Small, [home, end].map(Cell::centre), |_| true), None);
}
