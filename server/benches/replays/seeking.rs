//! The time of a seek, compared with simulating the whole replay.

use std::path::Path;
use std::time::Instant;

use phalanx_lockstep::Tick;
use phalanx_recording::{Index, verify};
use phalanx_skirmish::Skirmish;

use crate::{check_target, open};

/// Runs of each measurement, of which the fastest counts. Otherwise the worst seek would be the one that the machine
/// disturbed most.
const ROUNDS: usize = 3;
const MAX_PERCENT: f64 = 1.0;

fn record_min_time<T>(min_ms: &mut f64, work: impl FnOnce() -> T) {
    let start = Instant::now();
    let _kept_until_timed = work();
    *min_ms = min_ms.min(start.elapsed().as_secs_f64() * 1e3);
}

pub(crate) fn measure(replay: &Path) -> bool {
    let game = Skirmish::default();
    let build = || Index::build(open(replay)).expect("the replay is whole");
    let index = build();
    let bounds: Vec<Tick> = index.keyframes().chain([index.last_tick()]).collect();
    // In each keyframe interval, the middle tick stands for a random one, and the last is the most expensive.
    let ticks = |pair: &[Tick]| [(pair[0].0 + pair[1].0) / 2, pair[1].0 - 1].map(|tick| (Tick(tick), f64::MAX));
    let mut seeks: Vec<_> = bounds.windows(2).map(ticks).collect();
    let mut whole_ms = f64::MAX;
    let mut index_ms = f64::MAX;
    for _ in 0..ROUNDS {
        record_min_time(&mut whole_ms, || verify(&game, open(replay)).expect("the replay holds"));
        record_min_time(&mut index_ms, build);
        for (tick, min_ms) in seeks.as_flattened_mut() {
            record_min_time(min_ms, || index.seek(&game, open(replay), *tick).expect("the replay holds"));
        }
    }
    let mean_ms = seeks.iter().map(|[(_, middle_ms), _]| middle_ms).sum::<f64>() / seeks.len() as f64;
    let worst_ms = seeks.iter().map(|[_, (_, last_ms)]| *last_ms).fold(0.0, f64::max);
    let percent = |ms: f64| 100.0 * ms / whole_ms;
    println!("Simulating it from the start takes {whole_ms:.0} ms");
    for (what, ms) in [("building the index, once", index_ms), ("the mean seek", mean_ms), ("the worst seek", worst_ms)]
    {
        println!("  {what}: {ms:.1} ms, {:.2}%", percent(ms));
    }
    check_target("the mean seek costs under 1%", percent(mean_ms) < MAX_PERCENT)
        & check_target("the worst seek costs under 1%", percent(worst_ms) < MAX_PERCENT)
}
