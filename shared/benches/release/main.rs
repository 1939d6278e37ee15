//! This release beside release 1, in one run: whole bot matches, a skirmish of 60,000 units, and paths.
//!
//! `cargo bench --bench release [-- duels|armies|paths]` fails if a target is missed. It needs the repository's history,
//! and two quiet cores. docs/performance.md has the method and the figures.
#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

mod baseline;
#[path = "../common/targets.rs"]
mod targets;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::targets::TargetChecker;

const DUELS: u64 = 12;
const STARCRAFT: [&str; 5] = ["Aftershock", "Backwoods", "BigGameHunters", "Inferno", "TheFrozenSea"];
/// A tick is late if it takes both this many times the median, and this many µs.
const LATE_TICK: (f64, f64) = (4.0, 2000.0);

type Check = fn(&Programs, &mut TargetChecker);

/// The two programs that run the workloads. Each workload gets a process of its own.
struct Programs {
    release_1: PathBuf,
    present: PathBuf,
}

impl Programs {
    /// The figures of release 1, and those of the present release.
    fn measure_both(&self, arguments: [&str; 2]) -> [[f64; 4]; 2] {
        [&self.release_1, &self.present].map(|program| measure(program, arguments))
    }
}

fn measure(program: &Path, arguments: [&str; 2]) -> [f64; 4] {
    let output = Command::new(program).args(arguments).output().expect("the workload starts");
    assert!(output.status.success(), "{arguments:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    let line = String::from_utf8_lossy(&output.stdout);
    let figures = line.split_whitespace().map(|figure| figure.parse().expect("a number"));
    Vec::from_iter(figures).try_into().expect("four figures")
}

/// The worst tick, over the most that it may take.
fn lateness(median: f64, worst: f64) -> f64 {
    worst / (LATE_TICK.0 * median).max(LATE_TICK.1)
}

fn check_duels(programs: &Programs, targets: &mut TargetChecker) {
    let duels = Vec::from_iter((1..=DUELS).map(|seed| programs.measure_both(["duel", &seed.to_string()])));
    let [(old, _), (new, late)] = [(0, "release 1"), (1, "now")].map(|(release, name)| {
        let (mut time, mut supply, mut worst, mut late) = (0.0, 0.0, 0.0_f64, 0.0_f64);
        for [own_time, own_supply, own_median, own_worst] in duels.iter().map(|duel| duel[release]) {
            time += own_time;
            supply += own_supply;
            worst = worst.max(own_worst);
            late = late.max(lateness(own_median, own_worst));
        }
        println!("{DUELS} duels, {name}: {:.3} µs a tick and point of supply; worst tick {worst:.0} µs", time / supply);
        (time / supply, late)
    });
    targets.at_least("release 1's cost over ours", old / new, 3.0);
    targets.at_most("the worst tick over its limit", late, 1.0);
}

fn check_armies(programs: &Programs, targets: &mut TargetChecker) {
    let [old, one] = programs.measure_both(["armies", "1"]);
    let two = measure(&programs.present, ["armies", "2"]);
    for (name, [mean, median, worst, left]) in [("release 1", old), ("now", one), ("on two threads", two)] {
        let [mean, median, worst] = [mean, median, worst].map(|micros| micros / 1e3);
        println!("60,000 units, {name}: mean {mean:.1} ms, median {median:.1}, worst {worst:.1}; {left} are left");
    }
    targets.at_least("release 1 on one thread over ours on two", old[0] / two[0], 2.5);
    targets.at_most("the worst tick over its limit", lateness(one[1], one[2]), 1.0);
}

fn check_paths(programs: &Programs, targets: &mut TargetChecker) {
    let Some(folder) = std::env::var_os("PHALANX_MAPS").map(PathBuf::from) else {
        return println!("the paths are left out, as PHALANX_MAPS is not set");
    };
    let maps = STARCRAFT.map(|name| {
        let both = programs.measure_both(["paths", &folder.join(format!("{name}.map")).to_string_lossy()]);
        for (release, [path, stretch, repair, worst]) in ["release 1", "now"].into_iter().zip(both) {
            println!(
                "{name}, {release}: a path {path:.1} µs at {stretch:.4}, a repair {repair:.0} µs, at worst {worst:.0}"
            );
        }
        both
    });
    let mean = |release: usize, figure: usize| {
        (maps.iter().map(|map| map[release][figure].ln()).sum::<f64>() / maps.len() as f64).exp()
    };
    targets.at_least("release 1's time for a path over ours", mean(0, 0) / mean(1, 0), 1.3);
    targets.at_most("per cent that paths cost over the optimum", 100.0 * (mean(1, 1) - 1.0), 1.0);
    targets.at_least("release 1's time for a repair over ours", mean(0, 2) / mean(1, 2), 1.0);
}

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--bench"));
    if workloads::run(&arguments) {
        return ExitCode::SUCCESS;
    }
    let programs = Programs { release_1: baseline::build(), present: std::env::current_exe().expect("a path") };
    let mut targets = TargetChecker::default();
    let checks: [(_, Check); 3] = [("duels", check_duels), ("armies", check_armies), ("paths", check_paths)];
    for (name, check) in checks {
        if arguments.first().is_none_or(|only| only == name) {
            check(&programs, &mut targets);
        }
    }
    targets.exit_code()
}
