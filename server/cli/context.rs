//! What every subcommand is given.

use phalanx_engines::Archived;

use crate::output::Output;

/// The options that every subcommand has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    pub(crate) output: Output,
    /// The value of `--threads`.
    pub(crate) threads: usize,
    /// The game's earlier versions.
    pub(crate) archive: &'static [Archived],
}
