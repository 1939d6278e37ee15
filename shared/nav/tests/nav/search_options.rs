//! Penalties, and goals that are areas.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{AreaPenalty, Cell, MAX_AREAS, NavError, Navigator, Rect, RouteSample, Size};

use crate::common::*;

/// A river with a bridge on the straight path, which lies across a border of clusters, and one 40 cells aside.
fn river() -> Navigator {
    open_map(160, 96, &[Rect::new(78, 0, 4, 30), Rect::new(78, 33, 4, 37), Rect::new(78, 73, 4, 23)])
}

fn penalty(cells: i32) -> [AreaPenalty; 1] {
    [AreaPenalty { area: Rect::new(78, 30, 4, 3), extra: Fx::from_int(cells) }]
}

#[test]
fn a_penalty_is_paid_unless_the_detour_is_cheaper_and_never_counts_as_length() {
    // From the first start the detour is about 25 cells longer, and from the second about 50.
    for (x, cells, bridge) in [(20, 12, 31), (20, 45, 71), (74, 35, 31), (74, 70, 71), (79, 900, 31)] {
        for size in Size::ALL {
            let (mut nav, start) = (river(), Cell::new(x, 31).centre());
            let route = nav.request_avoiding(order_to(size, Cell::new(140, 31).centre()), &[start], &penalty(cells));
            nav.advance(Navigator::DEFAULT_BUDGET);
            let RouteSample::Go { remaining, .. } = nav.guide(route, start) else { panic!("not ready") };
            let trajectory = walk(&mut nav, route, start, size.radius() - Fx::ratio(1, 10));
            let crossing = trajectory.iter().find(|at| at.x.floor() == 80).unwrap().y.floor();
            assert!((crossing - bridge).abs() <= 1, "{size:?} from {x} at a toll of {cells} crosses at {crossing}");
            assert!(
                (remaining.to_f64() / length(&trajectory) - 1.0).abs() < 0.1,
                "{remaining} for {}",
                length(&trajectory)
            );
        }
    }
}

#[test]
fn only_equal_penalties_share_a_route() {
    let (mut nav, request) = (river(), order_to(Size::Small, Vec2::from_ints(140, 31)));
    let [none, free, low, again, high] = [&[][..], &penalty(0), &penalty(5), &penalty(5), &penalty(6)]
        .map(|penalties| nav.request_avoiding(request, &[], penalties));
    assert!(none == free && low == again && nav.route_count() == 3 && low != high);
}

#[test]
fn each_unit_goes_to_its_own_nearest_depot() {
    let mut nav = open_map(200, 100, &[Rect::new(60, 0, 2, 90)]);
    let depots = [Rect::new(10, 10, 3, 3), Rect::new(70, 10, 3, 3), Rect::new(180, 80, 3, 3)];
    depots.iter().for_each(|&depot| nav.block(depot));
    let depot_areas = depots.map(|depot| depot.grown(1));
    let route = nav.request_any(order_to(Size::Small, Cell::new(11, 11).centre()), &[], &depot_areas, &[]).unwrap();
    let depot_from = |nav: &mut Navigator, x, y| {
        let depot_area_at = |at: Vec2| depot_areas.iter().position(|depot_area| depot_area.contains(Cell::of(at)));
        let trajectory =
            walk_until(nav, route, Vec2::from_ints(x, y), Fx::ratio(2, 5), |at| depot_area_at(at).is_some());
        depot_area_at(trajectory[trajectory.len() - 1]).unwrap()
    };
    assert_eq!([(57, 10), (110, 30), (150, 50)].map(|(x, y)| depot_from(&mut nav, x, y)), [0, 1, 2]);
    assert!(!nav.goal(route).unwrap().partial);
    nav.block(depot_areas[1]);
    nav.advance(Navigator::DEFAULT_BUDGET);
    assert_eq!(depot_from(&mut nav, 110, 30), 2);
}

#[test]
fn walkers_arrive_whatever_the_penalties_and_areas() {
    for (seed, size) in (0..60).zip(Size::ALL.into_iter().cycle()) {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let bounds = nav.bounds();
        let penalties = Vec::from_iter((0..rng.range(0, 8)).map(|_| random_penalty(&mut rng, bounds)));
        let areas = Vec::from_iter((0..rng.range(-2, 4)).map(|_| random_rect(&mut rng, bounds)));
        let route = nav.request_any(order_to(size, random_point(&mut rng, bounds)), &[], &areas, &penalties).unwrap();
        let goal = nav.goal(route).unwrap().point;
        let is_there = |at: Vec2| {
            let node = size.node_at(at);
            let covered = Rect::new(node.x, node.y, size.cells(), size.cells());
            node == size.node_at(goal) || areas.iter().any(|area| area.overlaps(covered))
        };
        for _ in 0..20 {
            let start = nav.nearest_open(GROUND, size, random_point(&mut rng, bounds)).unwrap();
            if nav.same_region(GROUND, size, start, goal) {
                walk_until(&mut nav, route, start, size.radius() - Fx::ratio(1, 10), is_there);
            }
        }
    }
}

#[test]
fn too_many_penalties_or_areas_are_refused() {
    let (mut nav, request) = (open_map(600, 600, &[]), order_to(Size::Small, Vec2::ZERO));
    let specks = Vec::from_iter((0..=MAX_AREAS as i32).map(|x| Rect::new(x, 0, 1, 1)));
    assert_eq!(nav.request_any(request, &[], &specks, &[]), Err(NavError::Areas));
    assert_eq!(nav.request_any(request, &[], &[nav.bounds()], &[]), Err(NavError::Areas));
    assert_eq!(nav.request_any(request, &[], &[], &[penalty(1)[0]; 9]), Err(NavError::PenaltyCount(9)));
}
