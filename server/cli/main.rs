//! The `phalanx` program.

use std::process::ExitCode;

use phalanx_lockstep::testing::Tally;

fn main() -> ExitCode {
    phalanx::run(|_threads| Tally::default())
}
