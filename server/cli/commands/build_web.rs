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

const BINDGEN_SOURCE: &str = r#"fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths = Vec::from_iter(std::env::args_os());
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(&paths[1]).out_name("module").web(true)?.remove_name_section(true).remove_producers_section(true);
    Ok(bindgen.generate(&paths[2])?)
}
"#;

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
    output_of(bindgen_command()?.arg(built).arg(scratch.path()))?;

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

/// Returns the command that makes a module's bindings. Its generator has to be of the library's very version.
///
/// It is a small program around the generator, since the `wasm-bindgen` program takes several times as long to build.
fn bindgen_command() -> Result<Command, Failure> {
    let metadata = cargo_metadata()?;
    let library =
        metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "wasm-bindgen");
    let version = library.and_then(|package| package["version"].as_str());
    let version = version.ok_or_else(|| Failure::could_not_run("the crate does not depend on phalanx-viewer"))?;
    let root = cache_folder()?.join(format!("bindgen-{version}"));
    let manifest = format!(
        "[package]\nname = 'bindgen'\nedition = '2024'\n[workspace]\n[dependencies]\nwasm-bindgen-cli-support = '={version}'\n"
    );
    fs::create_dir_all(root.join("src"))?;
    fs::write(root.join("Cargo.toml"), manifest)?;
    fs::write(root.join("src/main.rs"), BINDGEN_SOURCE)?;
    let mut cargo = Command::new("cargo");
    cargo
        .args(["run", "--quiet", "--manifest-path"])
        .arg(root.join("Cargo.toml"))
        .arg("--target-dir")
        .arg(root.join("target"))
        .arg("--");
    Ok(cargo)
}
