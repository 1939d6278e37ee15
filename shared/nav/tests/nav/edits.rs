//! Changes to the terrain in mid-match.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Grid, Layer, Navigator, Rect, RouteSample, Size, Terrain};

use crate::common::*;

/// Among random edits, one in five closes or reopens one of the two chokes in a wall across the map.
fn edit_with_chokes(rng: &mut Rng, nav: &mut Navigator, number: u32) {
    let Rect { width, height, .. } = nav.bounds();
    let choke = Rect::new(width / 2 - 3, height * (1 + number as i32 / 5 % 2) / 3, 8, 3);
    match number % 20 {
        0 => {
            nav.block(Rect::new(width / 2, 0, 2, height));
        }
        5 | 10 => nav.clear(choke),
        15 => nav.block(choke),
        _ => random_edit(rng, nav),
    }
}

#[test]
fn after_each_edit_a_repaired_map_answers_as_a_fresh_one_does_and_nearly_as_dijkstra() {
    let (grid, mut rng) = (random_grid(3), Rng::new(3));
    let (mut nav, mut stretches, mut missing) = (navigator(&grid), [const { Vec::new() }; 3], 0);
    for number in 0..200 {
        edit_with_chokes(&mut rng, &mut nav, number);
        let now = |cell| if nav.is_blocked(cell) { Terrain::WALL } else { nav.terrain(cell).unwrap() };
        let cells = grid.bounds().cells().map(now).collect();
        let fresh = navigator(&Grid::from_cells(grid.width(), grid.height(), cells).unwrap());
        assert!(grid.bounds().cells().all(|cell| nav.clearance(GROUND, cell) == fresh.clearance(GROUND, cell)));
        for size in Size::ALL {
            let [layer, fresh] = [&nav, &fresh].map(|nav| nav.layer(GROUND, size));
            let sees = |layer: &Layer, at| (layer.cost(at), layer.region(at));
            assert!(grid.bounds().cells().all(|at| sees(layer, at) == sees(fresh, at)));
            let mut somewhere = || layer.nearest_node(random_point(&mut rng, grid.bounds()), None).unwrap();
            for (start, goal) in [(); 2].map(|()| (somewhere(), somewhere())) {
                let (path, cost) =
                    (layer.path(start, goal), |path: Vec<Cell>| fresh.path_cost(&path).expect("walkable"));
                assert_eq!(path, fresh.path(start, goal), "after edit {number}");
                assert_eq!(layer.flow_path(start, goal), fresh.flow_path(start, goal));
                match (path.map(cost), fresh.dijkstra(start, goal).map(cost)) {
                    (Some(cost), Some(least)) => {
                        stretches[size as usize].push(cost.max(1) as f64 / least.max(1) as f64)
                    }
                    (None, None) => missing += 1,
                    found => panic!("{found:?} from {start} to {goal} after edit {number}"),
                }
            }
        }
    }
    for all in stretches {
        let mean = all.iter().sum::<f64>() / all.len() as f64;
        assert!(mean < 1.02 && all.len() > 100 && missing > 100, "{mean} over {} paths, {missing} missing", all.len());
    }
}

#[test]
fn undoing_every_edit_leaves_no_trace() {
    let (grid, mut rng) = (random_grid(1), Rng::new(1));
    let (mut nav, mut untouched) = (navigator(&grid), navigator(&grid));
    (0..40).for_each(|_| random_edit(&mut rng, &mut nav));
    nav.reset(Rect::new(-5, -5, i32::MAX, i32::MAX));
    assert!(nav.advance(1000) > untouched.advance(1000), "edits are charged to the budget");
    assert_eq!((nav.state(), nav.digest()), (untouched.state(), untouched.digest()));
}

#[test]
fn an_edit_far_from_a_route_leaves_it_alone() {
    let mut nav = open_map(256, 256, &[Rect::new(40, 0, 2, 30), Rect::new(200, 200, 9, 9)]);
    request_field(&mut nav, Size::Small, Vec2::from_ints(70, 10), Vec2::from_ints(10, 10));
    nav.request(order_to(Size::Small, Vec2::from_ints(70, 12)), &[Vec2::from_ints(10, 10)]);
    nav.advance(Navigator::DEFAULT_BUDGET);
    nav.block(Rect::new(100, 200, 3, 3));
    nav.clear(Rect::new(200, 200, 9, 9));
    assert_eq!(nav.waiting_count(), 0);
    nav.clear(Rect::new(40, 8, 2, 4));
    assert_eq!(nav.waiting_count(), 2);
}

#[test]
fn only_the_tiles_behind_a_building_are_redone() {
    let mut nav = open_map(400, 48, &[]);
    let starts = Vec::from_iter((0..25).map(|cluster| Vec2::from_ints(16 * cluster + 8, 24)));
    let route = nav.request(order_to(Size::Small, Vec2::from_ints(395, 24)), &starts);
    let whole = nav.advance(u32::MAX);
    let mut twin = nav.clone();
    twin.release(route);
    [&mut nav, &mut twin].into_iter().for_each(|nav| nav.block(Rect::new(52, 22, 3, 5)));
    let again = nav.advance(u32::MAX) - twin.advance(u32::MAX);
    assert!(again > 0 && again * 2 < whole, "{again} steps of {whole}");
    assert!(length(&walk(&mut nav, route, starts[0], Fx::HALF)) < 390.0);
}

#[test]
fn routes_stay_true_through_random_edits() {
    for (seed, size) in (0..30).zip(Size::ALL.into_iter().cycle()) {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let bounds = nav.bounds();
        let route = nav.request(order_to(size, random_point(&mut rng, bounds)), &[]);
        for _ in 0..25 {
            random_edit(&mut rng, &mut nav);
            nav.advance(u32::MAX);
            nav.clone().restore(nav.state()).unwrap();
            for _ in 0..4 {
                let start = nav.nearest_open(GROUND, size, random_point(&mut rng, bounds)).unwrap();
                if nav.same_region(GROUND, size, start, nav.goal(route).unwrap().point) {
                    walk(&mut nav, route, start, size.radius() - Fx::ratio(1, 10));
                } else {
                    assert_eq!(target(&mut nav, route, start), None);
                }
            }
        }
    }
}

#[test]
fn a_wall_across_the_path_is_never_pointed_through() {
    let (mut nav, start, goal) = (open_map(128, 40, &[]), Vec2::from_ints(6, 13), Vec2::from_ints(120, 16));
    let route = nav.request(order_to(Size::Small, goal), &[start]);
    assert_eq!(target(&mut nav, route, start), Some(goal));
    nav.block(Rect::new(60, 0, 2, 34));
    assert_eq!(nav.guide(route, start), RouteSample::NotReady);
    nav.advance(Navigator::DEFAULT_BUDGET);
    assert!(matches!(nav.guide(route, start), RouteSample::Go { target, .. } if target.y.floor() > 25));
}

#[test]
fn a_shortcut_is_taken_and_the_old_path_serves_until_then() {
    let (mut nav, start) = (open_map(72, 128, &[Rect::new(50, 0, 2, 120)]), Vec2::from_ints(8, 20));
    let route = nav.request(order_to(Size::Small, Vec2::from_ints(60, 10)), &[start]);
    let long_way = target(&mut nav, route, start).unwrap();
    nav.clear(Rect::new(50, 6, 2, 8));
    assert!(matches!(nav.guide(route, start), RouteSample::Go { target, .. } if target == long_way));
    nav.advance(Navigator::DEFAULT_BUDGET);
    assert!(length(&walk(&mut nav, route, start, Fx::HALF)) < 56.0);
}

#[test]
fn a_goal_moves_out_from_under_a_building_and_back() {
    let (mut nav, start, goal) = (open_map(64, 64, &[]), Vec2::from_ints(5, 5), Cell::new(40, 40).centre());
    let route = nav.request(order_to(Size::Small, goal), &[start]);
    nav.block(Rect::new(39, 36, 9, 9));
    assert_eq!(nav.goal(route).map(|goal| (goal.point, goal.partial)), Some((Cell::new(38, 40).centre(), true)));
    walk(&mut nav, route, start, Fx::HALF);
    assert!(nav.is_open(AIR, Cell::new(40, 40)));
    nav.unblock(Rect::new(39, 36, 9, 9));
    assert_eq!(nav.goal(route).map(|goal| (goal.point, goal.partial)), Some((goal, false)));
}

#[test]
fn matches_share_a_map_until_one_changes_it() {
    let grid = random_grid(77);
    let (mut one, other) = (navigator(&grid), navigator(&grid));
    assert!(std::ptr::eq(one.layer(GROUND, Size::Large), other.layer(GROUND, Size::Large)));
    one.block(grid.bounds());
    assert_eq!(one.nearest_open(GROUND, Size::Large, Vec2::ZERO), None);
    assert!(other.nearest_open(GROUND, Size::Large, Vec2::ZERO).is_some());
}

#[test]
fn on_a_large_map_paths_stay_short_and_do_not_depend_on_the_order_of_edits() {
    check_paths_through_edits(1);
}

#[test]
fn on_a_map_too_large_to_repair_its_landmarks_paths_take_a_new_opening() {
    check_paths_through_edits(4);
}

fn check_paths_through_edits(scale: i32) {
    let scaled =
        |x: i32, y: i32, width: i32, height: i32| Rect::new(x * scale, y * scale, width * scale, height * scale);
    let (bounds, mut rng) = (scaled(0, 0, 320, 256), Rng::new(1));
    let walls = [scaled(100, 0, 2, 120), scaled(100, 124, 2, 120), scaled(200, 20, 2, 236)];
    let (gate, breach) = (scaled(100, 120, 2, 4), scaled(200, 200, 2, 6));
    let original = open_map(bounds.width as u32, bounds.height as u32, &walls);
    let mut nav = original.clone();
    // Buildings alone reuse the original's landmarks, and the breach makes those too long.
    let far_breach = scaled(100, 10, 2, 6);
    let stages: [&dyn Fn(&mut Navigator); 7] = [
        &|_| {},
        &|nav| nav.clear(breach),
        &|nav| nav.block(gate),
        &|nav| nav.clear(far_breach),
        &|nav| nav.reset(breach),
        &|nav| nav.reset(far_breach),
        &|nav| nav.unblock(gate),
    ];
    for (number, stage) in stages.into_iter().enumerate() {
        stage(&mut nav);
        for corner in [(); 30].map(|()| random_cell(&mut rng, bounds)) {
            nav.block(Rect::new(corner.x, corner.y, 3, 3));
        }
        let mut restored = original.clone();
        restored.restore(nav.state()).unwrap();
        let [layer, restored] = [&nav, &restored].map(|nav| nav.layer(GROUND, Size::Small));
        let stretches = [(); 20].map(|()| {
            let [start, goal] = [0, 220].map(|x| {
                let cell = random_cell(&mut rng, scaled(0, 0, 90, 256)).offset(x * scale, 0);
                layer.nearest_node(cell.centre(), None).unwrap()
            });
            let path = layer.path(start, goal).unwrap();
            assert_eq!(Some(&path), restored.path(start, goal).as_ref(), "stage {number}");
            let shortest = layer.jps(start, goal).unwrap();
            layer.path_cost(&path).unwrap() as f64 / layer.path_cost(&shortest).unwrap() as f64
        });
        assert!(stretches.iter().sum::<f64>() < 1.02 * 20.0, "stage {number}: {stretches:?}");
    }
}

#[test]
fn the_nearest_node_to_a_building_is_the_same_on_a_map_that_is_turned() {
    let turn = |point: Vec2| Vec2::new(Fx::from_int(64) - point.y, point.x);
    let mut point = Vec2::from_ints(21, 21) + Vec2::new(Fx::ratio(1, 8), Fx::ratio(1, 8));
    let mut last: Option<[Vec2; 3]> = None;
    for corner in [(20, 20), (42, 20), (42, 42), (20, 42)] {
        let nav = open_map(64, 64, &[Rect::new(corner.0, corner.1, 2, 2)]);
        let nearest = Size::ALL.map(|size| size.centre_of(nav.layer(GROUND, size).nearest_node(point, None).unwrap()));
        if let Some(last) = last.replace(nearest) {
            assert_eq!(nearest, last.map(turn), "{corner:?}");
        }
        point = turn(point);
    }
}
