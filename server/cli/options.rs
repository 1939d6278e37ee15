//! Options that several subcommands share.

use std::path::PathBuf;

use phalanx_lockstep::limits::{DEFAULT_TICK_RATE, MAX_PLAYERS, MAX_TICK_RATE, MAX_TICKS, MIN_TICK_RATE};
use phalanx_lockstep::{Game, MatchOptions};

use crate::failure::Failure;

/// What a match is played on and by, apart from its players and its seed.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct MatchArgs {
    /// A map file, or the name of a built-in map [default: one with room for the players]
    #[arg(long)]
    map: Option<String>,

    /// A rules file [default: the game's own rules]
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,

    /// End the match at this tick at the latest [default: as the rules say]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_TICKS)))]
    pub(crate) max_ticks: Option<u32>,

    /// Ticks a second [default: 20]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(i64::from(MIN_TICK_RATE)..=i64::from(MAX_TICK_RATE)))]
    pub(crate) tick_rate: Option<u16>,
}

impl MatchArgs {
    pub(crate) fn options(&self, players: u8, seed: u64) -> MatchOptions {
        let mut options = MatchOptions::default()
            .with_players(players)
            .with_seed(seed)
            .with_tick_rate(self.tick_rate.unwrap_or(DEFAULT_TICK_RATE));
        options.map = self.map.clone();
        options.rules = self.rules.clone();
        options.max_ticks = self.max_ticks;
        options
    }

    /// Returns the command-line arguments that reproduce these options.
    pub(crate) fn to_args(&self) -> Vec<String> {
        let given = [
            ("--map", self.map.clone()),
            ("--rules", self.rules.as_ref().map(|path| path.display().to_string())),
            ("--max-ticks", self.max_ticks.map(|ticks| ticks.to_string())),
            ("--tick-rate", self.tick_rate.map(|rate| rate.to_string())),
        ];
        given.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten().collect()
    }
}

/// The parser of `--players`.
pub(crate) fn players() -> clap::builder::RangedI64ValueParser<u8> {
    clap::value_parser!(u8).range(2..=MAX_PLAYERS as i64)
}

/// Returns the named strategy, or the game's default.
pub(crate) fn strategy<'a>(game: &'a impl Game, name: Option<&str>) -> Result<&'a str, Failure> {
    let known = game.strategies();
    known.iter().copied().find(|&strategy| name.is_none_or(|name| name == strategy)).ok_or_else(|| match name {
        Some(name) => Failure::could_not_run(format!("there is no strategy {name:?}; there are {}", known.join(", "))),
        None => Failure::could_not_run(format!("{} has no bots", game.name())),
    })
}
