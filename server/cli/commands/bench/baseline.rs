//! Comparing figures with those of an earlier run.

use std::path::{Path, PathBuf};

use phalanx_lockstep::text::printable;

use super::Report;
use crate::failure::Failure;

/// A report has about 6 KB.
const MAX_BASELINE_BYTES: u64 = 64 << 20;

/// The reports of an earlier `bench --json`.
pub(super) struct Baseline {
    path: PathBuf,
    reports: Vec<Report>,
}

impl Baseline {
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        let refuse =
            |cause: &dyn ToString| Failure::could_not_run(format!("{}: {}", path.display(), cause.to_string()));
        let text = phalanx_maps::read_text(path, MAX_BASELINE_BYTES).map_err(|error| refuse(&error))?;
        let reports = serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>();
        let reports = reports.map_err(|error| refuse(&format!("it is not the output of `bench --json`: {error}")))?;
        Ok(Self { path: path.to_owned(), reports })
    }

    /// The report of the replay that was named alike. A replay without one is an error, since it could never fail.
    pub(super) fn report_of(&self, file: &str) -> Result<&Report, Failure> {
        let missing = || Failure::could_not_run(format!("{}: it has no figures for {file}", self.path.display()));
        self.reports.iter().find(|report| report.file == file).ok_or_else(missing)
    }
}

/// A figure's name, and its value if it was measured.
type Figure = (&'static str, Option<f64>);

/// Describes each figure that has grown by more than the threshold. The worst tick is left out, as too noisy.
pub(super) fn regressions(earlier: &Report, now: &Report, threshold_percent: u32) -> Vec<String> {
    let figures = |report: &Report| {
        [
            ("mean_us", Some(report.mean_us)),
            ("p99_us", Some(report.p99_us)),
            ("memory_bytes", report.memory_bytes.map(|bytes| bytes as f64)),
            ("snapshot_bytes", Some(report.snapshot_bytes as f64)),
        ]
    };
    let describe = |((name, before), (_, after)): (Figure, Figure)| {
        let (before, after) = before.zip(after)?;
        let percent = 100.0 * (after / before - 1.0);
        let file = printable(&now.file);
        (percent > f64::from(threshold_percent))
            .then(|| format!("{file}: {name} has grown by {percent:.0}%, from {before:.0} to {after:.0}"))
    };
    figures(earlier).into_iter().zip(figures(now)).filter_map(describe).collect()
}
