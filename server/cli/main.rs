//! The `phalanx` program.

use std::process::ExitCode;

use phalanx::Archived;
use phalanx_skirmish::Skirmish;

const ARCHIVE: &[Archived] = include!("../../replays/archive/skirmish/list.rs");

fn main() -> ExitCode {
    phalanx::run_with_archive(ARCHIVE, |threads| Skirmish::default().with_threads(threads))
}
