//! Small fights: whom units attack, how they get there, and what they do when they are hit.

use std::collections::BTreeSet;

use phalanx_math::{Fx, Vec2};
use phalanx_nav::{Cell, Rect};
use phalanx_skirmish::{Command, MoveArgs, SkirmishSim, Stance, TargetArgs};

use crate::common::*;

fn stance(sim: &SkirmishSim, player: u8, kind: &str, stance: Stance) -> phalanx_lockstep::Input {
    input(player, &Command::Stance { units: all(sim, player, kind), stance })
}

/// Puts each kind of each player in a place, while nobody fires. Then player 0 gets this stance, and player 1 keeps
/// holding its fire.
fn deploy(sim: &mut SkirmishSim, places: &[(u8, &str, i32, i32)], first: Stance) {
    for &(player, kind, x, y) in places {
        let go = Command::Move(MoveArgs::new(all(sim, player, kind), Cell::new(x, y).centre()));
        step(sim, [stance(sim, player, kind, Stance::HoldFire), input(player, &go)]);
    }
    wait(sim, 400);
    for &(_, kind, ..) in places.iter().filter(|place| place.0 == 0) {
        step(sim, [stance(sim, 0, kind, first)]);
    }
}

fn attack(sim: &mut SkirmishSim, player: u8, kind: &str, victim: &str) {
    let target = own(sim, 1 - player, victim)[0].id;
    step(sim, [input(player, &Command::Attack(TargetArgs::new(all(sim, player, kind), target)))]);
}

/// Four soldiers of player 0 stand at (20, 16), and an archer of player 1 at (`x`, 16). The others are out of the way.
fn soldiers_and_archer(walls: &[Rect], x: i32, first: Stance) -> SkirmishSim {
    let mut sim = arena(&armies("soldier = 4\narcher = 1"), walls, &[(8, 16), (56, 16)]);
    let places = [(0, "soldier", 20, 16), (0, "archer", 1, 1), (1, "archer", x, 16), (1, "soldier", 62, 30)];
    deploy(&mut sim, &places, first);
    sim
}

fn farthest_from(sim: &SkirmishSim, kind: &str, x: i32, y: i32) -> Fx {
    own(sim, 0, kind).iter().map(|unit| unit.at.distance(Cell::new(x, y).centre())).max().unwrap()
}

#[test]
fn guards_walk_round_a_rock_to_an_enemy_in_sight_and_come_back() {
    let mut sim = soldiers_and_archer(&[Rect::new(23, 13, 1, 7)], 26, Stance::Aggressive);
    let hold = Command::Hold { units: all(&sim, 1, "archer") };
    step(&mut sim, [input(1, &hold)]);
    wait(&mut sim, 300);
    assert!(own(&sim, 1, "archer").is_empty());
    assert!(farthest_from(&sim, "soldier", 20, 16) < Fx::from_int(3));
}

#[test]
fn defensive_units_stay_until_one_is_hit_and_then_all_answer() {
    let mut sim = soldiers_and_archer(&[], 26, Stance::Defensive);
    wait(&mut sim, 100);
    assert!(farthest_from(&sim, "soldier", 20, 16) < Fx::from_int(2));
    attack(&mut sim, 1, "archer", "soldier");
    wait(&mut sim, 45);
    assert!(own(&sim, 0, "soldier").iter().all(|unit| unit.at.x > Fx::from_int(22)));
    wait(&mut sim, 200);
    assert!(own(&sim, 1, "archer").is_empty());
}

#[test]
fn units_that_hold_their_fire_strike_only_on_an_order() {
    let mut sim = soldiers_and_archer(&[], 22, Stance::HoldFire);
    wait(&mut sim, 100);
    let archer = &own(&sim, 1, "archer")[0];
    assert_eq!((archer.health, own(&sim, 0, "soldier")[0].detail.stance), (Some((65, 65)), Some(Stance::HoldFire)));
    attack(&mut sim, 0, "soldier", "archer");
    wait(&mut sim, 200);
    assert!(own(&sim, 1, "archer").is_empty());
}

#[test]
fn a_unit_that_cannot_get_at_its_attacker_moves_away() {
    let mut sim = soldiers_and_archer(&[Rect::new(23, 0, 1, 32)], 25, Stance::Aggressive);
    let hold = Command::Hold { units: all(&sim, 1, "archer") };
    let orders = [input(1, &hold), stance(&sim, 1, "archer", Stance::Aggressive)];
    step(&mut sim, orders);
    wait(&mut sim, 1200);
    let soldiers = own(&sim, 0, "soldier");
    assert_eq!(soldiers.len(), 4);
    assert!(soldiers.iter().any(|unit| unit.health.is_some_and(|(now, full)| now < full)));
}

#[test]
fn guards_give_up_a_chase_at_the_end_of_their_leash() {
    let mut sim = soldiers_and_archer(&[], 27, Stance::Aggressive);
    let flight = MoveArgs::new(all(&sim, 1, "archer"), Vec2::from_ints(62, 16));
    step(&mut sim, [input(1, &Command::Move(flight))]);
    let mut farthest = Fx::ZERO;
    for _ in 0..400 {
        wait(&mut sim, 1);
        farthest = farthest.max(farthest_from(&sim, "soldier", 20, 16));
    }
    assert!((Fx::from_int(5)..Fx::from_int(19)).contains(&farthest), "{farthest}");
    assert!(farthest_from(&sim, "soldier", 20, 16) < Fx::from_int(3));
}

#[test]
fn an_enemy_behind_a_cliff_does_not_hide_one_that_is_further_away() {
    let rules = armies("soldier = 1\narcher = 1\nworker = 1");
    let walls = [Rect::new(0, 14, 64, 1)];
    let mut sim = arena(&rules, &walls, &[(8, 20), (56, 14)]);
    // The enemy's units come out on both sides of the cliff.
    let kinds = ["soldier", "archer", "worker"];
    let side = |north: bool| kinds.into_iter().find(|kind| (own(&sim, 1, kind)[0].at.y < Fx::from_int(14)) == north);
    let (hidden, open) = side(true).zip(side(false)).unwrap();
    let mut places = vec![(0, "soldier", 20, 15), (0, "archer", 1, 30), (0, "worker", 3, 30)];
    places.extend(kinds.map(|kind| match kind {
        _ if kind == hidden => (1, kind, 20, 13),
        _ if kind == open => (1, kind, 26, 17),
        _ => (1, kind, 62, 14),
    }));
    deploy(&mut sim, &places, Stance::Aggressive);
    wait(&mut sim, 80);
    assert!(own(&sim, 1, open)[0].health.is_some_and(|(now, full)| now < full));
}

#[test]
fn attackers_leave_a_hall_for_the_soldiers_round_its_corner() {
    let mut sim = arena(&starting_with("hall = 1\nsoldier = 3"), &[], &[(8, 16), (40, 16)]);
    deploy(&mut sim, &[(0, "soldier", 20, 16), (1, "soldier", 60, 16)], Stance::Aggressive);
    let advance = MoveArgs::new(all(&sim, 0, "soldier"), own(&sim, 1, "hall")[0].at);
    step(&mut sim, [input(0, &Command::AttackMove(advance))]);
    wait(&mut sim, 160);
    let hall = own(&sim, 1, "hall")[0].id;
    assert!(own(&sim, 0, "soldier").iter().all(|unit| unit.detail.target == Some(hall)));
    let behind = MoveArgs::new(all(&sim, 1, "soldier"), Vec2::from_ints(43, 16));
    step(&mut sim, [input(1, &Command::Move(behind))]);
    wait(&mut sim, 160);
    assert!(own(&sim, 0, "soldier").iter().all(|unit| unit.detail.target.is_some_and(|target| target != hall)));
}

#[test]
fn an_army_does_not_pile_on_one_target() {
    let mut sim = arena(&armies("soldier = 12"), &[], &[(8, 16), (56, 16)]);
    deploy(&mut sim, &[(0, "soldier", 24, 16), (1, "soldier", 31, 16)], Stance::Aggressive);
    wait(&mut sim, 50);
    let targets = BTreeSet::from_iter(own(&sim, 0, "soldier").iter().filter_map(|unit| unit.detail.target));
    assert!(targets.len() >= 4, "{targets:?}");
}

#[test]
fn all_archers_find_a_place_to_shoot_from() {
    let rules = starting_with("hall = 1\narcher = 30").replace("health = 1500", "health = 100000");
    let mut sim = arena(&rules, &[], &[(8, 16), (40, 16)]);
    deploy(&mut sim, &[(0, "archer", 18, 16), (1, "archer", 60, 28)], Stance::Aggressive);
    let hall = own(&sim, 1, "hall")[0].clone();
    let (advance, at) = (MoveArgs::new(all(&sim, 0, "archer"), hall.at), hall.at);
    step(&mut sim, [input(0, &Command::AttackMove(advance))]);
    wait(&mut sim, 400);
    let half_side = Fx::ratio(3, 2);
    let gap = |part: Fx| (part.abs() - half_side).max(Fx::ZERO);
    for archer in own(&sim, 0, "archer") {
        let distance = Vec2::new(gap(archer.at.x - at.x), gap(archer.at.y - at.y)).length();
        assert!(distance < Fx::ratio(13, 2), "{} is {distance} away", archer.at);
    }
}

#[test]
fn a_defensive_unit_strikes_an_enemy_that_passes_and_does_not_follow_it() {
    let mut sim = arena(&armies("soldier = 1"), &[], &[(8, 16), (56, 16)]);
    deploy(&mut sim, &[(0, "soldier", 20, 16), (1, "soldier", 21, 16)], Stance::Defensive);
    wait(&mut sim, 20);
    let flight = MoveArgs::new(all(&sim, 1, "soldier"), Vec2::from_ints(60, 16));
    step(&mut sim, [input(1, &Command::Move(flight))]);
    wait(&mut sim, 40);
    assert!(own(&sim, 1, "soldier")[0].health.is_some_and(|(now, full)| now < full));
    assert!(farthest_from(&sim, "soldier", 20, 16) < Fx::HALF);
}

#[test]
fn nobody_goes_for_an_attacker_that_has_died_in_sight_while_its_shot_flew() {
    let rules = armies("soldier = 4\narcher = 1").replace("shot_speed = 18", "shot_speed = 1");
    let mut sim = arena(&rules, &[], &[(8, 16), (56, 16)]);
    let places = [(0, "soldier", 20, 16), (0, "archer", 1, 1), (1, "archer", 26, 16), (1, "soldier", 62, 30)];
    deploy(&mut sim, &places, Stance::Aggressive);
    attack(&mut sim, 1, "archer", "soldier");
    for _ in 0..200 {
        wait(&mut sim, 1);
        assert!(farthest_from(&sim, "soldier", 20, 16) < Fx::from_int(8));
    }
    assert!(own(&sim, 1, "archer").is_empty());
    assert!(own(&sim, 0, "soldier").iter().any(|unit| unit.health.is_some_and(|(now, full)| now < full)));
}
