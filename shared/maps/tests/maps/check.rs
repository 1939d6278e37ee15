//! Reachability and fairness.

use phalanx_maps::{Deposit, Map, MapCheckReport, MapProblem};
use phalanx_math::Fx;
use phalanx_nav::{Cell, Grid, LinkKind, OffMeshLink, Rect, Size, Terrain};

/// A field of 100 by 20 with a wall at x = 50, in which there is a gap.
fn problems(gap: i32, starts: &[i32], deposits: &[i32]) -> Vec<MapProblem> {
    let mut grid = Grid::new(100, 20).unwrap();
    grid.fill(Rect::new(50, 0, 10, 20), Terrain::WALL);
    grid.fill(Rect::new(50, 0, 10, gap), Terrain::GROUND);
    let map = Map::new("test", grid, starts.iter().map(|&x| Cell::new(x, 10)).collect()).unwrap();
    let map = map.with_deposits(deposits.iter().map(|&x| Deposit::new(Cell::new(x, 10))).collect());
    map.unwrap().check(starts.len(), 3).unwrap().problems
}

#[test]
fn finds_starts_and_resources_that_cannot_be_reached() {
    assert_eq!(problems(3, &[10, 90], &[20, 80]), []);
    assert_eq!(problems(2, &[10, 90], &[]), [MapProblem::TooNarrow { start: 2, from: 1, cells: 3 }]);
    assert_eq!(problems(0, &[10, 90], &[]), [MapProblem::Unreachable { start: 2, from: 1 }]);
    assert_eq!(problems(3, &[55, 10, 90], &[]), [MapProblem::Buried { start: 1 }]);
    assert_eq!(problems(3, &[10, 90], &[20, 55, 80]), [MapProblem::StrandedResource { cell: Cell::new(55, 10) }]);
}

#[test]
fn finds_a_resource_that_plugs_a_pass_or_lies_just_behind_a_wall_and_starts_on_one_spot() {
    let stranded = MapProblem::StrandedResource { cell: Cell::new(52, 10) };
    assert_eq!(problems(3, &[10, 90], &[20, 52, 80]), [stranded]);
    assert_eq!(problems(3, &[10, 11], &[]), [MapProblem::Crowded { start: 2, other: 1 }]);

    let map = Map::new("lane", Grid::new(41, 3).unwrap(), vec![Cell::new(5, 1), Cell::new(35, 1)]).unwrap();
    let map = map.with_deposits(vec![Deposit::new(Cell::new(20, 1))]).unwrap();
    assert_eq!(map.check(2, 3).unwrap().problems, [MapProblem::Unreachable { start: 2, from: 1 }]);
}

#[test]
fn finds_unfair_distances() {
    assert_eq!(
        problems(20, &[10, 30, 90], &[]),
        [MapProblem::UnfairRivals { near: 1, shortest: 20, far: 3, longest: 60 }]
    );
    assert_eq!(
        problems(20, &[10, 90], &[20]),
        [MapProblem::UnfairResources { near: 1, shortest: 8, far: 2, longest: 68 }]
    );
}

#[test]
fn generated_maps_are_fair() {
    for (players, seed) in [2, 3, 4, 6, 8].into_iter().flat_map(|players| [(players, 1), (players, 2)]) {
        assert_eq!(Map::generate(players, seed).unwrap().check(players, 3).unwrap().problems, [], "{players}, {seed}");
    }
}

/// Two fields of 50 and 40 by 20, with starts at x = 10 and x = 90, and a closed pit round (55, 10) between them.
fn check_linked(links: &[OffMeshLink], deposits: &[i32]) -> MapCheckReport {
    let mut grid = Grid::new(100, 20).unwrap();
    grid.fill(Rect::new(50, 0, 10, 20), Terrain::WALL);
    grid.fill(Rect::new(52, 2, 6, 16), Terrain::GROUND);
    let map = Map::new("test", grid, vec![Cell::new(10, 10), Cell::new(90, 10)]).unwrap();
    let deposits = deposits.iter().map(|&x| Deposit::new(Cell::new(x, 5)));
    map.with_deposits(deposits.collect()).unwrap().with_links(links.to_vec()).unwrap().check(2, 3).unwrap()
}

fn link(kind: LinkKind, from: i32, to: i32, change: impl FnOnce(&mut OffMeshLink)) -> OffMeshLink {
    let mut link = OffMeshLink::new("test", kind, Cell::new(from, 10).centre(), Cell::new(to, 10).centre());
    change(&mut link);
    link
}

#[test]
fn links_connect_starts_for_those_who_may_take_them() {
    let problems = |links: &[OffMeshLink]| check_linked(links, &[]).problems;
    let report = check_linked(&[link(LinkKind::Teleporter, 20, 80, |_| ())], &[]);
    assert_eq!((report.problems, report.starts[0].to_rival), (Vec::new(), Some(23)));
    let drop = |from, to| link(LinkKind::Drop, from, to, |_| ());
    assert_eq!(problems(&[drop(45, 65)]), [MapProblem::Unreachable { start: 1, from: 2 }]);
    assert_eq!(problems(&[drop(65, 45)]), [MapProblem::Unreachable { start: 2, from: 1 }]);
    assert_eq!(problems(&[drop(45, 55), drop(55, 65), drop(65, 45)]), []);
    let gate = |seat| link(LinkKind::Gate, 45, 65, |link| link.owner = Some(seat));
    assert_eq!(problems(&[gate(0)]), [MapProblem::Unreachable { start: 1, from: 2 }]);
    assert_eq!(problems(&[gate(0), gate(1)]), []);
    let tunnel = link(LinkKind::Tunnel, 45, 65, |link| link.largest = Size::Small);
    assert_eq!(problems(&[tunnel]), [MapProblem::TooNarrow { start: 2, from: 1, cells: 2 }]);
}

#[test]
fn a_resource_needs_a_way_there_and_back_and_a_link_needs_open_ends() {
    let (cell, bridge) = (Cell::new(55, 5), link(LinkKind::Bridge, 45, 65, |_| ()));
    let problems = |kind| {
        let links =
            [bridge.clone(), link(kind, 45, 55, |_| ()), link(kind, 75, 55, |link| link.cost = Fx::from_int(30))];
        check_linked(&links, &[55]).problems
    };
    assert_eq!(problems(LinkKind::Tunnel), []);
    assert_eq!(problems(LinkKind::Drop), [MapProblem::OneWayResource { cell }]);
    let buried = link(LinkKind::Tunnel, 45, 55, |link| link.to = cell.centre());
    assert_eq!(check_linked(&[bridge, buried], &[55]).problems[0], MapProblem::BuriedLink { link: 2, cell });
}

#[test]
fn a_start_keeps_its_links_when_fewer_play() {
    let starts = Vec::from_iter((0..4).map(|seat| Cell::new(10 + 20 * seat, 10)));
    let gates = (0..4).map(|seat| link(LinkKind::Gate, 5, 9, |link| link.owner = Some(seat)));
    let map = Map::new("test", Grid::new(100, 20).unwrap(), starts).unwrap().with_links(gates.collect()).unwrap();
    let seated = map.clone().with_starts(map.starts_for(2).unwrap()).unwrap();
    assert_eq!(Vec::from_iter(seated.links().iter().flat_map(|link| link.owner)), [0, 2, 1, 3]);
    assert!(map.with_links(vec![link(LinkKind::Gate, 5, 9, |link| link.owner = Some(16))]).is_err());
}
