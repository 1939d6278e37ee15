//! The log, on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::spool::Spool;

/// The values of `--log`.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(crate) enum Level {
    Off,
    Error,
    #[default]
    Warn,
    Info,
    Debug,
    Trace,
}

/// The values of `--log-format`.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

/// Standard error, perhaps behind a queue.
#[derive(Clone)]
pub(crate) struct Log(Option<Arc<Spool>>);

impl Log {
    pub(crate) fn flush(&self) {
        self.0.iter().for_each(|spool| spool.flush());
    }
}

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let Some(spool) = &self.0 else { return io::stderr().write_all(line).map(|()| line.len()) };
        let copy = line.to_vec();
        spool.push(move |missed| {
            let _ = io::stderr().write_all(&copy);
            if missed > 0 {
                tracing::warn!("{missed} lines of the log were left out, because it was not being read");
            }
        });
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A service would rather lose lines than wait for their reader.
pub(crate) fn start(level: Level, format: Format, is_service: bool) -> Log {
    let log = Log(is_service.then(|| Spool::start("phalanx-log").ok().map(Arc::new)).flatten());
    let writer = log.clone();
    // Libraries warn about what any peer can cause, so they are heard only when asked for.
    let (ours, libraries) = match level {
        Level::Off => (LevelFilter::OFF, LevelFilter::OFF),
        Level::Error => (LevelFilter::ERROR, LevelFilter::OFF),
        Level::Warn => (LevelFilter::WARN, LevelFilter::OFF),
        Level::Info => (LevelFilter::INFO, LevelFilter::OFF),
        Level::Debug => (LevelFilter::DEBUG, LevelFilter::INFO),
        Level::Trace => (LevelFilter::TRACE, LevelFilter::TRACE),
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(move || writer.clone())
        .with_ansi(io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none())
        .with_target(false)
        .log_internal_errors(false);
    let lines = match format {
        Format::Text => lines.boxed(),
        Format::Json => lines.with_ansi(false).json().flatten_event(true).boxed(),
    };
    let filter = Targets::new().with_target("phalanx", ours).with_default(libraries);
    // A program that embeds the command line may have installed its own subscriber, which then stays.
    let _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
    log
}
