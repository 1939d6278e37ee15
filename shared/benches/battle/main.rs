//! A large battle beside the same units only moving, in one run.
//!
//! `cargo bench --bench battle` fails if a target is missed. docs/performance.md has the method and the figures.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

mod field;
#[path = "../common/targets.rs"]
#[expect(dead_code, reason = "this benchmark has only upper limits")]
mod targets;

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use phalanx_kit::prelude::*;
use phalanx_lockstep::Turn;
use phalanx_sim::{EventCursor, UnitIndex};
use phalanx_skirmish::Event;

use crate::field::{UNITS, Workload};
use crate::targets::TargetChecker;

/// Long enough for the front ranks to have met.
const WARM_UP_TICKS: u32 = 50;
/// The three workloads are interleaved, so that a slow spell of the machine affects all alike.
const ROUNDS: u32 = 5;
const ROUND_TICKS: u32 = 40;
const MAX_RATIO: f64 = 2.0;
/// The most that a tick of the battle may cost, over the median.
const MAX_SPIKE: f64 = 4.0;

/// Returns a battle's cost for each living unit, divided by that of the cheaper movement-only workload, and its worst tick
/// over its median.
fn battle() -> (f64, f64) {
    let mut battle_ticks = Vec::new();
    let mut sims = [Workload::Battle, Workload::Crossing, Workload::Parade].map(field::create);
    let (mut seconds, mut unit_ticks) = ([0.0; 3], [0; 3]);
    for (is_timed, ticks) in [(false, WARM_UP_TICKS)].into_iter().chain((0..ROUNDS).map(|_| (true, ROUND_TICKS))) {
        for (number, sim) in sims.iter_mut().enumerate() {
            let (start, mut units) = (Instant::now(), 0);
            for _ in 0..ticks {
                let began = Instant::now();
                sim.step(&Turn::empty(sim.tick()));
                black_box(sim.hash());
                if number == 0 {
                    battle_ticks.push(began.elapsed());
                }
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
    battle_ticks.sort();
    let spike = battle_ticks[battle_ticks.len() - 1].div_duration_f64(battle_ticks[battle_ticks.len() / 2]);
    (battle / crossing.min(parade), spike)
}

fn main() -> ExitCode {
    let (ratio, spike) = battle();
    let mut targets = TargetChecker::default();
    targets.at_most("a battle over moving", ratio, MAX_RATIO);
    targets.at_most("its worst tick over its median", spike, MAX_SPIKE);
    targets.exit_code()
}
