//! The context that is passed to every subcommand.

use phalanx_web::BrowserModule;

use crate::output::Output;

/// The options that every subcommand has, and what the program has embedded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CommandContext {
    pub(crate) output: Output,
    /// The value of `--threads`, or 0 without it.
    pub(crate) threads: usize,
    pub(crate) browser_module: Option<&'static BrowserModule>,
}
