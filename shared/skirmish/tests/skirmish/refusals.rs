//! Commands that are illegal or malformed.

use phalanx_lockstep::{Action, Input, PlayerId, Simulation, Turn, codec};
use phalanx_math::{Fx, Rng, Vec2};
use phalanx_sim::{Selection, UnitId};
use phalanx_skirmish::{Command, MoveArgs, SkirmishSim, TargetArgs};

use crate::common::*;

const MIDDLE: Vec2 = Vec2::from_ints(30, 15);

/// Player 0 is on the way somewhere, and player 2 is out.
fn under_way() -> SkirmishSim {
    let mut sim = soldiers(&[(5, 5), (60, 30), (5, 30)]);
    let resign = Input { player: PlayerId(2), action: Action::Resign };
    step(&mut sim, [input(0, &Command::Move(MoveArgs::new(unit(0), MIDDLE))), resign]);
    sim
}

fn raw(bytes: &[u8]) -> Input {
    Input { player: PlayerId(0), action: Action::Command(bytes.into()) }
}

#[test]
fn each_is_refused_with_its_reason_and_changes_nothing() {
    let attack = |units, target| Command::Attack(TargetArgs::new(units, UnitId(target)));
    let stop = codec::encode(&Command::Stop { units: unit(0) });
    let cases = [
        (input(0, &Command::Move(MoveArgs::new(unit(1), MIDDLE))), "unit 1 is not yours"),
        (input(0, &Command::Stop { units: [0, 1].map(UnitId).into_iter().collect() }), "unit 1 is not yours"),
        (input(0, &Command::Hold { units: unit(1) }), "unit 1 is not yours"),
        (input(0, &attack(unit(1), 1)), "unit 1 is not yours"),
        (input(0, &Command::Stop { units: unit(2) }), "none of the selected units is alive"),
        (input(0, &Command::Hold { units: Selection::default() }), "none of the selected units is alive"),
        (input(0, &Command::Stop { units: (0..300_000).map(UnitId).collect() }), "at most 250000 units"),
        (input(0, &Command::Move(go(0, 65, 3))), "is outside the map"),
        (input(0, &Command::AttackMove(MoveArgs::new(unit(0), Vec2::from_ints(3, -1)))), "is outside the map"),
        (input(0, &Command::Patrol(MoveArgs::new(unit(0), Vec2::from_ints(-32768, 32767)))), "is outside the map"),
        (input(0, &Command::Move(go(0, 9, 9).with_formation("v\n"))), "there is no formation `v`"),
        (input(0, &Command::Follow(at(0, 1))), "that is not on your team"),
        (input(0, &Command::Gather(at(0, 1))), "that is not a deposit"),
        (input(0, &Command::Assist(at(0, 0))), "that is not a site of your team"),
        (input(0, &Command::Cancel { building: UnitId(0) }), "that is not a building of yours"),
        (input(0, &attack(unit(0), 0)), "that is not an enemy"),
        (input(0, &attack(unit(0), 2)), "the target is not in sight"),
        (input(0, &Command::Follow(at(0, 99))), "the target is not in sight"),
        (input(2, &Command::Stop { units: unit(0) }), "you are out of the match"),
        (input(200, &Command::Stop { units: unit(0) }), "you are out of the match"),
        (raw(&[]), "this is not a command of the game"),
        (raw(&[99]), "this is not a command of the game"),
        (raw(&stop[..stop.len() - 1]), "this is not a command of the game"),
        (raw(&[&stop[..], &[0]].concat()), "this is not a command of the game"),
        (raw(&[stop[0], 252, 255, 255, 255, 255]), "this is not a command of the game"),
    ];
    let (mut sim, mut undisturbed) = (under_way(), under_way());
    for (input, reason) in cases {
        let refusals = sim.step(&Turn { tick: sim.tick(), inputs: vec![input.clone()] });
        assert!(
            matches!(&refusals[..], [only] if only.player == input.player && only.reason.contains(reason)),
            "{refusals:?}"
        );
        wait(&mut undisturbed, 1);
        assert_eq!(sim.snapshot(), undisturbed.snapshot(), "after {reason:?}");
    }
}

#[test]
fn a_refusal_leaves_the_rest_of_the_turn_alone() {
    let mut sim = under_way();
    let inputs = vec![
        input(1, &Command::Move(MoveArgs::new(unit(1), MIDDLE))),
        raw(&[99]),
        input(0, &Command::Stop { units: unit(0) }),
    ];
    let refusals = sim.step(&Turn { tick: sim.tick(), inputs });
    assert_eq!(Vec::from_iter(refusals.iter().map(|refusal| refusal.input)), [1]);
    wait(&mut sim, 40);
    assert!(place(&sim, 0).x.floor() < 7 && place(&sim, 1).x.floor() < 56);
}

#[test]
fn damaged_commands_and_extreme_facings_never_panic() {
    let (mut sim, mut rng, mut counts) = (under_way(), Rng::new(1), [0; 2]);
    let ends = [i32::MIN, -1, 0, 1, i32::MAX].map(Fx::from_bits);
    for _ in 0..500 {
        let facing = Some(Vec2::new(*rng.pick(&ends).unwrap(), *rng.pick(&ends).unwrap()));
        let formation = rng.pick(&["box", "line", "keep"]).map(|&name| name.to_owned());
        let mut march = MoveArgs::new(unit(0), MIDDLE);
        (march.formation, march.facing) = (formation, facing);
        let mut bytes = codec::encode(&Command::Move(march));
        let place = rng.below(bytes.len() as u32) as usize;
        bytes[place] ^= 1 << rng.below(8);
        counts[sim.step(&Turn { tick: sim.tick(), inputs: vec![raw(&bytes)] }).len()] += 1;
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}
