//! The budget, and who gets it.

use phalanx_math::{Rng, Vec2};
use phalanx_nav::{Navigator, Priority, Rect, RouteRequest, RouteSample, Size};

use crate::common::*;

const START: Vec2 = Vec2::from_ints(3, 3);

fn walled() -> Navigator {
    open_map(256, 256, &[Rect::new(80, 0, 2, 240), Rect::new(160, 16, 2, 240)])
}

fn far(row: i32) -> RouteRequest {
    order_to(Size::Small, Vec2::from_ints(250, row))
}

#[test]
fn equal_requests_share_a_route_until_the_last_is_released() {
    let mut nav = walled();
    let [a, b, other] = [9, 9, 10].map(|row| nav.request(far(row), &[START]));
    assert!(a == b && a != other);
    nav.release(a);
    assert_eq!((nav.route_count(), nav.waiting_count()), (2, 2));
    nav.release(b);
    nav.release(other);
    nav.advance(1000);
    assert_eq!((nav.route_count(), nav.guide(a, START), nav.advance(1000)), (0, RouteSample::NoWay, 0));
}

#[test]
fn a_small_budget_gives_the_same_answer_later() {
    let (mut quick, mut slow) = (walled(), walled());
    let route = quick.request(far(200), &[START]);
    slow.request(far(200), &[START]);
    quick.advance(u32::MAX);
    let spent = Vec::from_iter(std::iter::from_fn(|| Some(slow.advance(50)).filter(|&steps| steps > 0)));
    assert!(spent.len() > 3 && spent.iter().all(|&steps| steps < 3000), "{spent:?}");
    assert!(matches!(slow.guide(route, START), RouteSample::Go { .. }));
    assert_eq!(slow.guide(route, START), quick.guide(route, START));
}

#[test]
fn a_flood_from_one_player_delays_neither_another_nor_his_own_order() {
    let mut nav = walled();
    for row in 0..250 {
        nav.request(far(row).with_priority(Priority::Normal), &[START]);
    }
    let own = nav.request(far(251), &[START]);
    let other = nav.request(far(252).with_owner(9).with_priority(Priority::Refresh), &[START]);
    nav.advance(12_000);
    assert!([own, other].iter().all(|&route| matches!(nav.guide(route, START), RouteSample::Go { .. })));
    assert!(nav.waiting_count() > 150);
}

#[test]
fn no_tick_is_over_its_budget_and_every_request_is_answered() {
    for (seed, budget) in [(1, 8000), (2, 9000), (3, Navigator::DEFAULT_BUDGET)] {
        let (mut nav, mut rng) = (navigator(&random_grid(seed)), Rng::new(seed));
        let (bounds, mut units) = (nav.bounds(), Vec::new());
        for number in 0..600 {
            let starts = Vec::from_iter((0..[1, 1, 1, 3, 20][number % 5]).map(|_| random_point(&mut rng, bounds)));
            let request = order_to(Size::ALL[number % 3], random_point(&mut rng, bounds));
            let route = nav.request(request.with_owner(number as u8 % 7), &starts);
            units.extend(starts.into_iter().map(|start| (route, start)));
        }
        let spent = Vec::from_iter(std::iter::from_fn(|| (nav.waiting_count() > 0).then(|| nav.advance(budget))));
        assert!(spent.len() > 3 && spent.iter().all(|&steps| steps <= budget), "{spent:?}");
        assert!(units.iter().all(|&(route, at)| nav.guide(route, at) != RouteSample::NotReady));
    }
}

#[test]
fn owners_take_turns_even_if_a_tick_has_room_for_only_one() {
    let mut nav = walled();
    let flood = |owner| Vec::from_iter((0..40).map(|row| nav.request(far(row).with_owner(owner), &[START])));
    let routes = [0, 1, 200].map(flood);
    (0..45).for_each(|_| _ = nav.advance(300));
    let answered =
        routes.map(|own| own.iter().filter(|&&route| nav.guide(route, START) != RouteSample::NotReady).count());
    assert!(answered.iter().all(|&count| count > 3 && count < 40 && count.abs_diff(answered[0]) <= 2), "{answered:?}");
}

#[test]
fn old_tiles_are_dropped_and_come_back_when_wanted() {
    let mut nav = walled();
    let route = request_field(&mut nav, Size::Small, far(9).goal, START);
    let first = target(&mut nav, route, START);
    (0..700).for_each(|_| assert_eq!(nav.advance(1000), 0));
    assert_eq!(nav.guide(route, START), RouteSample::NotReady);
    assert_eq!(target(&mut nav, route, START), first);
}
