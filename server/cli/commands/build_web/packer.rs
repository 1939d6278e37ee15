//! Turning cargo's WebAssembly into a browser module: generating its script, and compressing it.
//!
//! A small program does that, which is built on first use. The generator has to be of the very version of the game's
//! `wasm-bindgen`, and no other build should pay for it or for the compressor.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::failure::Failure;
use crate::module_build::{cache_folder, output_of};

const PACKER_SOURCE: &str = r#"fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths = Vec::from_iter(std::env::args_os().map(std::path::PathBuf::from));
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(&paths[1]).out_name("module").web(true)?.remove_name_section(true).remove_producers_section(true);
    bindgen.generate(&paths[2])?;
    let (wasm, mut compressed) = (std::fs::read(paths[2].join("module_bg.wasm"))?, Vec::new());
    let settings = brotli::enc::BrotliEncoderParams { quality: 11, lgwin: 24, ..Default::default() };
    brotli::BrotliCompress(&mut &wasm[..], &mut compressed, &settings)?;
    Ok(std::fs::write(paths[2].join("module.br"), compressed)?)
}
"#;

/// Returns the module's script, and its WebAssembly in Brotli.
pub(super) fn pack(built: &Path, metadata: &Value) -> Result<(Vec<u8>, Vec<u8>), Failure> {
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let version = packages.find(|package| package["name"] == "wasm-bindgen").and_then(|it| it["version"].as_str());
    let version = version.ok_or_else(|| Failure::could_not_run("the crate does not depend on phalanx-viewer"))?;
    let root = cache_folder()?.join(format!("bindgen-{version}"));
    let manifest = format!(
        "[package]\nname = 'packer'\nedition = '2024'\n[workspace]\n[profile.dev.package.brotli]\nopt-level = 2\n\
         debug-assertions = false\n[dependencies]\nbrotli = '9'\nwasm-bindgen-cli-support = '={version}'\n"
    );
    fs::create_dir_all(root.join("src"))?;
    fs::write(root.join("Cargo.toml"), manifest)?;
    fs::write(root.join("src/main.rs"), PACKER_SOURCE)?;

    let scratch = tempfile::tempdir()?;
    let mut cargo = Command::new("cargo");
    cargo.args(["run", "--quiet", "--manifest-path"]).arg(root.join("Cargo.toml"));
    output_of(cargo.arg("--target-dir").arg(root.join("target")).arg("--").arg(built).arg(scratch.path()))?;
    Ok((fs::read(scratch.path().join("module.js"))?, fs::read(scratch.path().join("module.br"))?))
}
