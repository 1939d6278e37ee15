//! Single paths, against an independent search.

use pathfinding::prelude::dijkstra_all;
use phalanx_math::{Rng, Vec2};
use phalanx_nav::{Algorithm, Cell, Grid, MoveClass, NavError, Navigator, Rect, Size, Terrain};

use crate::common::*;

/// The moves from a node, worked out from the terrain alone.
fn moves(grid: &Grid, size: Size, from: Cell) -> Vec<(Cell, u64)> {
    let class = MoveClass::ground();
    let cost = |node: Cell| {
        let mut covered = Rect::new(node.x, node.y, size.cells(), size.cells()).cells();
        covered.try_fold(0, |most, cell| Some(u64::from(class.cost(grid.get(cell)?)?).max(most)))
    };
    let step = |delta: Cell| {
        let to = from.offset(delta.x, delta.y);
        cost(from.offset(delta.x, 0)).and(cost(from.offset(0, delta.y))).filter(|_| to != from)?;
        Some((to, (cost(from)? + cost(to)?) * if delta.x * delta.y == 0 { 70 } else { 99 }))
    };
    Rect::new(-1, -1, 3, 3).cells().filter_map(step).collect()
}

#[test]
fn every_method_finds_a_path_exactly_when_there_is_one() {
    let (mut stretch, mut found, mut missing) = ([0.0; 2], 0, 0);
    for (seed, size) in (0..18).zip(Size::ALL.into_iter().cycle()) {
        let (grid, mut rng) = (random_grid(seed), Rng::new(seed));
        let nav = navigator(&grid);
        let layer = nav.layer(GROUND, size);
        let start = layer.nearest_node(random_point(&mut rng, grid.bounds()), None).unwrap();
        let optima = dijkstra_all(&start, |&node| moves(&grid, size, node));
        let field = layer.field([start]);
        assert!(grid.bounds().cells().all(|at| at == start || field.cost(at) == optima.get(&at).map(|found| found.1)));
        for goal in (0..30).map(|_| random_cell(&mut rng, grid.bounds())).filter(|&goal| goal != start) {
            let cost = |path: Option<Vec<Cell>>| {
                let path = path?;
                assert_eq!((path[0], path[path.len() - 1]), (start, goal));
                Some(layer.path_cost(&path).expect("a walkable path"))
            };
            let optimum = optima.get(&goal).map(|found| found.1);
            assert_eq!(
                [layer.astar(start, goal), layer.dijkstra(start, goal), layer.jps(start, goal)].map(cost),
                [optimum; 3],
                "seed {seed}"
            );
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
fn jumps_stay_exact_through_edits() {
    for (seed, size) in (0..6).zip(Size::ALL.into_iter().cycle()) {
        let (mut nav, mut rng) = (navigator(&random_grid(2 * seed)), Rng::new(seed));
        let bounds = nav.bounds();
        for _ in 0..60 {
            let rect = random_rect(&mut rng, bounds);
            if rng.chance(1, 2) {
                nav.block(rect)
            } else {
                nav.clear(rect)
            }
            let (layer, goal) = (nav.layer(GROUND, size), random_cell(&mut rng, bounds));
            let field = layer.field([goal]);
            for start in (0..10).map(|_| random_cell(&mut rng, bounds)) {
                assert_eq!(layer.jps(start, goal).map(|path| layer.path_cost(&path).unwrap()), field.cost(start));
            }
        }
    }
}

#[test]
fn a_field_leads_to_the_nearest_of_its_goals() {
    let (nav, mut rng) = (navigator(&random_grid(7)), Rng::new(7));
    let (layer, goals) = (nav.layer(GROUND, Size::Medium), [(); 5].map(|()| random_cell(&mut rng, nav.bounds())));
    let (all, each) = (layer.field(goals), goals.map(|goal| layer.field([goal])));
    for node in nav.bounds().grown(2).cells() {
        assert_eq!(all.cost(node), each.iter().filter_map(|field| field.cost(node)).min());
        let path = all.path(node).inspect(|path| assert!(goals.contains(&path[path.len() - 1])));
        assert_eq!(path.and_then(|path| layer.path_cost(&path)), all.cost(node));
    }
}

const ALGORITHMS: [Algorithm; 6] =
    [Algorithm::Astar, Algorithm::Dijkstra, Algorithm::Jps, Algorithm::Hierarchy, Algorithm::Flow, Algorithm::Ch];

#[test]
fn a_goal_out_of_reach_gives_a_partial_path_and_one_off_the_map_an_error() {
    let nav = open_map(64, 20, &[Rect::new(40, 0, 3, 20)]);
    let (layer, start) = (nav.layer(GROUND, Size::Small), Cell::new(2, 2));
    for algorithm in ALGORITHMS {
        let end = |x| {
            layer
                .find(algorithm, start, Cell::new(x, 9))
                .unwrap()
                .map(|path| (path.nodes[path.nodes.len() - 1].x, path.partial))
        };
        assert_eq!([39, 42, 60].map(end), [Some((39, false)), Some((39, true)), Some((39, true))]);
        assert_eq!(layer.find(algorithm, Cell::new(41, 2), start), Ok(None));
        let error = |start, goal| layer.find(algorithm, start, goal).unwrap_err().to_string();
        assert_eq!(error(start, Cell::new(64, 3)), "the goal (64, 3) lies outside the map of 64 by 20 cells");
        assert!(error(Cell::new(i32::MIN, 0), start).starts_with("the start (-2147483648, 0)"));
    }
}

#[test]
fn a_spiral_is_followed_to_its_middle() {
    let mut grid = Grid::new(161, 161).unwrap();
    for ring in 0..40 {
        let wall = grid.bounds().grown(-1 - 2 * ring);
        grid.fill(wall, Terrain::WALL);
        grid.fill(wall.grown(-1), Terrain::GROUND);
        grid.set(Cell::new(wall.x, wall.y + 1), Terrain::GROUND);
        grid.set(Cell::new(wall.x - 1, wall.y), Terrain::WALL);
    }
    let (nav, start, goal) = (navigator(&grid), Cell::new(0, 0), Cell::new(80, 80));
    let layer = nav.layer(GROUND, Size::Small);
    let paths = ALGORITHMS.map(|algorithm| layer.find(algorithm, start, goal).unwrap().unwrap());
    assert!(paths[0].nodes.len() > 12_000 && !paths[0].partial && paths.iter().all(|path| *path == paths[0]));
}

#[test]
fn the_largest_map_works() {
    let mut nav = open_map(4096, 4096, &[Rect::new(2000, 0, 2, 4000)]);
    let (start, goal) = (Cell::new(0, 0), Cell::new(4095, 0));
    nav.block(Rect::new(4090, 4090, 6, 6));
    let layer = nav.layer(GROUND, Size::Small);
    let [near, least] =
        [layer.path(start, goal), layer.jps(start, goal)].map(|path| layer.path_cost(&path.unwrap()).unwrap());
    assert!(least <= near && near * 100 < least * 102, "{near} against {least}");
    let route = request_field(&mut nav, Size::Small, goal.centre(), start.centre());
    nav.advance(Navigator::DEFAULT_BUDGET);
    assert!(target(&mut nav, route, start.centre()).is_some());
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
    let nav = open_map(32, 32, &Vec::from_iter((0..32).map(|i| Rect::new(i, i, 1, 1))));
    assert_eq!(nav.layer(GROUND, Size::Small).dijkstra(Cell::new(5, 4), Cell::new(4, 5)), None);
    assert!(!nav.same_region(GROUND, Size::Small, Cell::new(16, 15).centre(), Cell::new(15, 16).centre()));
}

#[test]
fn a_winding_path_at_the_highest_cost_is_followed_to_its_end() {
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
    let (one, only) = (open_map(1, 1, &[]), Cell::new(0, 0));
    assert_eq!(one.layer(GROUND, Size::Small).path(only, only), Some(vec![only]));
    assert_eq!(one.layer(GROUND, Size::Small).path(only, Cell::new(-7, 900)), None);
    assert_eq!(one.nearest_open(GROUND, Size::Small, Vec2::from_ints(-32768, 32767)), Some(only.centre()));
    assert_eq!(one.nearest_open(GROUND, Size::Medium, only.centre()), None);

    let mut solid = open_map(20, 20, &[Rect::new(0, 0, 20, 20)]);
    let route = solid.request(order_to(Size::Small, only.centre()), &[only.centre()]);
    assert_eq!((solid.goal(route), target(&mut solid, route, only.centre())), (None, None));
}

#[test]
fn limits_are_refused() {
    assert_eq!(Grid::new(4097, 1), Err(NavError::GridSize(4097, 1)));
    assert_eq!(Grid::new(5, 0), Err(NavError::GridSize(5, 0)));
    assert_eq!(MoveClass::new([(Terrain::ROAD, 25)], false), Err(NavError::Cost(25)));
    assert_eq!(Navigator::new(&Grid::new(1, 1).unwrap(), &[]).unwrap_err(), NavError::ClassCount(0));
}
