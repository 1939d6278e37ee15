//! `phalanx verify`.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use phalanx_lockstep::{Game, GameError};
use phalanx_recording::{Fault, ReadError, Rejected, Verified, verify};
use phalanx_sandbox::Sandbox;
use serde_json::json;

use super::Context;
use crate::failure::Failure;
use crate::progress;

/// Simulate replays again, and compare the hash of every tick
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The replays
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let (mut wrong, mut unjudged) = (0, Vec::new());
    for path in &args.files {
        let file = path.display().to_string();
        // Every program has `sim`, and so must be able to verify what that records.
        let sandbox = Sandbox::default().with_threads(context.threads);
        let result = verify_file(&game, path).or_else(|rejected| match &rejected.fault {
            Fault::Game(GameError::OtherGame { found, .. }) if found == sandbox.name() => verify_file(&sandbox, path),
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
    match (wrong, args.files.len()) {
        _ if !unjudged.is_empty() => Err(Failure::could_not_run(unjudged.join("\n"))),
        (0, _) => Ok(()),
        (_, 1) => Err(Failure::wrong("the replay was rejected")),
        (wrong, all) => Err(Failure::wrong(format!("of {all} replays, {wrong} did not verify"))),
    }
}

pub(super) fn verify_file<G: Game>(game: &G, path: &Path) -> Result<Verified, Rejected> {
    let file =
        File::open(path).map_err(|error| Rejected { held_to: None, fault: Fault::Read(ReadError::Io(error)) })?;
    let bar = progress::bar(file.metadata().map_or(0, |metadata| metadata.len()), "{percent}%");
    verify(game, BufReader::new(bar.wrap_read(file)))
}
