//! The input as commands for a match of skirmish, and as changes to that match's snapshot.
#![no_main]

use libfuzzer_sys::fuzz_target;
use phalanx_fuzz::{BATTLE, BattleFixture, command, overwrite};
use phalanx_lockstep::{Game, PlayerId, Simulation, Turn};
use phalanx_skirmish::{Skirmish, SkirmishSim};

/// Long enough for every unit to think.
const SETTLE_TICKS: u32 = 5;
const MAX_TURNS: usize = 32;

fuzz_target!(|data: &[u8]| {
    match data {
        [mode, rest @ ..] if mode % 2 == 0 => play_commands(rest),
        [_, rest @ ..] => change_snapshot(rest),
        [] => {}
    }
});

/// Each turn has one command: a byte with its seat and its length, and then its bytes. Whatever they are, the state must stay
/// sound and restore to itself.
fn play_commands(mut data: &[u8]) {
    let BattleFixture { setup, snapshot, .. } = &*BATTLE;
    let mut sim = Skirmish::default().restore(setup, snapshot).unwrap();
    for _ in 0..MAX_TURNS {
        let ([head, rest @ ..], None) = (data, sim.outcome()) else { break };
        let bytes;
        (bytes, data) = rest.split_at(rest.len().min((head / 2).into()));
        sim.step(&Turn { tick: sim.tick(), inputs: vec![command(PlayerId(head % 2), bytes.to_vec())] });
    }
    settle(&mut sim);
    sim.check_invariants().unwrap();
    assert_eq!(Skirmish::default().restore(setup, &sim.snapshot()).unwrap().hash(), sim.hash());
}

/// A changed snapshot that is accepted must run.
fn change_snapshot(data: &[u8]) {
    let BattleFixture { setup, snapshot, .. } = &*BATTLE;
    let mut snapshot = snapshot.clone();
    overwrite(&mut snapshot, data);
    if let Ok(mut sim) = Skirmish::default().restore(setup, &snapshot) {
        settle(&mut sim);
    }
}

fn settle(sim: &mut SkirmishSim) {
    for _ in 0..SETTLE_TICKS {
        if sim.outcome().is_none() {
            sim.step(&Turn::empty(sim.tick()));
        }
    }
}
