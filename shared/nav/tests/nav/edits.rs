//! Changes to the terrain in mid-match.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Grid, Guidance, NavState, Navigator, Rect, Size, Terrain};

use crate::common::*;

#[test]
fn a_repaired_map_answers_as_a_fresh_one_does() {
    for seed in 0..3 {
        let (grid, mut rng) = (random_grid(seed), Rng::new(seed));
        let mut nav = navigator(&grid);
        for _ in 0..40 {
            random_edit(&mut rng, &mut nav);
            let mut restored = navigator(&grid);
            restored.restore(nav.state()).unwrap();
            let now = |cell| if nav.is_blocked(cell) { Terrain::WALL } else { nav.terrain(cell).unwrap() };
            let fresh = navigator(
                &Grid::from_cells(grid.width(), grid.height(), grid.bounds().cells().map(now).collect()).unwrap(),
            );
            assert!(grid.bounds().cells().all(|cell| nav.room(GROUND, cell) == fresh.room(GROUND, cell)));
            for size in Size::ALL {
                let [layer, restored, fresh] = [&nav, &restored, &fresh].map(|nav| nav.layer(GROUND, size));
                assert!(
                    grid.bounds()
                        .cells()
                        .all(|at| (layer.cost(at), layer.region(at)) == (fresh.cost(at), fresh.region(at)))
                );
                let (start, goal) = (random_cell(&mut rng, grid.bounds()), random_cell(&mut rng, grid.bounds()));
                let path = layer.path(start, goal);
                assert_eq!(path, restored.path(start, goal));
                assert_eq!(layer.flow_path(start, goal), restored.flow_path(start, goal));
                assert_eq!(
                    path.and_then(|path| fresh.path_cost(&path)).is_some(),
                    fresh.dijkstra(start, goal).is_some()
                );
            }
        }
        nav.reset(Rect::new(-5, -5, i32::MAX, i32::MAX));
        assert_eq!((nav.state(), nav.digest()), (NavState::default(), navigator(&grid).digest()));
    }
}

#[test]
fn routes_stay_true_through_random_edits() {
    for (seed, size) in (0..12).zip(Size::ALL.into_iter().cycle()) {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let bounds = nav.bounds();
        let route = nav.request(order(size, random_point(&mut rng, bounds)), &[]);
        for _ in 0..25 {
            random_edit(&mut rng, &mut nav);
            nav.advance(u32::MAX);
            let start = nav.nearest_open(GROUND, size, random_point(&mut rng, bounds)).unwrap();
            if nav.same_region(GROUND, size, start, nav.goal(route).unwrap().point) {
                walk(&mut nav, route, start, size.radius() - Fx::ratio(1, 10));
            }
        }
    }
}

#[test]
fn a_wall_across_the_way_is_never_pointed_through() {
    let (mut nav, start, goal) = (field(128, 40, &[]), Vec2::from_ints(6, 13), Vec2::from_ints(120, 16));
    let route = nav.request(order(Size::Small, goal), &[start]);
    assert_eq!(target(&mut nav, route, start), Some(goal));
    nav.block(Rect::new(60, 0, 2, 34));
    assert_eq!(nav.guide(route, start), Guidance::NotReady);
    nav.advance(Navigator::DEFAULT_BUDGET);
    assert!(matches!(nav.guide(route, start), Guidance::Go { target, .. } if target.y.floor() > 25));
}

#[test]
fn a_shortcut_is_taken_and_the_old_way_serves_until_then() {
    let (mut nav, start) = (field(72, 128, &[Rect::new(50, 0, 2, 120)]), Vec2::from_ints(8, 20));
    let route = nav.request(order(Size::Small, Vec2::from_ints(60, 10)), &[start]);
    let long_way = target(&mut nav, route, start).unwrap();
    nav.clear(Rect::new(50, 6, 2, 8));
    assert!(matches!(nav.guide(route, start), Guidance::Go { target, .. } if target == long_way));
    nav.advance(Navigator::DEFAULT_BUDGET);
    assert!(length(&walk(&mut nav, route, start, Fx::HALF)) < 56.0);
}

#[test]
fn a_goal_moves_out_from_under_a_building_and_back() {
    let (mut nav, start, goal) = (field(64, 64, &[]), Vec2::from_ints(5, 5), Cell::new(40, 40).centre());
    let route = nav.request(order(Size::Small, goal), &[start]);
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
