//! How matches end.

use phalanx_lockstep::{Action, Ending, Game, Input, MatchSetup, Outcome, PlayerId, Simulation, TeamId, Tick};
use phalanx_math::Vec2;
use phalanx_skirmish::{Command, MoveArgs, Skirmish, SkirmishSim};

use crate::common::*;

fn outcome(ending: Ending, winners: &[u8], scores: &[u64]) -> Option<Outcome> {
    Some(Outcome { ending, winners: winners.iter().copied().map(PlayerId).collect(), scores: scores.into() })
}

/// Unit 0 shoots unit 1, which walks past and so loses its first blows.
fn ambush(starts: &[(i32, i32)]) -> SkirmishSim {
    let rules = LONE_SOLDIERS.replace("range = 0.5", "range = 15");
    let mut sim = Skirmish::default().create(&on_a_field(&rules, starts, 300)).unwrap();
    step(&mut sim, [input(1, &Command::Move(MoveArgs::new(unit(1), Vec2::from_ints(12, 12))))]);
    wait(&mut sim, 300);
    sim
}

#[test]
fn the_last_army_standing_wins() {
    let sim = ambush(&[(5, 5), (12, 2)]);
    assert_eq!(sim.outcome(), outcome(Ending::Elimination, &[0], &[7, 0]));
    assert!(sim.tick() < Tick(300));
}

#[test]
fn points_decide_at_the_tick_limit() {
    let sim = ambush(&[(5, 5), (12, 2), (60, 30)]);
    assert_eq!((sim.tick(), sim.outcome()), (Tick(300), outcome(Ending::TickLimit, &[0], &[7, 0, 0])));
}

#[test]
fn equal_points_are_a_draw() {
    let mut sim = soldiers(&[(5, 5), (60, 30)]);
    wait(&mut sim, 600);
    assert_eq!(sim.outcome(), outcome(Ending::TickLimit, &[], &[0, 0]));
}

#[test]
fn a_player_who_resigns_loses_the_army_and_the_match() {
    let resign = |seat| [Input { player: PlayerId(seat), action: Action::Resign }];
    let mut sim = soldiers(&[(5, 5), (30, 20), (60, 30)]);
    step(&mut sim, resign(0));
    assert_eq!((health(&sim, 0), sim.outcome()), (0, None));
    step(&mut sim, resign(2));
    assert_eq!(sim.outcome(), outcome(Ending::Elimination, &[1], &[0, 0, 0]));
}

#[test]
fn losing_the_last_building_ends_a_player_whatever_units_are_left() {
    let rules = starting_with("house = 1\nknight = 1").replace("fog = true", "fog = false");
    let mut sim = field(&rules, &[(8, 8), (30, 8)]);
    step(&mut sim, [input(0, &Command::Attack(at(1, 2))), input(1, &Command::Move(go(3, 60, 30)))]);
    wait(&mut sim, 600);
    assert_eq!((sim.outcome(), health(&sim, 3)), (outcome(Ending::Elimination, &[0], &[80, 0]), 0));
}

#[test]
fn allies_spare_each_other_and_win_together() {
    let rules = LONE_SOLDIERS.replace("sight = 5", "sight = 9");
    let teams = [0, 0, 1].map(TeamId).into();
    let mut sim = Skirmish::default()
        .create(&MatchSetup { teams, ..on_a_field(&rules, &[(5, 5), (5, 7), (11, 6)], 600) })
        .unwrap();
    wait(&mut sim, 300);
    assert_eq!(sim.outcome().unwrap().winners, [PlayerId(0), PlayerId(1)]);
    assert!(health(&sim, 0) + health(&sim, 1) >= 140);
}
