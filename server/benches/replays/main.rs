//! The size of a long match's replay, and the time to seek in it and to verify it.
//!
//! `cargo bench --bench replays` fails if a target is missed, and `-- --short` leaves out the match of ten hours.
//! docs/performance.md has the method and the figures.

mod duel;
mod seeking;
mod verifying;

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::process::ExitCode;

const MAX_BYTES: u64 = 3_000_000;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    if let [_, flag, replay, threads] = arguments.as_slice()
        && flag == verifying::CHILD_FLAG
    {
        verifying::as_child(replay.as_ref(), threads.parse().expect("a number of threads"));
        return ExitCode::SUCCESS;
    }
    let folder = tempfile::tempdir().expect("a temporary folder");
    let hour = duel::record(folder.path(), 1);
    let mut met = vec![check_target("an hour takes under 3 MB", size_bytes(&hour) < MAX_BYTES)];
    met.extend([seeking::measure(&hour), verifying::on_two_threads(&hour)]);
    if !arguments.iter().any(|argument| argument == "--short") {
        met.push(verifying::at_ten_times(&hour, &duel::record(folder.path(), 10)));
    }
    if met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Prints whether a target is met, and returns `met`.
fn check_target(what: &str, met: bool) -> bool {
    println!("  {} {what}", if met { "met:   " } else { "MISSED:" });
    met
}

fn open(replay: &Path) -> BufReader<File> {
    BufReader::new(File::open(replay).expect("the replay is there"))
}

fn size_bytes(replay: &Path) -> u64 {
    replay.metadata().expect("the replay is there").len()
}
