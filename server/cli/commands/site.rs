//! `phalanx site`.

use std::path::PathBuf;

use phalanx_lockstep::Game;
use serde_json::json;

use crate::browser_module::ModuleArgs;
use crate::context::CommandContext;
use crate::failure::Failure;

/// Write a static site that plays against bots, and opens and verifies replays
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder to write it to
    folder: PathBuf,

    #[command(flatten)]
    module: ModuleArgs,
}

pub(crate) fn run(game: &impl Game, args: &Args, context: &CommandContext) -> Result<(), Failure> {
    phalanx_web::write_site(&args.module.load(game, context.browser_module)?, &args.folder)?;
    let folder = args.folder.display().to_string();
    context.output.emit(
        &json!({"event": "site_written", "folder": folder}),
        format_args!("the site is in {folder}; any web server can serve it"),
    )
}
