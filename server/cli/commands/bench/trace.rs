//! Writing times in Chrome's trace event format, which Perfetto opens.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use phalanx_lockstep::Tick;
use serde_json::{Value, json};

use super::measure::micros;
use crate::failure::Failure;

/// A system that took less is left out. Most do, and they would make a long match's trace too large to open.
const MIN_SYSTEM_TIME: Duration = Duration::from_micros(5);

/// A trace in which each replay is a process, and its ticks follow each other without a gap.
pub(super) struct TraceFile {
    path: PathBuf,
    file: BufWriter<File>,
    is_empty: bool,
    replays: u32,
    now: Duration,
}

impl TraceFile {
    pub(super) fn create(path: &Path) -> Result<Self, Failure> {
        let file = BufWriter::new(File::create_new(path).map_err(|error| write_failure(path, error))?);
        Ok(Self { path: path.to_owned(), file, is_empty: true, replays: 0, now: Duration::ZERO })
    }

    pub(super) fn begin_replay(&mut self, name: &str) -> Result<(), Failure> {
        self.replays += 1;
        self.now = Duration::ZERO;
        self.write(&json!({"ph": "M", "name": "process_name", "pid": self.replays, "args": {"name": name}}))
    }

    pub(super) fn add_tick(&mut self, tick: Tick, systems: &[(String, Duration)]) -> Result<(), Failure> {
        self.add_span("tick", tick, systems.iter().map(|&(_, time)| time).sum())?;
        for (system, time) in systems {
            if *time >= MIN_SYSTEM_TIME {
                self.add_span(system, tick, *time)?;
            }
            self.now += *time;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<(), Failure> {
        writeln!(self.file, "\n]").and_then(|()| self.file.flush()).map_err(|error| write_failure(&self.path, error))
    }

    fn add_span(&mut self, name: &str, tick: Tick, time: Duration) -> Result<(), Failure> {
        let (start, pid) = (micros(self.now), self.replays);
        let args = json!({"tick": tick});
        self.write(
            &json!({"ph": "X", "name": name, "pid": pid, "tid": pid, "ts": start, "dur": micros(time), "args": args}),
        )
    }

    fn write(&mut self, event: &Value) -> Result<(), Failure> {
        let separator = if std::mem::take(&mut self.is_empty) { "[" } else { "," };
        write!(self.file, "{separator}\n{event}").map_err(|error| write_failure(&self.path, error))
    }
}

fn write_failure(path: &Path, error: io::Error) -> Failure {
    Failure::could_not_run(format!("cannot write {}: {error}", path.display()))
}
