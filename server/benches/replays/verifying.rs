//! How verification scales with threads and with a replay's length. Each run is a child process, so that its memory is
//! measured alone.

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use phalanx_recording::Index;
use phalanx_skirmish::Skirmish;

use crate::{check_target, open};

pub(crate) const CHILD_FLAG: &str = "--verify";
const ROUNDS: usize = 3;
const MIN_SPEED_UP: f64 = 1.7;
/// How far the long match's memory, and its time for an hour, may be above the short one's.
const MAX_RATIO: f64 = 1.15;

#[derive(Clone, Copy)]
struct VerifyCost {
    seconds: f64,
    resident_mb: f64,
}

/// Indexes and verifies a replay, and prints the seconds and the peak resident bytes.
pub(crate) fn as_child(replay: &Path, threads: NonZeroUsize) {
    let start = Instant::now();
    let peak_bytes = AtomicUsize::new(0);
    let sample = |_| {
        let memory = memory_stats::memory_stats().expect("the system tells its memory use");
        peak_bytes.fetch_max(memory.physical_mem, Ordering::Relaxed);
    };
    let index = Index::build(open(replay)).expect("the replay is whole");
    index.verify(&Skirmish::default(), || Ok(open(replay)), threads, sample).expect("the replay holds");
    println!("{} {}", start.elapsed().as_secs_f64(), peak_bytes.into_inner());
}

fn cost(replay: &Path, threads: usize) -> VerifyCost {
    let mut child = Command::new(std::env::current_exe().expect("the benchmark's path"));
    child.arg(CHILD_FLAG).arg(replay).arg(threads.to_string()).stderr(Stdio::inherit());
    let printed = String::from_utf8(child.output().expect("the benchmark runs").stdout).expect("text");
    let (seconds, bytes) = printed.trim().split_once(' ').expect("the replay verifies");
    let number = |text: &str| text.parse::<f64>().expect("a number");
    VerifyCost { seconds: number(seconds), resident_mb: number(bytes) / 1e6 }
}

pub(crate) fn on_two_threads(replay: &Path) -> bool {
    let mut one_s = f64::MAX;
    let mut two_s = f64::MAX;
    for _ in 0..ROUNDS {
        one_s = one_s.min(cost(replay, 1).seconds);
        two_s = two_s.min(cost(replay, 2).seconds);
    }
    println!("Verifying takes {one_s:.2} s on one thread and {two_s:.2} s on two: {:.2} times as fast", one_s / two_s);
    check_target("two threads are at least 1.7 times as fast as one", one_s / two_s >= MIN_SPEED_UP)
}

pub(crate) fn at_ten_times(hour: &Path, ten_hours: &Path) -> bool {
    // The short one before and after, so that a slow spell of the machine hits both.
    let [before, long, after] = [hour, ten_hours, hour].map(|replay| cost(replay, 2));
    let short_s = (before.seconds + after.seconds) / 2.0;
    let short_mb = (before.resident_mb + after.resident_mb) / 2.0;
    let time = long.seconds / short_s;
    let memory = long.resident_mb / short_mb;
    println!("On two threads, one hour takes {short_s:.2} s and {short_mb:.1} MB");
    println!("  ten take {:.2} s and {:.1} MB: {time:.1} and {memory:.2} times", long.seconds, long.resident_mb);
    check_target("the memory is the same, to within 15%", memory <= MAX_RATIO)
        & check_target("the time is ten times as long, to within 15%", time <= 10.0 * MAX_RATIO)
}
