//! Writes every unit's position at every tick, as JSON lines.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use phalanx_lockstep::Simulation;
use phalanx_sandbox::{SandboxSim, positions};

use crate::failure::Failure;

/// How every line of a trace begins.
const LINE_START: &str = r#"{"tick": "#;

pub(super) struct TraceWriter<'a> {
    path: &'a Path,
    file: BufWriter<File>,
}

impl<'a> TraceWriter<'a> {
    /// Creates the file. It replaces an earlier trace but no other file, so that a typo can't destroy a scenario, a map
    /// or a replay.
    pub(super) fn create(path: &'a Path) -> Result<Self, Failure> {
        let mut start = Vec::new();
        if path.is_file() {
            let read = File::open(path).and_then(|file| file.take(LINE_START.len() as u64).read_to_end(&mut start));
            read.map_err(|error| unwritable(path, &error))?;
        }
        if !LINE_START.as_bytes().starts_with(&start) {
            let path = path.display();
            return Err(Failure::could_not_run(format!(
                "{path}: the trace would overwrite a file that is not a trace"
            )));
        }
        File::create(path)
            .map(|file| Self { path, file: BufWriter::new(file) })
            .map_err(|error| unwritable(path, &error))
    }

    pub(super) fn add(&mut self, sim: &SandboxSim) -> Result<(), Failure> {
        let mut write = || {
            write!(self.file, r#"{LINE_START}{}, "hash": "{}", "units": ["#, sim.tick(), sim.hash())?;
            for (number, (id, at)) in positions(sim).into_iter().enumerate() {
                write!(self.file, "{}[{id}, {:.4}, {:.4}]", if number == 0 { "" } else { ", " }, at.x, at.y)?;
            }
            writeln!(self.file, "]}}")
        };
        write().map_err(|error| unwritable(self.path, &error))
    }

    pub(super) fn finish(mut self) -> Result<(), Failure> {
        self.file.flush().map_err(|error| unwritable(self.path, &error))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::could_not_run(format_args!("{}: the trace can't be written: {error}", path.display()))
}
