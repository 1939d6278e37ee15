//! `phalanx soak`.

mod shrunk;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::{NonZeroUsize, ParseIntError};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use phalanx_client::external::CommandLine;
use phalanx_lockstep::Game;
use phalanx_soak::{Coverage, InjectedBug, MatchReport, NetworkProfile, Recording, Shard, SoakConfig, SoakTotals};
use serde_json::{Value, json};

use super::verify::replays_at;
use crate::context::CommandContext;
use crate::exec::{self, BotLog, ExecArgs};
use crate::failure::Failure;
use crate::junit::JunitReport;
use crate::options::{self, MatchArgs};
use crate::recorded_match::RecordedMatch;
use crate::{progress, scratch};

/// Play seeded bot matches through the real host and client, faster than real time, and check each one
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Args {
    /// How many matches [default: 20, one for each replay with --from, or no limit with --duration]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    matches: Option<u64>,

    /// Start matches for this long, and then finish those that are running
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    duration: Option<u64>,

    /// Play only the I-th match and every N-th after it, to share a soak between N machines
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,

    /// Fail if this, or anything whose name starts with it and a dot, never happens, such as `probe` or `event.death`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    require: Vec<String>,

    /// Whose replays to keep
    #[arg(long, value_name = "WHICH", value_enum, default_value_t = Keep::Failures)]
    keep: Keep,

    /// The first match's seed; each further match has the next
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// What the matches are played over
    #[arg(long, value_name = "PROFILE", value_enum, default_value_t = NetProfile::Perfect)]
    net: NetProfile,

    /// Inject only these of each match's faults, by their numbers, or `none`; a shrunk failure's command has it
    #[arg(long, value_name = "LIST")]
    faults: Option<FaultList>,

    /// Play the commands of the replays in this folder again, in place of bots
    #[arg(long, value_name = "DIR", conflicts_with_all = ["players", "map", "rules", "tick_rate"])]
    from: Option<PathBuf>,

    /// Let this program play a seat of every match, as with `phalanx bot --exec`; repeat it for more seats
    #[arg(long, value_name = "COMMAND", conflicts_with = "from")]
    exec: Vec<CommandLine>,

    /// Put this bug into every match, to see the soak find it
    #[arg(long, value_name = "BUG", value_enum)]
    plant: Option<BugArg>,

    /// The folder for the replays that are kept
    #[arg(long, value_name = "DIR", default_value = "soak-failures")]
    out: PathBuf,

    /// Write a JUnit report, with a test case for each match
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// How many matches to play at a time; never changes a result [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// The number of seats [default: 2 to 8, by each match's seed]
    #[arg(long, value_name = "N", value_parser = options::players())]
    players: Option<u8>,

    #[command(flatten)]
    game: MatchArgs,

    #[command(flatten)]
    external: ExecArgs,
}

/// The numbers of the faults to inject.
#[derive(Clone, Debug)]
struct FaultList(Vec<u32>);

impl FromStr for FaultList {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        text.split(',').filter(|_| text != "none").map(str::parse).collect::<Result<_, _>>().map(Self)
    }
}

impl FaultList {
    fn to_arg(&self) -> String {
        if self.0.is_empty() { "none".to_owned() } else { Vec::from_iter(self.0.iter().map(u32::to_string)).join(",") }
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Keep {
    /// Every match's
    All,
    /// Those of the matches that fail
    Failures,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum NetProfile {
    /// A simulated network without loss or delay, in virtual time
    Perfect,
    /// A simulated network with loss, delay, jitter, reordering and duplication
    Lossy,
    /// The same, with partitions, stalls, restarts, power cuts, a full disk and injected desyncs
    Chaos,
    /// Real sockets on loopback
    Quic,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum BugArg {
    /// The game depends on state that its snapshots leave out
    UnsavedState,
    /// One command in twenty is lost
    DroppedCommand,
    /// Each turn is sent before it is journalled; needs --net chaos
    EarlyTurn,
    /// After an outage the match goes on as soon as anybody is back; needs --net chaos
    NoWait,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    options::strategy(&game, None)?;
    let junit = args.junit.as_deref().map(|path| JunitReport::create(path, "soak")).transpose()?;
    let unfinished = junit.clone();
    let scratch = scratch::folder(move || {
        if let Some(junit) = unfinished {
            junit.interrupt();
        }
    })?;
    if let Some(bug @ (BugArg::EarlyTurn | BugArg::NoWait)) =
        args.plant.filter(|_| !matches!(args.net, NetProfile::Chaos))
    {
        // Not through the log, which a soak turns off.
        let _ = writeln!(io::stderr(), "warning: --plant {} needs --net chaos to be found", name_of(bug));
    }
    if args.faults.is_some() && !matches!(args.net, NetProfile::Chaos) {
        return Err(Failure::could_not_run("--faults needs --net chaos"));
    }
    let recordings = args.from.as_deref().map(|folder| read_recordings(&game, folder)).transpose()?;
    let usual_matches = recordings.as_ref().map_or(SoakConfig::default().matches, |all| all.len() as u64);
    let matches = args.matches.or(args.duration.map(|_| u64::MAX)).unwrap_or(usual_matches);
    let bar = match args.duration {
        Some(seconds) => progress::bar(seconds, "{pos}/{len} s"),
        None => progress::bar(args.shard.share_of(matches), "{pos}/{len} matches"),
    };
    let configure = |command| args.external.config(command, &BotLog { name: exec::name_of(command), bar: bar.clone() });
    let soak = SoakConfig {
        matches,
        external_bots: args.exec.iter().map(configure).collect(),
        only_faults: args.faults.clone().map(|list| list.0),
        recordings: recordings.unwrap_or_default(),
        duration: args.duration.map(Duration::from_secs),
        shard: args.shard,
        keeps_all: matches!(args.keep, Keep::All),
        seed: args.seed,
        net: match args.net {
            NetProfile::Perfect => NetworkProfile::Perfect,
            NetProfile::Lossy => NetworkProfile::Lossy,
            NetProfile::Chaos => NetworkProfile::Chaos,
            NetProfile::Quic => NetworkProfile::Quic,
        },
        plant: args.plant.map(|bug| match bug {
            BugArg::UnsavedState => InjectedBug::UnsavedState,
            BugArg::DroppedCommand => InjectedBug::DroppedCommand,
            BugArg::EarlyTurn => InjectedBug::EarlyTurn,
            BugArg::NoWait => InjectedBug::NoWait,
        }),
        options: args.game.options(2, args.seed),
        varies_tick_rate: args.game.tick_rate.is_none(),
        players: args.players,
        jobs: args.jobs.unwrap_or(SoakConfig::default().jobs),
        out: args.out.clone(),
        scratch: scratch.path().to_owned(),
    };
    check_required_names(&args.require, &Coverage::expected(&game, soak.net))?;
    let started = Instant::now();
    let mut printed = Ok(());
    let mut first_failure = None;
    let game = Arc::new(game);
    let totals = phalanx_soak::run(&game, &soak, |report| {
        first_failure = first_failure.or(report.result.is_err().then_some(report.seed));
        let (fields, text) = describe(report, &args);
        if let Some(junit) = &junit {
            junit.add(&format!("seed {}", report.seed), None, fields["reason"].as_str(), &text);
        }
        if report.result.is_err() && printed.is_ok() {
            printed = bar.suspend(|| context.output.emit_if_open(&fields, &text));
        }
        bar.set_position(args.duration.map_or(bar.position() + 1, |_| started.elapsed().as_secs()));
    })?;
    bar.finish_and_clear();
    if let Some(junit) = junit {
        junit.finish()?;
    }
    printed?;
    if let Some(seed) = first_failure
        && let Some(shrunk) = phalanx_soak::shrink(&game, &soak, seed)?
    {
        let (fields, text) = shrunk::describe(&shrunk, seed, &args);
        context.output.emit_if_open(&fields, text)?;
    }

    let SoakTotals { matches, ticks, failures, digest, coverage } = totals;
    let digest = digest.to_string();
    let seconds = started.elapsed().as_secs_f64();
    let never = Vec::from_iter(coverage.never());
    context.output.emit_lines_if_open(
        &json!({
            "event": "soak_ended", "matches": matches, "ticks": ticks, "failures": failures, "digest": digest,
            "coverage": coverage.counts(), "never": never,
        }),
        format_args!(
            "{}{matches} played, {failures} failed, {ticks} ticks in {seconds:.1} s; digest {digest}",
            describe_coverage(&coverage)
        ),
    )?;
    if failures > 0 {
        return Err(Failure::check_failed(format!("{failures} of {matches} failed")));
    }
    let missed = Vec::from_iter(never.into_iter().filter(|name| args.require.iter().any(|it| is_within(name, it))));
    if missed.is_empty() { Ok(()) } else { Err(Failure::check_failed(format!("never reached: {}", missed.join(", ")))) }
}

fn read_recordings(game: &impl Game, folder: &Path) -> Result<Vec<Arc<Recording>>, Failure> {
    let read = |path: PathBuf| {
        let history = RecordedMatch::read(game, &path)?.history;
        if history.snapshot.is_some() {
            return Err(Failure::could_not_run(format!("{}: it starts in an earlier version", path.display())));
        }
        Ok(Arc::new(Recording::new(history.setup, history.turns)))
    };
    let recordings = replays_at(folder)?.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;
    if recordings.is_empty() {
        return Err(Failure::could_not_run(format!("{}: it has no replay", folder.display())));
    }
    Ok(recordings)
}

/// Whether a name is this one, or in the group that it stands for.
fn is_within(name: &str, group: &str) -> bool {
    name.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Refuses a name that nothing is counted under, since it could never fail the soak.
fn check_required_names(required: &[String], expected: &Coverage) -> Result<(), Failure> {
    let names = Vec::from_iter(expected.counts().keys().map(String::as_str));
    match required.iter().find(|group| !names.iter().any(|name| is_within(name, group))) {
        Some(unknown) => Err(Failure::could_not_run(format!(
            "this soak counts nothing as {unknown:?}; it counts {}",
            names.join(", ")
        ))),
        None => Ok(()),
    }
}

/// Returns a line for each group of counts, and one for what never happened.
fn describe_coverage(coverage: &Coverage) -> String {
    let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (name, count) in coverage.counts().iter().filter(|&(_, &count)| count > 0) {
        let (group, item) = name.split_once('.').unwrap_or((name, ""));
        groups.entry(group).or_default().push(format!("{item} {count}").trim_start().to_owned());
    }
    let never = ("never", coverage.never().map(str::to_owned).collect::<Vec<_>>());
    let lines = groups.into_iter().chain([never]).filter(|(_, items)| !items.is_empty());
    lines.map(|(group, items)| format!("{group:<8} {}\n", items.join(", "))).collect()
}

/// Returns a match's result as JSON and as text. The JSON is null unless the match failed.
fn describe(MatchReport { seed, result, .. }: &MatchReport, args: &Args) -> (Value, String) {
    let failure = match result {
        Ok(end) => return (Value::Null, format!("{end} at tick {}, hash {}", end.ticks, end.hash)),
        Err(failure) => failure,
    };
    let reason = failure.fault.to_string();
    let command = reproduction(args, *seed);
    let mut fields = json!({"event": "match_failed", "seed": seed, "reason": reason, "reproduce": command});
    let mut kept = match &failure.replay {
        Some(Ok(path)) => {
            fields["replay"] = json!(path.display().to_string());
            format!("its replay is {}", path.display())
        }
        Some(Err(error)) => format!("its replay could not be kept in {}: {error}", args.out.display()),
        None => "it has no replay".to_owned(),
    };
    if let Some(folder) = &failure.desyncs {
        fields["desyncs"] = json!(folder.display().to_string());
        kept += &format!("; its desync reports are in {}", folder.display());
        if matches!(args.net, NetProfile::Chaos) {
            kept += ", with those of the clients that the soak corrupted on purpose";
        }
    }
    (fields, format!("seed {seed} failed: {reason}; {kept}. To play it again: {command}"))
}

/// Returns the command that plays one seed's match again, quoted for a POSIX shell.
fn reproduction(args: &Args, seed: u64) -> String {
    let net = name_of(args.net);
    let mut words = vec![std::env::args_os().next().map_or("phalanx".into(), |name| name.display().to_string())];
    words.extend(["soak", "--matches", "1", "--seed", &seed.to_string(), "--net", &net].map(str::to_owned));
    words.extend(args.players.into_iter().flat_map(|players| ["--players".to_owned(), players.to_string()]));
    words.extend(args.plant.into_iter().flat_map(|bug| ["--plant".to_owned(), name_of(bug)]));
    words.extend(args.faults.iter().flat_map(|list| ["--faults".to_owned(), list.to_arg()]));
    words.extend(args.from.iter().flat_map(|folder| ["--from".to_owned(), folder.display().to_string()]));
    for command in &args.exec {
        let line = Vec::from_iter(command.words().iter().map(|word| quoted(word))).join(" ");
        words.extend(["--exec".to_owned(), line]);
    }
    if !args.exec.is_empty() {
        words.extend(args.external.to_args());
    }
    words.extend(args.game.to_args());
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

fn quoted(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|letter| letter.is_alphanumeric() || "-_./:,=".contains(letter));
    if plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn the_reproduction_keeps_every_option_that_shapes_a_match() {
        #[derive(Parser)]
        struct SoakConfig {
            #[command(flatten)]
            args: Args,
        }
        let given = "soak|--matches=50|--net=quic|--players=3|--map|Ada's map.map|--max-ticks=99|--jobs=4".split('|');
        let command = reproduction(&SoakConfig::parse_from(given).args, 17);
        let expected = r" soak --matches 1 --seed 17 --net quic --players 3 --map 'Ada'\''s map.map' --max-ticks 99";
        assert!(command.ends_with(expected), "{command}");
    }
}
