//! `phalanx replay`: looks into replays.

mod diff;
mod dump;
mod fetch;
mod file;
mod info;
mod picture;
mod stats;

use std::path::PathBuf;

use phalanx_lockstep::Game;

use self::file::IndexedReplay;
pub(crate) use self::file::{check_regular_file, failure};
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::sim_versions::SimVersionArgs;

/// Show what is in a replay, also one that is cut short
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    task: ReplaySubcommand,

    #[command(flatten)]
    engines: SimVersionArgs,
}

#[derive(Debug, clap::Subcommand)]
enum ReplaySubcommand {
    /// Show the players, the map, the length, the result and what happened around the match
    Info {
        /// The replay
        file: PathBuf,
    },
    Dump(dump::Args),
    Stats(stats::Args),
    Diff(diff::Args),
    Png(picture::Args),
    Fetch(fetch::Args),
}

pub(crate) fn run(game: impl Game, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let sim_versions = args.engines.load(game, context)?;
    match args.task {
        ReplaySubcommand::Info { file } => info::run(&IndexedReplay::open(&file)?, context),
        ReplaySubcommand::Dump(args) => dump::run(&sim_versions, &args),
        ReplaySubcommand::Stats(args) => stats::run(&sim_versions, &args, context),
        ReplaySubcommand::Diff(args) => diff::run(&sim_versions, &args, context),
        ReplaySubcommand::Fetch(args) => fetch::run(&args, context),
        ReplaySubcommand::Png(args) => picture::run(&sim_versions, &args, context),
    }
}
