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

use self::file::Replay;
pub(super) use self::file::{check_plain, failure};
use crate::context::Context;
use crate::engines::EngineOptions;
use crate::failure::Failure;

/// Show what is in a replay, also one that is cut short
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    task: Task,

    #[command(flatten)]
    engines: EngineOptions,
}

#[derive(Debug, clap::Subcommand)]
enum Task {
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

pub(crate) fn run(game: impl Game, args: Args, context: &Context) -> Result<(), Failure> {
    let engines = args.engines.load(game, context)?;
    match args.task {
        Task::Info { file } => info::run(&Replay::open(&file)?, context),
        Task::Dump(args) => dump::run(&engines, &args),
        Task::Stats(args) => stats::run(&engines, &args, context),
        Task::Diff(args) => diff::run(&engines, &args, context),
        Task::Fetch(args) => fetch::run(&args, context),
        Task::Png(args) => picture::run(&engines, &args, context),
    }
}
