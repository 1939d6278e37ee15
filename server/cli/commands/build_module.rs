//! `phalanx build-module`.

use serde_json::json;

use crate::context::CommandContext;
use crate::failure::Failure;
use crate::module_build::{BuildArgs, ModuleKind};

/// Build a game's library as a WebAssembly module, for --engine, and print its path
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    build: BuildArgs,
}

pub(crate) fn run(args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let file = args.build.build(ModuleKind::Archived)?.display().to_string();
    context.output.emit(&json!({"event": "module_built", "file": file}), &file)
}
