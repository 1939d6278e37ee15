//! The subcommands. Each has a file with its `Args` and its `run`, and three lines here.

mod check;

use phalanx_lockstep::Game;

use crate::failure::Failure;
use crate::output::Output;

/// The options that every subcommand has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    pub(crate) output: Output,
    /// The value of `--threads`.
    pub(crate) threads: usize,
}

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Check(check::Args),
}

impl Command {
    pub(crate) fn run<G: Game>(self, game: G, context: &Context) -> Result<(), Failure> {
        match self {
            Self::Check(args) => check::run(game, args, context),
        }
    }
}
