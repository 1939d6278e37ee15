//! Commands that come faster than anybody has a use for.

use phalanx_lockstep::{Input, Simulation, Turn};
use phalanx_math::Vec2;
use phalanx_skirmish::{Command, MoveArgs, SkirmishSim, Stance, UnitStatus};

use crate::common::*;

fn army(soldiers: u32) -> SkirmishSim {
    let rules = armies(&format!("soldier = {soldiers}")).replace("damage = 10", "damage = 0");
    field(&rules, &[(8, 16), (56, 16)])
}

fn send(sim: &SkirmishSim, player: u8, y: i32, is_queued: bool) -> Input {
    let args = MoveArgs::new(all(sim, player, "soldier"), Vec2::from_ints(20, y)).with_queued(is_queued);
    input(player, &Command::Move(args))
}

#[test]
fn an_order_that_a_later_one_replaces_leaves_no_trace() {
    let [mut flooded, mut calm] = [army(100), army(100)];
    let mut flood = Vec::from_iter((0..63).map(|number| send(&calm, 0, number % 30, number % 3 == 1)));
    let last = [send(&calm, 1, 9, false), send(&calm, 0, 5, false), send(&calm, 0, 25, true)];
    flood.extend(last.clone());
    step(&mut flooded, flood);
    step(&mut calm, last);
    assert_eq!(flooded.hash(), calm.hash());
}

#[test]
fn a_refused_order_replaces_nothing_and_is_not_replaced() {
    let [mut mixed, mut calm] = [army(3), army(3)];
    let (good, bad) = (send(&calm, 0, 5, false), send(&calm, 0, 99, false));
    let refusals = mixed.step(&Turn { tick: mixed.tick(), inputs: vec![bad.clone(), good.clone(), bad] });
    assert_eq!(Vec::from_iter(refusals.iter().map(|refusal| refusal.input)), [0, 2]);
    step(&mut calm, [good]);
    wait(&mut mixed, 40);
    wait(&mut calm, 40);
    assert_eq!(place(&mixed, 0), place(&calm, 0));
}

#[test]
fn a_flood_is_refused_for_its_sender_alone_and_only_while_it_lasts() {
    let mut sim = army(200);
    let mut inputs = vec![send(&sim, 0, 5, true); 64];
    inputs.push(send(&sim, 1, 5, false));
    let refusals = sim.step(&Turn { tick: sim.tick(), inputs });
    assert_eq!(Vec::from_iter(refusals.iter().map(|refusal| refusal.input)), Vec::from_iter(41..64));
    assert!(refusals[0].reason.starts_with("too many orders"), "{}", refusals[0].reason);
    let again = send(&sim, 0, 9, false);
    step(&mut sim, [again]);
}

#[test]
fn a_busy_bot_and_a_quick_hand_are_never_refused() {
    let [mut micro, mut spam] = [army(200), army(700)];
    for tick in 0..120 {
        let single = |id: u32| input(0, &Command::Move(go(id, 20, tick % 30)));
        step(&mut micro, Vec::from_iter((0..64).map(single)));
        let click = (tick % 3 == 0).then(|| send(&spam, 0, tick % 30, false));
        step(&mut spam, Vec::from_iter(click));
    }
}

#[test]
fn the_budget_never_refuses_an_order_for_which_another_was_skipped() {
    let mut sim = field(&armies("soldier = 200"), &[(8, 16), (56, 16)]);
    let stance = input(0, &Command::Stance { units: all(&sim, 0, "soldier"), stance: Stance::Defensive });
    let mut inputs = vec![send(&sim, 0, 5, false)];
    inputs.extend(vec![stance; 45]);
    inputs.push(send(&sim, 0, 9, false));
    let refusals = sim.step(&Turn { tick: sim.tick(), inputs });
    assert_eq!(Vec::from_iter(refusals.iter().map(|refusal| refusal.input)), Vec::from_iter(41..46));
    assert_eq!(own(&sim, 0, "soldier")[0].detail.doing, Some(UnitStatus::Moving));
}
