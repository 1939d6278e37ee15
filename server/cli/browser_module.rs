//! The choice of the game's browser module.

use std::path::PathBuf;

use phalanx_lockstep::Game;
use phalanx_web::BrowserModule;

use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct ModuleArgs {
    /// The folder that `build-web` has written
    #[arg(long, value_name = "DIR", env = "PHALANX_WEB_MODULE")]
    web_module: Option<PathBuf>,
}

impl ModuleArgs {
    pub(crate) fn load(&self, game: &impl Game) -> Result<BrowserModule, Failure> {
        let missing = || {
            Failure::could_not_run(
                "this program has no browser module; make one with `build-web`, and give --web-module",
            )
        };
        Ok(BrowserModule::read(self.web_module.as_deref().ok_or_else(missing)?)?.with_archive(game.archive().to_vec()))
    }
}
