//! How a subcommand fails, and the exit status that says so.

use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use phalanx_lockstep::text::printable;

/// Why a subcommand did not succeed. `?` turns any error into [`Failure::CouldNotRun`].
///
/// Only an error's own message is shown, so it must name the file, the place and the cause.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The command ran, and the thing that it checked is wrong. Exit status 1.
    Wrong(String),
    /// Bad usage, bad input or no connection. Exit status 2.
    CouldNotRun(String),
    /// Nobody reads standard output any more, as after `| head`. Exit status 0, without a word.
    OutputClosed,
    /// A signal stopped it, and it has left everything in order. This exit status, without a word.
    Interrupted(u8),
}

impl Failure {
    pub(crate) fn wrong(message: impl Display) -> Self {
        Self::Wrong(message.to_string())
    }

    pub(crate) fn could_not_run(message: impl Display) -> Self {
        Self::CouldNotRun(message.to_string())
    }

    /// Prints the message on standard error, and gives the exit status.
    pub(crate) fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Wrong(message) => (message, 1),
            Self::CouldNotRun(message) => (message, 2),
            Self::OutputClosed => return ExitCode::SUCCESS,
            Self::Interrupted(status) => return ExitCode::from(status),
        };
        let lines: Vec<String> = message.lines().map(printable).collect();
        // With standard error closed too, the status is all that is left to say it with.
        let _ = writeln!(io::stderr(), "error: {}", lines.join("\n  "));
        ExitCode::from(status)
    }
}

impl<E: Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::could_not_run(error)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Wrong(message) | Self::CouldNotRun(message) => f.write_str(message),
            Self::OutputClosed => f.write_str("standard output is closed"),
            Self::Interrupted(_) => f.write_str("it was interrupted"),
        }
    }
}
