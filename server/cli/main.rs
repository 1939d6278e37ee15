//! The `phalanx` program.

use std::process::ExitCode;

use phalanx_skirmish::Skirmish;

fn main() -> ExitCode {
    phalanx::run(|threads| Skirmish::default().with_threads(threads))
}
