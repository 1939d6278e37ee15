//! Reachability and fairness.

use phalanx_maps::{Deposit, Map, Problem};
use phalanx_nav::{Cell, Grid, Rect, Terrain};

/// A field of 100 by 20 with a wall at x = 50, in which there is a gap.
fn problems(gap: i32, starts: &[i32], deposits: &[i32]) -> Vec<Problem> {
    let mut grid = Grid::new(100, 20).unwrap();
    grid.fill(Rect::new(50, 0, 10, 20), Terrain::WALL);
    grid.fill(Rect::new(50, 0, 10, gap), Terrain::GROUND);
    let map = Map::new("test", grid, starts.iter().map(|&x| Cell::new(x, 10)).collect()).unwrap();
    let map = map.with_deposits(deposits.iter().map(|&x| Deposit { cell: Cell::new(x, 10), amount: None }).collect());
    map.unwrap().check(starts.len(), 3).unwrap().problems
}

#[test]
fn finds_starts_and_resources_that_cannot_be_reached() {
    assert_eq!(problems(3, &[10, 90], &[20, 80]), []);
    assert_eq!(problems(2, &[10, 90], &[]), [Problem::TooNarrow { start: 2, from: 1, cells: 3 }]);
    assert_eq!(problems(0, &[10, 90], &[]), [Problem::Unreachable { start: 2, from: 1 }]);
    assert_eq!(problems(3, &[55, 10, 90], &[]), [Problem::Buried { start: 1 }]);
    assert_eq!(problems(3, &[10, 90], &[20, 55, 80]), [Problem::StrandedResource { cell: Cell::new(55, 10) }]);
}

#[test]
fn finds_a_resource_that_plugs_a_pass_or_lies_just_behind_a_wall_and_starts_on_one_spot() {
    let stranded = Problem::StrandedResource { cell: Cell::new(52, 10) };
    assert_eq!(problems(3, &[10, 90], &[20, 52, 80]), [stranded]);
    assert_eq!(problems(3, &[10, 11], &[]), [Problem::Crowded { start: 2, other: 1 }]);

    let map = Map::new("lane", Grid::new(41, 3).unwrap(), vec![Cell::new(5, 1), Cell::new(35, 1)]).unwrap();
    let map = map.with_deposits(vec![Deposit { cell: Cell::new(20, 1), amount: None }]).unwrap();
    assert_eq!(map.check(2, 3).unwrap().problems, [Problem::Unreachable { start: 2, from: 1 }]);
}

#[test]
fn finds_unfair_distances() {
    assert_eq!(
        problems(20, &[10, 30, 90], &[]),
        [Problem::UnfairRivals { near: 1, shortest: 20, far: 3, longest: 60 }]
    );
    assert_eq!(
        problems(20, &[10, 90], &[20]),
        [Problem::UnfairResources { near: 1, shortest: 8, far: 2, longest: 68 }]
    );
}

#[test]
fn generated_maps_are_fair() {
    for (players, seed) in [2, 3, 4, 6, 8].into_iter().flat_map(|players| [(players, 1), (players, 2)]) {
        assert_eq!(Map::generate(players, seed).unwrap().check(players, 3).unwrap().problems, [], "{players}, {seed}");
    }
}
