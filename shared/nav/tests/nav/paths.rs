//! Single paths, against an independent search.

use pathfinding::prelude::dijkstra_all;
use phalanx_math::{Rng, Vec2};
use phalanx_nav::{Cell, Grid, MoveClass, NavError, Navigator, Rect, Size, Terrain};

use crate::common::*;

/// The moves from a node, worked out from the terrain alone.
fn moves(grid: &Grid, size: Size, from: Cell) -> Vec<(Cell, u64)> {
    let class = MoveClass::ground();
    let cost = |node: Cell| {
        let mut covered = Rect::new(node.x, node.y, size.cells(), size.cells()).cells();
        covered.try_fold(0, |most, cell| Some(u64::from(class.cost(grid.get(cell)?)?).max(most)))
    };
    let step = |way: Cell| {
        let to = from.offset(way.x, way.y);
        cost(from.offset(way.x, 0)).and(cost(from.offset(0, way.y))).filter(|_| to != from)?;
        Some((to, (cost(from)? + cost(to)?) * if way.x * way.y == 0 { 70 } else { 99 }))
    };
    Rect::new(-1, -1, 3, 3).cells().filter_map(step).collect()
}

#[test]
fn every_method_finds_a_way_exactly_when_there_is_one() {
    let (mut stretch, mut found, mut missing) = ([0.0; 2], 0, 0);
    for (seed, size) in (0..18).zip(Size::ALL.into_iter().cycle()) {
        let (grid, mut rng) = (random_grid(seed), Rng::new(seed));
        let nav = navigator(&grid);
        let layer = nav.layer(GROUND, size);
        let start = layer.nearest_node(random_point(&mut rng, grid.bounds()), None).unwrap();
        let optima = dijkstra_all(&start, |&node| moves(&grid, size, node));
        for goal in (0..30).map(|_| random_cell(&mut rng, grid.bounds())).filter(|&goal| goal != start) {
            let cost = |path: Option<Vec<Cell>>| {
                let path = path?;
                assert_eq!((path[0], path[path.len() - 1]), (start, goal));
                Some(layer.path_cost(&path).expect("a walkable path"))
            };
            let optimum = optima.get(&goal).map(|found| found.1);
            assert_eq!([layer.astar(start, goal), layer.dijkstra(start, goal)].map(cost), [optimum; 2], "seed {seed}");
            let near = [layer.path(start, goal), layer.flow_path(start, goal)].map(cost);
            assert_eq!(near.map(|cost| cost.is_some()), [optimum.is_some(); 2], "seed {seed}, {start} to {goal}");
            let Some(optimum) = optimum else {
                missing += 1;
                continue;
            };
            found += 1;
            stretch = [0, 1].map(|i| stretch[i] + near[i].unwrap() as f64 / optimum as f64);
        }
    }
    let [hierarchy, flow] = stretch.map(|sum| sum / f64::from(found));
    assert!(found > 200 && missing > 50, "{found} found and {missing} missing");
    assert!(hierarchy < 1.02 && flow < 1.04, "the hierarchy is at {hierarchy} and fields at {flow}");
}

#[test]
fn a_road_is_worth_a_detour_and_a_flyer_ignores_it() {
    let mut grid = Grid::new(100, 20).unwrap();
    grid.fill(Rect::new(0, 10, 100, 2), Terrain::ROAD);
    let (nav, start, goal) = (navigator(&grid), Cell::new(1, 3), Cell::new(98, 3));
    let on_road = |path: Option<Vec<Cell>>| path.unwrap().iter().filter(|cell| cell.y >= 10).count();
    let layer = nav.layer(GROUND, Size::Small);
    assert!(on_road(layer.path(start, goal)) > 70 && on_road(layer.flow_path(start, goal)) > 70);
    assert_eq!(on_road(nav.layer(AIR, Size::Small).path(start, goal)), 0);
}

#[test]
fn walls_that_meet_at_a_corner_are_tight() {
    let nav = field(32, 32, &Vec::from_iter((0..32).map(|i| Rect::new(i, i, 1, 1))));
    assert_eq!(nav.layer(GROUND, Size::Small).dijkstra(Cell::new(5, 4), Cell::new(4, 5)), None);
    assert!(!nav.same_region(GROUND, Size::Small, Cell::new(16, 15).centre(), Cell::new(15, 16).centre()));
}

#[test]
fn a_winding_way_at_the_highest_cost_is_followed_to_its_end() {
    let mut grid = Grid::new(70, 71).unwrap();
    (0..35).for_each(|turn| grid.fill(Rect::new(turn % 2, 2 * turn + 1, 69, 1), Terrain::WALL));
    let class = MoveClass::new([(Terrain::GROUND, MoveClass::MAX_COST)], false).unwrap();
    let nav = Navigator::new(&grid, &[class]).unwrap();
    let (layer, start, goal) = (nav.layer(GROUND, Size::Small), Cell::new(0, 0), Cell::new(0, 70));
    assert_eq!(layer.path(start, goal).unwrap().len(), 36 * 70 + 35);
    assert_eq!(layer.flow_path(start, goal), layer.path(start, goal));
}

#[test]
fn tiny_and_solid_maps_work() {
    let (one, only) = (field(1, 1, &[]), Cell::new(0, 0));
    assert_eq!(one.layer(GROUND, Size::Small).path(only, only), Some(vec![only]));
    assert_eq!(one.layer(GROUND, Size::Small).path(only, Cell::new(-7, 900)), None);
    assert_eq!(one.nearest_open(GROUND, Size::Small, Vec2::from_ints(-32768, 32767)), Some(only.centre()));
    assert_eq!(one.nearest_open(GROUND, Size::Medium, only.centre()), None);

    let mut solid = field(20, 20, &[Rect::new(0, 0, 20, 20)]);
    let route = solid.request(order(Size::Small, only.centre()), &[only.centre()]);
    assert_eq!((solid.goal(route), target(&mut solid, route, only.centre())), (None, None));
}

#[test]
fn limits_are_refused() {
    assert_eq!(Grid::new(4097, 1), Err(NavError::GridSize(4097, 1)));
    assert_eq!(Grid::new(5, 0), Err(NavError::GridSize(5, 0)));
    assert_eq!(MoveClass::new([(Terrain::ROAD, 25)], false), Err(NavError::Cost(25)));
    assert_eq!(Navigator::new(&Grid::new(1, 1).unwrap(), &[]).unwrap_err(), NavError::ClassCount(0));
}
