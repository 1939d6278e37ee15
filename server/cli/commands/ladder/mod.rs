//! `phalanx ladder`.

mod bout;
mod entrant;
mod rating;
mod report;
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

use self::bout::Played;
use self::entrant::{Entrant, Exec};
use self::schedule::{Fixture, Mirror};
use self::standings::Standings;
use crate::context::Context;
use crate::exec::ExecArgs;
use crate::failure::Failure;
use crate::junit::Junit;
use crate::options::{self, MatchArgs};
use crate::progress;
use crate::signals::Watch;

/// Let bots play seeded matches offline, as fast as they can, and rate them
#[derive(Debug, clap::Args)]
#[command(mut_arg("map", |map| map.help("A map file, or a built-in map's name [default: one generated from each seed]")))]
pub(crate) struct Args {
    /// Enter a built-in strategy; may be repeated [default: all of them]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    bot: Vec<String>,

    /// Enter a program, such as "mine=python3 my_bot.py"; may be repeated. A lone bot meets the built-in ones in turn
    #[arg(long, value_name = "[NAME=]COMMAND")]
    exec: Vec<Exec>,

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

pub(crate) fn run<G: Game>(game: G, args: Args, context: &Context) -> Result<(), Failure> {
    let (ladder, output) = (Ladder::new(game, args)?, context.output);
    let junit = ladder.args.junit.as_deref().map(|path| Junit::create(path, "ladder")).transpose()?;
    if let Some(junit) = junit.clone() {
        Watch::start()?.then(move |signal| {
            junit.interrupt();
            process::exit(signal as i32);
        })?;
    }
    let started = Instant::now();
    let standings = ladder.play(|fixture, played| {
        let entry = report::Entry::new(&ladder.entrants, fixture, played);
        if let Some(junit) = &junit {
            junit.add(&entry.name, Some(played.took), entry.failure.as_deref(), &entry.details);
        }
        if !played.has_failed() {
            return output.announce_json(&entry.fields);
        }
        ladder.bar.suspend(|| output.announce(&entry.fields, format_args!("{}: {}", entry.name, entry.details)))
    })?;
    let took = started.elapsed();
    junit.map_or(Ok(()), Junit::finish)?;

    let totals = report::Totals::new(&ladder.entrants, &standings, took, &ladder.args.out);
    output.announce_json(&totals)?;
    match totals.lines().iter().try_for_each(|line| output.say(line)) {
        Ok(()) | Err(Failure::OutputClosed) if standings.failures > 0 => {
            Err(Failure::wrong(format!("{} of {} matches failed", standings.failures, standings.matches)))
        }
        printed => printed,
    }
}

/// A ladder whose options have been checked.
struct Ladder<G> {
    game: Arc<G>,
    args: Args,
    venue: Venue,
    entrants: Vec<Entrant>,
    fixtures: Vec<Fixture>,
    /// Each seat's side, which is its team's place among the teams.
    sides: Vec<usize>,
    bar: ProgressBar,
}

impl<G: Game> Ladder<G> {
    fn new(game: G, args: Args) -> Result<Self, Failure> {
        let (entrants, lone) = entrant::enter(&game, &args.bot, &args.exec, args.mirror.is_some())?;
        if !args.exec.is_empty() && game.interpreter(PlayerId(0)).is_none() {
            return Err(StartError::NoInterpreter(game.name().to_owned()).into());
        }
        // Wrong options are the user's mistake and no finding. And a game need not know the generator's names.
        let mut venue =
            Venue { options: args.game.options(players(&args)?, 0), generates_maps: true, teams: Vec::new() };
        venue.teams.extend(args.teams.iter().copied().map(TeamId));
        let setup = venue.setup(&game, args.seed).or_else(|_| {
            venue.generates_maps = false;
            venue.setup(&game, args.seed)
        });
        let teams = setup?.teams;
        let distinct = BTreeSet::from_iter(teams.iter().copied());
        let sides = teams.iter().map(|team| distinct.range(..team).count()).collect();
        let fixtures = schedule::fixtures(entrants.len(), lone, distinct.len(), args.mirror, args.seed, args.matches);
        for (at, Entrant { name, .. }) in entrants.iter().enumerate() {
            if !fixtures.iter().any(|fixture| fixture.lineup.contains(&at)) {
                tracing::warn!("{name:?} plays in none of the {} matches; raise --matches", fixtures.len());
            }
        }
        let bar = progress::bar(fixtures.len() as u64, "{pos}/{len} matches");
        Ok(Self { game: Arc::new(game), args, venue, entrants, fixtures, sides, bar })
    }

    /// Plays every match. `report` is told of each, on this thread and in the schedule's order.
    fn play(&self, mut report: impl FnMut(&Fixture, &Played) -> Result<(), Failure>) -> Result<Standings, Failure> {
        let out = &self.args.out;
        fs::create_dir_all(out).map_err(|error| bout::unwritable(out, &error))?;
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let (next, (sender, finished)) = (AtomicUsize::new(0), mpsc::channel());
        let mut standings = Standings::new(self.entrants.len(), self.sides.clone());
        let result = thread::scope(|scope| {
            for _ in 0..self.args.jobs.map_or(cores, usize::from).min(self.fixtures.len()) {
                let (sender, next) = (sender.clone(), &next);
                thread::Builder::new().name("phalanx-ladder".to_owned()).spawn_scoped(scope, move || {
                    // An error that ends the ladder drops the receiver, and so ends the workers.
                    while let Some(fixture) = self.fixtures.get(next.fetch_add(1, Ordering::Relaxed))
                        && sender.send((fixture.number, self.bout(fixture))).is_ok()
                    {
                        self.bar.inc(1);
                    }
                })?;
            }
            drop(sender);
            let (mut early, mut awaited) = (BTreeMap::new(), self.fixtures.iter().peekable());
            for (number, played) in finished {
                early.insert(number, played?);
                while let Some(fixture) = awaited.next_if(|fixture| early.contains_key(&fixture.number))
                    && let Some(played) = early.remove(&fixture.number)
                {
                    standings.add(fixture, &played);
                    report(fixture, &played)?;
                }
            }
            Ok(standings)
        });
        self.bar.finish_and_clear();
        result
    }
}

/// What every match is played on and by.
struct Venue {
    options: MatchOptions,
    /// Whether each seed has a map of its own, unless the options name one.
    generates_maps: bool,
    /// Empty for the game's own.
    teams: Vec<TeamId>,
}

impl Venue {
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

fn players(args: &Args) -> Result<u8, Failure> {
    let Some(first) = args.teams.first() else { return Ok(args.players.unwrap_or(2)) };
    let players = args.players.unwrap_or(args.teams.len().clamp(2, MAX_PLAYERS) as u8);
    if args.teams.len() != usize::from(players) || args.teams.iter().all(|team| team == first) {
        let message = format!("--teams needs a team for each of the {players} players, and two that differ");
        return Err(Failure::could_not_run(message));
    }
    Ok(players)
}
