//! The whole tick of a large crowd, beside another library's avoidance alone, in one run.
//!
//! `cargo bench --bench crowd` fails if a target is missed. Run it on a quiet machine with at least
//! two cores. docs/performance.md has the method and the figures.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

mod army;
mod campaign;
mod peer;
#[path = "../common/targets.rs"]
mod targets;

use std::hint::black_box;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use phalanx_lockstep::{Game, Simulation};
use phalanx_sandbox::{Sandbox, SandboxSim, Scenario};
use phalanx_sim::{Activity, Motion, Units};

use crate::army::Army;
use crate::peer::DodgyCrowd;
use crate::targets::TargetChecker;

/// Long enough for the companies to have run into each other.
const WARM_UP_TICKS: usize = 200;
/// The engines take turns, so that a slow spell of the machine hits all alike. A round is one period of our
/// slowest recurring work.
const ROUNDS: usize = 5;
const ROUND_TICKS: usize = 40;
const SCALING_TICKS: usize = 100;

/// A sandbox match that plays a scenario.
struct SandboxRun {
    scenario: Scenario,
    sim: SandboxSim,
}

impl SandboxRun {
    fn new(scenario: Scenario, threads: usize) -> Self {
        let sim = Sandbox::default().with_threads(threads).create(scenario.setup()).expect("a valid scenario");
        Self { scenario, sim }
    }

    fn tick(&mut self) {
        self.sim.step(&self.scenario.turn(self.sim.tick()));
        black_box(self.sim.hash());
    }

    fn count(&self, wanted: impl Fn(&Motion) -> bool) -> usize {
        let world = self.sim.world();
        world.units().into_iter().filter_map(|(_, entity)| world.get::<Motion>(entity)).filter(|m| wanted(m)).count()
    }
}

/// Nanoseconds for each unit and tick.
struct TickCosts {
    moving: f64,
    two_threads: f64,
    sleeping: f64,
    peer: f64,
}

fn measure(army: &Army) -> TickCosts {
    let units = army.units();
    let (mut one, mut two) = (SandboxRun::new(army.scenario(true), 1), SandboxRun::new(army.scenario(true), 2));
    let (mut asleep, mut peer) = (SandboxRun::new(army.scenario(false), 1), DodgyCrowd::new(army));
    let mut engines: [&mut dyn FnMut(); 4] =
        [&mut || one.tick(), &mut || two.tick(), &mut || asleep.tick(), &mut || peer.tick()];
    let mut run = |ticks: usize| {
        engines.each_mut().map(|tick| {
            let start = Instant::now();
            (0..ticks).for_each(|_| tick());
            start.elapsed().as_secs_f64() * 1e9 / (ticks * units) as f64
        })
    };
    run(WARM_UP_TICKS);
    let rounds: Vec<[f64; 4]> = (0..ROUNDS).map(|_| run(ROUND_TICKS)).collect();
    let [moving, two_threads, sleeping, peer] =
        [0, 1, 2, 3].map(|engine| rounds.iter().map(|round| round[engine]).sum::<f64>() / ROUNDS as f64);

    assert_eq!(one.sim.hash(), two.sim.hash(), "threads changed a result");
    assert_eq!(one.count(|motion| motion.activity() == Activity::Travelling), units, "some units stopped early");
    assert_eq!(asleep.count(Motion::is_asleep), units, "some idle units are awake");
    println!(
        "{units:>7} units, ns a unit and tick: {moving:.0} moving, {two_threads:.0} on two threads, {sleeping:.0} asleep; \
         dodgy_2d {peer:.0}"
    );
    TickCosts { moving, two_threads, sleeping, peer }
}

/// Returns the growth of resident memory for each unit of a match, with its map, its routes and every scratch buffer.
fn bytes_per_unit(units: usize) -> f64 {
    let resident = || memory_stats::memory_stats().expect("the system tells its memory use").physical_mem as f64;
    let before = resident();
    let mut ours = SandboxRun::new(Army::new(units).scenario(true), 1);
    (0..WARM_UP_TICKS + ROUNDS * ROUND_TICKS).for_each(|_| ours.tick());
    (resident() - before) / units as f64
}

fn check_costs(targets: &mut TargetChecker) {
    // First, while the allocator has nothing to reuse.
    targets.at_most("bytes a unit at 100,000", bytes_per_unit(100_000), 1000.0);
    let (small, large) = (measure(&Army::new(10_000)), measure(&Army::new(100_000)));
    for (units, costs) in [("10,000", &small), ("100,000", &large)] {
        targets.at_least(&format!("dodgy_2d over our tick at {units}"), costs.peer / costs.moving, 5.0);
        targets.at_least(&format!("one thread over two at {units}"), costs.moving / costs.two_threads, 1.6);
        targets.at_most(&format!("asleep over moving at {units}"), costs.sleeping / costs.moving, 0.2);
    }
    targets.at_most("a unit's cost at 100,000 over that at 10,000", large.moving / small.moving, 1.3);
}

fn check_blocks(targets: &mut TargetChecker) {
    let costs = measure(&Army::opposing_blocks());
    targets.at_least("dodgy_2d over our tick for two dense blocks", costs.peer / costs.moving, 4.0);
    targets.at_least("one thread over two for two dense blocks", costs.moving / costs.two_threads, 1.6);
}

/// Compares whole runs from the first order on, so that the planning counts too.
fn check_scaling(targets: &mut TargetChecker) {
    let seconds = [10_000, 100_000, 1_000_000].map(|units| {
        let mut run = SandboxRun::new(Army::new(units).scenario(true), 1);
        let start = Instant::now();
        (0..SCALING_TICKS).for_each(|_| run.tick());
        let seconds = start.elapsed().as_secs_f64();
        println!("{units:>7} units: {:.1} ms a tick", seconds * 1e3 / SCALING_TICKS as f64);
        seconds
    });
    targets.at_most("100,000 units over 10,000", seconds[1] / seconds[0], 13.0);
    targets.at_most("1,000,000 units over 100,000", seconds[2] / seconds[1], 13.0);
}

fn check_campaign(targets: &mut TargetChecker) {
    let folder = std::env::var_os("PHALANX_MAPS").map(PathBuf::from);
    println!("50 groups on {}:", if folder.is_some() { "TheFrozenSea" } else { "arena, as PHALANX_MAPS is not set" });
    for at_once in [false, true] {
        let campaign::CampaignResults { median_ms, p99_ms, worst_delay_ticks, prompt_share, backlog_ticks } =
            campaign::measure(folder.as_deref(), at_once);
        println!(
            "orders {}: median tick {median_ms:.2} ms, p99 {p99_ms:.2} ms; every group moves within {worst_delay_ticks} ticks, and {:.2}% of units within 2; the longest backlog of searches lasts {backlog_ticks} ticks",
            if at_once { "all in one tick" } else { "spread over the second" },
            100.0 * prompt_share
        );
        if !at_once {
            targets.at_most("p99 tick over the median", p99_ms / median_ms, 2.0);
            targets.at_most("ticks from an order until its group moves", worst_delay_ticks as f64, 2.0);
        }
    }
}

fn main() -> ExitCode {
    let (mut targets, only) =
        (TargetChecker::default(), std::env::args().skip(1).find(|argument| !argument.starts_with('-')));
    let checks: [(_, fn(&mut TargetChecker)); 4] =
        [("costs", check_costs), ("blocks", check_blocks), ("scaling", check_scaling), ("campaign", check_campaign)];
    for (name, judge) in checks {
        if only.as_deref().is_none_or(|only| only == name) {
            judge(&mut targets);
        }
    }
    targets.exit_code()
}
