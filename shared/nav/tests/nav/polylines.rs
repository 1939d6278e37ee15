//! The choice of method, and the routes that are no fields.

use phalanx_math::{Fx, Rng, Vec2};
use phalanx_nav::{Cell, Method, Navigator, Rect, RouteSample, Size, Terrain};

use crate::common::*;

#[test]
fn the_method_goes_by_distance_and_group_size() {
    let method = |units: i32, x: i32, y: i32| {
        let mut nav = open_map(300, 64, &[Rect::new(16, 20, 1, 8), Rect::new(100, 20, 2, 44)]);
        let starts = Vec::from_iter((0..units).map(|unit| Cell::new(10, 24 - unit).centre()));
        let route = nav.request(order_to(Size::Small, Cell::new(x, y).centre()), &starts);
        assert_eq!(nav.method(route), (units > 8).then_some(Method::Field));
        nav.advance(Navigator::DEFAULT_BUDGET);
        assert!(starts.iter().all(|&start| matches!(nav.guide(route, start), RouteSample::Go { .. })));
        nav.method(route).unwrap()
    };
    assert_eq!([method(1, 5, 60), method(8, 5, 60)], [Method::Straight; 2]);
    assert_eq!([method(1, 20, 24), method(1, 280, 50)], [Method::Astar, Method::Hierarchy]);
    assert_eq!([method(9, 5, 60), method(8, 280, 50)], [Method::Field, Method::Hierarchy]);
}

#[test]
fn a_lone_walker_arrives_by_a_short_path_and_seldom_needs_a_field() {
    let (mut walks, mut fields, mut walked, mut shortest) = (0, 0, 0.0, 0.0);
    for (seed, size) in (0..90).zip(Size::ALL.into_iter().cycle()) {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let bounds = nav.bounds();
        for _ in 0..25 {
            let start = nav.nearest_open(GROUND, size, random_point(&mut rng, bounds)).unwrap();
            let route = nav.request(order_to(size, random_point(&mut rng, bounds)), &[start]);
            let trajectory = walk(&mut nav, route, start, size.radius() - rng.between(Fx::ZERO, Fx::ratio(2, 5)));
            walks += 1;
            fields += u32::from(nav.method(route) == Some(Method::Field));
            if seed % 2 == 0 {
                let ends = [start, nav.goal(route).unwrap().point].map(|end| size.node_at(end));
                let path = nav.layer(GROUND, size).jps(ends[0], ends[1]).unwrap();
                shortest += length(&Vec::from_iter(path.into_iter().map(Cell::centre)));
                walked += length(&trajectory);
            }
            nav.release(route);
        }
    }
    assert!(fields * 20 < walks, "{fields} of {walks} walks needed a field");
    assert!(walked < shortest, "{walked} at any angle, and {shortest} in eight directions");
}

#[test]
fn a_unit_that_is_pushed_far_off_gets_another_polyline_and_many_get_a_field() {
    let mut nav = open_map(128, 128, &[Rect::new(60, 0, 2, 100)]);
    let (start, aside) = (Vec2::from_ints(5, 5), Vec2::from_ints(50, 10));
    let route = nav.request(order_to(Size::Small, Vec2::from_ints(120, 5)), &[start]);
    nav.advance(Navigator::DEFAULT_BUDGET);
    assert!(matches!(nav.guide(route, start + Vec2::X * 2), RouteSample::Go { .. }));
    assert_eq!((nav.guide(route, aside), nav.method(route)), (RouteSample::NotReady, Some(Method::Hierarchy)));
    walk(&mut nav, route, aside, Fx::HALF);
    assert_eq!(nav.method(route), Some(Method::Hierarchy));
    assert!(matches!(nav.guide(route, start), RouteSample::Go { .. }));
    for y in (25..128).step_by(14) {
        walk(&mut nav, route, Vec2::from_ints(2, y), Fx::HALF);
    }
    assert_eq!(nav.method(route), Some(Method::Field));
}

#[test]
fn every_member_of_a_small_group_arrives_by_the_polylines_that_they_share() {
    let mut fields = 0;
    for (seed, size) in (0..90).zip(Size::ALL.into_iter().cycle()) {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let bounds = nav.bounds();
        let starts = [(); 5].map(|()| nav.nearest_open(GROUND, size, random_point(&mut rng, bounds)).unwrap());
        let starts = Vec::from_iter(starts.into_iter().filter(|&at| nav.same_region(GROUND, size, at, starts[0])));
        let route = nav.request(order_to(size, random_point(&mut rng, bounds)), &starts);
        for start in starts {
            walk(&mut nav, route, start, size.radius() - Fx::ratio(1, 10));
        }
        fields += u32::from(nav.method(route) == Some(Method::Field));
    }
    assert!(fields < 9, "{fields}");
}

#[test]
fn a_lone_walker_arrives_through_edits_and_pushes() {
    for (seed, size) in (0..45).zip(Size::ALL.into_iter().cycle()) {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let (bounds, radius) = (nav.bounds(), size.radius() - Fx::ratio(1, 10));
        for _ in 0..8 {
            let start = nav.nearest_open(GROUND, size, random_point(&mut rng, bounds)).unwrap();
            let route = nav.request(order_to(size, random_point(&mut rng, bounds)), &[start]);
            let trajectory = walk(&mut nav, route, start, radius);
            random_edit(&mut rng, &mut nav);
            nav.advance(Navigator::DEFAULT_BUDGET);
            for _ in 0..6 {
                let push = Vec2::from_ints(rng.range(-2, 2), rng.range(-2, 2));
                let at = nav.nearest_open(GROUND, size, *rng.pick(&trajectory).unwrap() + push).unwrap();
                if nav.same_region(GROUND, size, at, nav.goal(route).unwrap().point) {
                    walk(&mut nav, route, at, radius);
                } else {
                    assert_eq!(target(&mut nav, route, at), None);
                }
            }
            nav.release(route);
        }
    }
}

#[test]
fn a_short_walk_is_searched_for_only_if_a_road_is_near() {
    let method = |road_y: i32| {
        let mut nav = open_map(64, 64, &[]);
        nav.set_terrain(Rect::new(0, road_y, 64, 1), Terrain::ROAD);
        let route = nav.request(order_to(Size::Small, Cell::new(32, 20).centre()), &[Cell::new(20, 20).centre()]);
        nav.advance(Navigator::DEFAULT_BUDGET);
        nav.method(route).unwrap()
    };
    assert_eq!([method(21), method(28)], [Method::Astar, Method::Straight]);
}
