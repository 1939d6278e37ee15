//! The log, on standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::non_blocking::NonBlockingWriter;

/// The values of `--log`.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(crate) enum LogLevel {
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
pub(crate) enum LogFormat {
    #[default]
    Text,
    Json,
}

/// Writer to standard error, which is non-blocking if it has a queue.
#[derive(Clone)]
pub(crate) struct LogWriter(Option<Arc<NonBlockingWriter>>);

impl LogWriter {
    pub(crate) fn flush(&self) {
        if let Some(queue) = &self.0 {
            queue.flush();
        }
    }
}

impl Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let Some(queue) = &self.0 else { return io::stderr().write_all(line).map(|()| line.len()) };
        let copy = line.to_vec();
        queue.push(move |dropped| {
            let _ = io::stderr().write_all(&copy);
            if dropped > 0 {
                tracing::warn!("{dropped} lines of the log were left out, because it was not being read");
            }
        });
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Installs the log subscriber. With `is_service`, lines are dropped if their reader is too slow, so that logging never
/// blocks.
pub(crate) fn start(level: LogLevel, format: LogFormat, is_service: bool) -> LogWriter {
    let log = LogWriter(is_service.then(|| NonBlockingWriter::start("phalanx-log").ok().map(Arc::new)).flatten());
    let writer = log.clone();
    // Libraries warn about what any peer can cause, so they are logged only at `debug` and `trace`.
    let (ours, libraries) = match level {
        LogLevel::Off => (LevelFilter::OFF, LevelFilter::OFF),
        LogLevel::Error => (LevelFilter::ERROR, LevelFilter::OFF),
        LogLevel::Warn => (LevelFilter::WARN, LevelFilter::OFF),
        LogLevel::Info => (LevelFilter::INFO, LevelFilter::OFF),
        LogLevel::Debug => (LevelFilter::DEBUG, LevelFilter::INFO),
        LogLevel::Trace => (LevelFilter::TRACE, LevelFilter::TRACE),
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(move || writer.clone())
        .with_ansi(io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none())
        .with_target(false)
        .log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.with_ansi(false).json().flatten_event(true).boxed(),
    };
    let filter = Targets::new().with_target("phalanx", ours).with_default(libraries);
    // A program that embeds the command line may have installed its own subscriber, which then stays.
    let _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
    log
}
