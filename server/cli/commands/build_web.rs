//! `phalanx build-web`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use phalanx_web::BrowserModule;
use serde_json::json;

use crate::context::CommandContext;
use crate::failure::Failure;
use crate::module_build::{BuildArgs, ModuleKind, cache_folder, cargo_metadata, output_of};

/// Build the game's browser module, from a library that calls `phalanx_viewer::export!`
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder to write it to
    folder: PathBuf,

    #[command(flatten)]
    build: BuildArgs,
}

pub(crate) fn run(args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let built = args.build.build(ModuleKind::Browser)?;
    let scratch = tempfile::tempdir()?;
    let mut bindgen = Command::new(wasm_bindgen()?);
    bindgen.args([
        "--target",
        "web",
        "--no-typescript",
        "--remove-name-section",
        "--remove-producers-section",
        "--out-name",
        "module",
    ]);
    output_of(bindgen.arg("--out-dir").arg(scratch.path()).arg(built))?;

    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(&fs::read(scratch.path().join("module_bg.wasm"))?)?;
    let (script, wasm) = (fs::read(scratch.path().join("module.js"))?, encoder.finish()?);
    let folder = args.folder.display().to_string();
    let write =
        |name, bytes: &[u8]| fs::create_dir_all(&args.folder).and_then(|()| fs::write(args.folder.join(name), bytes));
    let written = write(BrowserModule::SCRIPT, &script).and_then(|()| write(BrowserModule::WASM, &wasm));
    written.map_err(|error| Failure::could_not_run(format!("{folder}: {error}")))?;
    let fields = json!({"event": "module_built", "folder": folder, "bytes": wasm.len()});
    context
        .output
        .emit(&fields, format_args!("the browser module is in {folder}, and is {} bytes to download", wasm.len()))
}

/// Returns the path of the `wasm-bindgen` program, after installing it. It has to be of the library's very version.
fn wasm_bindgen() -> Result<PathBuf, Failure> {
    let metadata = cargo_metadata()?;
    let library =
        metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "wasm-bindgen");
    let version = library.and_then(|package| package["version"].as_str());
    let version = version.ok_or_else(|| Failure::could_not_run("the crate does not depend on phalanx-viewer"))?;
    let root = cache_folder()?.join(format!("wasm-bindgen-{version}"));
    let program = root.join("bin").join(format!("wasm-bindgen{}", std::env::consts::EXE_SUFFIX));
    if !program.exists() {
        let mut cargo = Command::new("cargo");
        cargo.args([
            "install",
            "--debug",
            "--locked",
            "--bin",
            "wasm-bindgen",
            "--version",
            version,
            "wasm-bindgen-cli",
            "--root",
        ]);
        output_of(cargo.arg(root))?;
    }
    Ok(program)
}
