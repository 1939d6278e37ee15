//! `phalanx verify`.

use std::fs::File;
use std::io::BufReader;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;

use phalanx_host::{Fingerprint, JoinUrl};
use phalanx_lockstep::Game;
use phalanx_recording::{EXTENSION, Header, Index, ReadError, Reader, Rejected, Verified, verify_rest};
use phalanx_sandbox::Sandbox;
use serde_json::json;
use walkdir::{DirEntry, WalkDir};

use super::Context;
use crate::failure::Failure;
use crate::progress;

/// Simulate replays again, compare the hash of every tick, and check the host's signatures
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Replays, or folders to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// How many parts of a replay to check at a time; never changes a result [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Reject a replay that this host has not signed: its fingerprint, or a join URL of its
    #[arg(long, value_name = "FINGERPRINT", value_parser = parse_signer)]
    signer: Option<Fingerprint>,
}

fn parse_signer(text: &str) -> Result<Fingerprint, String> {
    let signer =
        if text.contains(':') { text.parse().map(|url: JoinUrl| url.fingerprint) } else { text.trim().parse() };
    signer.map_err(|error| error.to_string())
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
        let opened = Opened::new(path).map_err(Rejected::from);
        let signer = opened.as_ref().ok().and_then(|opened| opened.header().signer()).map(Fingerprint);
        if let Some(wanted) = args.signer.filter(|&wanted| opened.is_ok() && signer != Some(wanted)) {
            let found = signer.map_or("it is unsigned".to_owned(), |signer| format!("it names host {signer}"));
            let reason = format!("it is not signed by host {wanted}: {found}");
            wrong += 1;
            let fields = json!({"event": "rejected", "file": file, "reason": reason});
            context.output.announce(&fields, format_args!("{file}: rejected: {reason}"))?;
            continue;
        }
        // Every program has `sim`, and so must be able to verify what that records.
        let sandbox = Sandbox::default().with_threads(context.threads);
        let result = opened.and_then(|opened| match &opened.header().setup.game {
            name if name != game.name() && name == sandbox.name() => opened.verify(&sandbox, jobs),
            _ => opened.verify(&game, jobs),
        });
        match result {
            Ok(Verified { end, .. }) => {
                let signer = signer.map(|signer| signer.to_string());
                let mut fields = json!({"event": "verified", "file": file, "signer": signer});
                super::add_fields(&mut fields, &end);
                let signed = signer.map_or("unsigned".to_owned(), |signer| format!("signed by {signer}"));
                let text =
                    format!("{file}: verified {} ticks, hash {}; {}; {signed}", end.ticks, end.hash, end.conclusion);
                context.output.announce(&fields, text)?;
            }
            Err(rejected) => {
                let mut fields = json!({"event": "rejected", "file": file, "reason": rejected.to_string()});
                if let Some(tick) = rejected.tick() {
                    fields["tick"] = json!(tick);
                }
                if let Some(tick) = rejected.unsigned_from {
                    fields["unsigned_from"] = json!(tick);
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
    Opened::new(path)?.verify(game, jobs)
}

/// A replay whose header is known, and of which nothing has been simulated.
enum Opened<'a> {
    Indexed(&'a Path, Index),
    /// A pipe can be read only once.
    Piped(Reader<BufReader<File>>, Header),
}

impl<'a> Opened<'a> {
    fn new(path: &'a Path) -> Result<Self, ReadError> {
        let file = File::open(path).map_err(ReadError::Io)?;
        if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            Index::build(BufReader::new(file)).map(|index| Self::Indexed(path, index))
        } else {
            Reader::new(BufReader::new(file)).map(|(reader, header)| Self::Piped(reader, header))
        }
    }

    fn header(&self) -> &Header {
        match self {
            Self::Indexed(_, index) => index.header(),
            Self::Piped(_, header) => header,
        }
    }

    fn verify<G: Game>(self, game: &G, jobs: NonZeroUsize) -> Result<Verified, Rejected> {
        match self {
            Self::Indexed(path, index) => {
                let bar = progress::bar(index.last_tick().0.into(), "{percent}%");
                index.verify(game, || File::open(path).map(BufReader::new), jobs, |ticks| bar.inc(ticks.into()))
            }
            Self::Piped(reader, header) => verify_rest(game, reader, header),
        }
    }
}
