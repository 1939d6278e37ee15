//! The options for bots that are programs of their own.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use indicatif::ProgressBar;
use phalanx_client::external::{BotFault, CommandLine, ExternalConfig};
use phalanx_lockstep::text::printable;

/// How many of a bot's lost turns are shown in a match.
const MAX_SHOWN_TURNS: u64 = 3;

#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Bots run with --exec")]
pub(crate) struct ExecArgs {
    /// How many ticks lie between two of the bot's turns
    #[arg(long, value_name = "TICKS", default_value_t = 10, requires = "exec")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000))]
    every: u32,

    /// A bot that takes longer for its first answer loses the match
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds, requires = "exec")]
    start_timeout: Duration,

    /// A bot that takes longer for a later answer loses the match
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds, requires = "exec")]
    turn_timeout: Duration,
}

impl ExecArgs {
    pub(crate) fn config(&self, command: &CommandLine, voice: &Voice) -> ExternalConfig {
        let (mut config, voice) = (ExternalConfig::new(command.clone()), voice.clone());
        config.every_ticks = self.every;
        (config.start_timeout, config.turn_timeout) = (self.start_timeout, self.turn_timeout);
        config.log = Arc::new(move |line| voice.say(&format!("[{}] {line}", voice.name)));
        config
    }
}

/// Speaks for and about one bot, on standard error.
#[derive(Clone, Debug)]
pub(crate) struct Voice {
    pub(crate) name: String,
    pub(crate) bar: ProgressBar,
}

impl Voice {
    /// Tells of the bot's lost turn of this number, counted from 1.
    pub(crate) fn lost_turn(&self, number: u64, lapse: &BotFault) {
        if number <= MAX_SHOWN_TURNS {
            let last = if number == MAX_SHOWN_TURNS { " (further lost turns are only counted)" } else { "" };
            self.say(&format!("warning: {} {lapse}{last}", self.name));
        }
    }

    /// Tells of one of the bot's first refused orders.
    pub(crate) fn refused(&self, refusal: &str) {
        self.say(&format!("warning: {} had an order refused: {refusal}", self.name));
    }

    /// Gives the count of a match's lost turns, if not all were shown.
    pub(crate) fn sum_up(&self, lost_turns: u64) {
        if lost_turns > MAX_SHOWN_TURNS {
            self.say(&format!("warning: {} lost {lost_turns} turns in all", self.name));
        }
    }

    fn say(&self, line: &str) {
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{}", printable(line)));
    }
}

/// A name for a bot that was given none: its script's, or else its program's.
pub(crate) fn name_of(command: &CommandLine) -> String {
    let words = command.words();
    let file = words[1..].iter().find(|word| Path::new(word).is_file()).unwrap_or(&words[0]);
    Path::new(file).file_stem().map_or("bot".to_owned(), |stem| stem.display().to_string())
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("it must be a number of seconds from 0.001 to 86400")
}
