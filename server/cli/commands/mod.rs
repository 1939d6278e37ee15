//! The subcommands. Each has a file with its `Args` and its `run`, and three lines here.

mod admin;
mod archive;
mod bench;
mod bot;
mod build_module;
mod build_web;
mod completions;
mod demo;
mod identity;
mod ladder;
mod list;
mod load;
mod map;
mod path;
mod play;
mod replay;
mod serve;
mod sim;
mod site;
mod soak;
mod spectate;
mod sync_test;
mod verify;
mod view;
mod watch;

use phalanx_lockstep::Game;

pub(crate) use self::replay::{check_regular_file, failure as replay_failure};
use crate::context::CommandContext;
use crate::failure::Failure;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Demo(demo::Args),
    Play(play::Args),
    Watch(watch::Args),
    View(view::Args),
    Serve(Box<serve::Args>),
    Admin(admin::Args),
    List(list::Args),
    Identity(identity::Args),
    Bot(bot::Args),
    Spectate(spectate::Args),
    Verify(verify::Args),
    Replay(replay::Args),
    Ladder(ladder::Args),
    Soak(soak::Args),
    SyncTest(sync_test::Args),
    Bench(bench::Args),
    Load(load::Args),
    Map(map::Args),
    Path(path::Args),
    Sim(sim::Args),
    Archive(archive::Args),
    BuildModule(build_module::Args),
    BuildWeb(build_web::Args),
    Site(site::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run<G: Game>(self, game: G, context: &CommandContext) -> Result<(), Failure> {
        match self {
            Self::Demo(args) => demo::run(game, args, context),
            Self::Play(args) => play::run(game, args, context),
            Self::Watch(args) => watch::run(game, args, context),
            Self::View(args) => view::run(game, args, context),
            Self::Serve(args) => serve::run(game, *args, context),
            Self::Admin(args) => admin::run(args, context),
            Self::List(args) => list::run(&args, context),
            Self::Identity(args) => identity::run(args, context),
            Self::Completions(args) => completions::run(args),
            Self::Bot(args) => bot::run(game, args, context),
            Self::Spectate(args) => spectate::run(game, args, context),
            Self::Verify(args) => verify::run(game, args, context),
            Self::Replay(args) => replay::run(game, args, context),
            Self::Ladder(args) => ladder::run(game, args, context),
            Self::Soak(args) => soak::run(game, args, context),
            Self::SyncTest(args) => sync_test::run(&game, &args, context),
            Self::Bench(args) => bench::run(&game, &args, context),
            Self::Load(args) => load::run(args, context),
            Self::Map(args) => map::run(&game, args, context),
            Self::Path(args) => path::run(args, context),
            Self::Sim(args) => sim::run(args, context),
            Self::Archive(args) => archive::run(&args, context),
            Self::BuildWeb(args) => build_web::run(&args, context),
            Self::Site(args) => site::run(&game, &args, context),
            Self::BuildModule(args) => build_module::run(&args, context),
        }
    }
}
