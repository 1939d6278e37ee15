//! The budget, and who gets it.

use phalanx_math::Vec2;
use phalanx_nav::{Guidance, Navigator, Priority, Rect, Request, Size};

use crate::common::*;

const START: Vec2 = Vec2::from_ints(3, 3);

fn walled() -> Navigator {
    field(256, 256, &[Rect::new(80, 0, 2, 240), Rect::new(160, 16, 2, 240)])
}

fn far(row: i32) -> Request {
    order(Size::Small, Vec2::from_ints(250, row))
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
    assert_eq!((nav.route_count(), nav.guide(a, START), nav.advance(1000)), (0, Guidance::NoWay, 0));
}

#[test]
fn a_small_budget_gives_the_same_answer_later() {
    let (mut quick, mut slow) = (walled(), walled());
    let route = quick.request(far(200), &[START]);
    slow.request(far(200), &[START]);
    quick.advance(u32::MAX);
    let spent = Vec::from_iter(std::iter::from_fn(|| Some(slow.advance(100)).filter(|&steps| steps > 0)));
    assert!(spent.len() > 3 && spent.iter().all(|&steps| steps < 2000), "{spent:?}");
    assert!(matches!(slow.guide(route, START), Guidance::Go { .. }));
    assert_eq!(slow.guide(route, START), quick.guide(route, START));
}

#[test]
fn a_flood_from_one_player_delays_neither_another_nor_his_own_order() {
    let mut nav = walled();
    for row in 0..250 {
        nav.request(Request { priority: Priority::Normal, ..far(row) }, &[START]);
    }
    let own = nav.request(far(251), &[START]);
    let other = nav.request(Request { owner: 9, priority: Priority::Refresh, ..far(252) }, &[START]);
    nav.advance(10_000);
    assert!([own, other].iter().all(|&route| matches!(nav.guide(route, START), Guidance::Go { .. })));
    assert!(nav.waiting_count() > 200);
}

#[test]
fn old_tiles_are_dropped_and_come_back_when_wanted() {
    let mut nav = walled();
    let route = nav.request(far(9), &[START]);
    let first = target(&mut nav, route, START);
    (0..700).for_each(|_| assert_eq!(nav.advance(1000), 0));
    assert_eq!(nav.guide(route, START), Guidance::NotReady);
    assert_eq!(target(&mut nav, route, START), first);
}
