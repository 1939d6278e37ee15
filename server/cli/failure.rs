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
    CheckFailed(String),
    /// Bad usage, bad input or no connection. Exit status 2.
    CouldNotRun(String),
    /// Standard output was closed, as by `| head`. Exit status 0, with no message.
    OutputClosed,
    /// A signal stopped the command, and it has cleaned up. Exits with this status, and no message.
    Interrupted(u8),
}

impl Failure {
    pub(crate) fn check_failed(message: impl Display) -> Self {
        Self::CheckFailed(message.to_string())
    }

    pub(crate) fn could_not_run(message: impl Display) -> Self {
        Self::CouldNotRun(message.to_string())
    }

    /// Prints the message on standard error, and returns the exit status.
    pub(crate) fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::CheckFailed(message) => (message, 1),
            Self::CouldNotRun(message) => (message, 2),
            Self::OutputClosed => return ExitCode::SUCCESS,
            Self::Interrupted(status) => return ExitCode::from(status),
        };
        let lines: Vec<String> = message.lines().map(printable).collect();
        // If standard error is closed too, the exit status still reports the failure.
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
            Self::CheckFailed(message) | Self::CouldNotRun(message) => f.write_str(message),
            Self::OutputClosed => f.write_str("standard output is closed"),
            Self::Interrupted(_) => f.write_str("it was interrupted"),
        }
    }
}
