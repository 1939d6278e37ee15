//! The `phalanx` program.

use std::process::ExitCode;

use phalanx_skirmish::Skirmish;

fn main() -> ExitCode {
    let module = phalanx::include_browser_module!("web");
    phalanx::run_with_browser_module(module, &[], |threads| Skirmish::default().with_threads(threads))
}
