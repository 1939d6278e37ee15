//! `phalanx ladder`.

mod entrant;
mod rating;
mod report;
mod run_match;
mod schedule;
mod standings;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;
use std::{fs, process, thread};

use indicatif::ProgressBar;
use phalanx_client::external::StartError;
use phalanx_lockstep::limits::MAX_PLAYERS;
use phalanx_lockstep::{Game, GameError, MatchOptions, MatchSetup, PlayerId, TeamId};

use self::entrant::{Entrant, ExecSpec};
use self::run_match::PlayedMatch;
use self::schedule::{Mirror, ScheduledMatch};
use self::standings::Standings;
use crate::context::CommandContext;
use crate::exec::ExecArgs;
use crate::failure::Failure;
use crate::junit::JunitReport;
use crate::options::{self, MatchArgs};
use crate::progress;
use crate::signals::SignalWatcher;

/// Let bots play seeded matches offline, as fast as they can, and rate them
#[derive(Debug, clap::Args)]
#[command(mut_arg("map", |map| map.help("A map file, or a built-in map's name [default: one generated from each seed]")))]
pub(crate) struct Args {
    /// Enter a built-in strategy; may be repeated [default: all of them]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    bot: Vec<String>,

    /// Enter a program, such as "mine=python3 my_bot.py"; may be repeated. A lone bot meets the built-in ones in turn
    #[arg(long, value_name = "[NAME=]COMMAND")]
    exec: Vec<ExecSpec>,

    /// How many matches in all; the last pairing is played out from every side
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    matches: u32,

    /// The first pairing's seed; each further pairing has the next
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Also let each bot play itself, which shows whether the starts are fair
    #[arg(long, value_name = "HOW", value_enum, num_args = 0..=1, default_missing_value = "too")]
    mirror: Option<Mirror>,

    /// The number of seats [default: 2, or as many as --teams lists]
    #[arg(long, value_name = "N", value_parser = options::players())]
    players: Option<u8>,

    /// Each seat's team, such as 0,0,1,1; one bot plays all seats of a team [default: everyone alone]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u8).range(0..MAX_PLAYERS as i64))]
    teams: Vec<u8>,

    /// The folder for the replays
    #[arg(long, value_name = "DIR", default_value = "ladder-replays")]
    out: PathBuf,

    /// Write a JUnit report, with a test case for each match
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// How many matches to play at a time; never changes a result [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,

    #[command(flatten)]
    game: MatchArgs,

    #[command(flatten)]
    limits: ExecArgs,
}

pub(crate) fn run<G: Game>(game: G, args: Args, context: &CommandContext) -> Result<(), Failure> {
    let ladder = Ladder::new(game, args)?;
    let output = context.output;
    let junit = ladder.args.junit.as_deref().map(|path| JunitReport::create(path, "ladder")).transpose()?;
    if let Some(junit) = junit.clone() {
        SignalWatcher::start()?.on_signal(move |signal| {
            junit.interrupt();
            process::exit(signal as i32);
        })?;
    }
    let started = Instant::now();
    let standings = ladder.play(|scheduled, played| {
        let entry = report::MatchReport::new(&ladder.entrants, scheduled, played);
        if let Some(junit) = &junit {
            junit.add(&entry.name, Some(played.took), entry.failure.as_deref(), &entry.details);
        }
        if !played.has_failed() {
            return output.emit_json_if_open(&entry.fields);
        }
        ladder.bar.suspend(|| output.emit_if_open(&entry.fields, format_args!("{}: {}", entry.name, entry.details)))
    })?;
    let took = started.elapsed();
    if let Some(junit) = junit {
        junit.finish()?;
    }

    let totals = report::LadderReport::new(&ladder.entrants, &standings, took, &ladder.args.out);
    output.emit_json_if_open(&totals)?;
    match totals.lines().iter().try_for_each(|line| output.print_text(line)) {
        Ok(()) | Err(Failure::OutputClosed) if standings.failures > 0 => {
            Err(Failure::check_failed(format!("{} of {} matches failed", standings.failures, standings.matches)))
        }
        printed => printed,
    }
}

/// A ladder whose options have been checked.
struct Ladder<G> {
    game: Arc<G>,
    args: Args,
    template: SetupTemplate,
    entrants: Vec<Entrant>,
    schedule: Vec<ScheduledMatch>,
    /// Each seat's side, which is the index of its team among the distinct teams.
    sides: Vec<usize>,
    bar: ProgressBar,
}

impl<G: Game> Ladder<G> {
    fn new(game: G, args: Args) -> Result<Self, Failure> {
        let (entrants, lone) = entrant::collect_entrants(&game, &args.bot, &args.exec, args.mirror.is_some())?;
        if !args.exec.is_empty() && game.interpreter(PlayerId(0)).is_none() {
            return Err(StartError::NoInterpreter(game.name().to_owned()).into());
        }
        // Wrong options are a usage error, not a failed match. And a game need not support generated maps.
        let mut template =
            SetupTemplate { options: args.game.options(players(&args)?, 0), generates_maps: true, teams: Vec::new() };
        template.teams.extend(args.teams.iter().copied().map(TeamId));
        let setup = template.setup(&game, args.seed).or_else(|_| {
            template.generates_maps = false;
            template.setup(&game, args.seed)
        });
        let teams = setup?.teams;
        let distinct = BTreeSet::from_iter(teams.iter().copied());
        let sides = teams.iter().map(|team| distinct.range(..team).count()).collect();
        let schedule = schedule::schedule(entrants.len(), lone, distinct.len(), args.mirror, args.seed, args.matches);
        for (at, Entrant { name, .. }) in entrants.iter().enumerate() {
            if !schedule.iter().any(|scheduled| scheduled.lineup.contains(&at)) {
                tracing::warn!("{name:?} plays in none of the {} matches; raise --matches", schedule.len());
            }
        }
        let bar = progress::bar(schedule.len() as u64, "{pos}/{len} matches");
        Ok(Self { game: Arc::new(game), args, template, entrants, schedule, sides, bar })
    }

    /// Plays every match, and calls `report` for each, on this thread and in schedule order.
    fn play(
        &self,
        mut report: impl FnMut(&ScheduledMatch, &PlayedMatch) -> Result<(), Failure>,
    ) -> Result<Standings, Failure> {
        let out = &self.args.out;
        fs::create_dir_all(out).map_err(|error| run_match::unwritable(out, &error))?;
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let next = AtomicUsize::new(0);
        let (sender, finished) = mpsc::channel();
        let mut standings = Standings::new(self.entrants.len(), self.sides.clone());
        let result = thread::scope(|scope| {
            for _ in 0..self.args.jobs.map_or(cores, usize::from).min(self.schedule.len()) {
                let sender = sender.clone();
                let next = &next;
                thread::Builder::new().name("phalanx-ladder".to_owned()).spawn_scoped(scope, move || {
                    // An error that ends the ladder drops the receiver, and so ends the workers.
                    while let Some(scheduled) = self.schedule.get(next.fetch_add(1, Ordering::Relaxed))
                        && sender.send((scheduled.number, self.run_match(scheduled))).is_ok()
                    {
                        self.bar.inc(1);
                    }
                })?;
            }
            drop(sender);
            let mut early = BTreeMap::new();
            let mut awaited = self.schedule.iter().peekable();
            for (number, played) in finished {
                early.insert(number, played?);
                while let Some(scheduled) = awaited.next_if(|scheduled| early.contains_key(&scheduled.number))
                    && let Some(played) = early.remove(&scheduled.number)
                {
                    standings.add(scheduled, &played);
                    report(scheduled, &played)?;
                }
            }
            Ok(standings)
        });
        self.bar.finish_and_clear();
        result
    }
}

/// The map, rules and teams that all matches share. With a seed, it gives a match's setup.
struct SetupTemplate {
    options: MatchOptions,
    /// Whether each seed has a map of its own, unless the options name one.
    generates_maps: bool,
    /// Each seat's team, or empty for the game's default.
    teams: Vec<TeamId>,
}

impl SetupTemplate {
    fn setup(&self, game: &impl Game, seed: u64) -> Result<MatchSetup, GameError> {
        let mut options = self.options.clone().with_seed(seed);
        let generated = self.generates_maps.then(|| format!("generated:{}:{seed}", options.players));
        options.map = options.map.or(generated);
        let mut setup = game.setup(&options)?;
        if !self.teams.is_empty() {
            setup.teams.clone_from(&self.teams);
        }
        Ok(setup)
    }
}

/// Returns the number of seats, from `--players` and `--teams`.
fn players(args: &Args) -> Result<u8, Failure> {
    let Some(first) = args.teams.first() else { return Ok(args.players.unwrap_or(2)) };
    let players = args.players.unwrap_or(args.teams.len().clamp(2, MAX_PLAYERS) as u8);
    if args.teams.len() != usize::from(players) || args.teams.iter().all(|team| team == first) {
        let message = format!("--teams needs a team for each of the {players} players, and two that differ");
        return Err(Failure::could_not_run(message));
    }
    Ok(players)
}
