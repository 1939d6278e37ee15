//! `phalanx archive`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;

use flate2::Compression;
use flate2::write::GzEncoder;
use phalanx_engines::{Module, ModuleLimits, SimVersions};
use phalanx_lockstep::{Game, catch_panic};
use phalanx_recording::Index;
use phalanx_recording::atomic_file::{FileAccess, write_atomically};
use serde_json::json;

use super::replay::{check_regular_file, failure};
use super::verify::{replays_at, verify_file};
use crate::context::CommandContext;
use crate::failure::Failure;
use crate::module_build::{BuildArgs, ModuleKind};

/// The file in the archive's folder that builds its modules into a program.
const LIST_FILE: &str = "list.rs";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// Keep the simulation's current version as a WebAssembly module, so that its replays and matches outlast a patch
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The game's archive, whose list.rs the program includes
    folder: PathBuf,
    /// Replays of this version, or folders with some. The module must reproduce them, and they are kept beside it
    #[arg(required = true, value_name = "REPLAY")]
    replays: Vec<PathBuf>,
    /// Archive this module, and build none
    #[arg(long, value_name = "FILE", conflicts_with = "cargo_options")]
    module: Option<PathBuf>,
    #[command(flatten)]
    build: BuildArgs,
}

pub(crate) fn run(args: &Args, context: &CommandContext) -> Result<(), Failure> {
    let mut replays = Vec::new();
    for path in &args.replays {
        for replay in replays_at(path)? {
            replays.push((open_index(&replay)?, replay, path.is_dir()));
        }
    }
    let path = args.module.clone().map_or_else(|| args.build.build(ModuleKind::Archived), Ok)?;
    let (module, bytes) = read_module(&path)?;
    let (game, version) = (module.name(), module.version());
    // A folder may hold other games and versions too. A replay that is named has to fit.
    replays.retain(|(index, _, is_found)| {
        let setup = &index.header().setup;
        let last_version = index.upgrades().last().map_or(setup.version, |upgrade| upgrade.version);
        !is_found || (setup.game == game && last_version == version && index.end().is_ok())
    });
    let replays = Vec::from_iter(replays.into_iter().map(|(_, path, _)| path));
    if replays.is_empty() {
        return Err(Failure::could_not_run(format!("there is no finished replay of version {version} of {game:?}")));
    }
    let mut names = BTreeSet::new();
    if let Some(path) = replays.iter().find(|path| !names.insert(path.file_name())) {
        return Err(Failure::could_not_run(format!("{}: another of the replays has the same name", path.display())));
    }
    check_reproduces(&module, &args.folder, &replays)?;
    let build = catch_panic(|| module.fingerprint())?;
    if build.is_none() {
        tracing::warn!("this build has no fingerprint: its game gives none, or its canned match fails");
    }

    let packed = args.folder.join(format!("{version}.wasm.gz"));
    let is_new = !packed.exists();
    if is_new {
        keep_replays(&args.folder.join(version.to_string()), &replays)?;
        write(&packed, |file| compress(&bytes, file))?;
    } else {
        let (archived, _) = read_module(&packed)?;
        if archived.name() != game || catch_panic(|| archived.fingerprint())? != build {
            let message = format!("{} is another build, and is never replaced: raise the version", packed.display());
            return Err(Failure::check_failed(message));
        }
        check_reproduces(&archived, &args.folder, &replays)?;
    }
    add_to_list(&args.folder, &module)?;
    let file = packed.display().to_string();
    context.output.emit(
        &json!({"event": "archived", "game": game, "game_version": version, "build": build, "file": file, "new": is_new}),
        format_args!("version {version} of {game} is archived {}in {file}", if is_new { "" } else { "already, " }),
    )
}

fn in_file(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::could_not_run(format!("{}: {error}", path.display()))
}

fn open_index(path: &Path) -> Result<Index, Failure> {
    check_regular_file(path)?;
    let file = File::open(path).map_err(in_file(path))?;
    Index::build(BufReader::new(file)).map_err(|error| failure(path, error.into()))
}

fn read_module(path: &Path) -> Result<(Module, Vec<u8>), Failure> {
    check_regular_file(path)?;
    let module = Module::read(File::open(path).map_err(in_file(path))?, ModuleLimits::default());
    let module = module.map_err(|error| Failure::could_not_run(format!("{}: {error}", path.display())))?;
    Ok((module, fs::read(path).map_err(in_file(path))?))
}

/// Verifies the replays with the module. An upgraded one starts in an earlier module of the archive's folder.
fn check_reproduces(module: &Module, folder: &Path, replays: &[PathBuf]) -> Result<(), Failure> {
    for path in replays {
        let index = open_index(path)?;
        let header = index.header();
        let mut sim_versions = SimVersions::default().with_named(module.clone());
        if let Some((_, earlier)) = index.upgrades().split_last() {
            for version in earlier.iter().map(|upgrade| upgrade.version).chain([header.setup.version]) {
                sim_versions = sim_versions.with_named(read_module(&folder.join(format!("{version}.wasm.gz")))?.0);
            }
        }
        let game = sim_versions.for_match(&header.setup, header.build);
        let game = game.map_err(|error| Failure::could_not_run(format!("{}: {error}", path.display())))?;
        let jobs = available_parallelism().unwrap_or(NonZeroUsize::MIN);
        verify_file(&game, path, jobs).map_err(|rejected| failure(path, rejected))?;
    }
    Ok(())
}

fn keep_replays(folder: &Path, replays: &[PathBuf]) -> Result<(), Failure> {
    fs::create_dir_all(folder).map_err(in_file(folder))?;
    for path in replays {
        let copy = folder.join(path.file_name().unwrap_or_default());
        write(&copy, |file| io::copy(&mut File::open(path)?, file).map(drop))?;
    }
    Ok(())
}

fn compress(module: &[u8], file: &mut File) -> io::Result<()> {
    if module.starts_with(GZIP_MAGIC) {
        return file.write_all(module);
    }
    let mut encoder = GzEncoder::new(file, Compression::best());
    encoder.write_all(module)?;
    encoder.try_finish()
}

/// Adds a module's line to the end of the list, unless it is there.
fn add_to_list(folder: &Path, module: &Module) -> Result<(), Failure> {
    let path = folder.join(LIST_FILE);
    let list = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => "&[]".to_owned(),
        list => list.map_err(in_file(&path))?,
    };
    let (game, version) = (module.name(), module.version());
    let included = format!("include_bytes!(\"{version}.wasm.gz\")");
    if list.contains(&included) {
        return Ok(());
    }
    let Some(entries) = list.trim_end().strip_suffix(']') else {
        return Err(Failure::could_not_run(format!("{}: it is not a list that ends with `]`", path.display())));
    };
    let build = module.fingerprint().map(|build| format!(".with_build(0x{build})")).unwrap_or_default();
    let entry = format!("Archived::new({game:?}, {version}, {included}){build}");
    write(&path, |file| writeln!(file, "{}\n    {entry},\n]", entries.trim_end()))
}

fn write(path: &Path, contents: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Failure> {
    write_atomically(path, FileAccess::Default, contents).map_err(in_file(path))
}
