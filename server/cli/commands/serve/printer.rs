//! Non-blocking standard output for a host.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use tokio::sync::oneshot;
use tracing::warn;

use crate::failure::Failure;
use crate::non_blocking::NonBlockingWriter;
use crate::output::Output;

/// Prints events on a thread of its own, and reports lines that had to be dropped.
pub(super) struct EventPrinter {
    output: Output,
    queue: NonBlockingWriter,
    is_failing: Arc<AtomicBool>,
}

impl EventPrinter {
    pub(super) fn start(output: Output) -> Result<Self, Failure> {
        Ok(Self { output, queue: NonBlockingWriter::start("phalanx-print")?, is_failing: Arc::default() })
    }

    /// Queues a line. A caller that depends on it may await the result; a failure is also logged.
    pub(super) fn print(&self, fields: Value, text: String) -> oneshot::Receiver<Result<(), Failure>> {
        let output = self.output;
        let is_failing = Arc::clone(&self.is_failing);
        let (answer, answered) = oneshot::channel();
        self.queue.push(move |dropped| {
            print_dropped_count(output, dropped);
            let result = output.emit_if_open(&fields, text);
            // The output may be a file on the disk that has just filled up, which the matches have to outlast.
            if !is_failing.swap(result.is_err(), Ordering::Relaxed)
                && let Err(failure) = &result
            {
                warn!("some events may be missing: {failure}");
            }
            let _ = answer.send(result);
        });
        answered
    }

    /// Queues a line of text, which `--json` leaves out.
    pub(super) fn print_text(&self, text: String) {
        let output = self.output;
        // A failure shows in the lines around it.
        self.queue.push(move |dropped| {
            print_dropped_count(output, dropped);
            let _ = output.print_text(text);
        });
    }

    pub(super) fn flush(&self) {
        self.queue.flush();
    }
}

fn print_dropped_count(output: Output, dropped: u64) {
    if dropped > 0 {
        let text = format!("{dropped} lines are left out here, because the output was not being read");
        let _ = output.emit_if_open(&json!({"event": "lines_missed", "count": dropped}), text);
    }
}
