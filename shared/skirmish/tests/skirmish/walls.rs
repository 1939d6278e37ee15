//! Walls hold, whatever is built beside them, and what lies behind one keeps no order waiting.

use phalanx_lockstep::{Game, MatchOptions};
use phalanx_maps::Map;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Grid, Rect, Terrain};
use phalanx_sim::UnitId;
use phalanx_skirmish::{Command, MoveArgs, Rules, Skirmish, SkirmishSim};

use crate::common::*;

/// A wall runs down the map at x = 17. Player 0's hall touches it, and player 1's is in sight behind it.
fn divided(start: &str) -> SkirmishSim {
    let mut grid = Grid::new(48, 32).unwrap();
    grid.fill(Rect::new(17, 0, 1, 32), Terrain::WALL);
    let map = Map::new("divided", grid, vec![Cell::new(15, 10), Cell::new(24, 10)]).unwrap();
    let rules = Rules::parse(&starting_with(start).replace("home_deposits = 3", "").replace("far_deposits = 2", ""));
    let game = Skirmish::default();
    game.create(&game.setup_with(&map, &rules.unwrap(), &MatchOptions::default()).unwrap()).unwrap()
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
