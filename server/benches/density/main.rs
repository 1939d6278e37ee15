//! How many matches one core holds: `cargo bench --bench density`. It fails if a target is missed.
//!
//! The real `phalanx serve` is pinned to the first core, and `phalanx load` to the second. It needs Linux and `taskset`.

mod army;
mod bare;
mod process;
mod served;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use crate::army::Recording;
use crate::served::{Reading, Served};

const GOAL_MATCHES: u32 = 150;
const STEP_MATCHES: u32 = 25;
/// Matches start evenly over the first of these, so that they are not all at the same tick, and are timed in the second.
const RAMP: Duration = Duration::from_secs(15);
const WINDOW: Duration = Duration::from_secs(20);
const SECONDS: u32 = 40;
const CHURN: (u32, u32) = (500, 4500);

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [part, rest @ ..] = &arguments[..]
        && bare::run_part(part, rest)
    {
        return ExitCode::SUCCESS;
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a folder on a real disk");
    let armies = Vec::from_iter((1..=8).map(|seed| Recording::make(folder.path(), 200, seed, SECONDS)));
    let met = [density, neighbours, churn].map(|measure| measure(folder.path(), &armies));
    if met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Goes up from the goal until turns are late, or down until they are not.
fn density(folder: &Path, armies: &[Recording]) -> bool {
    println!("matches | within 5 ms | p99 at the clients | host | bare quinn + simulations | ratio | memory a match");
    let (mut most, mut worst_mb, mut ratio_at_most) = (0, 0.0_f64, f64::NAN);
    let (mut matches, mut least_late) = (GOAL_MATCHES, u32::MAX);
    while most < matches && matches < least_late {
        let host = Served::start(folder, "");
        let idle = host.read();
        let (before, after, clients_p99_ms) = time(&host, armies, matches);
        drop(host);
        let (cores, on_time) = (after.cores_since(&before), after.on_time_since(&before));
        let (quinn, sims) = (bare::quinn_cores(2 * matches), bare::simulation_cores(armies, matches));
        let (ratio, mb) = (cores / (quinn + sims), (after.resident_mb - idle.resident_mb) / f64::from(matches));
        println!(
            "{matches} | {:.2}% | {clients_p99_ms} ms | {cores:.2} cores | {quinn:.2} + {sims:.2} | {ratio:.2} | {mb:.2} MB",
            100.0 * on_time
        );
        worst_mb = worst_mb.max(mb);
        if on_time < 0.99 {
            (least_late, matches) = (matches, matches - STEP_MATCHES);
        } else {
            (most, ratio_at_most, matches) = (matches, ratio, matches + STEP_MATCHES);
        }
    }
    target(&format!("one core holds {GOAL_MATCHES} matches ({most})"), most >= GOAL_MATCHES)
        & target(&format!("there it takes at most 1.5 times the bare work ({ratio_at_most:.2})"), ratio_at_most <= 1.5)
        & target(&format!("a match takes under 10 MB ({worst_mb:.2})"), worst_mb < 10.0)
}

/// The host before and after a time in which all the matches run, and what their clients saw.
fn time(host: &Served, armies: &[Recording], matches: u32) -> (Reading, Reading, f64) {
    let load = host.load(armies, &format!("--matches {matches} --ramp {}", RAMP.as_secs()));
    std::thread::sleep(RAMP + Duration::from_secs(3));
    let before = host.read();
    std::thread::sleep(WINDOW);
    let after = host.read();
    (before, after, load.finish()["late_ms"]["p99"].as_f64().expect("a figure"))
}

/// Small matches beside one that would take more than the whole core.
fn neighbours(folder: &Path, armies: &[Recording]) -> bool {
    let huge = [Recording::make(folder, 20_000, 1, 10)];
    let [alone, beside] = [false, true].map(|has_neighbour| {
        let host = Served::start(folder, "");
        let _load = has_neighbour.then(|| host.open_with_bots(&huge[0]));
        let (before, after, clients_p99_ms) = time(&host, armies, 50);
        let company = if has_neighbour { "beside one of 20,000 units" } else { "alone" };
        println!("50 matches {company}: p99 {clients_p99_ms} ms, and {:.2} cores in all", after.cores_since(&before));
        clients_p99_ms
    });
    target("the huge match adds under 5 ms to that", beside - alone < 5.0)
}

fn churn(folder: &Path, armies: &[Recording]) -> bool {
    let host = Served::start(folder, "--speed 10");
    let [early, late] = [CHURN.0, CHURN.1].map(|matches| {
        host.load(armies, &format!("--matches {matches} --at-once 20 --seconds 1")).finish();
        host.read().resident_mb
    });
    println!("resident after {} matches: {early:.1} MB; after {}: {late:.1} MB", CHURN.0, CHURN.0 + CHURN.1);
    target("memory is flat, to within 10%", late <= 1.1 * early)
}

/// Prints whether a target is met, and gives that.
fn target(what: &str, met: bool) -> bool {
    println!("  {} {what}", if met { "met:   " } else { "MISSED:" });
    met
}
