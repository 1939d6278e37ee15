//! Timing a replay's ticks and systems.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use cpu_time::ProcessTime;
use phalanx_lockstep::{Game, Simulation, Tick};

use super::trace::TraceFile;
use super::{Report, SystemReport};
use crate::failure::Failure;
use crate::recorded_match::RecordedMatch;

/// The name of the time after a step's last system, or of the whole step if the simulation takes no probe.
const REST_OF_STEP: &str = "rest of the step";
const STATE_HASH: &str = "state hash";
/// The time between two samples of the memory and of the snapshot's size.
const SAMPLE_TICKS: usize = 200;

/// Measures a replay. A tick's time is that of its step and its hash, as on every peer.
pub(super) fn measure(
    game: &impl Game,
    recorded: &RecordedMatch,
    file: String,
    runs: u8,
    trace: Option<&mut TraceFile>,
) -> Result<Report, Failure> {
    let turns = &recorded.history.turns;
    let mut times = vec![Duration::MAX; turns.len()];
    let (mut memory_bytes, mut snapshot_bytes) = (None, 0);
    for _ in 0..runs {
        let mut sim = recorded.history.start(game)?;
        let mut hash = sim.hash();
        for (position, turn) in turns.iter().enumerate() {
            recorded.check_hash(game, position, hash)?;
            let started = ProcessTime::now();
            sim.step(turn);
            hash = sim.hash();
            times[position] = times[position].min(started.elapsed());
            if position.is_multiple_of(SAMPLE_TICKS) || position + 1 == turns.len() {
                memory_bytes = memory_bytes.max(memory_stats::memory_stats().map(|usage| usage.physical_mem));
                snapshot_bytes = snapshot_bytes.max(sim.snapshot().len());
            }
        }
    }
    let ticks = times.len();
    let mut timed = Vec::from_iter(times.into_iter().zip(turns.iter().map(|turn| turn.tick.next())));
    timed.sort_unstable();
    let (worst, worst_tick) = timed[ticks - 1];
    Ok(Report {
        ticks,
        mean_us: micros(timed.iter().map(|&(time, _)| time).sum()) / ticks as f64,
        p99_us: micros(timed[(ticks * 99).div_ceil(100) - 1].0),
        worst_us: micros(worst),
        worst_tick,
        memory_bytes,
        snapshot_bytes,
        systems: measure_systems(game, recorded, &file, trace)?,
        file,
    })
}

pub(super) fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

/// The times of one tick's systems so far.
struct SystemTimer {
    since: ProcessTime,
    times: Vec<(String, Duration)>,
}

impl SystemTimer {
    /// Ends a system's time, and starts the next one's.
    fn record(&mut self, system: &str) {
        let time = self.since.elapsed();
        self.times.push((system.to_owned(), time));
        self.since = ProcessTime::now();
    }
}

/// Plays the replay once more with a probe, which would have slowed the ticks down.
fn measure_systems(
    game: &impl Game,
    recorded: &RecordedMatch,
    file: &str,
    mut trace: Option<&mut TraceFile>,
) -> Result<Vec<SystemReport>, Failure> {
    let shared = Arc::new(Mutex::new(SystemTimer { since: ProcessTime::now(), times: Vec::new() }));
    let timer = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let mut sim = recorded.history.start(game)?;
    let in_probe = Arc::clone(&shared);
    sim.set_probe(Arc::new(move |system, _| in_probe.lock().unwrap_or_else(PoisonError::into_inner).record(system)));
    if let Some(trace) = &mut trace {
        trace.begin_replay(file)?;
    }
    let mut totals: BTreeMap<String, (Duration, (Duration, Tick))> = BTreeMap::new();
    for turn in &recorded.history.turns {
        timer().since = ProcessTime::now();
        sim.step(turn);
        timer().record(REST_OF_STEP);
        sim.hash();
        timer().record(STATE_HASH);
        let times = std::mem::take(&mut timer().times);
        if let Some(trace) = &mut trace {
            trace.add_tick(sim.tick(), &times)?;
        }
        for (system, time) in times {
            let (total, worst) = totals.entry(system).or_default();
            *total += time;
            *worst = (time, sim.tick()).max(*worst);
        }
    }
    let ticks = recorded.history.turns.len() as f64;
    let mut systems = Vec::from_iter(totals.into_iter().map(|(system, (total, (worst, worst_tick)))| SystemReport {
        system,
        mean_us: micros(total) / ticks,
        worst_us: micros(worst),
        worst_tick,
    }));
    systems.sort_by(|a, b| b.mean_us.total_cmp(&a.mean_us));
    Ok(systems)
}
