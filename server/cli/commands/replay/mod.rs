//! `phalanx replay`: looks into replays.

mod diff;
mod dump;
mod file;
mod info;
mod picture;
mod stats;

use std::path::PathBuf;

use phalanx_lockstep::Game;
use phalanx_sandbox::Sandbox;

use self::file::Replay;
use super::Context;
use crate::failure::Failure;

/// Show what is in a replay, also one that is cut short
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    task: Task,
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
}

pub(crate) fn run(game: &impl Game, args: Args, context: &Context) -> Result<(), Failure> {
    let files = match &args.task {
        Task::Info { .. } => vec![],
        Task::Dump(dump::Args { file, .. }) | Task::Stats(stats::Args { file, .. }) => vec![file],
        Task::Png(picture::Args { file, .. }) => vec![file],
        Task::Diff(diff::Args { first, second }) => vec![first, second],
    };
    // Every program has `sim`, and so must be able to read what that records.
    let sandbox = Sandbox::default().with_threads(context.threads);
    if files.into_iter().any(|file| Replay::game_of(file).as_deref() == Some(sandbox.name())) {
        simulate(&sandbox, args.task, context)
    } else {
        simulate(game, args.task, context)
    }
}

fn simulate(game: &impl Game, task: Task, context: &Context) -> Result<(), Failure> {
    match task {
        Task::Info { file } => info::run(&Replay::open(&file)?, context),
        Task::Dump(args) => dump::run(game, &args),
        Task::Stats(args) => stats::run(game, &args, context),
        Task::Diff(args) => diff::run(game, &args, context),
        Task::Png(args) => picture::run(game, &args, context),
    }
}
