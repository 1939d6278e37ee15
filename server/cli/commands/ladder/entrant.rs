//! The bots that take part.

use std::str::FromStr;

use phalanx_client::external::{CommandLine, StartError};
use phalanx_lockstep::Game;
use phalanx_lockstep::text::sanitize;

use crate::failure::Failure;
use crate::{exec, options};

const MAX_ENTRANTS: usize = 64;
/// The longest name that still fits a replay with a numeric suffix.
const MAX_NAME_CHARS: usize = 29;

/// A value of `--exec`.
#[derive(Clone, Debug)]
pub(super) struct ExecSpec {
    name: String,
    command: CommandLine,
}

impl FromStr for ExecSpec {
    type Err = StartError;

    fn from_str(text: &str) -> Result<Self, StartError> {
        // In `python3 bot.py --depth=3` and `./a=b`, the `=` is part of the command.
        let is_name = |name: &str| !name.contains(|letter: char| letter.is_whitespace() || "/\\'\"".contains(letter));
        let (name, command) = text.split_once('=').filter(|(name, _)| is_name(name)).unwrap_or(("", text));
        let command = command.parse()?;
        let mut names = [name, &exec::name_of(&command)].map(|name| sanitize(name, MAX_NAME_CHARS)).into_iter();
        Ok(Self { name: names.find(|name| !name.is_empty()).unwrap_or_else(|| "bot".to_owned()), command })
    }
}

/// A bot that takes part in the ladder.
#[derive(Clone, Debug)]
pub(super) struct Entrant {
    /// Unique among the entrants.
    pub(super) name: String,
    pub(super) kind: BotKind,
}

/// A built-in strategy or an external program.
#[derive(Clone, Debug)]
pub(super) enum BotKind {
    Strategy(String),
    Program(CommandLine),
}

/// Returns the bots that the options name, plus the built-in ones if those would have no opponent. If one bot was named
/// alone, also returns its index.
pub(super) fn collect_entrants(
    game: &impl Game,
    bots: &[String],
    execs: &[ExecSpec],
    mirror: bool,
) -> Result<(Vec<Entrant>, Option<usize>), Failure> {
    let named = bots.iter().map(|name| options::strategy(game, Some(name)));
    let mut strategies = named.collect::<Result<Vec<_>, _>>()?;
    let least = if mirror { 1 } else { 2 };
    if strategies.len() + execs.len() < least {
        strategies.extend(game.strategies().iter().filter(|strategy| !bots.iter().any(|name| name == *strategy)));
    }
    let count = strategies.len() + execs.len();
    if !(least..=MAX_ENTRANTS).contains(&count) {
        let message = format!("a ladder needs 2 to {MAX_ENTRANTS} bots, or one and --mirror, and this has {count}");
        return Err(Failure::could_not_run(message));
    }
    let built_in = strategies.into_iter().map(|name| (name, BotKind::Strategy(name.to_owned())));
    let external = execs.iter().map(|exec| (exec.name.as_str(), BotKind::Program(exec.command.clone())));
    let mut entrants = Vec::<Entrant>::new();
    for (given, kind) in built_in.chain(external) {
        let mut name = given.to_owned();
        let mut copy = 1;
        while entrants.iter().any(|entrant| entrant.name == name) {
            copy += 1;
            name = format!("{given}-{copy}");
        }
        entrants.push(Entrant { name, kind });
    }
    let is_lone = !mirror && bots.len() + execs.len() == 1;
    Ok((entrants, is_lone.then_some(if execs.is_empty() { 0 } else { count - 1 })))
}
