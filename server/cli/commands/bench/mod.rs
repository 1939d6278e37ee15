//! `phalanx bench`.

mod baseline;
mod measure;
mod trace;

use std::fmt;
use std::path::PathBuf;

use phalanx_lockstep::text::printable;
use phalanx_lockstep::{Game, Tick, catch_panic};
use serde::{Deserialize, Serialize};

use self::baseline::Baseline;
use self::trace::TraceFile;
use super::verify::replays_at;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::recorded_match::RecordedMatch;

/// The table leaves out a system with a smaller share of the time.
const MIN_SHOWN_PERCENT: f64 = 0.5;

/// Measure the CPU time of each tick and each system of replays, with memory and snapshot size
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Replays of the current simulation version, or folders with some
    #[arg(required = true, value_name = "REPLAY")]
    replays: Vec<PathBuf>,

    /// How often to play each replay; every tick counts with its shortest time
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,

    /// Fail if a figure is worse than in this file, which holds the output of an earlier `bench --json`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// By how much a figure may be worse than the baseline's
    #[arg(long, value_name = "PERCENT", default_value_t = 10, requires = "baseline")]
    threshold: u32,

    /// Write the time of every tick and system to this new file, for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

/// The figures of one replay. Times are CPU time, in microseconds.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename = "bench")]
struct Report {
    file: String,
    ticks: usize,
    mean_us: f64,
    p99_us: f64,
    worst_us: f64,
    /// The tick that the slowest step led to.
    worst_tick: Tick,
    /// The most resident memory of the whole process.
    memory_bytes: Option<usize>,
    /// The largest snapshot, before it is compressed.
    snapshot_bytes: usize,
    /// The slowest first.
    systems: Vec<SystemReport>,
}

/// The time of one system in a tick.
#[derive(Debug, Serialize, Deserialize)]
struct SystemReport {
    system: String,
    mean_us: f64,
    worst_us: f64,
    worst_tick: Tick,
}

pub(crate) fn run(game: &impl Game, args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let mut paths = Vec::new();
    for path in &args.replays {
        paths.extend(replays_at(path)?);
    }
    if paths.is_empty() {
        return Err(Failure::could_not_run("there is no replay in those folders"));
    }
    let mut trace = args.trace.as_deref().map(TraceFile::create).transpose()?;
    let mut regressions = Vec::new();
    for path in paths {
        let file = path.display().to_string();
        let earlier = baseline.as_ref().map(|baseline| baseline.report_of(&file)).transpose()?;
        let recorded = RecordedMatch::read(game, &path)?;
        let report = catch_panic(|| measure::measure(game, &recorded, file, args.runs, trace.as_mut()))??;
        context.output.emit_lines_if_open(&report, &report)?;
        regressions.extend(earlier.into_iter().flat_map(|it| baseline::regressions(it, &report, args.threshold)));
    }
    trace.map(TraceFile::finish).transpose()?;
    if regressions.is_empty() { Ok(()) } else { Err(Failure::check_failed(regressions.join("; "))) }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, ticks, mean_us, p99_us, worst_us, worst_tick, memory_bytes, snapshot_bytes, systems } = self;
        writeln!(f, "{}: {ticks} ticks", printable(file))?;
        writeln!(
            f,
            "  CPU time a tick  mean {mean_us:.1} µs, p99 {p99_us:.1} µs, worst {worst_us:.1} µs at tick {worst_tick}"
        )?;
        if let Some(bytes) = memory_bytes {
            writeln!(f, "  memory           {:.1} MB", *bytes as f64 / 1e6)?;
        }
        writeln!(f, "  snapshot         {:.1} KB", *snapshot_bytes as f64 / 1e3)?;
        write!(f, "  {:>6} {:>10} {:>10} {:>8}  system", "share", "mean µs", "worst µs", "at tick")?;
        let total_us: f64 = systems.iter().map(|system| system.mean_us).sum();
        for SystemReport { system, mean_us, worst_us, worst_tick } in systems {
            let percent = 100.0 * mean_us / total_us;
            if percent >= MIN_SHOWN_PERCENT {
                write!(f, "\n  {percent:>5.1}% {mean_us:>10.1} {worst_us:>10.1} {:>8}  {system}", worst_tick.0)?;
            }
        }
        Ok(())
    }
}
