//! The input as commands for a match of skirmish, and as changes to that match's snapshot.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use phalanx_lockstep::{Action, Game, Input, MatchOptions, MatchSetup, PlayerId, Simulation, Turn};
use phalanx_skirmish::{Skirmish, SkirmishSim};

/// By this tick the bots' armies are fighting.
const START_TICK: u32 = 150;
/// Long enough for every unit to think.
const SETTLE_TICKS: u32 = 5;
const MAX_TURNS: usize = 32;

/// A match in the middle of a battle.
static START: LazyLock<(MatchSetup, Vec<u8>)> = LazyLock::new(|| {
    let game = Skirmish::default();
    let setup = game.soak_setup(&MatchOptions::default()).unwrap();
    let mut sim = game.create(&setup).unwrap();
    let mut bots = [0, 1].map(PlayerId).map(|player| (player, game.bot("rusher", player, 1).unwrap()));
    while sim.tick().0 < START_TICK {
        let mut turn = Turn::empty(sim.tick());
        for (player, bot) in &mut bots {
            turn.inputs.extend(bot.think(&sim).into_iter().map(|bytes| command(*player, bytes)));
        }
        sim.step(&turn);
    }
    (setup, sim.snapshot())
});

fuzz_target!(|data: &[u8]| {
    match data {
        [mode, rest @ ..] if mode % 2 == 0 => play_commands(rest),
        [_, rest @ ..] => change_snapshot(rest),
        [] => {}
    }
});

fn command(player: PlayerId, bytes: Vec<u8>) -> Input {
    Input { player, action: Action::Command(bytes) }
}

/// Each turn has one command: a byte with its seat and its length, and then its bytes. Whatever they are, the state must stay
/// sound and restore to itself.
fn play_commands(mut data: &[u8]) {
    let (setup, snapshot) = &*START;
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

/// Each change is a place in two bytes, counted from the end, and the byte to put there. What is accepted must run.
fn change_snapshot(data: &[u8]) {
    let (setup, snapshot) = &*START;
    let mut snapshot = snapshot.clone();
    for &[low, high, byte] in data.as_chunks().0 {
        let place = snapshot.len() - 1 - usize::from(u16::from_le_bytes([low, high])) % snapshot.len();
        snapshot[place] = byte;
    }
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
