//! The options and the log of external bots, which run as separate programs.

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
    pub(crate) fn config(&self, command: &CommandLine, bot_log: &BotLog) -> ExternalConfig {
        let mut config = ExternalConfig::new(command.clone());
        let bot_log = bot_log.clone();
        config.every_ticks = self.every;
        config.start_timeout = self.start_timeout;
        config.turn_timeout = self.turn_timeout;
        config.log = Arc::new(move |line| bot_log.print_text(&format!("[{}] {line}", bot_log.name)));
        config
    }

    /// The options that give these settings again.
    pub(crate) fn to_args(self) -> [String; 3] {
        [
            format!("--every={}", self.every),
            format!("--start-timeout={}", self.start_timeout.as_secs_f64()),
            format!("--turn-timeout={}", self.turn_timeout.as_secs_f64()),
        ]
    }
}

/// Writes one external bot's log lines, and warnings about it, to standard error.
#[derive(Clone, Debug)]
pub(crate) struct BotLog {
    pub(crate) name: String,
    pub(crate) bar: ProgressBar,
}

impl BotLog {
    /// Warns of a lost turn, unless enough have been shown. `number` counts from 1.
    pub(crate) fn warn_lost_turn(&self, number: u64, fault: &BotFault) {
        if number <= MAX_SHOWN_TURNS {
            let last = if number == MAX_SHOWN_TURNS { " (further lost turns are only counted)" } else { "" };
            self.print_text(&format!("warning: {} {fault}{last}", self.name));
        }
    }

    /// Warns of one of the bot's first refused orders.
    pub(crate) fn refused(&self, refusal: &str) {
        self.print_text(&format!("warning: {} had an order refused: {refusal}", self.name));
    }

    /// Prints the number of a match's lost turns, if not all were shown.
    pub(crate) fn print_total_lost_turns(&self, lost_turns: u64) {
        if lost_turns > MAX_SHOWN_TURNS {
            self.print_text(&format!("warning: {} lost {lost_turns} turns in all", self.name));
        }
    }

    fn print_text(&self, line: &str) {
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{}", printable(line)));
    }
}

/// Returns the default name of a bot: its script's, or else its program's.
pub(crate) fn name_of(command: &CommandLine) -> String {
    let words = command.words();
    let file = words[1..].iter().find(|word| Path::new(word).is_file()).unwrap_or(&words[0]);
    Path::new(file).file_stem().map_or("bot".to_owned(), |stem| stem.display().to_string())
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("it must be a number of seconds from 0.001 to 86400")
}
