//! How many matches one core holds: `cargo bench --bench density`. It fails if a target is missed.
//! With `-- density`, `neighbours`, `club` or `churn`, it runs only that part.
//!
//! The real `phalanx serve` is pinned to the first core, and `phalanx load` to the second. It needs Linux and `taskset`.

mod baseline;
mod host_process;
mod idle_players;
mod process;
mod recording;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use crate::host_process::{HostProcess, HostSample};
use crate::recording::RecordedMatch;

const GOAL_MATCHES: u32 = 150;
/// The number of matches that run beside the club.
const CLUB_MATCHES: u32 = 100;
const STEP_MATCHES: u32 = 25;
/// Matches start evenly over `RAMP`, so that they are not all at the same tick, and are timed during `WINDOW`.
const RAMP: Duration = Duration::from_secs(15);
const WINDOW: Duration = Duration::from_secs(20);
const SECONDS: u32 = 40;
/// The numbers of matches to play before the first and the second memory sample.
const CHURN: (u32, u32) = (500, 4500);

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    idle_players::run_if_child(&arguments);
    if let [part, rest @ ..] = &arguments[..]
        && baseline::run_child(part, rest)
    {
        return ExitCode::SUCCESS;
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a folder on a real disk");
    let recordings = Vec::from_iter((1..=8).map(|seed| RecordedMatch::make(folder.path(), 200, seed, SECONDS)));
    let parts = ["density", "neighbours", "club", "churn"].into_iter().zip([density, neighbours, club, churn]);
    let chosen = parts.filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|argument| argument == name));
    let met = Vec::from_iter(chosen.map(|(_, measure)| measure(folder.path(), &recordings)));
    if met.is_empty() || met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Finds how many matches a core holds: goes up from the goal until turns are late, or down until they are not.
fn density(folder: &Path, recordings: &[RecordedMatch]) -> bool {
    println!("matches | within 5 ms | p99 at the clients | host | bare quinn + simulations | ratio | memory a match");
    let mut most = 0;
    let mut worst_mb = 0.0_f64;
    let mut ratio_at_most = f64::NAN;
    let mut matches = GOAL_MATCHES;
    let mut least_late = u32::MAX;
    while most < matches && matches < least_late {
        let host = HostProcess::start(folder, "");
        let idle = host.sample();
        let (before, after, clients_p99_ms) = time(&host, recordings, matches);
        drop(host);
        let cores = after.cores_since(&before);
        let on_time = after.on_time_since(&before);
        let (quinn, sims) = (baseline::quinn_cores(2 * matches), baseline::simulation_cores(recordings, matches));
        let ratio = cores / (quinn + sims);
        let mb = (after.resident_mb - idle.resident_mb) / f64::from(matches);
        println!(
            "{matches} | {:.2}% | {clients_p99_ms} ms | {cores:.2} cores | {quinn:.2} + {sims:.2} | {ratio:.2} | {mb:.2} MB",
            100.0 * on_time
        );
        worst_mb = worst_mb.max(mb);
        if on_time < 0.99 {
            least_late = matches;
            matches -= STEP_MATCHES;
        } else {
            most = matches;
            ratio_at_most = ratio;
            matches += STEP_MATCHES;
        }
    }
    check_target(&format!("one core holds {GOAL_MATCHES} matches ({most})"), most >= GOAL_MATCHES)
        & check_target(
            &format!("there it takes at most 1.5 times the bare work ({ratio_at_most:.2})"),
            ratio_at_most <= 1.5,
        )
        & check_target(&format!("a match takes under 10 MB ({worst_mb:.2})"), worst_mb < 10.0)
}

/// Samples the host before and after a window in which all the matches run. Also returns the p99 turn lateness at the
/// clients, in milliseconds.
fn time(host: &HostProcess, recordings: &[RecordedMatch], matches: u32) -> (HostSample, HostSample, f64) {
    let load = host.load(recordings, &format!("--matches {matches} --ramp {}", RAMP.as_secs()));
    std::thread::sleep(RAMP + Duration::from_secs(3));
    let before = host.sample();
    std::thread::sleep(WINDOW);
    let after = host.sample();
    (before, after, load.finish()["late_ms"]["p99"].as_f64().expect("a figure"))
}

/// Measures how much small matches are delayed by one that would take more than the whole core.
fn neighbours(folder: &Path, recordings: &[RecordedMatch]) -> bool {
    let huge = [RecordedMatch::make(folder, 20_000, 1, 10)];
    let [alone, beside] = [false, true].map(|has_neighbour| {
        let host = HostProcess::start(folder, "");
        let _load = has_neighbour.then(|| host.open_with_bots(&huge[0]));
        let (before, after, clients_p99_ms) = time(&host, recordings, 50);
        let company = if has_neighbour { "beside one of 20,000 units" } else { "alone" };
        println!("50 matches {company}: p99 {clients_p99_ms} ms, and {:.2} cores in all", after.cores_since(&before));
        clients_p99_ms
    });
    check_target("the huge match adds under 5 ms to that", beside - alone < 5.0)
}

/// Measures what a club full of idle players costs the matches on the same core.
fn club(folder: &Path, recordings: &[RecordedMatch]) -> bool {
    use idle_players::{PLAYERS_A_ROOM, ROOMS};
    let [alone, beside] = [0, ROOMS].map(|rooms| {
        let host = HostProcess::start(folder, &format!("--club --max-rooms-per-address {ROOMS}"));
        let _players = (rooms > 0).then(|| idle_players::start(&host.url()));
        let (before, after, clients_p99_ms) = time(&host, recordings, CLUB_MATCHES);
        let players = rooms * PLAYERS_A_ROOM;
        assert_eq!(host.club_size(), (rooms, players));
        let (on_time, cores) = (after.on_time_since(&before), after.cores_since(&before));
        println!(
            "{CLUB_MATCHES} matches beside {players} players in {rooms} rooms: {:.2}% within 5 ms, p99 {clients_p99_ms} ms at the clients, {cores:.2} cores, {:.0} MB",
            100.0 * on_time,
            after.resident_mb
        );
        (on_time, cores)
    });
    check_target(
        &format!("99% of turns stay within 5 ms, at {:.2} times the CPU", beside.1 / alone.1),
        beside.0 >= 0.99,
    )
}

/// Checks that memory stays flat over thousands of short matches.
fn churn(folder: &Path, recordings: &[RecordedMatch]) -> bool {
    let host = HostProcess::start(folder, "--speed 10");
    let [early, late] = [CHURN.0, CHURN.1].map(|matches| {
        host.load(recordings, &format!("--matches {matches} --at-once 20 --seconds 1")).finish();
        host.sample().resident_mb
    });
    println!("resident after {} matches: {early:.1} MB; after {}: {late:.1} MB", CHURN.0, CHURN.0 + CHURN.1);
    check_target("memory is flat, to within 10%", late <= 1.1 * early)
}

/// Prints whether a target is met, and returns `met`.
fn check_target(what: &str, met: bool) -> bool {
    println!("  {} {what}", if met { "met:   " } else { "MISSED:" });
    met
}
