//! Each command does what it says.

use phalanx_lockstep::Game;
use phalanx_math::{Fx, Vec2};
use phalanx_nav::Cell;
use phalanx_skirmish::{Command, MoveArgs, Skirmish, SkirmishSim};

use crate::common::*;

const FAR_SIDE: Vec2 = Vec2::from_ints(50, 10);

/// Unit 1 holds its ground beside the way from unit 0 to the far side: in sight, and out of range. Unit 2, far off,
/// keeps the match going when it dies.
fn past_a_sentry(command: Command) -> SkirmishSim {
    let mut sim = soldiers(&[(5, 10), (25, 13), (5, 30)]);
    step(&mut sim, [input(0, &command), input(1, &Command::Hold { units: unit(1) })]);
    sim
}

fn is_at(sim: &SkirmishSim, id: u32, point: Vec2) -> bool {
    place(sim, id).is_within(Fx::HALF, point)
}

#[test]
fn a_move_ignores_enemies() {
    let mut sim = past_a_sentry(Command::Move(MoveArgs::new(unit(0), FAR_SIDE)));
    wait(&mut sim, 260);
    assert!(is_at(&sim, 0, FAR_SIDE));
    assert_eq!([health(&sim, 0), health(&sim, 1)], [100, 100]);
}

#[test]
fn an_attack_move_fights_and_goes_on() {
    let mut sim = past_a_sentry(Command::AttackMove(MoveArgs::new(unit(0), FAR_SIDE)));
    // A sentry that is told again and again to walk to where it stands never strikes back.
    let stay = Command::Move(MoveArgs::new(unit(1), place(&sim, 1) + Vec2::from_ints(0, 1)));
    for _ in 0..300 {
        if health(&sim, 1) > 0 {
            let inputs = Vec::from_iter((health(&sim, 1) == 50).then(|| input(1, &stay)));
            step(&mut sim, inputs);
        }
    }
    assert!(health(&sim, 1) == 0 && health(&sim, 0) > 0 && place(&sim, 0).x.floor() < 30);
    wait(&mut sim, 200);
    assert!(is_at(&sim, 0, FAR_SIDE));
}

#[test]
fn an_attack_goes_for_its_target_alone() {
    let mut sim = soldiers(&[(5, 10), (25, 13), (50, 10)]);
    let attack = Command::Attack(at(0, 2));
    let flee = Command::Move(MoveArgs::new(unit(2), Vec2::from_ints(58, 4)));
    step(&mut sim, [input(0, &attack), input(1, &Command::Hold { units: unit(1) }), input(2, &flee)]);
    wait(&mut sim, 320);
    assert!(health(&sim, 1) == 100 && health(&sim, 2) < 100);
    assert!(place(&sim, 0).is_within(Fx::from_int(2), place(&sim, 2)));
}

#[test]
fn stop_drops_present_and_queued_orders() {
    let mut sim = soldiers(&[(5, 10), (60, 30)]);
    let later = go(0, 5, 25).with_queued(true);
    step(&mut sim, [MoveArgs::new(unit(0), FAR_SIDE), later].map(|march| input(0, &Command::Move(march))));
    wait(&mut sim, 40);
    step(&mut sim, [input(0, &Command::Stop { units: unit(0) })]);
    let stopped = place(&sim, 0);
    wait(&mut sim, 100);
    assert!(stopped.x.floor() > 9 && is_at(&sim, 0, stopped));
}

#[test]
fn an_idle_unit_goes_for_an_enemy_and_a_holding_one_only_strikes_back() {
    let mut sim = soldiers(&[(20, 10), (24, 10)]);
    step(&mut sim, [input(1, &Command::Hold { units: unit(1) })]);
    wait(&mut sim, 60);
    assert!(place(&sim, 0).x.floor() >= 22 && is_at(&sim, 1, Cell::new(24, 10).centre()));
    assert!(health(&sim, 0) < 100 && health(&sim, 1) < 100);
}

#[test]
fn blows_come_once_a_reload() {
    let rules = LONE_SOLDIERS.replace("range = 0.5", "range = 9");
    let mut sim = Skirmish::default().create(&on_a_field(&rules, &[(20, 10), (28, 10)], 600)).unwrap();
    wait(&mut sim, 20);
    let before = health(&sim, 1);
    wait(&mut sim, 40);
    assert_eq!(before - health(&sim, 1), 40);
}

#[test]
fn a_patrol_comes_back_and_a_follower_keeps_up() {
    let rules = LONE_SOLDIERS.replace("soldier = 1", "soldier = 2");
    let mut sim = Skirmish::default().create(&on_a_field(&rules, &[(5, 10), (60, 30)], 600)).unwrap();
    let follow = Command::Follow(at(1, 0));
    step(&mut sim, [input(0, &Command::Patrol(MoveArgs::new(unit(0), Vec2::from_ints(25, 10)))), input(0, &follow)]);
    for is_there in [|x: i32| x >= 24, |x| x <= 6, |x| x >= 24] {
        let arrives = (0..180).any(|_| {
            wait(&mut sim, 1);
            is_there(place(&sim, 0).x.floor())
        });
        assert!(arrives && place(&sim, 0).is_within(Fx::from_int(8), place(&sim, 1)));
    }
}
