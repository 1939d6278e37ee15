//! Walls hold, whatever is built beside them, and what lies behind one keeps no order waiting.

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Rect};
use phalanx_sim::UnitId;
use phalanx_skirmish::{Command, MoveArgs, SkirmishSim};

use crate::common::*;

/// A wall runs down the map at x = 17. Player 0's hall touches it, and player 1's is in sight behind it.
fn divided(start: &str) -> SkirmishSim {
    arena(&starting_with(start), &[Rect::new(17, 0, 1, 32)], &[(15, 10), (24, 10)])
}

#[test]
fn a_new_unit_does_not_come_out_in_a_closed_pocket() {
    // The pocket is on the hall's side that faces the middle of the map.
    let pocket = [Rect::new(11, 8, 5, 1), Rect::new(11, 12, 5, 1), Rect::new(15, 8, 1, 5)];
    let mut sim = arena(&starting_with("hall = 1"), &pocket, &[(10, 10), (55, 10)]);
    step(&mut sim, [input(0, &Command::Train { building: UnitId(0), kind: "worker".into() })]);
    wait(&mut sim, 200);
    let at = own(&sim, 0, "worker")[0].at;
    assert!(!Rect::new(12, 9, 3, 3).contains(Cell::of(at)), "{at}");
}

#[test]
fn a_new_unit_comes_out_on_its_buildings_side() {
    let mut sim = divided("hall = 1");
    let (building, to) = (UnitId(0), Vec2::from_ints(30, 10));
    step(
        &mut sim,
        [Command::Rally { building, to }, Command::Train { building, kind: "worker".into() }].map(|it| input(0, &it)),
    );
    wait(&mut sim, 260);
    assert_eq!(own(&sim, 0, "worker")[0].at.x.floor(), 16);
}

#[test]
fn a_unit_that_is_built_over_takes_the_long_way_out() {
    let mut sim = divided("hall = 1\nworker = 1\nsoldier = 1");
    step(&mut sim, [input(0, &Command::Move(MoveArgs::new(unit(1), Cell::new(16, 17).centre())))]);
    wait(&mut sim, 120);
    let site =
        |y| Command::Build { units: unit(2), kind: "barracks".into(), at: Cell::new(15, y).centre(), queued: true };
    step(&mut sim, [14, 17, 20].map(|y| input(0, &site(y))));
    wait(&mut sim, 100);
    assert!(place(&sim, 1).x.floor() < 14, "{}", place(&sim, 1));
}

#[test]
fn an_attack_on_what_cannot_be_reached_ends_and_the_next_order_starts() {
    let mut sim = divided("hall = 1\nsoldier = 1");
    let next = Command::Move(go(1, 5, 25).with_queued(true));
    step(&mut sim, [input(0, &Command::Attack(at(1, 2))), input(0, &next)]);
    wait(&mut sim, 400);
    assert!(place(&sim, 1).is_within(Fx::ONE, Vec2::from_ints(5, 25)), "{}", place(&sim, 1));
}
