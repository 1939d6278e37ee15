//! Latency, bandwidth and rejoin time on a bad network: `cargo bench --bench network`. It fails if a target is missed.
//!
//! The real host and client talk QUIC over the soak's network in virtual time, so the machine's load can't touch
//! the delays and the byte counts.

mod bandwidth;
mod harness;
mod latency;
mod rejoin;

use std::process::ExitCode;

use tokio::runtime::Builder;

fn main() -> ExitCode {
    println!("Over a line that loses 5% each way and takes 40 to 60 ms:");
    let met = [
        in_virtual_time(latency::measure()),
        in_virtual_time(bandwidth::measure()),
        in_virtual_time(rejoin::measure()),
    ];
    if met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn in_virtual_time(measure: impl Future<Output = bool>) -> bool {
    Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(measure)
}

/// Prints whether a target is met, and returns `met`.
fn check_target(what: &str, met: bool) -> bool {
    println!("  {} {what}", if met { "met:   " } else { "MISSED:" });
    met
}

fn percentile<T: Copy + Ord>(values: &mut [T], percent: usize) -> T {
    *values.select_nth_unstable((values.len() - 1) * percent / 100).1
}
