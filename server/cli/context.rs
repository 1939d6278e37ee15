//! The context that is passed to every subcommand.

use crate::output::Output;

/// The options that every subcommand has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CommandContext {
    pub(crate) output: Output,
    /// The value of `--threads`, or 0 without it.
    pub(crate) threads: usize,
}
