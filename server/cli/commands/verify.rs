//! `phalanx verify`.

use std::fs::File;
use std::io::BufReader;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;

use phalanx_lockstep::{Game, GameError};
use phalanx_recording::{EXTENSION, Fault, Index, ReadError, Rejected, Verified, verify};
use phalanx_sandbox::Sandbox;
use serde_json::json;
use walkdir::{DirEntry, WalkDir};

use super::Context;
use crate::failure::Failure;
use crate::progress;

/// Simulate replays again, and compare the hash of every tick
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Replays, or folders to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// How many parts of a replay to check at a time; never changes a result [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let (mut wrong, mut unjudged) = (0, Vec::new());
    let mut files = Vec::new();
    for path in args.files {
        match replays_at(&path) {
            Ok(found) if found.is_empty() => {
                unjudged.push(format!("{}: it holds no .{EXTENSION} file", path.display()))
            }
            Ok(found) => files.extend(found),
            Err(error) => unjudged.push(error.to_string()),
        }
    }
    let jobs = args.jobs.unwrap_or_else(|| available_parallelism().unwrap_or(NonZeroUsize::MIN));
    for path in &files {
        let file = path.display().to_string();
        // Every program has `sim`, and so must be able to verify what that records.
        let sandbox = Sandbox::default().with_threads(context.threads);
        let result = verify_file(&game, path, jobs).or_else(|rejected| match &rejected.fault {
            Fault::Game(GameError::OtherGame { found, .. }) if found == sandbox.name() => {
                verify_file(&sandbox, path, jobs)
            }
            _ => Err(rejected),
        });
        match result {
            Ok(Verified { end, .. }) => {
                let mut fields = json!({"event": "verified", "file": file});
                super::add_fields(&mut fields, &end);
                let text = format!("{file}: verified {} ticks, hash {}; {}", end.ticks, end.hash, end.conclusion);
                context.output.announce(&fields, text)?;
            }
            Err(rejected) => {
                let mut fields = json!({"event": "rejected", "file": file, "reason": rejected.to_string()});
                if let Some(tick) = rejected.tick() {
                    fields["tick"] = json!(tick);
                }
                if rejected.is_conclusive() {
                    wrong += 1;
                    context.output.announce(&fields, format_args!("{file}: rejected: {rejected}"))?;
                } else {
                    // People read it once, as the error.
                    unjudged.push(format!("{file}: {rejected}"));
                    context.output.announce_json(&fields)?;
                }
            }
        }
    }
    match (wrong, files.len()) {
        _ if !unjudged.is_empty() => Err(Failure::could_not_run(unjudged.join("\n"))),
        (0, _) => Ok(()),
        (_, 1) => Err(Failure::wrong("the replay was rejected")),
        (wrong, all) => Err(Failure::wrong(format!("of {all} replays, {wrong} did not verify"))),
    }
}

/// The path itself, or the replays under a folder in the order of their names. Links to folders are not followed.
fn replays_at(path: &Path) -> Result<Vec<PathBuf>, walkdir::Error> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_replay =
        |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(EXTENSION)) && !path.is_dir();
    let paths = WalkDir::new(path).sort_by_file_name().into_iter().map(|entry| entry.map(DirEntry::into_path));
    paths.filter(|path| path.as_deref().map_or(true, is_replay)).collect()
}

pub(super) fn verify_file<G: Game>(game: &G, path: &Path, jobs: NonZeroUsize) -> Result<Verified, Rejected> {
    let open = || File::open(path).map(BufReader::new);
    let source = open().map_err(ReadError::Io)?;
    // A pipe can be read only once.
    if !source.get_ref().metadata().is_ok_and(|metadata| metadata.is_file()) {
        return verify(game, source);
    }
    let index = Index::build(source)?;
    let bar = progress::bar(index.last_tick().0.into(), "{percent}%");
    index.verify(game, open, jobs, |ticks| bar.inc(ticks.into()))
}
