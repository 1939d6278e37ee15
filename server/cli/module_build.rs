//! Building a game's library as a WebAssembly module, with cargo.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::failure::Failure;

const TARGET: &str = "wasm32-unknown-unknown";
/// A module is kept for ever and interpreted, so it is small and makes few calls. Overflow must panic as it does natively.
const PROFILE: [&str; 5] = ["inherits='release'", "lto=true", "codegen-units=1", "strip=true", "overflow-checks=true"];

/// A browser downloads its module, so only the simulation is built for speed. `wasm-bindgen` reads a section that
/// stripping the symbols would remove.
const BROWSER_PROFILE: [&str; 5] = [
    "opt-level='s'",
    "strip='debuginfo'",
    "package.phalanx-sim.opt-level=3",
    "package.phalanx-nav.opt-level=3",
    "package.blake3.opt-level=3",
];

/// What a module is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ModuleKind {
    /// An archive, whose interpreter has no SIMD.
    Archived,
    Browser,
}

/// The options that say what to build.
#[derive(Debug, clap::Args)]
pub(crate) struct BuildArgs {
    /// Options for `cargo rustc` that pick the library [default: --lib, of the crate that you are in]
    #[arg(last = true, value_name = "CARGO-OPTION")]
    cargo_options: Vec<OsString>,
}

impl BuildArgs {
    /// Builds the module, and returns its path.
    pub(crate) fn build(&self, kind: ModuleKind) -> Result<PathBuf, Failure> {
        let mut flags = path_remappings(&cargo_metadata()?);
        if kind == ModuleKind::Browser {
            flags.push("-Ctarget-feature=+simd128".to_owned());
        }
        let flags = json!(flags);
        // Each kind has a profile of its own, so that neither's flags make the other build again.
        let profile = if kind == ModuleKind::Browser { "browser" } else { "module" };
        let mut cargo = cargo_for_target()?;
        cargo.args(["--target", TARGET, "--crate-type", "cdylib", "--profile", profile]);
        cargo.args(PROFILE.map(|setting| format!("--config=profile.{profile}.{setting}")));
        if kind == ModuleKind::Browser {
            cargo.args(BROWSER_PROFILE.map(|setting| format!("--config=profile.browser.{setting}")));
        }
        cargo.arg(format!("--config=target.{TARGET}.rustflags={flags}"));
        cargo.args(["--message-format", "json-render-diagnostics"]).args(&self.cargo_options);
        if self.cargo_options.is_empty() {
            cargo.arg("--lib");
        }
        let messages = output_of(&mut cargo)?;
        let messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let files = messages.flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
        let module =
            files.filter_map(|file| Some(PathBuf::from(file.as_str().filter(|it| it.ends_with(".wasm"))?))).next_back();
        module.ok_or_else(|| Failure::could_not_run("cargo built no WebAssembly module"))
    }
}

/// Describes the workspace. This also fetches the libraries, so that the folders of their sources exist.
pub(crate) fn cargo_metadata() -> Result<Value, Failure> {
    let arguments = ["metadata", "--all-features", "--format-version", "1"];
    Ok(serde_json::from_str(&output_of(Command::new("cargo").args(arguments))?)?)
}

/// The folder for the tools that a build installs.
pub(crate) fn cache_folder() -> Result<PathBuf, Failure> {
    Ok(dirs::cache_dir().ok_or_else(|| Failure::could_not_run("there is no cache folder"))?.join("phalanx"))
}

/// The flags that keep this machine's paths out of the module's messages. Of several that fit, the last applies.
fn path_remappings(metadata: &Value) -> Vec<String> {
    let home = dirs::home_dir();
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or(home.as_ref().map(|home| home.join(".cargo")));
    let registries =
        cargo_home.and_then(|it| fs::read_dir(it.join("registry/src")).ok()).into_iter().flatten().flatten();
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let local = packages.filter(|package| package["source"].is_null()).filter_map(|package| {
        Some((Path::new(package["manifest_path"].as_str()?).parent()?.to_owned(), package["name"].as_str()?))
    });
    let mut folders: Vec<_> = home.map(|home| (home, "~")).into_iter().chain(local).collect();
    folders.extend(registries.map(|registry| (registry.path(), "crates")));
    folders.sort();
    folders.iter().map(|(folder, name)| format!("--remap-path-prefix={}={name}", folder.display())).collect()
}

/// `cargo rustc`, with a standard library for the target: rustup's, or else one that is built from conda-forge's sources.
fn cargo_for_target() -> Result<Command, Failure> {
    let rustc = |arguments: &[&str]| output_of(Command::new("rustc").args(arguments));
    let mut cargo = Command::new("cargo");
    cargo.arg("rustc");
    if Path::new(&rustc(&["--print", "target-libdir", "--target", TARGET])?).is_dir() {
        return Ok(cargo);
    }
    let version = rustc(&["--version"])?.split(' ').nth(1).unwrap_or_default().to_owned();
    let prefix = cache_folder()?.join(format!("rust-{version}"));
    if !prefix.join("lib/rustlib/src").is_dir() {
        if output_of(Command::new("rustup").args(["target", "add", TARGET])).is_ok() {
            return Ok(cargo);
        }
        let packages =
            ["rust".to_owned(), format!("rust-std-{}", rustc(&["--print", "host-tuple"])?), "rust-src".to_owned()];
        let mut micromamba = Command::new("micromamba");
        micromamba
            .args(["create", "--yes", "--quiet", "--no-deps", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix);
        output_of(micromamba.args(packages.map(|package| format!("{package}={version}")))).map_err(|failure| {
            Failure::could_not_run(format!(
                "rustup could not add {TARGET}, and installing Rust from conda-forge failed: {failure}"
            ))
        })?;
    }
    let path = env::var_os("PATH").unwrap_or_default();
    cargo.env("PATH", env::join_paths([prefix.join("bin")].into_iter().chain(env::split_paths(&path)))?);
    cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=std,panic_abort");
    Ok(cargo)
}

/// Runs a program, and returns what it printed. Its errors go to ours.
pub(crate) fn output_of(command: &mut Command) -> Result<String, Failure> {
    let program = command.get_program().display().to_string();
    match command.stdin(Stdio::null()).stderr(Stdio::inherit()).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned()),
        Ok(output) => Err(Failure::could_not_run(format!("{program} failed with {}", output.status))),
        Err(error) => Err(Failure::could_not_run(format!("cannot run {program}: {error}"))),
    }
}
