//! The context that is passed to every subcommand.

use phalanx_engines::Archived;

use crate::output::Output;

/// The options that every subcommand has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CommandContext {
    pub(crate) output: Output,
    /// The value of `--threads`.
    pub(crate) threads: usize,
    /// WebAssembly modules of the game's earlier simulation versions.
    pub(crate) archive: &'static [Archived],
}
