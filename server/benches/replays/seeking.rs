//! A seek beside simulating the whole replay.

use std::path::Path;
use std::time::Instant;

use phalanx_lockstep::Tick;
use phalanx_recording::{Index, verify};
use phalanx_skirmish::Skirmish;

use crate::{open, target};

/// Every time is the least of this many, or the worst seek would be the one that the machine disturbed most.
const ROUNDS: usize = 3;
const MOST_PERCENT: f64 = 1.0;

fn keep_least<T>(least_ms: &mut f64, work: impl FnOnce() -> T) {
    let start = Instant::now();
    let _kept_until_timed = work();
    *least_ms = least_ms.min(start.elapsed().as_secs_f64() * 1e3);
}

pub(crate) fn measure(replay: &Path) -> bool {
    let (game, build) = (Skirmish::default(), || Index::build(open(replay)).expect("the replay is whole"));
    let index = build();
    let bounds: Vec<Tick> = index.keyframes().chain([index.last_tick()]).collect();
    // Of each interval, the middle stands for a random tick, and the last is the dearest.
    let ticks = |pair: &[Tick]| [(pair[0].0 + pair[1].0) / 2, pair[1].0 - 1].map(|tick| (Tick(tick), f64::MAX));
    let mut seeks: Vec<_> = bounds.windows(2).map(ticks).collect();
    let (mut whole_ms, mut index_ms) = (f64::MAX, f64::MAX);
    for _ in 0..ROUNDS {
        keep_least(&mut whole_ms, || verify(&game, open(replay)).expect("the replay holds"));
        keep_least(&mut index_ms, build);
        for (tick, least_ms) in seeks.as_flattened_mut() {
            keep_least(least_ms, || index.seek(&game, open(replay), *tick).expect("the replay holds"));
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
    target("the mean seek costs under 1%", percent(mean_ms) < MOST_PERCENT)
        & target("the worst seek costs under 1%", percent(worst_ms) < MOST_PERCENT)
}
