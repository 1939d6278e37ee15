//! Verifying on more threads, and for longer. Each run has a process of its own, so that its memory is its own.

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use phalanx_recording::Index;
use phalanx_skirmish::Skirmish;

use crate::{open, target};

pub(crate) const CHILD_FLAG: &str = "--verify";
const ROUNDS: usize = 3;
const LEAST_SPEED_UP: f64 = 1.7;
/// How far the long match's memory, and its time for an hour, may be above the short one's.
const MOST_RATIO: f64 = 1.15;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    resident_mb: f64,
}

/// Indexes and verifies a replay, and prints the seconds and the most resident bytes.
pub(crate) fn as_child(replay: &Path, threads: NonZeroUsize) {
    let (start, most_bytes) = (Instant::now(), AtomicUsize::new(0));
    let sample = |_| {
        let memory = memory_stats::memory_stats().expect("the system tells its memory use");
        most_bytes.fetch_max(memory.physical_mem, Ordering::Relaxed);
    };
    let index = Index::build(open(replay)).expect("the replay is whole");
    index.verify(&Skirmish::default(), || Ok(open(replay)), threads, sample).expect("the replay holds");
    println!("{} {}", start.elapsed().as_secs_f64(), most_bytes.into_inner());
}

fn cost(replay: &Path, threads: usize) -> Cost {
    let mut child = Command::new(std::env::current_exe().expect("the benchmark's path"));
    child.arg(CHILD_FLAG).arg(replay).arg(threads.to_string()).stderr(Stdio::inherit());
    let printed = String::from_utf8(child.output().expect("the benchmark runs").stdout).expect("text");
    let (seconds, bytes) = printed.trim().split_once(' ').expect("the replay verifies");
    let number = |text: &str| text.parse::<f64>().expect("a number");
    Cost { seconds: number(seconds), resident_mb: number(bytes) / 1e6 }
}

pub(crate) fn on_two_threads(replay: &Path) -> bool {
    let (mut one_s, mut two_s) = (f64::MAX, f64::MAX);
    for _ in 0..ROUNDS {
        (one_s, two_s) = (one_s.min(cost(replay, 1).seconds), two_s.min(cost(replay, 2).seconds));
    }
    println!("Verifying takes {one_s:.2} s on one thread and {two_s:.2} s on two: {:.2} times as fast", one_s / two_s);
    target("two threads are at least 1.7 times as fast as one", one_s / two_s >= LEAST_SPEED_UP)
}

pub(crate) fn at_ten_times(hour: &Path, ten_hours: &Path) -> bool {
    // The short one before and after, so that a slow spell of the machine hits both.
    let [before, long, after] = [hour, ten_hours, hour].map(|replay| cost(replay, 2));
    let (short_s, short_mb) = ((before.seconds + after.seconds) / 2.0, (before.resident_mb + after.resident_mb) / 2.0);
    let (time, memory) = (long.seconds / short_s, long.resident_mb / short_mb);
    println!("On two threads, one hour takes {short_s:.2} s and {short_mb:.1} MB");
    println!("  ten take {:.2} s and {:.1} MB: {time:.1} and {memory:.2} times", long.seconds, long.resident_mb);
    target("the memory is the same, to within 15%", memory <= MOST_RATIO)
        & target("the time is ten times as long, to within 15%", time <= 10.0 * MOST_RATIO)
}
