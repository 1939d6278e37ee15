//! A large battle beside the same units only moving, in one run, and the speed of a usual match.
//!
//! `cargo bench --bench battle` fails if a target is missed. docs/performance.md has the method and the figures.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

mod field;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use phalanx_kit::prelude::*;
use phalanx_lockstep::Turn;
use phalanx_sim::{EventCursor, UnitIndex};
use phalanx_skirmish::{Event, Skirmish};

use crate::field::{UNITS, Workload};

/// Long enough for the front ranks to have met.
const WARM_UP_TICKS: u32 = 50;
/// The three workloads are interleaved, so that a slow spell of the machine affects all alike.
const ROUNDS: u32 = 5;
const ROUND_TICKS: u32 = 40;
const MAX_RATIO: f64 = 2.0;

const PAIRINGS: [[&str; 2]; 3] = [["rusher", "economic"], ["economic", "turtle"], ["turtle", "rusher"]];
const SEEDS: u64 = 12;
const MIN_TIMES_REAL_TIME: f64 = 200.0;

/// Returns a battle's cost for each living unit, divided by that of the cheaper movement-only workload.
fn battle() -> f64 {
    let mut sims = [Workload::Battle, Workload::Crossing, Workload::Parade].map(field::create);
    let (mut seconds, mut unit_ticks) = ([0.0; 3], [0; 3]);
    for (is_timed, ticks) in [(false, WARM_UP_TICKS)].into_iter().chain((0..ROUNDS).map(|_| (true, ROUND_TICKS))) {
        for (number, sim) in sims.iter_mut().enumerate() {
            let (start, mut units) = (Instant::now(), 0);
            for _ in 0..ticks {
                sim.step(&Turn::empty(sim.tick()));
                black_box(sim.hash());
                units += sim.world().resource::<UnitIndex>().count();
            }
            if is_timed {
                seconds[number] += start.elapsed().as_secs_f64();
                unit_ticks[number] += units;
            }
        }
    }
    let events = sims[0].events(&mut EventCursor::after(Tick(WARM_UP_TICKS)), Observer::All).events;
    let shots = events.iter().filter(|event| matches!(event.what, Happening::Game(Event::Shot { .. }))).count();
    let dead = UNITS - sims[0].world().resource::<UnitIndex>().count();
    assert!(shots > 3 * UNITS && (1..UNITS / 4).contains(&dead), "no battle of {UNITS}: {shots} shots, {dead} dead");

    let [battle, crossing, parade] = [0, 1, 2].map(|number| seconds[number] * 1e9 / unit_ticks[number] as f64);
    println!("{UNITS} units, ns a unit and tick: {battle:.0} in battle, {crossing:.0} crossing, {parade:.0} on parade");
    println!("in {} ticks of battle: {shots} shots, {dead} dead", ROUNDS * ROUND_TICKS);
    battle / crossing.min(parade)
}

/// Returns the speed of whole matches, with their bots and a hash of every tick, as a multiple of real time.
fn duels() -> f64 {
    let (game, start, mut ticks) = (Skirmish::default(), Instant::now(), 0);
    for (seed, strategies) in (1..=SEEDS).zip(PAIRINGS.iter().cycle()) {
        let options = MatchOptions::default().with_seed(seed).with_map(format!("generated:2:{seed}"));
        let mut sim = game.create(&game.setup(&options).expect("a valid setup")).expect("a valid match");
        let mut bots = BotTable::new(&game, strategies, seed).expect("known strategies");
        while sim.outcome().is_none() {
            sim.step(&bots.turn(&sim));
            black_box(sim.hash());
        }
        ticks += sim.tick().0;
    }
    let rate = f64::from(ticks) / start.elapsed().as_secs_f64();
    println!("{SEEDS} matches of one against one, {ticks} ticks: {rate:.0} ticks a second");
    rate / f64::from(MatchOptions::default().tick_rate)
}

fn main() -> ExitCode {
    let (ratio, speed) = (battle(), duels());
    println!("a battle costs {ratio:.2} times moving (at most {MAX_RATIO})");
    println!("a usual match runs at {speed:.0} times real time (at least {MIN_TIMES_REAL_TIME})");
    ExitCode::from(u8::from(ratio > MAX_RATIO || speed < MIN_TIMES_REAL_TIME))
}
