//! The choice of the game's browser module.

use std::path::PathBuf;

use phalanx_lockstep::Game;
use phalanx_sandbox::Sandbox;
use phalanx_web::BrowserModule;

use crate::failure::Failure;

/// Embeds the [`BrowserModule`] that `build-web` has written to a folder, whose path is relative to the calling file.
#[macro_export]
macro_rules! include_browser_module {
    ($folder:literal) => {{
        static MODULE: $crate::BrowserModule = $crate::BrowserModule::new(
            include_bytes!(concat!($folder, "/module.js")),
            include_bytes!(concat!($folder, "/module.wasm.br")),
        );
        &MODULE
    }};
}

#[derive(Debug, clap::Args)]
pub(crate) struct ModuleArgs {
    /// A folder that `build-web` has written [default: the module in this program]
    #[arg(long, value_name = "DIR", env = "PHALANX_WEB_MODULE")]
    web_module: Option<PathBuf>,
}

impl ModuleArgs {
    pub(crate) fn load(&self, game: &impl Game, embedded: Option<&BrowserModule>) -> Result<BrowserModule, Failure> {
        let named = self.web_module.as_deref().map(BrowserModule::read).transpose()?;
        let module = named.or(embedded.cloned()).ok_or_else(|| {
            Failure::could_not_run(
                "this program has no browser module; make one with `build-web`, and give --web-module",
            )
        })?;
        Ok(module.with_archive([game.archive(), Sandbox::default().archive()].concat()))
    }
}
