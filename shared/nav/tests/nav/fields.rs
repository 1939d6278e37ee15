//! Discs that follow fields.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Navigator, Rect, RouteSample, Size};

use crate::common::*;

#[test]
fn discs_of_every_size_arrive_from_anywhere() {
    let mut walks = 0;
    for (seed, size) in (0..SEEDS).zip(Size::ALL.into_iter().cycle()) {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let bounds = nav.bounds();
        let first = random_point(&mut rng, bounds);
        let route = nav.request(order_to(size, random_point(&mut rng, bounds)), &[first]);
        let goal = nav.goal(route).unwrap().point;
        for _ in 0..40 {
            let (start, radius) =
                (random_point(&mut rng, bounds), size.radius() - rng.between(Fx::ZERO, Fx::ratio(2, 5)));
            if !nav.can_walk(GROUND, start, start, radius) {
                continue;
            }
            if nav.same_region(GROUND, size, start, goal) {
                walk(&mut nav, route, start, radius);
                walks += 1;
            } else {
                assert_eq!(target(&mut nav, route, start), None, "seed {seed}");
            }
        }
    }
    assert!(walks > 10 * SEEDS, "only {walks} walks");
}

const SEEDS: u64 = 60;

#[test]
fn in_the_open_everyone_heads_straight_for_the_goal() {
    let (mut nav, goal) = (open_map(300, 200, &[]), Vec2::new(Fx::ratio(2803, 10), Fx::ratio(1707, 10)));
    let route = request_field(&mut nav, Size::Small, goal, Vec2::from_ints(9, 9));
    for start in Rect::new(0, 0, 40, 70).cells().map(Cell::centre) {
        assert_eq!(target(&mut nav, route, start), Some(goal), "at {start}");
        let RouteSample::Go { remaining, .. } = nav.guide(route, start) else { unreachable!() };
        assert!((remaining - start.distance(goal)).abs() < remaining / 30);
    }
}

#[test]
fn a_crowd_keeps_its_width_on_the_path_to_a_far_corner() {
    let mut nav = open_map(256, 128, &[Rect::new(200, 0, 4, 64)]);
    let starts = Vec::from_iter((50..80).map(|y| Cell::new(8, y).centre()));
    let route = nav.request(order_to(Size::Small, Vec2::from_ints(230, 10)), &starts);
    let mut rows = Vec::new();
    for start in starts {
        let trajectory = walk(&mut nav, route, start, Fx::ratio(2, 5));
        let taut = length(&[start, Vec2::from_ints(200, 64), Vec2::from_ints(204, 64), Vec2::from_ints(230, 10)]);
        assert!(length(&trajectory) < 1.03 * taut, "{} against {taut} from {start}", length(&trajectory));
        rows.push(trajectory.iter().find(|at| at.x.floor() == 64).unwrap().y.floor());
    }
    rows.sort_unstable();
    rows.dedup();
    assert!(rows.len() >= 16, "the crowd has shrunk to the rows {rows:?}");
}

#[test]
fn each_size_takes_the_nearest_gap_that_it_fits() {
    let walls = [(0, 10), (11, 19), (32, 18), (53, 11)].map(|(y, height)| Rect::new(30, y, 3, height));
    for (size, gap) in Size::ALL.into_iter().zip([10, 31, 51]) {
        let (mut nav, start) = (open_map(64, 64, &walls), Vec2::from_ints(10, 8));
        let route = nav.request(order_to(size, Vec2::from_ints(55, 8)), &[start]);
        let trajectory = walk(&mut nav, route, start, size.radius());
        let crossing = trajectory.iter().find(|at| at.x.floor() == 31).unwrap().y;
        assert!((crossing.floor() - gap).abs() <= 1, "{size:?} crosses at {crossing}");
    }
}

#[test]
fn an_unreachable_goal_becomes_the_nearest_reachable_place() {
    let mut nav = open_map(128, 64, &[Rect::new(100, 0, 4, 64)]);
    let (start, asked) = (Vec2::from_ints(5, 5), Cell::new(115, 32).centre());
    let route = nav.request(order_to(Size::Small, asked), &[start]);
    assert_eq!(nav.goal(route).map(|goal| (goal.point, goal.partial)), Some((Cell::new(99, 32).centre(), true)));
    assert_eq!(nav.nearest_reachable(GROUND, Size::Large, start, asked).unwrap().point, Cell::new(98, 32).centre());
    assert!(
        nav.nearest_reachable(AIR, Size::Small, start, asked).is_some_and(|goal| goal.point == asked && !goal.partial)
    );
    assert_eq!(target(&mut nav, route, asked), None);
}

#[test]
fn the_nearest_node_is_the_nearest() {
    for (seed, size) in (0..9).zip(Size::ALL.into_iter().cycle()) {
        let (nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let layer = nav.layer(GROUND, size);
        for _ in 0..20 {
            let region = layer.region(random_cell(&mut rng, nav.bounds()));
            let point = size.centre_of(random_cell(&mut rng, nav.bounds()));
            let distance = |node: Cell| (size.centre_of(node) - point).length_squared();
            let suits = |&node: &Cell| layer.is_open(node) && (region.is_none() || layer.region(node) == region);
            let least = nav.bounds().cells().filter(suits).map(distance).min();
            assert_eq!(layer.nearest_node(point, region).filter(suits).map(distance), least);
            let place = nav.nearest_open(GROUND, size, random_point(&mut rng, nav.bounds())).unwrap();
            assert!(nav.can_walk(GROUND, place, place, size.radius()));
        }
    }
}

#[test]
fn an_order_across_a_large_map_is_answered_in_its_tick() {
    let walls = Vec::from_iter((1..16).map(|i| Rect::new(64 * i, 40 * (i % 2), 2, 984)));
    let (mut nav, start) = (open_map(1024, 1024, &walls), Vec2::from_ints(3, 500));
    let route = request_field(&mut nav, Size::Small, Vec2::from_ints(1020, 500), start);
    nav.advance(Navigator::DEFAULT_BUDGET);
    assert!(matches!(nav.guide(route, start), RouteSample::Go { remaining, .. } if remaining.floor() > 14_000));
}
