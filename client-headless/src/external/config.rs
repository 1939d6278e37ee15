//! An external bot's command line and timeouts.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

/// Why a bot's program could not be started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The command line has no words.
    #[error("the command is empty")]
    Empty,
    /// The command line can't be split.
    #[error("the command has a quote that is not closed, or ends in a backslash")]
    Quoting,
    /// The game of this name has no [`Interpreter`](phalanx_lockstep::Interpreter).
    #[error("{0} can't be played by external bots: it has no interpreter")]
    NoInterpreter(String),
    /// The system did not start it.
    #[error("cannot start the bot's program {program:?}: {cause}")]
    #[non_exhaustive]
    System {
        /// The command's first word.
        program: String,
        /// The operating system's error.
        cause: std::io::Error,
    },
}

/// A program and its arguments. It is split at spaces and quotes as a POSIX shell would, and nothing is expanded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine(Vec<String>);

impl CommandLine {
    /// The program, and then its arguments.
    pub fn words(&self) -> &[String] {
        &self.0
    }
}

impl FromStr for CommandLine {
    type Err = StartError;

    fn from_str(text: &str) -> Result<Self, StartError> {
        let words = shlex::split(text).ok_or(StartError::Quoting)?;
        if words.is_empty() { Err(StartError::Empty) } else { Ok(Self(words)) }
    }
}

/// A callback for each line of a bot's standard error, made printable. It runs on a thread of its own.
pub type LogCallback = Arc<dyn Fn(&str) + Send + Sync>;

/// The settings of a [`BotProcess`](super::BotProcess).
#[derive(Clone)]
#[non_exhaustive]
pub struct ExternalConfig {
    /// The program and its arguments.
    pub command: CommandLine,
    /// How many ticks lie between two turns. By default, 10.
    pub every_ticks: u32,
    /// The timeout for an answer, until the first valid one. By default, 30 s.
    pub start_timeout: Duration,
    /// The timeout for each later answer. By default, 5 s.
    pub turn_timeout: Duration,
    /// The seed that the bot is told. By default, [its seat's](phalanx_lockstep::MatchSetup::bot_seed).
    pub seed: Option<u64>,
    /// Where its standard error goes. By default, to the log as warnings.
    pub log: LogCallback,
}

impl ExternalConfig {
    /// Creates the default settings for running `command`.
    pub fn new(command: CommandLine) -> Self {
        Self {
            command,
            every_ticks: 10,
            start_timeout: Duration::from_secs(30),
            turn_timeout: Duration::from_secs(5),
            seed: None,
            log: Arc::new(|line| tracing::warn!("the bot says: {line}")),
        }
    }
}

impl fmt::Debug for ExternalConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExternalConfig").field("command", &self.command).finish_non_exhaustive()
    }
}
