//! Runs many matches in parallel, and totals their results.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;
use std::{fmt, thread};

use phalanx_client::external::{BotProcess, StartError};
use phalanx_lockstep::{Game, GameError, MatchEnd, catch_panic};
use phalanx_recording::EXTENSION;

use crate::audit::audit;
use crate::fault_injection::FaultyGame;
use crate::lobbies::soak_lobbies;
use crate::plan::MatchPlan;
use crate::soak_match::{InjectedFaults, play_match, replay_path};
use crate::twins::find_divergence;
use crate::{Coverage, InjectedBug, NetworkProfile, SoakConfig, SoakFault};

/// In a chaos soak, a seed that is a multiple of this also runs a club.
const LOBBIES_EVERY: u64 = 4;

/// The result of one soak match.
#[derive(Debug)]
pub struct MatchReport {
    /// The seed that reproduces it.
    pub seed: u64,
    /// The end of the match, or its failure.
    pub result: Result<MatchEnd, MatchFailure>,
    /// What it has covered. It is empty after a failure.
    pub coverage: Coverage,
}

/// A failed match: the fault, and the files kept for debugging it.
#[derive(Debug)]
pub struct MatchFailure {
    /// The reason for the failure.
    pub fault: SoakFault,
    /// Where its replay was kept, or why it could not be. `None` if the match never started.
    pub replay: Option<io::Result<PathBuf>>,
    /// The folder of the host's desync reports, if it wrote any.
    pub desyncs: Option<PathBuf>,
}

/// The totals of a soak test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SoakTotals {
    /// How many matches were played.
    pub matches: u64,
    /// How many ticks the matches that passed had.
    pub ticks: u64,
    /// How many failed.
    pub failures: u64,
    /// The hash of all matches' final hashes, in seed order.
    pub digest: Digest,
    /// What the matches that passed have covered.
    pub coverage: Coverage,
}

/// A BLAKE3 hash. It prints as 64 lower-case hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(blake3::Hash);

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Why a soak could not run at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SoakError {
    /// The map, the rules or the number of players is wrong.
    #[error(transparent)]
    Setup(#[from] GameError),
    /// An external bot's program can't be started.
    #[error(transparent)]
    Bot(#[from] StartError),
    /// There are more external bots than seats.
    #[error("{bots} external bots do not fit into {players} seats")]
    TooManyBots {
        /// The number of external bots.
        bots: usize,
        /// The number of seats.
        players: u8,
    },
    /// There is nowhere to put the matches' journals.
    #[error("cannot create a temporary folder: {0}")]
    Scratch(io::Error),
}

/// Plays and checks every match. `report` is called with each result, on the caller's thread and in seed order.
pub fn run<G: Game>(
    game: &Arc<G>,
    soak: &SoakConfig,
    mut report: impl FnMut(&MatchReport),
) -> Result<SoakTotals, SoakError> {
    // Wrong options are the user's mistake and no finding, so they are tried once beforehand.
    let bots = soak.external_bots.len();
    let players = soak.players.unwrap_or(u8::try_from(bots.max(2)).unwrap_or(u8::MAX));
    game.setup(&soak.options.clone().with_players(players).with_seed(soak.seed))?;
    if bots > usize::from(players) {
        return Err(SoakError::TooManyBots { bots, players });
    }
    for config in &soak.external_bots {
        BotProcess::start(&**game, config.clone())?;
    }
    let scratch =
        tempfile::Builder::new().prefix("phalanx-soak-").tempdir_in(&soak.scratch).map_err(SoakError::Scratch)?;
    let next = AtomicU64::new(0);
    let (sender, finished) = mpsc::channel();
    let mut matches = 0;
    let mut ticks = 0;
    let mut failures = 0;
    let mut digest = blake3::Hasher::new();
    let mut coverage = Coverage::expected(&**game, soak.net);
    let share = soak.shard.share_of(soak.matches);
    let started = Instant::now();
    let has_time = || soak.duration.is_none_or(|duration| started.elapsed() < duration);
    thread::scope(|scope| {
        for _ in 0..share.min(soak.jobs.get() as u64) {
            let sender = sender.clone();
            let next = &next;
            let scratch = scratch.path();
            scope.spawn(move || {
                // A number that is taken is played, so the matches of a timed soak have no gaps.
                let numbers = std::iter::from_fn(|| has_time().then(|| next.fetch_add(1, Ordering::Relaxed)));
                for number in numbers.take_while(|&number| number < share) {
                    let seed = soak.seed.wrapping_add(soak.shard.position_of(number));
                    let report = play_and_audit(game, soak, seed, scratch);
                    if sender.send((number, report)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        let mut early = BTreeMap::new();
        for (number, finished) in finished {
            early.insert(number, finished);
            while let Some(finished) = early.remove(&matches) {
                let end = finished.result.as_ref().ok();
                digest.update(&end.map_or(0, |end| end.hash.0).to_le_bytes());
                ticks += end.map_or(0, |end| u64::from(end.ticks.0));
                failures += u64::from(end.is_none());
                matches += 1;
                coverage.add(&finished.coverage);
                report(&finished);
            }
        }
    });
    Ok(SoakTotals { matches, ticks, failures, digest: Digest(digest.finalize()), coverage })
}

/// Plays and audits one match. If it fails, keeps its replay and desync reports.
fn play_and_audit<G: Game>(game: &Arc<G>, soak: &SoakConfig, seed: u64, scratch: &Path) -> MatchReport {
    let data = scratch.join(seed.to_string());
    let mut coverage = Coverage::default();
    let checked = check_match(game, soak, seed, &data, &mut Vec::new()).and_then(|(end, covered)| {
        if soak.keeps_all {
            let kept = File::open(replay_path(&data)).and_then(|replay| keep_replay(replay, &soak.out, seed));
            kept.map_err(SoakFault::System)?;
        }
        coverage = covered;
        Ok(end)
    });
    let result = checked.map_err(|fault| {
        let replay = File::open(replay_path(&data)).ok().map(|replay| keep_replay(replay, &soak.out, seed));
        // Desync reports are kept beside the replay, since they name the field that differed.
        let kept = replay.as_ref().and_then(|kept| kept.as_ref().ok());
        match kept.map_or(Ok(None), |path| keep_desync_reports(&data.join("desyncs"), path)) {
            Ok(desyncs) => MatchFailure { fault, replay, desyncs },
            Err(error) => MatchFailure { fault, replay: Some(Err(error)), desyncs: None },
        }
    });
    // Whatever stays is removed with the scratch folder.
    let _ = fs::remove_dir_all(data);
    MatchReport { seed, result, coverage }
}

/// Plays and audits one match in the new folder `data`. A determinism bug is reported in place of what it led to.
pub(crate) fn check_match<G: Game>(
    game: &Arc<G>,
    soak: &SoakConfig,
    seed: u64,
    data: &Path,
    injected: &mut InjectedFaults,
) -> Result<(MatchEnd, Coverage), SoakFault> {
    let faulty = FaultyGame::new(game, soak.plant == Some(InjectedBug::UnsavedState));
    let checked = catch_panic(|| {
        let plan = MatchPlan::new(&**game, soak, seed)?;
        // The host would create the parents too, and so bring back a scratch folder that has been cleared away.
        fs::create_dir(data).map_err(SoakFault::System)?;
        let observations = play_match(&faulty, &plan, data, injected)?;
        let mut coverage = audit(&faulty, soak.net, &observations)?;
        if soak.net == NetworkProfile::Chaos && seed.is_multiple_of(LOBBIES_EVERY) {
            coverage.add(&soak_lobbies(game, &soak.options, seed, &data.join("club"))?);
        }
        Ok((observations.host.end, coverage))
    });
    checked.unwrap_or_else(|panicked| Err(SoakFault::Crashed(panicked.to_string()))).map_err(|fault| match fault {
        SoakFault::Desync { .. }
        | SoakFault::Unrepaired(_)
        | SoakFault::NotResumed(_)
        | SoakFault::Replay(_)
        | SoakFault::Client(_)
        | SoakFault::Disagreement { .. } => {
            let divergence = catch_panic(|| find_divergence(&*faulty, &replay_path(data)));
            divergence.ok().flatten().map_or(fault, SoakFault::Twin)
        }
        fault => fault,
    })
}

/// Copies a replay into the folder, under a name that no file there has.
fn keep_replay(mut replay: File, folder: &Path, seed: u64) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let mut path = folder.join(format!("seed-{seed}.{EXTENSION}"));
    for copy in 2u64.. {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path.set_file_name(format!("seed-{seed}-{copy}.{EXTENSION}"));
            }
            created => {
                io::copy(&mut replay, &mut created?)?;
                break;
            }
        }
    }
    Ok(path)
}

/// Copies the host's desync reports, if there are any, to a folder beside the replay, and returns that folder.
fn keep_desync_reports(reports: &Path, replay: &Path) -> io::Result<Option<PathBuf>> {
    let folder = replay.with_extension("desyncs");
    for report in fs::read_dir(reports).into_iter().flatten().flatten() {
        fs::create_dir_all(&folder)?;
        fs::copy(report.path(), folder.join(report.file_name()))?;
    }
    Ok(folder.is_dir().then_some(folder))
}
