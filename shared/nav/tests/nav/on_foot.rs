//! The queries that games ask about fights and work: local paths, the nearest area, and the cheapest breach.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Breakable, Cell, LocalGoal, LocalQuery, Rect, Size};

use crate::common::*;

const RADIUS: Fx = Fx::ratio(2, 5);

fn at(x: i32, y: i32) -> Vec2 {
    Cell::new(x, y).centre()
}

fn walker() -> (phalanx_nav::Class, Size) {
    (GROUND, Size::of_radius(RADIUS).unwrap())
}

#[test]
fn a_local_path_leads_to_the_goal_that_is_nearest_on_foot_and_within_its_limits() {
    let nav = open_map(40, 40, &[Rect::new(12, 5, 1, 30)]);
    let goals = [at(14, 20), at(4, 20)].map(|centre| LocalGoal::around(centre, Fx::ONE));
    let search = |goals, length, mut steps| {
        nav.local_path(&LocalQuery::new(GROUND, RADIUS, at(10, 20), goals, Fx::from_int(length)), &mut steps)
    };
    assert_eq!(search(&goals, 60, 5000).unwrap().goal, 1);
    let round = search(&goals[..1], 60, 5000).unwrap().corners;
    assert!(round.len() > 1 && round.windows(2).all(|leg| nav.can_walk(GROUND, leg[0], leg[1], RADIUS)), "{round:?}");
    assert_eq!((search(&goals[..1], 20, 5000), search(&goals[..1], 60, 20)), (None, None));
}

#[test]
fn a_local_path_does_not_squeeze_between_units_that_touch() {
    let nav = open_map(40, 40, &[]);
    let goals = [LocalGoal::around(at(20, 20), Fx::ONE)];
    // They stand on the corners of cells, so that none covers a node.
    let rank = Vec::from_iter((15..26).map(|y| (Vec2::from_ints(15, y), Fx::ratio(1, 3))));
    let query = LocalQuery::new(GROUND, RADIUS, at(12, 20), &goals, Fx::from_int(30)).with_obstacles(&rank);
    let corners = nav.local_path(&query, &mut 5000).unwrap().corners;
    assert!(corners.iter().any(|corner| !(15..25).contains(&corner.y.floor())), "{corners:?}");
}

#[test]
fn the_nearest_area_is_the_nearest_on_foot() {
    let areas = [Rect::new(14, 19, 3, 3), Rect::new(1, 19, 3, 3)];
    let nearest = |wall: Rect, areas: &[Rect]| {
        let mut nav = open_map(40, 40, &[wall]);
        areas.iter().for_each(|&area| nav.block(area));
        nav.nearest_area(walker(), at(11, 20), areas, &[]).map(|nearest| nearest.area)
    };
    assert_eq!(nearest(Rect::new(12, 0, 1, 5), &areas), Some(0));
    assert_eq!(nearest(Rect::new(12, 5, 1, 30), &areas), Some(1));
    assert_eq!(nearest(Rect::new(12, 0, 1, 40), &areas[..1]), None);
}

#[test]
fn a_breach_is_the_first_building_on_the_cheapest_way() {
    let mut nav = open_map(40, 40, &[Rect::new(20, 0, 2, 10), Rect::new(20, 12, 2, 18), Rect::new(20, 32, 2, 8)]);
    let doors = [Rect::new(20, 10, 2, 2), Rect::new(20, 30, 2, 2)];
    doors.iter().for_each(|&door| nav.block(door));
    let breach = |goal, costs: [u32; 2]| {
        let buildings = [0, 1].map(|number| Breakable::new(doors[number], costs[number]));
        nav.first_breach(walker(), [at(10, 11), goal], &buildings, &[])
    };
    assert_eq!(breach(at(30, 11), [50, 50]), Some(0));
    assert_eq!(breach(at(30, 11), [200, 50]), Some(1));
    assert_eq!(breach(at(10, 35), [1, 1]), None);
}
