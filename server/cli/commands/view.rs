//! `phalanx view`.

use std::path::PathBuf;
use std::sync::Arc;

use phalanx_host::Fingerprint;
use phalanx_lockstep::Game;
use phalanx_viewer::{Recording, ViewerError};

use super::replay::{check_plain, failure};
use crate::context::Context;
use crate::engines::EngineOptions;
use crate::failure::Failure;
use crate::known_hosts::KnownHosts;
use crate::page::{self, PageArgs};

/// Watch a replay in a browser, also one that is cut short
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The replay of a match or a scenario, or a save
    file: PathBuf,

    #[command(flatten)]
    page: PageArgs,

    #[command(flatten)]
    engines: EngineOptions,
}

pub(crate) fn run(game: impl Game, args: Args, context: &Context) -> Result<(), Failure> {
    let (engines, path) = (args.engines.load(game, context)?, &args.file);
    let blame = |error| match error {
        ViewerError::Replay(rejected) => failure(path, rejected),
        error => error.into(),
    };
    check_plain(path)?;
    let recording = Recording::open(path).map_err(blame)?;
    let engine = engines.for_match(&recording.header().setup);
    let engine = engine.map_err(|error| Failure::could_not_run(format!("{}: {error}", path.display())))?;
    page::check(&engine)?;
    let signer = KnownHosts::load().signer(recording.signer().map(Fingerprint));
    args.page.serve(async |viewer, stop| {
        page::announce(viewer.url(), context.output)?;
        context.output.say(format_args!("{}: {signer}", path.display()))?;
        viewer.replay(Arc::new(engine), recording, stop).await.map_err(blame)
    })
}
