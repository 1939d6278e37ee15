//! `phalanx verify`.

use std::fs::File;
use std::io::BufReader;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;

use phalanx_engines::{SimSource, SimVersions};
use phalanx_host::{Fingerprint, JoinUrl};
use phalanx_lockstep::text::sanitize;
use phalanx_lockstep::{EndStatus, Game, MatchEnd, Tick};
use phalanx_recording::{
    EXTENSION, Header, Index, ReadError, Reader, Rejected, RepeatedUpgrade, Verified, verify_rest,
};
use serde::Serialize;
use serde_json::json;
use walkdir::{DirEntry, WalkDir};

use crate::context::CommandContext;
use crate::failure::Failure;
use crate::known_hosts::{KnownHosts, Signer, SignerFields};
use crate::output::add_fields;
use crate::progress;
use crate::sim_versions::SimVersionArgs;

/// Simulate replays again, compare the hash of every tick, and say whether a host that you know has signed them
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Replays, or folders to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// How many parts of a replay to check at a time; never changes a result [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Reject a replay that this host has not signed: its fingerprint, or the join URL of one of its matches
    #[arg(long, value_name = "FINGERPRINT", value_parser = parse_signer)]
    signer: Option<ExpectedSigner>,

    #[command(flatten)]
    engines: SimVersionArgs,
}

/// The value of `--signer`: the host that must have signed a replay, and optionally the match that it must be of.
#[derive(Clone, Debug)]
struct ExpectedSigner {
    host: Fingerprint,
    match_id: Option<String>,
}

fn parse_signer(text: &str) -> Result<ExpectedSigner, String> {
    let expected = if text.contains(':') {
        text.parse()
            .map(|url: JoinUrl| ExpectedSigner { host: url.fingerprint, match_id: Some(url.match_id.to_string()) })
    } else {
        text.trim().parse().map(|host| ExpectedSigner { host, match_id: None })
    };
    expected.map_err(|error| error.to_string())
}

impl ExpectedSigner {
    fn check(&self, header: &Header) -> Result<(), String> {
        let Self { host, match_id } = self;
        let signer = header.signer().map(Fingerprint);
        if signer != Some(*host) {
            let found = signer.map_or("it is unsigned".to_owned(), |signer| format!("it names host {signer}"));
            return Err(format!("it is not signed by host {host}: {found}"));
        }
        match match_id.as_ref().filter(|expected| **expected != header.match_id) {
            Some(expected) => {
                Err(format!("it is match {} of that host, and not {expected:?}", quoted(&header.match_id)))
            }
            None => Ok(()),
        }
    }
}

/// Quotes text from a replay, so that it can't be taken for a part of the verdict.
fn quoted(text: &str) -> String {
    format!("{:?}", sanitize(text, 200))
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let sim_versions = args.engines.load(game, context)?;
    let mut wrong = 0;
    let mut inconclusive = Vec::new();
    let mut files = Vec::new();
    for path in args.files {
        match replays_at(&path) {
            Ok(found) if found.is_empty() => {
                inconclusive.push(format!("{}: it holds no .{EXTENSION} file", path.display()))
            }
            Ok(found) => files.extend(found),
            Err(error) => inconclusive.push(error.to_string()),
        }
    }
    let jobs = args.jobs.unwrap_or_else(|| available_parallelism().unwrap_or(NonZeroUsize::MIN));
    let known_hosts = KnownHosts::load();
    for path in &files {
        let file = path.display().to_string();
        match verify_replay(path, &sim_versions, args.signer.as_ref(), jobs) {
            Ok((verified, engine)) => {
                let signer = match &args.signer {
                    Some(expected) => Signer::Known(expected.host, "as --signer names it".to_owned()),
                    None => known_hosts.signer(verified.header.signer().map(Fingerprint)),
                };
                let event = VerifiedEvent::new(&file, &verified, &signer, engine);
                context.output.emit_if_open(&event, describe(&file, &verified, &signer, engine))?;
            }
            Err(failure) => {
                let mut fields = json!({"event": "rejected", "file": file});
                add_fields(&mut fields, &failure);
                if failure.is_conclusive {
                    wrong += 1;
                    context.output.emit_if_open(&fields, format_args!("{file}: rejected: {}", failure.reason))?;
                } else {
                    // In text mode it is printed once, as the error.
                    inconclusive.push(format!("{file}: {}", failure.reason));
                    context.output.emit_json_if_open(&fields)?;
                }
            }
        }
    }
    match (wrong, files.len()) {
        _ if !inconclusive.is_empty() => Err(Failure::could_not_run(inconclusive.join("\n"))),
        (0, _) => Ok(()),
        (_, 1) => Err(Failure::check_failed("the replay was rejected")),
        (wrong, all) => Err(Failure::check_failed(format!("of {all} replays, {wrong} did not verify"))),
    }
}

/// The JSON event of a replay that passed verification. It is a struct so that the signer comes first.
#[derive(Serialize)]
#[serde(tag = "event", rename = "verified")]
struct VerifiedEvent<'a> {
    #[serde(flatten)]
    signer: SignerFields<'a>,
    file: &'a str,
    r#match: Option<&'a String>,
    engine: SimSource,
    upgrades: &'a [RepeatedUpgrade],
    #[serde(flatten)]
    end: &'a MatchEnd,
}

impl<'a> VerifiedEvent<'a> {
    fn new(
        file: &'a str,
        Verified { header, end, upgrades, .. }: &'a Verified,
        signer: &'a Signer,
        engine: SimSource,
    ) -> Self {
        let r#match = Some(&header.match_id).filter(|name| !name.is_empty());
        Self { signer: signer.fields(), file, r#match, engine, upgrades, end }
    }
}

/// Returns the verdict as text. Only a known host's replay is called verified. Any other is merely consistent, as a
/// forgery can be too.
fn describe(
    file: &str,
    Verified { header, end, upgrades, .. }: &Verified,
    signer: &Signer,
    engine: SimSource,
) -> String {
    let holds = if matches!(signer, Signer::Known(..)) { "verified" } else { "consistent over" };
    let mut shown = end.clone();
    if let EndStatus::Aborted(reason) = &mut shown.conclusion {
        *reason = quoted(reason);
    }
    let parts = [
        Some(format!("{file}: {signer}")),
        Some(format!("{holds} {} ticks, hash {}", end.ticks, end.hash)),
        Some(shown.to_string()),
        (engine == SimSource::Archive).then(|| format!("simulated by the archived version {}", header.setup.version)),
        Some(Vec::from_iter(upgrades.iter().map(describe_upgrade)).join("; ")).filter(|text| !text.is_empty()),
        (!header.match_id.is_empty()).then(|| format!("match {}", quoted(&header.match_id))),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}

fn describe_upgrade(upgrade: &RepeatedUpgrade) -> String {
    format!("upgraded to version {} at tick {}", upgrade.game_version, upgrade.tick)
}

/// Why a replay did not verify.
#[derive(Default, Serialize)]
struct VerifyFailure {
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tick: Option<Tick>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signed_to: Option<Tick>,
    /// Whether the replay is certainly wrong, and not just impossible to check.
    #[serde(rename = "conclusive")]
    is_conclusive: bool,
}

impl From<Rejected> for VerifyFailure {
    fn from(rejected: Rejected) -> Self {
        let tick = rejected.tick();
        let is_conclusive = rejected.is_conclusive();
        Self { reason: rejected.to_string(), tick, signed_to: rejected.signed_to, is_conclusive }
    }
}

fn verify_replay(
    path: &Path,
    sim_versions: &SimVersions,
    expected: Option<&ExpectedSigner>,
    jobs: NonZeroUsize,
) -> Result<(Verified, SimSource), VerifyFailure> {
    let input = ReplayInput::new(path).map_err(Rejected::from)?;
    if let Some(Err(reason)) = expected.map(|expected| expected.check(input.header())) {
        return Err(VerifyFailure { reason, is_conclusive: true, ..VerifyFailure::default() });
    }
    match sim_versions.for_match(&input.header().setup, input.header().build) {
        Ok(version) => Ok((input.verify(&version, jobs)?, version.source())),
        Err(error) => Err(match input.forgery() {
            Some(forged) => Rejected::from(forged).into(),
            None => VerifyFailure { reason: error.to_string(), ..VerifyFailure::default() },
        }),
    }
}

/// Returns the path itself, or the replays under a folder sorted by name. Links to folders are not followed.
pub(super) fn replays_at(path: &Path) -> Result<Vec<PathBuf>, walkdir::Error> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_replay =
        |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(EXTENSION)) && !path.is_dir();
    let paths = WalkDir::new(path).sort_by_file_name().into_iter().map(|entry| entry.map(DirEntry::into_path));
    paths.filter(|path| path.as_deref().map_or(true, is_replay)).collect()
}

pub(super) fn verify_file<G: Game>(game: &G, path: &Path, jobs: NonZeroUsize) -> Result<Verified, Rejected> {
    ReplayInput::new(path)?.verify(game, jobs)
}

/// A replay whose header is known, and of which nothing has been simulated.
#[allow(clippy::large_enum_variant, reason = "there is one for each file that is being verified")]
enum ReplayInput<'a> {
    Indexed(&'a Path, Index),
    /// A pipe can be read only once.
    Piped(Reader<BufReader<File>>, Header),
}

impl<'a> ReplayInput<'a> {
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

    /// Returns the error if the first signature, which covers the header, is false or missing.
    fn forgery(self) -> Option<ReadError> {
        if self.header().signer().is_none() && !self.header().match_id.is_empty() {
            return Some(ReadError::Unsigned);
        }
        let mut reader = match self {
            Self::Indexed(path, _) => Reader::new(BufReader::new(File::open(path).ok()?)).ok()?.0,
            Self::Piped(reader, _) => reader,
        };
        reader.skip_to_signature().err().filter(ReadError::is_forgery)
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
