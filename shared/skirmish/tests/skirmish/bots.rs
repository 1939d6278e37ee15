//! The built-in bots play whole matches.

use std::collections::BTreeSet;

use phalanx_lockstep::{Ending, Game, MatchOptions, PlayerId, Simulation};
use phalanx_sim::Observer;
use phalanx_skirmish::Skirmish;

use crate::common::*;

#[test]
fn each_real_bot_eliminates_the_monkey_in_its_own_way_and_gives_no_illegal_order() {
    let styles = [
        ("rusher", &["barracks"][..], "workshop"),
        ("economic", &["workshop"], "tower"),
        ("turtle", &["tower", "workshop"], ""),
        ("hard", &["barracks"], "tower"),
    ];
    for (seed, (strategy, builds, shuns)) in (1..).zip(styles) {
        let options = MatchOptions::default().with_seed(seed).with_map(format!("generated:2:{seed}"));
        let mut sim = Skirmish::default().create(&Skirmish::default().setup(&options).unwrap()).unwrap();
        let (mut bots, mut orders, mut refused) = (bots(&["monkey", strategy], seed), 0, 0);
        while sim.outcome().is_none() {
            let turn = bots.turn(&sim);
            let refusals = sim.step(&turn);
            assert!(refusals.iter().all(|refusal| refusal.player == PlayerId(0)), "{strategy}: {refusals:?}");
            orders += turn.inputs.iter().filter(|input| input.player == PlayerId(0)).count();
            refused += refusals.len();
            sim.check_invariants().unwrap();
        }
        let outcome = sim.outcome().unwrap();
        assert_eq!((outcome.ending, outcome.winners), (Ending::Elimination, vec![PlayerId(1)]), "{strategy}");
        assert!(refused > orders / 10 && refused < orders * 9 / 10, "the monkey had {refused} of {orders} refused");
        let kinds: BTreeSet<&str> = sim.view(Observer::All).units.iter().map(|unit| unit.kind).collect();
        assert!(builds.iter().all(|kind| kinds.contains(kind)) && !kinds.contains(shuns), "{strategy}: {kinds:?}");
    }
}

#[test]
fn bots_fight_it_out_under_rules_without_an_economy() {
    let mut sim = field(&armies("soldier = 6\narcher = 3"), &[(5, 5), (58, 26)]);
    let mut bots = bots(&["rusher", "turtle"], 1);
    while sim.outcome().is_none() {
        sim.step(&bots.turn(&sim));
    }
    assert_eq!(sim.outcome().unwrap().ending, Ending::Elimination);
}
