//! How matches end, by hand and between bots.

use phalanx_lockstep::{Action, Ending, Game, Input, Outcome, PlayerId, Simulation, Tick};
use phalanx_math::{Fx, Vec2};
use phalanx_sim::Units;
use phalanx_skirmish::{Command, Goal, Skirmish, SkirmishSim};

use crate::common::*;

fn outcome(ending: Ending, winners: &[u8], scores: &[u64]) -> Option<Outcome> {
    Some(Outcome { ending, winners: winners.iter().copied().map(PlayerId).collect(), scores: scores.into() })
}

/// Unit 0 shoots unit 1, which walks past and so loses its first blows.
fn ambush(starts: &[(i32, i32)]) -> SkirmishSim {
    let rules = LONE_SOLDIERS.replace("range = 0.5", "range = 15");
    let mut sim = Skirmish::default().create(&on_a_field(&rules, starts, 300)).unwrap();
    step(&mut sim, [input(1, &Command::Move(unit(1), Goal::at(Vec2::from_ints(12, 12))))]);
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
fn both_bots_set_their_armies_moving_in_the_first_second() {
    let mut sim = Skirmish::default().create(&standard(1)).unwrap();
    let mut bots = Bots::new(["rusher", "flanker"], 1);
    let before = Vec::from_iter(sim.world().units().into_iter().map(|(id, _)| (id.0, place(&sim, id.0))));
    (0..20).for_each(|_| bots.play(&mut sim));
    for army in before.chunks(before.len() / 2) {
        let moved = army.iter().filter(|&&(id, at)| !place(&sim, id).is_within(Fx::ratio(1, 4), at)).count();
        assert!(2 * moved > army.len(), "{moved} of {} units have moved", army.len());
    }
}

#[test]
fn battles_between_bots_are_fought_to_the_end() {
    let pairs = [["rusher", "rusher"], ["rusher", "flanker"], ["flanker", "rusher"], ["flanker", "flanker"]];
    for (seed, strategies) in (1..=8).zip(pairs.into_iter().cycle()) {
        let mut sim = Skirmish::default().create(&standard(seed)).unwrap();
        let mut bots = Bots::new(strategies, seed);
        while sim.outcome().is_none() {
            bots.play(&mut sim);
        }
        let outcome = sim.outcome().unwrap();
        assert_eq!(outcome.ending, Ending::Elimination, "{strategies:?} with seed {seed}");
        assert!(outcome.scores.iter().all(|&points| points > 0), "{strategies:?} with seed {seed}: {outcome:?}");
    }
}
