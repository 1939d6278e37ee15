//! `phalanx view`.

use std::path::PathBuf;
use std::sync::Arc;

use phalanx_host::Fingerprint;
use phalanx_lockstep::Game;
use phalanx_viewer::{IndexedReplay, ViewerError};

use super::replay::{check_regular_file, failure};
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::known_hosts::KnownHosts;
use crate::page::{self, BrowserArgs};
use crate::sim_versions::SimVersionArgs;

/// Watch a replay in a browser, also one that is cut short
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The replay of a match or a scenario, or a save
    file: PathBuf,

    #[command(flatten)]
    page: BrowserArgs,

    #[command(flatten)]
    engines: SimVersionArgs,
}

pub(crate) fn run(game: impl Game, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let sim_versions = args.engines.load(game, context)?;
    let path = &args.file;
    let to_failure = |error| match error {
        ViewerError::Replay(rejected) => failure(path, rejected),
        error => error.into(),
    };
    check_regular_file(path)?;
    let recording = IndexedReplay::open(path).map_err(to_failure)?;
    let version = sim_versions.for_match(&recording.header().setup, recording.header().build);
    let version = version.map_err(|error| Failure::could_not_run(format!("{}: {error}", path.display())))?;
    page::check(&version)?;
    let signer = KnownHosts::load().signer(recording.signer().map(Fingerprint));
    args.page.serve(async |viewer, url, stop| {
        page::print_url(url, context.output)?;
        context.output.print_text(format_args!("{}: {signer}", path.display()))?;
        viewer.replay(Arc::new(version), recording, stop).await.map_err(to_failure)
    })
}
