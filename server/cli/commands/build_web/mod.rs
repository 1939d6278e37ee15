//! `phalanx build-web`.

mod packer;
mod sources;

use std::fs;
use std::path::PathBuf;

use phalanx_web::BrowserModule;
use serde_json::json;

use self::sources::SourceHashes;
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::module_build::{BuildArgs, ModuleKind, cargo_metadata};

/// The most changed files that a failed check names.
const MAX_NAMED_FILES: usize = 5;

/// Build the game's browser module, from a library that calls `phalanx_viewer::export!`
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder to write it to
    folder: PathBuf,

    /// Build nothing, and fail if the sources have changed since the module in the folder was built
    #[arg(long)]
    check: bool,

    #[command(flatten)]
    build: BuildArgs,
}

pub(crate) fn run(args: &Args, context: &CommandContext) -> Result<(), Failure> {
    if args.check { check(args, context) } else { build(args, context) }
}

fn build(args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let metadata = cargo_metadata()?;
    let built = args.build.build(ModuleKind::Browser)?;
    let (script, wasm) = packer::pack(&built, &metadata)?;
    let folder = args.folder.display().to_string();
    let write = || {
        fs::create_dir_all(&args.folder)?;
        fs::write(args.folder.join(BrowserModule::SCRIPT), &script)?;
        fs::write(args.folder.join(BrowserModule::WASM), &wasm)?;
        SourceHashes::of_build(&built, &metadata, &args.folder)?.write(&args.folder)
    };
    write().map_err(|error| Failure::could_not_run(format!("{folder}: {error}")))?;
    let fields = json!({"event": "module_built", "folder": folder, "bytes": wasm.len()});
    let text = format!("the browser module is in {folder}, and is {} bytes to download", wasm.len());
    context.output.emit(&fields, text)
}

fn check(args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let folder = args.folder.display().to_string();
    let changed = SourceHashes::read(&args.folder).map(|sources| sources.changed_files(&args.folder));
    let changed =
        changed.map_err(|error| Failure::could_not_run(format!("{folder} has no browser module: {error}")))?;
    if changed.is_empty() {
        let fields = json!({"event": "module_checked", "folder": folder});
        return context.output.emit(&fields, format_args!("the browser module in {folder} is up to date"));
    }
    let named = changed[..changed.len().min(MAX_NAMED_FILES)].join("\n");
    Err(Failure::check_failed(format!(
        "the browser module in {folder} is stale, so run build-web again; {} of its sources have changed, such as\n{named}",
        changed.len()
    )))
}
