//! The options that say which simulation plays a replay.

use std::fs::File;
use std::path::PathBuf;

use phalanx_engines::{Module, ModuleError, ModuleLimits, SimVersions};
use phalanx_lockstep::Game;
use phalanx_sandbox::Sandbox;

use crate::context::CommandContext;
use crate::failure::Failure;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Simulation versions")]
pub(crate) struct SimVersionArgs {
    /// Simulate with this WebAssembly module, and not with the program's own; may be repeated
    #[arg(long = "engine", global = true, value_name = "FILE")]
    modules: Vec<PathBuf>,

    /// The most instructions that a module may spend on one step
    #[arg(long, global = true, value_name = "N", default_value_t = ModuleLimits::default().fuel)]
    engine_fuel: u64,

    /// The most memory that a module may take for one match
    #[arg(long, global = true, value_name = "MIB", default_value_t = (ModuleLimits::default().memory_bytes >> 20) as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=4096))]
    engine_memory: u16,
}

impl SimVersionArgs {
    pub(crate) fn load(&self, game: impl Game, context: &CommandContext) -> Result<SimVersions, Failure> {
        let mut limits = ModuleLimits::default();
        limits.fuel = self.engine_fuel;
        limits.memory_bytes = usize::from(self.engine_memory).saturating_mul(1 << 20);
        let mut sim_versions = SimVersions::default().with_limits(limits).with_native(game);
        // Every program has `sim`, and so must be able to play what that records.
        sim_versions = sim_versions.with_native(Sandbox::default().with_threads(context.threads));
        for path in &self.modules {
            let module = File::open(path).map_err(ModuleError::Io).and_then(|file| Module::read(file, limits));
            let module = module.map_err(|error| Failure::could_not_run(format!("{}: {error}", path.display())))?;
            sim_versions = sim_versions.with_named(module);
        }
        Ok(sim_versions)
    }
}
